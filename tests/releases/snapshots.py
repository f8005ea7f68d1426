"""What a home holds, as JSON. It runs under the release too, to record that."""

import json

import mathmark
from mathmark.schemas.tables import TABLES

# Other figures may be defined anew, and other views may change.
_COUNTS = ["run_id", "model", "dataset", "strategy", "graded", "correct", "call_failed", "output_tokens", "cost_usd"]
_STORED = sorted(TABLES.keys() - {"metrics"})


def contents(home):
    """Every stored row, each reply with its verdict, and the leaderboard's counts."""
    rows = {name: mathmark.query(f"FROM {name}", home=home) for name in [*_STORED, "results", "leaderboard"]}
    # The order of a sum is not fixed.
    return json.loads(json.dumps(rows, default=str), parse_float=lambda number: round(float(number), 9))


def assert_whole(home, recorded):
    """The home gives every recorded row, and no other. It may have gained tables and columns."""
    now = contents(home)
    # An entry with no reply yet has a row too, which the releases did not give it.
    now["leaderboard"] = [row for row in now["leaderboard"] if row["graded"] or row["call_failed"]]
    for name in now.keys() & recorded.keys():
        columns = _COUNTS if name == "leaderboard" else [*recorded[name], {}][0]
        had, has = ([{column: row[column] for column in columns} for row in each[name]] for each in (recorded, now))
        assert sorted(has, key=str) == sorted(had, key=str), name
