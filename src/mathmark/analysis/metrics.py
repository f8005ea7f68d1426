"""What a cell of the results table can hold."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from mathmark.analysis.entries import Entry, Row, fetch_by_run
from mathmark.analysis.formats import ACCURACY_KEYS
from mathmark.errors import InputError

_SAMPLED = re.compile(r"(pass|maj)@([1-9]\d{0,8})")


class Metric(NamedTuple):
    name: str
    title: str
    # From leaderboard rows to those that have the figure, which takes the place of their accuracy.
    measure: Callable[[DuckDBPyConnection, Sequence[Row]], Sequence[Row]]
    # What a run must have.
    needs: str = "a graded reply"
    is_share: bool = True
    # Otherwise it is about the replies' length, where the least is best.
    is_about_answers: bool = True


def _of_samples(method: str, k: int, connection: DuckDBPyConnection, rows: Sequence[Row]) -> list[Row]:
    from mathmark.analysis.scaling import scaling_curves

    return [
        row | {key: found[key] for key in ACCURACY_KEYS}
        for row in rows
        for found in scaling_curves(connection, Entry.of(row), ks=[k], methods=[method])
    ]


def _of_lengths(column: str, connection: DuckDBPyConnection, rows: Sequence[Row]) -> list[Row]:
    sql = f"""
        SELECT run_id, model, dataset, strategy, partial, NULL AS could_end_low, NULL AS could_end_high,
            {column} AS accuracy, {column}_ci_low AS ci_low, {column}_ci_high AS ci_high
        FROM reply_lengths WHERE run_id = $1 AND {column} IS NOT NULL
    """
    found = {Entry.of(row): row for row in fetch_by_run(connection, sql, {row["run_id"] for row in rows})}
    return [row | found[Entry.of(row)] for row in rows if Entry.of(row) in found]


ACCURACY = Metric("accuracy", "Accuracy", lambda _, rows: rows)
TOKENS = Metric("tokens", "Mean output tokens", partial(_of_lengths, "output_tokens"), "token counts", False, False)
CUT_OFF = Metric("cut-off", "Share of replies cut off", partial(_of_lengths, "cut_off"), "finish reasons", True, False)
_METRICS = {metric.name: metric for metric in (ACCURACY, TOKENS, CUT_OFF)}


def metric_called(given: str) -> Metric:
    name = given.strip().lower().replace("_", "-")
    if sampled := _SAMPLED.fullmatch(name):
        method, k = "pass" if sampled[1] == "pass" else "majority", int(sampled[2])
        problem = "a problem" if method == "pass" else "a problem with a final answer"
        return Metric(name, name, partial(_of_samples, method, k), f"{k:,} samples of {problem} (--samples)")
    if name not in _METRICS:
        raise InputError(
            f"There is no metric {given!r}. Choose from {', '.join(_METRICS)}, pass@K and maj@K, as pass@8."
        )
    return _METRICS[name]
