"""Compare entries on the problems that they share, and models on the average of the benchmarks that they share."""

import json
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from duckdb import DuckDBPyConnection

from mathmark.analysis.baselines import SavedEntry
from mathmark.analysis.entries import IS_ENTRY, Entry, Row, entry_labels
from mathmark.analysis.gaps import Gap, Paired, corrected
from mathmark.analysis.paired import Clusters, is_clear_change
from mathmark.analysis.protocols import ProtocolDifference, entry_protocol, protocol_differences
from mathmark.analysis.seeds import Seeds, labels_of_means
from mathmark.analysis.suites import suites_of
from mathmark.warehouse.queries import fetch
from mathmark.warehouse.runs import Run

Pair = tuple[Entry, Entry]

_SHARED = """
    SELECT
        problem_id, coalesce(a.source_row, b.source_row) AS source_row,
        if(b.cluster_id LIKE 'named %', b.cluster_id, coalesce(a.cluster_id, b.cluster_id)) AS cluster_id,
        coalesce(a.subject, b.subject) AS subject, coalesce(a.level, b.level) AS level,
        a.hits AS baseline_correct, a.tries AS baseline_graded, b.hits AS correct, b.tries AS graded,
        a.missing + b.missing > 0 AS partial,
        share_if(1 - $is_best, a.hits, a.tries, a.missing) AS before,
        share_if($is_best, b.hits, b.tries, b.missing) AS after
    FROM compared AS a JOIN compared AS b USING (problem_id)
    WHERE a.side = $baseline AND b.side = $other
"""
_CLUSTERS = f"""
    SELECT
        gain, problems, count(*) AS times, sum(before) AS before, sum(after) AS after,
        sum(gained) AS gained, sum(lost) AS lost, max(samples) AS samples, sum(sampling) AS sampling,
        bool_or(partial) AS partial
    FROM (
        SELECT
            round(sum(after - before), 12) AS gain, count(*) AS problems,
            sum(before) AS before, sum(after) AS after,
            count(*) FILTER (after > before AND NOT partial) AS gained,
            count(*) FILTER (after < before AND NOT partial) AS lost,
            max(greatest(least(baseline_graded, graded), 1)) AS samples,
            bool_or(partial) AS partial,
            sum(before * (1 - before) / nullif(baseline_graded - 1, 0) + after * (1 - after) / nullif(graded - 1, 0))
                AS sampling
        FROM ({_SHARED})
        GROUP BY cluster_id
    )
    GROUP BY gain, problems
    ORDER BY gain, problems
"""
_FLIPS = f"""
    SELECT
        problem_id, shared.source_row, shared.subject, shared.level,
        baseline_correct, baseline_graded, correct, graded, round(after - before, 12) AS change, question,
        if(marks IS NULL AND question_label IS NULL, NULL, source_id) AS label
    FROM ({_SHARED}) AS shared JOIN problems USING (problem_id)
    WHERE run_id = $run AND dataset = $dataset AND after <> before AND NOT partial
    ORDER BY change, shared.source_row
"""
# Each seed weighs the same, and a problem counts if they all have it.
_MEAN_OF_SEEDS = """
    INSERT INTO compared
    SELECT
        $side, problem_id, any_value(cluster_id), any_value(source_row), any_value(subject), any_value(level),
        if(sum(missing) = 0, avg(hits / tries) * sum(tries), sum(hits)), sum(tries), sum(missing)
    FROM compared WHERE list_contains($seeds, side) GROUP BY problem_id HAVING count(*) = len($seeds)
"""
_OF_EACH_SEED = f"""
    SELECT side, avg(share_if($is_right, hits, tries, missing)) AS accuracy
    FROM compared SEMI JOIN ({_SHARED}) USING (problem_id) WHERE list_contains($seeds, side) GROUP BY side
"""
_OVERLAPS = """
    SELECT list(side ORDER BY side) AS sides FROM compared GROUP BY problem_id
    UNION SELECT list(DISTINCT side ORDER BY side) FROM compared WHERE cluster_id LIKE 'named %' GROUP BY cluster_id
"""


