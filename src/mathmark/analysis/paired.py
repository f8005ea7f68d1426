"""The interval and test for a difference in accuracy on shared problems, and Holm's correction."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

# Past this many additions the exact test gives way to its normal limit, which is by then close.
_EXACT_WORK = 50_000_000
_FINEST_LATTICE = 1024


class Clusters(NamedTuple):
    """`times` clusters of `problems` problems, whose differences in accuracy add up to `gain` in each."""

    gain: float
    problems: int
    times: int


def mean_difference(clusters: Sequence[Clusters]) -> float:
    total = math.fsum(c.gain * c.times for c in clusters)
    return round(total / sum(c.problems * c.times for c in clusters), 12) + 0.0


def difference_interval(clusters: Sequence[Clusters], samples: int) -> tuple[float, float]:
    """A 95% interval, where the side with fewer replies has `samples` of them to a problem.

    For one reply a problem this is Bonett and Price's interval. As there, two made-up problems are added, in
    which one reply flips each way. They keep the interval open when few problems flipped, or none.
    """
    padded = [*clusters, Clusters(1 / samples, 1, 1), Clusters(-1 / samples, 1, 1)]
    centre = mean_difference(padded)
    squares = sum(c.times * (c.gain - centre * c.problems) ** 2 for c in padded)
    error = math.sqrt(squares) / sum(c.problems * c.times for c in padded)
    if all(c.problems == 1 and c.gain in (-1, 0, 1) for c in clusters) and samples == 1:
        margin = NormalDist().inv_cdf(0.975) * error
    else:
        from scipy.special import stdtrit

        # Kish's count, in which a few large clusters among small ones count as few.
        number = sum(c.problems * c.times for c in clusters) ** 2 / sum(c.problems**2 * c.times for c in clusters)
        if number == 1:
            return -1.0, 1.0
        margin = float(stdtrit(number - 1, 0.975)) * error * math.sqrt(number / (number - 1))
    return max(-1.0, centre - margin), min(1.0, centre + margin)


def sign_flip_test(clusters: Sequence[Clusters]) -> float:
    """The two-sided chance of so large a total if each cluster's gain could as well have been a loss.

    With one reply a problem this is McNemar's exact test.
    """
    sizes: Counter[float] = Counter()
    for cluster in clusters:
        if cluster.gain:
            sizes[abs(cluster.gain)] += cluster.times
    gains = math.fsum(c.gain * c.times for c in clusters if c.gain > 0)
    losses = math.fsum(-c.gain * c.times for c in clusters if c.gain < 0)
    if math.isclose(gains, losses):
        return 1.0
    rarer = min(gains, losses)
    if len(sizes) == 1:
        [(size, flips)] = sizes.items()
        return min(1.0, 2 * _coin_tail(round(rarer / size), flips))
    scale = _lattice(sizes)
    if scale and rarer * scale * sizes.total() <= _EXACT_WORK:
        steps = [round(size * scale) for size in sizes.elements()]
        return min(1.0, 2 * _subset_sum_tail(round(rarer * scale), steps))
    spread = math.sqrt(sum(size * size * times for size, times in sizes.items()))
    return math.erfc(abs(gains - losses) / spread / math.sqrt(2))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted p-values, in the order given."""
    adjusted = [0.0] * len(p_values)
    floor = 0.0
    for rank, position in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = adjusted[position] = max(floor, min(1.0, (len(p_values) - rank) * p_values[position]))
    return adjusted


def _coin_tail(heads: int, flips: int) -> float:
    whole = math.lgamma(flips + 1) - flips * math.log(2)
    return math.fsum(math.exp(whole - math.lgamma(k + 1) - math.lgamma(flips - k + 1)) for k in range(heads + 1))


def _lattice(sizes: Counter[float]) -> int | None:
    """The least multiplier that makes every size whole."""
    for scale in range(1, _FINEST_LATTICE + 1):
        if all(abs(size * scale - round(size * scale)) < 1e-6 for size in sizes):
            return scale
    return None


def _subset_sum_tail(limit: int, steps: Sequence[int]) -> float:
    """The chance that the steps chosen by a fair coin add up to at most `limit`."""
    import numpy as np

    chances = np.zeros(limit + 1)
    chances[0] = 1
    for step in steps:
        chances[step:] += chances[:-step].copy()
        chances /= 2
    return float(chances.sum())
