"""The reply browser's filters, as conditions in SQL. The report's static/embedded.js filters alike."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection
from pydantic import BaseModel, ConfigDict, Field, field_validator

from mathmark.analysis.entries import Entry
from mathmark.report.replies import FALSE, FAULTS, IN_ACCURACY, LABELS, MODELS_DISAGREE, STATES, UNLABELLED
from mathmark.viewer.narrowing import arrow_rows, whole_runs
from mathmark.viewer.snapshots import Snapshot

_MOST_WORDS = 30

_DISAGREE = f"""(dataset, problem_id) IN (
    SELECT (dataset, problem_id) FROM problem_scores GROUP BY dataset, problem_id HAVING {MODELS_DISAGREE}
)"""
_OUTDOES = """(dataset, problem_id) IN (
    SELECT (dataset, problem_id) FROM problem_scores GROUP BY dataset, problem_id
    HAVING max(points / tries) FILTER ({}) > max(points / tries) FILTER ({})
)"""
_FOUND_SO = f"FROM step_findings WHERE '{FALSE}' || kind = $error"
_JUDGED_SO = "FROM current_judgements WHERE status = 'judged' AND list_contains(error_types, $error)"


class Filters(BaseModel):
    model_config = ConfigDict(frozen=True)

    dataset: str | None = None
    model: str | None = None
    subject: str | None = None
    level: str | None = None
    length_level: str | None = None
    outcome: str | None = None
    error: str | None = None
    counted: bool = False
    disagree: bool = False
    first: bool = False
    # Another model, than which `model` did better, or worse, on the problem.
    beats: str | None = None
    trails: str | None = None
    # The problem's row in its data set; and the reply's in its file if it was imported, or else the problem's.
    number: int | None = Field(default=None, ge=0, lt=2**63)
    row: int | None = Field(default=None, ge=0, lt=2**63)
    # Each must be in the reply or in its problem, or be the whole id of either.
    word: tuple[str, ...] = Field(default=(), max_length=_MOST_WORDS)

    @field_validator("word")
    @classmethod
    def _in_lower_case(cls, words: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(word.lower() for word in words)

    @property
    def on_problems_alone(self) -> "Filters":
        return Filters(**on_problems(self).parameters)

    @property
    def tables(self) -> list[str]:
        """What the filters read beside `results`."""
        if self.error in FAULTS:
            return ["step_findings", "judgements"]
        return [] if self.error is None else ["step_findings" if self.error.startswith(FALSE) else "judgements"]


@dataclass(frozen=True)
class Condition:
    sql: str
    parameters: dict[str, Any]


def on_problems(filters: Filters) -> Condition:
    """The filters that the table `problems` can answer alone."""
    tests = {
        "dataset": "dataset = $dataset",
        "number": "source_row = $number",
        **{label: f"coalesce({label}::TEXT, '{UNLABELLED}') = ${label}" for label in LABELS},
    }
    given = {name: value for name in tests if (value := getattr(filters, name)) is not None}
    return Condition(" AND ".join(["true", *(tests[name] for name in given)]), given)


def on_results(
    connection: DuckDBPyConnection, snapshot: Snapshot, names: dict[Entry, str], filters: Filters
) -> Condition:
    problems = on_problems(filters)
    tests, parameters = [problems.sql], dict(problems.parameters)

    def is_named(field: str) -> str:
        parameters[field] = [list(entry) for entry, name in names.items() if name == getattr(filters, field)]
        return f"list_contains(${field}::TEXT[][], [run_id, model, dataset, strategy])"

    if filters.model is not None:
        tests.append(is_named("model"))
    if filters.beats is not None:
        tests.append(_OUTDOES.format(is_named("model"), is_named("beats")))
    if filters.trails is not None:
        tests.append(_OUTDOES.format(is_named("trails"), is_named("model")))
    if filters.row is not None:
        tests.append("coalesce(reply_row, source_row) = $row")
        parameters["row"] = filters.row
    if filters.outcome is not None:
        tests.append(STATES.get(filters.outcome, "false"))
    if filters.error in FAULTS:
        tests.append(_among(f"FROM ({FAULTS[filters.error]})"))
    elif filters.error is not None:
        tests.append(_among(_FOUND_SO if filters.error.startswith(FALSE) else _JUDGED_SO))
        parameters["error"] = filters.error
    if filters.word:
        connection.register("saying", _saying(snapshot.only("problems", "responses"), filters.word))
        tests.append(_among("FROM saying"))
    tests += [IN_ACCURACY] * filters.counted + ["attempt = 0"] * filters.first + [_DISAGREE] * filters.disagree
    return Condition(" AND ".join(f"({test})" for test in tests), parameters)


def _among(replies: str) -> str:
    return f"run_id || response_id IN (SELECT run_id || response_id {replies})"


@lru_cache(maxsize=2)
def _saying(snapshot: Snapshot, words: tuple[str, ...]) -> pa.Table:
    """The replies that hold every word. Text is turned into a bit for each word before anything is joined."""

    def found(table: str, key: str, ids: str, texts: str) -> str:
        has_word = f"(contains(text, ${{0}}) OR ${{0}} IN ({ids}))::INT"
        bits = " + ".join(f"{1 << place} * {has_word.format(place + 1)}" for place in range(len(words)))
        return f"""SELECT run_id, dataset, problem_id{key}, {bits} AS bits
            FROM (SELECT *, lower(concat_ws(chr(10), {texts})) AS text FROM {table})"""

    sql = f"""
        SELECT run_id, response_id
        FROM ({found("responses", ", response_id", "response_id", "response")}) AS reply
        LEFT JOIN (
            {found("current_problems", "", "problem_id, lower(coalesce(source_id, ''))", "stem, question, reference")}
            WHERE bits > 0
        ) AS problem USING (run_id, dataset, problem_id)
        WHERE reply.bits | coalesce(problem.bits, 0) = {(1 << len(words)) - 1}
    """
    with whole_runs(snapshot) as connection:
        return arrow_rows(connection, sql, words)
