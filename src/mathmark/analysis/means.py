"""Means of figures, over seeds and over benchmarks, with their intervals. A figure has a leaderboard row's keys."""

import json
import math
from collections.abc import Hashable, Mapping, Sequence
from statistics import fmean

from duckdb import DuckDBPyConnection

from mathmark.analysis.entries import Row
from mathmark.analysis.formats import ACCURACY_KEYS
from mathmark.analysis.metrics import Metric
from mathmark.analysis.seeds import SeedNoise
from mathmark.warehouse.queries import fetch

_AVERAGES = """
    WITH cells AS (
        SELECT unnest($1::JSON::STRUCT(
            suite INT, dataset TEXT, problems BIGINT, accuracy DOUBLE, ci_low DOUBLE, ci_high DOUBLE,
            partial BOOL, could_end_low DOUBLE, could_end_high DOUBLE, share_problems BOOL
        )[], recursive := true)
    )
    FROM suite_average('cells')
"""


def mean_figure(rows: Sequence[Row]) -> Row:
    """Its bounds are the means of the rows' own, which holds however alike their errors are."""

    def mean(key: str, otherwise: str | None = None) -> float | None:
        values = [row[otherwise or key] if row[key] is None else row[key] for row in rows]
        return None if None in values else fmean(values)

    figures = {key: mean(key) for key in ("accuracy", "ci_low", "ci_high")}
    if figures["accuracy"] is None:
        figures |= {key: mean(key, "accuracy") for key in ("could_end_low", "could_end_high")}
    return rows[0] | figures | {"partial": any(row["partial"] for row in rows)}


def macro_averages(
    connection: DuckDBPyConnection, suites: Mapping[int, Sequence[Row]], metric: Metric, *, share_problems: bool
) -> dict[int, Row]:
    keys = ("dataset", "problems", *ACCURACY_KEYS)
    if metric.is_about_answers:
        cells = [
            {"suite": place, "share_problems": share_problems} | {key: cell[key] for key in keys}
            for place, suite in suites.items()
            for cell in suite
        ]
        return {row.pop("suite"): row for row in fetch(connection, _AVERAGES, [json.dumps(cells)])}
    averages = {}
    for place, suite in suites.items():
        averages[place] = average = mean_figure(suite) | {"problems": sum(cell["problems"] for cell in suite)}
        for key, side in (("ci_low", -1), ("ci_high", 1)):
            if average[key] is not None and not share_problems:
                margin = math.hypot(*(cell[key] - cell["accuracy"] for cell in suite)) / len(suite)
                average[key] = average["accuracy"] + side * margin
    return averages


def with_seed_noise(figure: Row, benchmarks: Sequence[Mapping[Hashable, Row]], metric: Metric) -> Row:
    """`figure` is the mean of these benchmarks, each of which has its seeds' figures."""
    figure = figure | {"seeds": min(map(len, benchmarks))}
    if figure["ci_low"] is None:
        return figure
    noise = SeedNoise.of_mean([{key: seed["accuracy"] for key, seed in each.items()} for each in benchmarks])
    limits = (0.0, 1.0 if metric.is_share else math.inf)
    low, high = noise.widen(figure["accuracy"], figure["ci_low"], figure["ci_high"], limits)
    return figure | {"ci_low": low, "ci_high": high}
