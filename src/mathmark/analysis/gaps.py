"""A difference in accuracy: whether it is more than noise, and how that is put into words."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from statistics import fmean
from typing import Any, NamedTuple, Self, TypeVar

from mathmark.analysis.formats import counted, points, probability
from mathmark.analysis.paired import Clusters, holm, macro_interval, macro_test, mean_difference, padded_moments
from mathmark.analysis.power import POWER, Needed, Spread, needed_to_settle
from mathmark.analysis.seeds import SeedNoise

SIGNIFICANCE = 0.05
# A fall that could be noise holds up the gate only if it could also be this much worse than is tolerated.
DOUBT_MARGIN = 0.05


class Paired(NamedTuple):
    """Two entries on the problems that they share, with any missing replies going one way."""

    clusters: Sequence[Clusters]
    problems: int
    # The replies to a problem on the side that has fewer, and the variance that comes from sampling them.
    samples: int
    from_sampling: float | None
    baseline_accuracy: float
    accuracy: float
    # Of the baseline and of the entry: each seed's accuracy.
    by_seed: Sequence[Mapping[Hashable, float]]


@dataclass(frozen=True, kw_only=True)
class Gap:
    """`difference` is an accuracy less the baseline's. Benchmarks count equally, and within each its problems."""

    dataset: str = field(repr=False)
    baseline_label: str
    label: str
    problems: int
    baseline_accuracy: float
    accuracy: float
    difference: float
    ci_low: float
    ci_high: float
    unadjusted_p_value: float
    # After Holm's correction over the `family` comparisons that were made together.
    p_value: float
    family: int = 1
    threshold: float
    # The number of trainings that each side is the mean of.
    baseline_seeds: int
    seeds: int
    benchmarks: Sequence[Paired] = field(repr=False)
    # Where replies are missing: the gap if they all turn out against the entry, and if they all turn out for it.
    extremes: tuple[Self, Self] | None = field(default=None, repr=False)

    @classmethod
    def of(cls, against: Sequence[Paired], in_favour: Sequence[Paired], **names: Any) -> Self:
        """What holds however the missing replies turn out. Where any are, `difference` is the least that it can be."""
        worst = cls(**_figures(against), **names)
        if against == in_favour:
            return worst
        best = cls(**_figures(in_favour), **names)
        is_one_sided = worst.difference * best.difference > 0
        p_value = max(worst.p_value, best.p_value) if is_one_sided else 1.0
        return replace(
            worst,
            difference=min(worst.difference, best.difference, key=abs) if is_one_sided else 0.0,
            ci_high=best.ci_high,
            unadjusted_p_value=p_value,
            p_value=p_value,
            extremes=(worst, best),
        )

    @property
    def has_seeds(self) -> bool:
        return max(self.seeds, self.baseline_seeds) > 1

    @property
    def partial(self) -> bool:
        return self.extremes is not None

    @property
    def in_points(self) -> str:
        return " to ".join(points(gap.difference) for gap in self.extremes or [self])

    @property
    def scope(self) -> str:
        problems = counted(self.problems, "shared problem")
        several = f"the average of {len(self.benchmarks)} benchmarks, {problems} in all"
        return several if len(self.benchmarks) > 1 else f"{problems} of {self.dataset}"

    @property
    def significant(self) -> bool:
        return self.p_value < SIGNIFICANCE

    @property
    def regression(self) -> bool:
        return self.significant and self.difference < -self.threshold

    @property
    def too_few_to_tell(self) -> bool:
        """The measured fall is beyond the threshold, and could be noise or a good deal worse; or it could end so."""
        if self.extremes:
            return not self.regression and (self.extremes[0].regression or self.extremes[0].too_few_to_tell)
        is_open = not self.significant and self.ci_low < -self.threshold - DOUBT_MARGIN
        return is_open and self.difference < -self.threshold

    @property
    def needed(self) -> Needed | None:
        if self.significant or self.partial or self.has_seeds:
            return None
        variance = sum(padded_moments(each.clusters, each.samples, 0)[1] for each in self.benchmarks)
        known = [each.from_sampling for each in self.benchmarks if each.from_sampling is not None]
        spread = Spread(variance / len(self.benchmarks) ** 2, sum(known) / len(self.benchmarks) ** 2 if known else None)
        flipped = sum(cluster.times for each in self.benchmarks for cluster in each.clusters if cluster.gain)
        return needed_to_settle(self.difference, spread, self.problems, flipped, SIGNIFICANCE / self.family)

    @property
    def advice(self) -> str:
        if not (needed := self.needed):
            return ""
        if needed.times_the_samples:
            samples = f", or {needed.times_the_samples:,} times the samples"
        else:
            samples = "; more samples alone would not" if any(each.samples > 1 for each in self.benchmarks) else ""
        return (
            f"If the gap is as measured, about {needed.problems:,} problems would show it "
            f"with {POWER:.0%} power{samples}."
        )

    @property
    def sentence(self) -> str:
        gap = f"{abs(100 * self.difference):.1f} points {'above' if self.difference > 0 else 'below'}"
        p_value = probability(self.p_value)
        evidence = f"p < {p_value[1:]}" if p_value.startswith("<") else f"p = {p_value}"
        if self.family > 1:
            evidence += f" after Holm's correction for {self.family} comparisons"
        if self.has_seeds:
            evidence += f"; {counted(self.seeds, 'seed')} against {self.baseline_seeds}"
        if self.partial:
            verdict = "However they turn out, the gap is more than noise." if self.significant else "It is undecided."
            return (
                f"Replies are missing, so {self.label} could end {self.in_points} points from {self.baseline_label} "
                f"on {self.scope}. {verdict}"
            )
        if self.significant:
            verdict = "The gap is more than noise."
        elif self.ci_low > 0 or self.ci_high < 0:
            verdict = "The interval misses zero, but by the stricter test the gap could be noise."
        else:
            verdict = "The gap could be noise." if self.difference else "A gap within the interval is not ruled out."
        return (
            f"{self.label} is {gap if self.difference else 'level with'} {self.baseline_label} on {self.scope} "
            f"(95% interval {points(self.ci_low)} to {points(self.ci_high)}; {evidence}). {verdict}"
        )

    def as_dict(self) -> dict[str, Any]:
        names = [each.name for each in fields(Gap) if each.repr]
        names += ["significant", "regression", "too_few_to_tell", "sentence", "partial"]
        row = {name: getattr(self, name) for name in names}
        low, high = [gap.difference for gap in self.extremes] if self.extremes else (None, None)
        row |= {"could_end_low": low, "could_end_high": high, "needed": (needed := self.needed) and needed._asdict()}
        return row | dict.fromkeys(("baseline_accuracy", "accuracy", "difference") if self.partial else ())


