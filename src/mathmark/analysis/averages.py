"""Compare two models on the macro average of the benchmarks that they share."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from statistics import fmean
from typing import Any

from mathmark.analysis.compare import Comparison
from mathmark.analysis.formats import counted
from mathmark.analysis.gaps import Gap, corrected
from mathmark.analysis.paired import macro_interval, macro_test
from mathmark.analysis.power import Spread
from mathmark.analysis.seeds import Seeds
from mathmark.analysis.suites import suites_of
from mathmark.warehouse.runs import Run


@dataclass(frozen=True, kw_only=True)
class AverageComparison(Gap):
    """Each benchmark counts equally, and within it each shared problem."""

    parts: Sequence[Comparison]

    @property
    def dataset(self) -> str:
        return "average"

    @property
    def scope(self) -> str:
        return (
            f"the average of {counted(len(self.parts), 'benchmark')}, {counted(self.problems, 'shared problem')} in all"
        )

    def as_dict(self) -> dict[str, Any]:
        return {"datasets": [part.dataset for part in self.parts], **super().as_dict()}


def compare_averages(comparisons: Sequence[Comparison], runs: Sequence[Run], seeds: Seeds) -> list[AverageComparison]:
    """One for each two suites with several benchmarks in common, Holm-corrected among themselves.

    There is none where two of the benchmarks share problems, since the test would count those twice.
    """
    before = suites_of(list(dict.fromkeys(each.baseline for each in comparisons)), runs, seeds)
    after = suites_of(list(dict.fromkeys(each.entry for each in comparisons)), runs, seeds)
    averages = []
    for old, new in product(before, after):
        parts = [each for each in comparisons if each.baseline in old.entries and each.entry in new.entries]
        if any(part.overlaps & {other.entry for other in parts} for part in parts):
            continue
        if 1 < len(parts) == len({part.baseline for part in parts}) == len({part.entry for part in parts}):
            averages.append(_average(parts))
    return corrected(averages)


def _average(parts: Sequence[Comparison]) -> AverageComparison:
    if any(part.partial for part in parts):
        worst, best = zip(*(part.extremes or (part, part) for part in parts), strict=True)
        return AverageComparison.between(_average(worst), _average(best))
    strata = [(part.clusters, part.samples) for part in parts]
    low, high = macro_interval(strata)
    p_value = macro_test([part.clusters for part in parts])
    # The longest label is the one that tells the most.
    named = max(parts, key=lambda part: len(part.label + part.baseline_label))
    return AverageComparison(
        parts=parts,
        baseline_label=named.baseline_label,
        label=named.label,
        problems=sum(part.problems for part in parts),
        baseline_accuracy=fmean(part.baseline_accuracy for part in parts),
        accuracy=fmean(part.accuracy for part in parts),
        difference=round(fmean(part.difference for part in parts), 12) + 0.0,
        ci_low=low,
        ci_high=high,
        unadjusted_p_value=p_value,
        p_value=p_value,
        threshold=parts[0].threshold,
        spread=Spread.of_mean([part.spread for part in parts]),
        flipped=sum(part.flipped for part in parts),
    ).over_seeds(*zip(*(part.by_seed for part in parts), strict=True))
