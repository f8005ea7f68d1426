"""The problems and replies that the report's browser holds."""

from collections.abc import Iterator
from typing import Any

from mathmark.analysis.entries import Entry, Row
from mathmark.report.marking import clipped, marked_pieces
from mathmark.report.source import Source
from mathmark.schemas.vocabulary import DIMENSIONS

MAX_REPLIES = 20_000
MAX_CHARACTERS = 40_000_000
MAX_REPLY_CHARACTERS = 20_000
MAX_THINKING_CHARACTERS = 4_000
# When replies must be left out, every problem's first samples come before any problem's later ones.
_SAMPLES_A_ROUND = 8

_SIZE = f"""
    least(coalesce(length(response), 0), {MAX_REPLY_CHARACTERS})
    + least(coalesce(length(reasoning), 0), {MAX_THINKING_CHARACTERS})
"""
_MEASURE = f"""
    INSERT INTO batches
    SELECT dataset, problem_id, sample // {_SAMPLES_A_ROUND},
        count(*), sum(size), bool_or(outcome <> 'correct')
    FROM (SELECT run_id, response_id, dataset, problem_id, sample, {_SIZE} AS size FROM responses)
    JOIN current_verdicts USING (run_id, response_id)
    WHERE run_id = $1 AND is_main
    GROUP BY ALL
"""
_CHOOSE = """
    CREATE OR REPLACE TEMP TABLE chosen AS
    SELECT dataset, problem_id, round
    FROM batches
    GROUP BY dataset, problem_id, round
    WINDOW so_far AS (
        ORDER BY round, bool_or(has_error) DESC, problem_id, dataset ROWS UNBOUNDED PRECEDING
    )
    QUALIFY sum(sum(replies)) OVER so_far <= $1 AND sum(sum(size)) OVER so_far <= $2
"""
# The first condition adds nothing to the second, but DuckDB can apply it before it reads any text.
_IS_CHOSEN = f"""
    problem_id <= getvariable('last_chosen')
    AND (dataset, problem_id, sample // {_SAMPLES_A_ROUND}) IN (SELECT dataset, problem_id, round FROM chosen)
"""
_REPLIES = """
    SELECT
        run_id, model, dataset, strategy, problem_id, response_id, sample, attempt, source_row, subject,
        level, stem, question, reference, response, reasoning, extracted, outcome, reason, cut_off, reward
    FROM results
    WHERE run_id = $1 AND {wanted}
"""
# What else is known about a reply, by the table that it comes from.
_DETAILS = {
    "step_findings": "step, claim, true_value",
    "judgements": "judge, status, comment, step_verdicts, step_comments, first_wrong_step, error_types, "
    + ", ".join(DIMENSIONS),
    "tool_calls": "turn, position, tool, arguments, result",
}


def browser_data(source: Source) -> dict[str, Any] | None:
    """Whole problems are kept or left out, so that the models can be read side by side."""
    total = _total(source, "1")
    if not total or not source.entries:
        return None
    too_much = total > MAX_REPLIES or _total(source, _SIZE) > MAX_CHARACTERS
    if too_much:
        _choose(source)
    numbers = {entry: number for number, entry in enumerate(source.entries)}
    problems: dict[tuple[str, str], Row] = {}
    for run in source.runs:
        for row in _rows(source, run.run_id, _IS_CHOSEN if too_much else "true"):
            key = row["dataset"], row["problem_id"]
            problem = problems.get(key) or problems.setdefault(key, _problem(row))
            problem["replies"].append(_reply(row, numbers[Entry.of(row)], problem))
    for problem in problems.values():
        problem["replies"].sort(key=lambda reply: (reply["entry"], reply["sample"], reply["attempt"]))
    return {
        "entries": [source.labels[entry] for entry in source.entries],
        "problems": sorted(problems.values(), key=lambda problem: (problem["dataset"], problem["row"], problem["id"])),
        "shown": sum(len(problem["replies"]) for problem in problems.values()),
        "total": total,
        "limits": {"replies": MAX_REPLIES, "characters": MAX_CHARACTERS} if too_much else None,
    }


