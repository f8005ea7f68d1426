"""Accuracy against the number of samples, for each way of choosing among them."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, islice
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from duckdb import DuckDBPyConnection

from mathmark.analysis.caveats import caveats
from mathmark.analysis.entries import IS_ENTRY, Entry, Row, RunName, find_runs, list_entries
from mathmark.analysis.methods import METHODS, Method, judge_caveat
from mathmark.analysis.selection import best_of_k, majority_vote, pass_at_k, vote
from mathmark.errors import InputError
from mathmark.home import Home
from mathmark.warehouse.queries import connect, execute, fetch, stream

_SAMPLES = f"""
    CREATE OR REPLACE TEMP TABLE samples AS
    SELECT
        response_id, cluster_id, problem_id, sample, score AS is_right, answer_group,
        if(isfinite(reward), reward, NULL) AS reward,
        coalesce(
            (final_answer + step_completeness + step_validity + calculation_accuracy + comprehension) / 5,
            1 + 4 * judged_score
        ) AS mark,
        list_min(step_scores) AS step_minimum,
        step_scores,
        (coalesce(false_claims, false_calculations) = 0)::INT AS clean, judged_product, judged_minimum
    FROM ({{verdicts}})
    LEFT JOIN answer_groups USING (run_id, response_id)
    LEFT JOIN panel_marks USING (run_id, response_id)
    LEFT JOIN step_checks USING (run_id, response_id)
    LEFT JOIN (
        SELECT run_id, response_id, avg(list_product(scores)) AS judged_product, avg(list_min(scores)) AS judged_minimum
        FROM (
            SELECT
                run_id, response_id,
                [CASE v WHEN 'right' THEN 1 WHEN 'wrong' THEN 0 ELSE 0.5 END::DOUBLE FOR v IN step_verdicts] AS scores
            FROM current_judgements WHERE status = 'judged' AND len(step_verdicts) > 0
        )
        GROUP BY ALL
    ) USING (run_id, response_id)
    WHERE {IS_ENTRY} AND attempt = 0 AND scored
"""
_OTHER_SCORER = """
    SELECT *, (outcome = 'correct')::DOUBLE AS score, is_counted(outcome, marked_by) AS scored FROM responses
    JOIN current_problems USING (run_id, dataset, problem_id)
    JOIN current_verdicts USING (run_id, response_id)
    WHERE scorer = $5
"""
# A score below zero can be neither a weight nor a factor: such scores are read as log odds.
_FIELDS = {
    "sample": "sample",
    "right": "is_right",
    "answer": "answer_group",
    "reward": "reward",
    "reward_weight": "if(signed_reward, 1 / (1 + exp(-reward)), reward)",
    "mark": "mark",
    "mark_weight": "mark",
    "step_minimum": "step_minimum",
    "step_product": "list_product(if(signed_steps, [1 / (1 + exp(-score)) FOR score IN step_scores], step_scores))",
    "clean": "clean",
    # Samples with a finding count only to break a tie, as when every one has a finding.
    "clean_weight": "greatest(clean, 1e-6)",
    "judged_product": "judged_product",
    "judged_minimum": "judged_minimum",
}
_OWN_SCORES = """
    UPDATE samples SET reward = own.reward, step_scores = own.scores, step_minimum = list_min(own.scores)
    FROM (
        SELECT row[1] ->> '$' AS key, row[2]::DOUBLE AS reward, row[3]::DOUBLE[] AS scores
        FROM unnest($1::JSON::JSON[][]) AS given (row)
    ) AS own
    WHERE response_id = own.key
"""
_MISSING = f"""
    CREATE OR REPLACE TEMP TABLE missing_samples AS
    SELECT cluster_id, problem_id, missing FROM missing_replies WHERE {IS_ENTRY} AND scored
"""
_SIZES = """
    SELECT quantile_disc(n, 0.5), max(n) FROM (
        SELECT coalesce(graded, 0) + coalesce(TRY_CAST(missing AS BIGINT), 0) AS n
        FROM (SELECT problem_id, count(*) AS graded FROM samples GROUP BY ALL)
        FULL JOIN missing_samples USING (problem_id)
    )
"""
_PROBLEMS = """
    WITH signs AS (
        SELECT min(reward) < 0 AS signed_reward, min(step_minimum) < 0 AS signed_steps FROM samples
    ), graded AS (
        SELECT
            cluster_id, problem_id, count(*) AS samples, sum(is_right) AS hits,
            CASE WHEN hits NOT IN (0, count(*)) THEN list(row({fields})) END AS mixed
        FROM samples, signs
        GROUP BY cluster_id, problem_id
    )
    SELECT cluster_id, coalesce(samples, 0), coalesce(hits, 0), coalesce(missing, 0), mixed
    FROM graded FULL JOIN missing_samples USING (cluster_id, problem_id)
    ORDER BY cluster_id, problem_id
