"""Choose the replies that fit in the report's one file, and write them as JSON without holding their text."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

from markupsafe import Markup

from mathmark.analysis.entries import Row
from mathmark.report.pictures import embedded_pictures
from mathmark.report.replies import HEAD_COLUMNS, STATES, Limits, by_problem, whole_rows, with_scores
from mathmark.report.source import Source
from mathmark.schemas.vocabulary import DIMENSIONS
from mathmark.warehouse.queries import execute
from mathmark.warehouse.texts import reply_texts

MAX_REPLIES = 20_000
MAX_CHARACTERS = 40_000_000
LIMITS = Limits(reply=20_000, aside=4_000)
# When replies must be left out, every problem's first samples come before any problem's later ones.
_SAMPLES_A_ROUND = 8

# A batch is a round of one problem's replies. `place` is its turn to be taken into the page.
_CANDIDATES = f"""
    CREATE OR REPLACE TEMP TABLE chosen AS
    WITH foremost AS (
        SELECT
            dataset, problem_id, sample // {_SAMPLES_A_ROUND} AS round,
            count(*) AS replies, bool_or(scorer_outcome <> 'correct') AS has_error
        FROM results
        GROUP BY ALL
        ORDER BY round, has_error DESC, problem_id, dataset
        LIMIT $1
    ), batches AS (
        SELECT dataset, problem_id, round, row_number() OVER so_far AS place
        FROM foremost
        WINDOW so_far AS (ORDER BY round, has_error DESC, problem_id, dataset ROWS UNBOUNDED PRECEDING)
        QUALIFY sum(replies) OVER so_far <= $1
    )
    SELECT {HEAD_COLUMNS}, place
    FROM results JOIN batches USING (dataset, problem_id)
    WHERE sample // {_SAMPLES_A_ROUND} = round
"""
# Each text becomes its length before anything is joined.
_DROP_OVERFLOW = f"""
    DELETE FROM chosen WHERE place IN (
        SELECT place
        FROM (
            SELECT
                run_id, response_id,
                least(length(coalesce(response, '')), {LIMITS.reply})
                    + least(length(coalesce(reasoning, '')), {LIMITS.aside}) AS size
            FROM responses WHERE run_id IN $2
        ) JOIN chosen USING (run_id, response_id)
        GROUP BY place
        QUALIFY sum(sum(size)) OVER (ORDER BY place) > $1
    )
"""
_JSON = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False)


@dataclass(frozen=True)
class Embedded:
    """The reply browser's data. Each of a problem's `replies` is the start and size of its JSON in `spool`."""

    problems: list[Row]
    spool: IO[bytes]
    besides: Row
    total: int

    @property
    def shown(self) -> int:
        return sum(len(problem["replies"]) for problem in self.problems)

    @property
    def limits(self) -> tuple[int, int] | None:
        return (MAX_REPLIES, MAX_CHARACTERS) if self.shown < self.total else None

    def json_pieces(self) -> Iterator[Markup]:
        yield Markup('{"problems":[')
        for number, problem in enumerate(self.problems):
            rest = script_json({key: value for key, value in problem.items() if key != "replies"})
            replies = b",".join(self._read(*place) for place in problem["replies"]).decode()
            yield Markup(f'{"," if number else ""}{{"replies":[{replies}],{rest[1:]}')
        yield Markup(f"],{script_json(self.besides)[1:]}")

    def _read(self, start: int, size: int) -> bytes:
        self.spool.seek(start)
        return self.spool.read(size)


def script_json(value: Any) -> str:
    """With no `<` in it, no text can close the element that holds it."""
    return _JSON.encode(value).replace("<", "\\u003c")


def embedded_replies(source: Source, spool: IO[bytes]) -> Embedded | None:
    """Whole problems are kept or left out, so that the models can be read side by side.

    Replies are read in the order of the warehouse's files and written in that of the problems, so they wait in `spool`.
    """
    connection = source.connection
    [(total,)] = connection.execute("SELECT count(*) FROM results").fetchall()
    if not total or not source.entries:
        return None
    [(candidates,)] = execute(connection, _CANDIDATES, [MAX_REPLIES]).fetchall()
    if candidates * sum(LIMITS) > MAX_CHARACTERS:
        execute(connection, _DROP_OVERFLOW, [MAX_CHARACTERS, source.run_ids])
    rows = (
        row
        for run_id in source.run_ids
        for row in whole_rows(connection, run_id, partial(reply_texts, source.home, run_id), source.has)
    )
    problems = by_problem(
        rows, source.labels, LIMITS, keep=lambda reply: (spool.tell(), spool.write(script_json(reply).encode()))
    )
    besides = {
        "entries": list(dict.fromkeys(source.labels.values())),
        "states": list(STATES),
        "dimensions": DIMENSIONS,
        "pictures": embedded_pictures(source.home, problems),
    }
    return Embedded(with_scores(connection, problems, source.labels), spool, besides, total)
