"""Models that share their tags and a step are the seeds of one training. Their mean has a second source of noise."""

import math
from collections.abc import Hashable, Mapping, Sequence
from statistics import NormalDist, fmean, stdev
from typing import NamedTuple, Self

from mathmark.analysis.accuracy import planned_replies
from mathmark.analysis.checkpoints import with_details
from mathmark.analysis.entries import Entry, Row, checkpoints_of, entry_labels, grouped, run_labels
from mathmark.analysis.formats import counted
from mathmark.warehouse.intervals import NORMAL_QUANTILE, t_quantile
from mathmark.warehouse.runs import Run

# Under the entry that stands for them, its seeds' entries, itself among them. Each has a key that it keeps on every
# data set.
Seeds = Mapping[Entry, Mapping[Hashable, Entry]]


def find_seeds(rows: Sequence[Row], runs: Sequence[Run]) -> tuple[Seeds, list[str]]:
    """Of leaderboard rows, and a sentence for each run that is left out at some step.

    Only the runs on the most problems count at a step. Of those on the same weights, the fullest and newest does.
    """
    by_entry, by_id = {Entry.of(row): row for row in rows}, {run.run_id: run for run in runs}
    checkpoints, labels, names = checkpoints_of(by_entry, runs), entry_labels(list(by_entry), runs), run_labels(runs)

    def place(entry: Entry) -> Hashable:
        each = checkpoints[entry]
        return entry if each.step is None else (each.method or each._replace(tags=()), each.step, entry[2:])

    def weights(entry: Entry) -> Hashable:
        """Where nothing names them, a repeat shows by its file, or by the replies that it took from the cache."""
        each, row = checkpoints[entry], by_entry[entry]
        if each.revision or each.weights or not each.method:
            return each
        file = by_id[entry.run_id].protocol.get("imported_from", {}).get("sha256")
        return each, file or ((row["points"], row["output_tokens"]) if row["output_tokens"] else entry)

    def fullness(row: Row) -> tuple[bool, int]:
        return not row["partial"], planned_replies(row)

    seeds: dict[Entry, dict[Hashable, Entry]] = {}
    left_out: dict[tuple[str, str], str] = {}
    for rivals in grouped(by_entry, place):
        most = max(by_entry[entry]["problems"] for entry in rivals)
        full = [entry for entry in rivals if by_entry[entry]["problems"] == most]
        full.sort(key=lambda entry: (*fullness(by_entry[entry]), by_id[entry.run_id].started_at))
        whole = {checkpoints[entry] for entry in full if not by_entry[entry]["partial"]}
        live = [entry for entry in full if not (by_entry[entry]["partial"] and checkpoints[entry] in whole)]
        kept = sorted({weights(entry): entry for entry in live}.values())
        are_distinct = len({checkpoints[entry] for entry in kept}) == len(kept)
        seeds[kept[0]] = {checkpoints[entry] if are_distinct else entry[:2]: entry for entry in kept}
        for entry in set(rivals) - set(kept):
            fewer = f"it has {counted(by_entry[entry]['problems'], 'problem')} of {entry.dataset}, not {most:,}"
            reason = "another run of the same checkpoint stands" if entry in full else fewer
            left_out.setdefault(entry[:2], f"{labels[entry]} of run {names[entry.run_id]} is left out: {reason}.")
    return seeds, [sentence for _, sentence in sorted(left_out.items())]


def labels_of_means(seeds: Seeds, runs: Sequence[Run]) -> dict[Entry, str]:
    """For each entry that stands for several."""
    checkpoints = checkpoints_of([entry for entry, own in seeds.items() if len(own) > 1], runs)
    by_strategy = len({entry[2:] for entry in seeds}) > len({entry.dataset for entry in seeds})
    return {
        entry: with_details(each.method, [f"step {each.step}", *([entry.strategy] if by_strategy else [])])
        for entry, each in checkpoints.items()
    }


class SeedNoise(NamedTuple):
    """The standard error that the choice of seeds gives a figure, and its degrees of freedom."""

    error: float = 0.0
    freedom: float = 1.0

    @classmethod
    def of_mean(cls, benchmarks: Sequence[Mapping[Hashable, float]]) -> Self:
        """Of the mean of these benchmarks, each with its seeds' figures.

        Unless they all have the same seeds, their errors are taken to move together, which is the worst case.
        """
        if any(each.keys() != benchmarks[0].keys() for each in benchmarks):
            parts = [cls.of_mean([each]) for each in benchmarks]
            return cls(fmean(part.error for part in parts), min((p.freedom for p in parts if p.error), default=1))
        means = [fmean(each[seed] for each in benchmarks) for seed in benchmarks[0]]
        return cls(stdev(means) / math.sqrt(len(means)), len(means) - 1) if len(means) > 1 else cls()

    @classmethod
    def of_difference(cls, *sides: Self) -> Self:
        """With Welch's degrees of freedom, or fewer for unequal numbers of seeds, where his cover too little."""
        error = math.hypot(*(side.error for side in sides))
        power = 4 if len({side.freedom for side in sides}) == 1 else 2
        return cls(error, 1 / sum((side.error / error) ** power / side.freedom for side in sides)) if error else cls()

    def widen(self, estimate: float, low: float, high: float, limits: tuple[float, float]) -> tuple[float, float]:
        """Each margin of an interval over problems, and Student's over seeds, are added as squares."""
        if not self.error:
            return low, high
        margin = t_quantile(self.freedom) * self.error
        low, high = estimate - math.hypot(estimate - low, margin), estimate + math.hypot(high - estimate, margin)
        return max(limits[0], low), min(limits[1], high)

    def p_value(self, difference: float, low: float, high: float) -> float:
        """The level at which the widened interval would just reach zero."""
        if not self.error:
            return 0.0
        from mpmath import betainc

        over_problems = (difference - low if difference > 0 else high - difference) / NORMAL_QUANTILE
        least, most = 0.0, abs(difference) / self.error
        for _ in range(30):
            t = (least + most) / 2
            level = float(betainc(self.freedom / 2, 0.5, 0, self.freedom / (self.freedom + t * t), regularized=True))
            margin = math.hypot(t * self.error, NormalDist().inv_cdf(max(level / 2, 1e-300)) * over_problems)
            least, most = (t, most) if margin < abs(difference) else (least, t)
        return level