@dataclass(frozen=True, kw_only=True)
class Comparison(Gap):
    baseline: Entry
    entry: Entry
    # The problems with any rise or fall in accuracy.
    gained: int
    lost: int
    protocol_differences: list[ProtocolDifference]
    flips: list[Row] | None
    # Of the baseline and of the entry: the runs that their seeds are in.
    run_ids: Sequence[Sequence[str]] = field(repr=False)
    # The entries on other data sets that have some of this entry's problems.
    overlaps: frozenset[Entry] = field(repr=False)

    def as_dict(self) -> dict[str, Any]:
        return {
            **self.entry._asdict(),
            **{f"baseline_{name}": value for name, value in self.baseline._asdict().items()},
            **super().as_dict(),
            "gained": self.gained,
            "lost": self.lost,
            "protocol_differences": [difference._asdict() for difference in self.protocol_differences],
            "flips": self.flips,
        }


@dataclass(frozen=True, kw_only=True)
class AverageComparison(Gap):
    parts: Sequence[Comparison]

    def as_dict(self) -> dict[str, Any]:
        return {"datasets": [part.dataset for part in self.parts], **super().as_dict()}


def compare_pairs(
    connection: DuckDBPyConnection,
    runs: Sequence[Run],
    pairs: Sequence[Pair],
    *,
    threshold: float = 0.0,
    with_flips: bool = False,
    labels: dict[Entry, str] | None = None,
    saved: Mapping[Entry, SavedEntry] | None = None,
    seeds: Seeds | None = None,
) -> list[Comparison]:
    """One comparison for each (baseline, entry) that shares a problem, Holm-corrected together.

    A baseline may be one that was `saved` in a file. An entry that has `seeds` stands for their mean.
    """
    saved = saved or {}
    entries = list(dict.fromkeys(entry for pair in pairs for entry in pair))
    labels = labels or entry_labels(entries, runs)
    members: Seeds = {entry: (seeds or {}).get(entry, {0: entry}) for entry in entries}
    entries = list(dict.fromkeys(seed for own in members.values() for seed in own.values()))
    _load_scores(connection, entries, saved)
    side_of = {entry: side for side, entry in enumerate(entries)}
    seed_sides = {entry: {key: side_of[seed] for key, seed in own.items()} for entry, own in members.items()}
    for entry, label in labels_of_means(members, runs).items():
        connection.execute(_MEAN_OF_SEEDS, {"side": len(entries), "seeds": list(seed_sides[entry].values())})
        side_of[entry], labels = len(entries), labels | {entry: label}
        entries.append(entry)
    by_id = {run.run_id: run for run in runs}
    protocols = {
        entry: saved[entry].protocol if entry in saved else entry_protocol(by_id[entry.run_id], entry)
        for entry in entries
    }
    together = [{entries[side] for side in row["sides"]} for row in fetch(connection, _OVERLAPS)]

    def of_each_seed(entry: Entry, sides: dict[str, int], is_right: int) -> dict[Hashable, float]:
        if len(own := seed_sides[entry]) == 1:
            return {0: 0.0}
        rows = fetch(connection, _OF_EACH_SEED, sides | {"is_right": is_right, "seeds": list(own.values())})
        return {key: row["accuracy"] for key, side in own.items() for row in rows if row["side"] == side}

    def paired(baseline: Entry, entry: Entry, sides: dict[str, int], rows: Sequence[Row]) -> Paired:
        clusters = [Clusters(row["gain"], row["problems"], row["times"]) for row in rows]
        problems, samples = sum(c.problems * c.times for c in clusters), max(row["samples"] for row in rows)
        sampling = sum(row["sampling"] or 0 for row in rows) / problems**2 if samples > 1 else None
        before, after = (sum(row[key] for row in rows) / problems for key in ("before", "after"))
        by_seed = [of_each_seed(baseline, sides, 1 - sides["is_best"]), of_each_seed(entry, sides, sides["is_best"])]
        return Paired(clusters, problems, samples, sampling, before, after, by_seed)

    comparisons = []
    for baseline, entry in pairs:
        # Every missing reply goes against the entry, and then for it.
        sides, otherwise = ({"baseline": side_of[baseline], "other": side_of[entry], "is_best": n} for n in (0, 1))
        if not (rows := fetch(connection, _CLUSTERS, sides)):
            continue
        worst = best = paired(baseline, entry, sides, rows)
        if any(row["partial"] for row in rows):
            best = paired(baseline, entry, otherwise, fetch(connection, _CLUSTERS, otherwise))
        flips = fetch(connection, _FLIPS, sides | {"run": entry.run_id, "dataset": entry.dataset}) if with_flips else []
        namesakes = labels[baseline] == labels[entry]
        comparison = Comparison.of(
            [worst],
            [best],
            baseline=baseline,
            entry=entry,
            dataset=entry.dataset,
            baseline_label=labels[baseline] + (f" ({baseline.run_id})" if namesakes else ""),
            label=labels[entry] + (f" ({entry.run_id})" if namesakes else ""),
            gained=sum(row["gained"] for row in rows),
            lost=sum(row["lost"] for row in rows),
            threshold=threshold,
            protocol_differences=protocol_differences(protocols[baseline], protocols[entry]),
            flips=list(map(_with_kind, flips)) if with_flips else None,
            run_ids=[sorted({seed.run_id for seed in members[each].values()}) for each in (baseline, entry)],
            overlaps=frozenset(e for each in together if entry in each for e in each if e.dataset != entry.dataset),
        )
        comparisons.append(comparison)
    return corrected(comparisons)


