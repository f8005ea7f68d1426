"""How much more evidence would settle a gap that could be noise."""

import math
from statistics import NormalDist
from typing import NamedTuple

POWER = 0.8


class Spread(NamedTuple):
    """The variance of a difference in accuracy, and the part of it that comes from sampling replies."""

    variance: float
    # None with one reply to a problem, where the two cannot be told apart.
    from_sampling: float | None


class Needed(NamedTuple):
    """Either would do. They assume that the gap is truly as large as it was measured."""

    problems: int
    # The samples as a multiple of today's. None where more samples would not do, or that cannot be told.
    times_the_samples: int | None


def needed_to_settle(gap: float, spread: Spread, problems: int, flipped: int, level: float) -> Needed | None:
    """For a two-sided test at `level` to find the gap with the chance POWER. `flipped` counts clusters."""
    if not gap or not flipped:
        return None
    normal = NormalDist()
    target = (gap / (normal.inv_cdf(1 - level / 2) + normal.inv_cdf(POWER))) ** 2
    # However large the gap, an exact test needs this many flips; a third more makes that likely.
    fewest_flips = math.floor(math.log2(2 / level)) + 1
    factor = max(spread.variance / target, 4 / 3 * fewest_flips / flipped)
    times = None
    if spread.from_sampling and problems >= fewest_flips:
        room = target - max(0.0, spread.variance - spread.from_sampling)
        times = max(2, math.ceil(spread.from_sampling / room)) if room > 0 else None
    return Needed(_two_figures(max(problems + 1, math.ceil(factor * problems))), times)


def _two_figures(number: int) -> int:
    unit = int(10 ** max(0, len(str(number)) - 2))
    return -(-number // unit) * unit
