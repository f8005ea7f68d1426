"""The views' interval, for figures that never enter the warehouse."""

from collections.abc import Iterable
from importlib.resources import files

import duckdb


def share_with_interval(
    clusters: Iterable[tuple[int, int]],
) -> tuple[float | None, float | None, float | None]:
    """The share of hits, and its 95% interval, over clusters of (hits, tries)."""
    pairs = list(clusters)
    with duckdb.connect() as connection:
        connection.execute(files("mathmark.schemas").joinpath("views/00_intervals.sql").read_text(encoding="utf-8"))
        [(share, low, high)] = connection.execute(
            "SELECT share(hits, tries), share_low(hits, tries), share_high(hits, tries) "
            "FROM (SELECT unnest(?::JSON::BIGINT[]) AS hits, unnest(?::JSON::BIGINT[]) AS tries)",
            [str([hits for hits, _ in pairs]), str([tries for _, tries in pairs])],
        ).fetchall()
    return share, low, high