def compare_averages(comparisons: Sequence[Comparison], runs: Sequence[Run], seeds: Seeds) -> list[AverageComparison]:
    """One for each two suites with several benchmarks in common, Holm-corrected among themselves.

    There is none where two of the benchmarks share problems, since the test would count those twice.
    """
    before = suites_of(list(dict.fromkeys(each.baseline for each in comparisons)), runs, seeds)
    after = suites_of(list(dict.fromkeys(each.entry for each in comparisons)), runs, seeds)
    averages = []
    for old, new in product(before, after):
        parts = [each for each in comparisons if each.baseline in old.entries and each.entry in new.entries]
        entries = {part.entry for part in parts}
        is_one_to_one = len(parts) == len({part.baseline for part in parts}) == len(entries)
        if len(parts) > 1 and is_one_to_one and not any(part.overlaps & entries for part in parts):
            worst, best = ([(part.extremes or (part, part))[end].benchmarks[0] for part in parts] for end in (0, 1))
            # The longest label is the one that tells the most.
            named = max(parts, key=lambda part: len(part.label + part.baseline_label))
            names = {key: getattr(named, key) for key in ("baseline_label", "label", "threshold")}
            averages.append(AverageComparison.of(worst, best, dataset="average", parts=parts, **names))
    return corrected(averages)


def _with_kind(flip: Row) -> Row:
    before, after = ((round(flip[f"{side}correct"]), flip[f"{side}graded"]) for side in ("baseline_", ""))
    # Only marks leave a fraction, and to round it can make a slight change look like one from none to all.
    is_whole = not (flip["baseline_correct"] % 1 or flip["correct"] % 1)
    is_clear = is_clear_change(before, after) and (is_whole or abs(flip["change"]) >= 0.5)
    flip |= {key: round(flip[key], 2 if flip[key] % 1 else None) for key in ("baseline_correct", "correct")}
    return flip | {"kind": ("gained" if flip["change"] > 0 else "lost") if is_clear else "within noise"}


def _load_scores(connection: DuckDBPyConnection, entries: Sequence[Entry], saved: Mapping[Entry, SavedEntry]) -> None:
    """Read each entry's scores once, however many pairs it is in."""
    columns = "problem_id, cluster_id, source_row, subject, level, points, tries, missing"
    connection.execute(
        """CREATE OR REPLACE TEMP TABLE compared (
            side INT, problem_id TEXT, cluster_id TEXT, source_row BIGINT,
            subject TEXT, level BIGINT, hits DOUBLE, tries INT, missing DOUBLE DEFAULT 0
        )"""
    )
    for side, entry in enumerate(entries):
        if entry in saved:
            scores = [[problem, *score.split("/")] for problem, score in saved[entry].scores.items()]
            connection.execute(
                f"INSERT INTO compared (side, problem_id, hits, tries) SELECT {side}, score[1], score[2], score[3] "
                "FROM (SELECT unnest($1::JSON::TEXT[][]) AS score)",
                [json.dumps(scores)],
            )
        else:
            connection.execute(
                f"INSERT INTO compared SELECT {side}, {columns} FROM planned_scores WHERE {IS_ENTRY}", list(entry)
            )