def _figures(benchmarks: Sequence[Paired]) -> dict[str, Any]:
    difference = round(fmean(mean_difference(each.clusters) for each in benchmarks), 12) + 0.0
    over_problems = macro_interval([(each.clusters, each.samples) for each in benchmarks])
    sides = list(zip(*(each.by_seed for each in benchmarks), strict=True))
    noise = SeedNoise.of_difference(*map(SeedNoise.of_mean, sides))
    low, high = noise.widen(difference, *over_problems, (-1.0, 1.0))
    p_value = max(macro_test([each.clusters for each in benchmarks]), noise.p_value(difference, *over_problems))
    return {
        "benchmarks": benchmarks,
        "problems": sum(each.problems for each in benchmarks),
        "baseline_accuracy": fmean(each.baseline_accuracy for each in benchmarks),
        "accuracy": fmean(each.accuracy for each in benchmarks),
        "difference": difference,
        "ci_low": low,
        "ci_high": high,
        "unadjusted_p_value": p_value,
        "p_value": p_value,
        "baseline_seeds": max(map(len, sides[0])),
        "seeds": max(map(len, sides[1])),
    }


AnyGap = TypeVar("AnyGap", bound=Gap)


def corrected(gaps: Sequence[AnyGap]) -> list[AnyGap]:
    adjusted = holm([gap.unadjusted_p_value for gap in gaps])
    return [replace(gap, p_value=p_value, family=len(gaps)) for gap, p_value in zip(gaps, adjusted, strict=True)]