def _total(source: Source, amount: str) -> int:
    rows = source.fetch(f"SELECT sum({amount}) AS total FROM responses WHERE run_id = $1")
    return sum(row["total"] or 0 for row in rows)


def _choose(source: Source) -> None:
    source.connection.execute(
        """CREATE OR REPLACE TEMP TABLE batches (
            dataset TEXT, problem_id TEXT, round BIGINT, replies BIGINT, size BIGINT, has_error BOOLEAN
        )"""
    )
    source.fetch(_MEASURE)
    source.connection.execute(_CHOOSE, [MAX_REPLIES, MAX_CHARACTERS])
    source.connection.execute("SET VARIABLE last_chosen = (SELECT max(problem_id) FROM chosen)")


def _rows(source: Source, run_id: str, wanted: str) -> Iterator[Row]:
    details: dict[str, dict[str, list[Row]]] = {table: {} for table in _DETAILS}
    for table, columns in _DETAILS.items():
        if source.has(table):
            sql = f"""SELECT response_id, {columns} FROM {table} WHERE run_id = $1
                AND response_id IN (SELECT response_id FROM responses WHERE run_id = $1 AND {wanted})
                ORDER BY ALL"""
            for row in _stream(source, sql, run_id):
                details[table].setdefault(row.pop("response_id"), []).append(row)
    for row in _stream(source, _REPLIES.format(wanted=wanted), run_id):
        yield row | {table: found.get(row["response_id"], []) for table, found in details.items()}


def _stream(source: Source, sql: str, run_id: str) -> Iterator[Row]:
    cursor = source.connection.execute(sql, [run_id])
    columns = [column[0] for column in cursor.description]
    while rows := cursor.fetchmany(500):
        yield from (dict(zip(columns, row, strict=True)) for row in rows)


def _problem(row: Row) -> Row:
    texts = {key: clipped(row[key], MAX_REPLY_CHARACTERS) for key in ("stem", "question", "reference") if row[key]}
    labels = {"dataset": row["dataset"], "subject": row["subject"], "level": row["level"]}
    return {"id": row["problem_id"], "row": row["source_row"], **labels, **texts, "replies": []}


def _reply(row: Row, entry: int, problem: Row) -> Row:
    judgements = [judgement for judgement in row["judgements"] if judgement["status"] == "judged"]
    errors = {kind for judgement in judgements for kind in judgement["error_types"] or []}
    reference = clipped(row["reference"] or "", MAX_REPLY_CHARACTERS)
    optional = {
        "extracted": clipped(row["extracted"] or "", MAX_THINKING_CHARACTERS),
        "reference": reference if reference != problem.get("reference", "") else None,
        "thinking": clipped(row["reasoning"] or "", MAX_THINKING_CHARACTERS),
        "cutOff": row["cut_off"],
        "reward": None if row["reward"] is None else f"{row['reward']:.3g}",
        "errors": sorted(errors) + ["false_calculation"] * bool(row["step_findings"]),
        "judges": [
            {
                "name": judgement["judge"],
                "comment": judgement["comment"],
                "marks": [judgement[key] for key in DIMENSIONS],
            }
            for judgement in judgements
        ],
        "tools": [
            clipped(f"{call['tool']} {call['arguments']}\n→ {call['result']}", MAX_THINKING_CHARACTERS)
            for call in row["tool_calls"]
        ],
    }
    return {
        "entry": entry,
        "sample": row["sample"],
        "attempt": row["attempt"],
        "outcome": row["outcome"],
        "reason": clipped(row["reason"], MAX_THINKING_CHARACTERS),
        "pieces": marked_pieces(row["response"] or "", row["step_findings"], judgements, MAX_REPLY_CHARACTERS),
        **{key: value for key, value in optional.items() if value},
    }