"""
# Among so many clusters, those whose samples came out alike are worked out once.
_CLUSTERS_A_BATCH = 4096
_BOUNDS = """
    SELECT
        if_whole(open, hits / n) AS accuracy,
        if_whole(open, clustered_bound(-1, hits / n, n, hh, ht, tt)) AS ci_low,
        if_whole(open, clustered_bound(1, hits / n, n, hh, ht, tt)) AS ci_high,
        open > 0 AS partial,
        could_end(0, hits, n - open, open) AS could_end_low,
        could_end(1, hits, n - open, open) AS could_end_high
    FROM (
        SELECT m[1] AS position, m[2] AS hits, m[3] AS n, m[4] AS hh, m[5] AS ht, m[6] AS tt, m[7] AS open
        FROM unnest($1::JSON::DOUBLE[][]) AS moments (m)
    )
    ORDER BY position
"""


class _Problem(NamedTuple):
    samples: int
    hits: float
    missing: float
    # Each sample's fields; none if all are right or all wrong, when no rule has anything to choose.
    mixed: tuple[tuple[Any, ...], ...]


def scaling_of_runs(
    home: Home,
    wanted: Sequence[RunName],
    warn: Callable[[str], None],
    *,
    ks: Sequence[int],
    methods: Sequence[str],
    models: Sequence[str],
    scorer: str | None,
    reward: str | Callable[..., Any] | None,
) -> list[Row]:
    """`scaling_curves` of each entry. A k or a method that none of them has the data for is an error."""
    names = [method.name for method in METHODS]
    if unknown := set(methods) - set(names):
        raise InputError(f"There is no method {min(unknown)!r}. Choose from {', '.join(names)}.")
    if not all(isinstance(k, Integral) and k >= 1 for k in ks):
        raise InputError(f"Each k is a number of samples, from 1 up, and {list(ks)} has another value.")
    function = None
    if reward is not None:
        from mathmark.analysis.reward_function import RewardFunction

        function = RewardFunction(reward)
    runs, rows = find_runs(home, wanted), []
    with connect(home) as connection:
        for caveat in caveats(connection, runs, of_input=False).values():
            warn(caveat)
        entries = list_entries(connection, [run.run_id for run in runs])
        known = {entry.model for entry in entries}
        if unknown := set(models) - known:
            raise InputError(f"No model here is called {min(unknown)!r}. Choose from {', '.join(sorted(known))}.")
        for entry in entries:
            if not models or entry.model in models:
                scores = function.scores(home, connection, entry) if function else None
                rows += scaling_curves(connection, entry, ks=ks, methods=methods, scorer=scorer, scores=scores)
    _check_found(rows, ks, methods)
    if any(row["method"].endswith("-judge") for row in rows):
        warn(judge_caveat(runs))
    return rows


def _check_found(rows: Sequence[Row], ks: Sequence[int], methods: Sequence[str]) -> None:
    faults = []
    if absent_ks := set(ks) - {row["k"] for row in rows}:
        faults.append(f"k = {max(absent_ks)} needs a run with that many samples of a problem (--samples).")
    if absent := [name for name in methods if name not in {row["method"] for row in rows}]:
        faults.append(
            f"{', '.join(absent)} needs its data: several samples for a vote, "
            "rewards or step scores (imported, or from --reward), or marks from --judge."
        )
    if faults or not rows:
        raise InputError(" ".join(faults) or "No reply here has a verdict or a mark.")


def scaling_curves(
    connection: DuckDBPyConnection,
    entry: Entry,
    *,
    ks: Sequence[int] = (),
    methods: Sequence[str] = (),
    scorer: str | None = None,
    scores: Iterable[tuple[str, float | None, list[float] | None]] | None = None,
) -> list[Row]:
    """A row for each k and each method that the entry has the data for.

    A draw that takes a missing sample could be right or wrong, so its row has a range. Without `scorer`, the verdicts
    are those of `results`, overrides included. `scores` give each reply's id a reward and step scores, in place
    of any that were imported.
    """
    if scorer is None:
        execute(connection, _SAMPLES.format(verdicts="FROM results"), list(entry))
    else:
        _check_scorer(connection, entry.run_id, scorer)
        execute(connection, _SAMPLES.format(verdicts=_OTHER_SCORER), [*entry, scorer])
    if scores is not None:
        execute(connection, _OWN_SCORES, [json.dumps(list(scores))])
    execute(connection, _MISSING, list(entry))
    [(typical, most)] = connection.execute(_SIZES).fetchall()
    if not most:
        return []
    ks = sorted({k for k in ks if k <= most}) if ks else _usual_ks(typical)
    chosen = [method for method in _possible(connection, methods) if not methods or method.name in methods]
    if not ks or not chosen:
        return []
    points = [(method, k) for method in chosen for k in ks]
    used = {name for method in chosen if method.score for name in (method.score, f"{method.score}_weight")}
    fields = [name for name in _FIELDS if name in {"sample", "right", "answer", *used}]
    moments = _moments(_clusters(connection, fields), fields, chosen, ks)
    # Each problem weighs as its samples would, so that pass@1 has the leaderboard's interval.
    scale = [most, most, most * most, most * most, most * most, most]
    scaled = [
        [position, *(value * factor for value, factor in zip(sums, scale, strict=True))]
        for position, sums in enumerate(moments)
    ]
    return [
        {**entry._asdict(), "method": method.name, "k": k, "problems": round(sums[1]), **bounds}
        for (method, k), sums, bounds in zip(
            points, moments, fetch(connection, _BOUNDS, [json.dumps(scaled)]), strict=True
        )
    ]


def _usual_ks(samples: int) -> list[int]:
    if samples <= 10:
        return list(range(1, samples + 1))
    return sorted({samples, *(2**power for power in range(samples.bit_length()))})


def _check_scorer(connection: DuckDBPyConnection, run_id: str, scorer: str) -> None:
    rows = fetch(connection, "SELECT DISTINCT scorer FROM gradings WHERE run_id = $1 ORDER BY 1", [run_id])
    if scorer not in (known := [row["scorer"] for row in rows]):
        raise InputError(
            f"Run {run_id} has no verdicts by {scorer!r}, only by {', '.join(known)}. "
            "`mathmark regrade --scorer` adds a scorer."
        )


def _possible(connection: DuckDBPyConnection, asked: Sequence[str]) -> list[Method]:
    """Where the checker found nothing, its methods repeat others, and are given only if asked for."""
    counts = "count(COLUMNS(*)), count(step_minimum) AS step_product, count(*) FILTER (clean = 0) AS flagged"
    [has] = fetch(connection, f"SELECT {counts} FROM samples")
    return [
        method
        for method in METHODS
        if (method.rule != "vote" or has["answer_group"]) and (method.score is None or has[method.score])
        if method.score != "clean" or has["flagged"] or method.name in asked
    ]


def _clusters(connection: DuckDBPyConnection, fields: Sequence[str]) -> Iterator[tuple[_Problem, ...]]:
    cursor = execute(connection, _PROBLEMS.format(fields=", ".join(_FIELDS[name] for name in fields)))
    for _, rows in groupby(stream(cursor), key=lambda row: row[0]):
        yield tuple(
            _Problem(samples, hits, missing, tuple(sorted(mixed or ()))) for _, samples, hits, missing, mixed in rows
        )


def _moments(
    clusters: Iterator[tuple[_Problem, ...]], fields: Sequence[str], methods: Sequence[Method], ks: Sequence[int]
) -> list[list[float]]:
    """For each method and k, sums over clusters of hits, tries, the products that intervals need, and open tries."""
    sums = np.zeros((6, len(methods), len(ks)))
    while batch := Counter(islice(clusters, _CLUSTERS_A_BATCH)):
        for parts, times in batch.items():
            hits, still_open = np.zeros((2, len(methods), len(ks)))
            tries = np.full_like(hits, len(parts))
            for problem in parts:
                reached = [k for k in ks if k <= problem.samples]
                graded = np.array([_chance_of_no_missing(problem, k) for k in ks])
                still_open += 1 - graded
                if problem.mixed and reached:
                    samples = [dict(zip(fields, sample, strict=True)) for sample in problem.mixed]
                    hits[:, : len(reached)] += graded[: len(reached)] * [_chances(m, samples, reached) for m in methods]
                elif problem.hits:
                    hits += graded
            sums += times * np.array((hits, tries, hits * hits, hits * tries, tries * tries, still_open))
    return list(sums.reshape(6, -1).T.tolist())


def _chance_of_no_missing(problem: _Problem, k: int) -> float:
    """That a draw of k holds graded samples alone."""
    if k > problem.samples or math.isinf(problem.missing):
        return 0.0
    return (
        math.comb(problem.samples, k) / math.comb(problem.samples + int(problem.missing), k) if problem.missing else 1.0
    )


def _chances(method: Method, samples: Sequence[dict[str, Any]], ks: Sequence[int]) -> list[float]:
    """A sample that lacks its score ranks last and weighs nothing."""
    right = [sample["right"] for sample in samples]
    answers = [sample["answer"] for sample in samples]
    if method.score is None and not set(right) <= {0, 1}:
        # With marks, the best of k takes the place of "any of k is right".
        return best_of_k(right, right, ks)
    if method.score is None:
        right = list(map(bool, right))
        return majority_vote(right, answers, ks) if method.rule == "vote" else pass_at_k(right, ks)
    if method.rule == "vote":
        return vote(right, answers, [sample[f"{method.score}_weight"] or 0.0 for sample in samples], ks)
    scores = [sample[method.score] for sample in samples]
    return best_of_k(right, [-math.inf if score is None else score for score in scores], ks)
