"""The views' interval and their Student's t, for figures that never enter the warehouse."""

import json
import os
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from statistics import NormalDist

import duckdb

NORMAL_QUANTILE = NormalDist().inv_cdf(0.975)

_SHARE = """
    SELECT share(each[1], each[2]), share_low(each[1], each[2]), share_high(each[1], each[2])
    FROM unnest(?::JSON::BIGINT[][]) AS clusters (each)
"""


def share_with_interval(clusters: Iterable[tuple[int, int]]) -> tuple[float | None, float | None, float | None]:
    """The share of hits, and its 95% interval, over clusters of (hits, tries)."""
    with _macros(os.getpid()).cursor() as cursor:
        [(share, low, high)] = cursor.execute(_SHARE, [json.dumps(list(clusters))]).fetchall()
    return share, low, high


def t_quantile(freedom: float) -> float:
    """The 97.5% point of Student's t, from 1 degree of freedom up."""
    with _macros(os.getpid()).cursor() as cursor:
        [(ratio,)] = cursor.execute(f"SELECT t_over_z({freedom:.17e})").fetchall()
    return NORMAL_QUANTILE * float(ratio)


@cache
def _macros(pid: int) -> duckdb.DuckDBPyConnection:
    """A forked process needs a connection of its own."""
    connection = duckdb.connect(config={"threads": 1})
    connection.execute(files("mathmark.schemas").joinpath("views/00_intervals.sql").read_text(encoding="utf-8"))
    return connection
