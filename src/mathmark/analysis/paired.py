"""The interval and test for a difference in accuracy on shared problems, and Holm's correction."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from mathmark.warehouse.intervals import NORMAL_QUANTILE, t_quantile

# Past this many additions the exact test gives way to its normal limit, which is by then close.
_EXACT_WORK = 50_000_000
_FINEST_LATTICE = 1024
_FINEST_TOTAL = 20_000
_MOST_ROUNDED_FLIPS = 2_000


class Clusters(NamedTuple):
    """`times` clusters of `problems` problems, whose differences in accuracy add up to `gain` in each."""

    gain: float
    problems: int
    times: int


def mean_difference(clusters: Sequence[Clusters]) -> float:
    total = math.fsum(c.gain * c.times for c in clusters)
    return round(total / sum(c.problems * c.times for c in clusters), 12) + 0.0


def macro_interval(benchmarks: Sequence[tuple[Sequence[Clusters], int]]) -> tuple[float, float]:
    """A 95% interval for the mean of the benchmarks' differences. Each has its clusters and its replies to a problem.

    For one benchmark and one reply this is Bonett and Price's interval. As there, two made-up problems are added, in
    which one reply flips each way. They keep the interval open when few problems flipped, or none.
    """
    centres, variances, noise = [], [], 0.0
    for clusters, samples in benchmarks:
        centre, variance = padded_moments(clusters, samples, 1 / len(benchmarks))
        if not (samples == 1 and all(c.problems == 1 and c.gain in (-1, 0, 1) for c in clusters)):
            # Kish's count, in which a few large clusters among small ones count as few.
            number = sum(c.problems * c.times for c in clusters) ** 2 / sum(c.problems**2 * c.times for c in clusters)
            if number < 2:
                return -1.0, 1.0
            variance *= number / (number - 1)
            noise += variance**2 / (number - 1)
        centres.append(centre)
        variances.append(variance)
    # Satterthwaite's degrees of freedom.
    quantile = t_quantile(sum(variances) ** 2 / noise) if noise else NORMAL_QUANTILE
    centre, margin = fmean(centres), quantile * math.sqrt(sum(variances)) / len(benchmarks)
    return max(-1.0, centre - margin), min(1.0, centre + margin)


def padded_moments(clusters: Sequence[Clusters], samples: int, made_up: float = 1) -> tuple[float, float]:
    """The mean difference and its variance, with `made_up` problems added in which one reply flips each way."""
    padded = [*clusters, (1 / samples, 1, made_up), (-1 / samples, 1, made_up)]
    size = sum(problems * times for _, problems, times in padded)
    centre = round(math.fsum(gain * times for gain, _, times in padded) / size, 12) + 0.0
    return centre, sum(times * (gain - centre * problems) ** 2 for gain, problems, times in padded) / size**2


def macro_test(benchmarks: Sequence[Sequence[Clusters]]) -> float:
    """The sign-flip test of the mean of several benchmarks' differences."""
    if len(benchmarks) == 1:
        return sign_flip_test(benchmarks[0])
    weighted = [
        c._replace(gain=c.gain / size)
        for clusters in benchmarks
        for size in [sum(c.problems * c.times for c in clusters)]
        for c in clusters
        if c.gain
    ]
    flips, total = sum(c.times for c in weighted), sum(abs(c.gain) * c.times for c in weighted)
    if 0 < flips <= _MOST_ROUNDED_FLIPS:
        # Whole numbers can be summed exactly. Rounding ignores the signs, so the test keeps its level.
        scale = min(_FINEST_TOTAL, _EXACT_WORK / flips) / total
        weighted = [c._replace(gain=math.copysign(max(1, round(abs(c.gain) * scale)), c.gain)) for c in weighted]
    return sign_flip_test(weighted)


def is_clear_change(before: tuple[int, int], after: tuple[int, int]) -> bool:
    """Whether one problem's (right, graded) went from all to none, or back, or moved by Fisher's test at 0.05."""
    (a, n), (b, m) = before, after
    if {a / n, b / m} == {0, 1}:
        return True
    if a * m > b * n:
        a, b = n - a, m - b
    tail = sum(math.comb(n, k) * math.comb(m, a + b - k) for k in range(max(0, a + b - m), a + 1))
    return 40 * tail < math.comb(n + m, a + b)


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
