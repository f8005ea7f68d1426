"""Problems and replies as the reply browser takes them, in the report and in the viewer alike.

The caller fills the temporary table `chosen` with `HEAD_COLUMNS` of the replies that it wants.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import compress, zip_longest
from operator import itemgetter
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection

from mathmark.analysis.entries import Entry, Row
from mathmark.report.marking import marked_pieces, without_middle
from mathmark.schemas.vocabulary import DIMENSIONS, OUTCOMES
from mathmark.warehouse.queries import execute, fetch

UNLABELLED = "Unlabelled"
# The labels of a problem that the browser filters on.
LABELS = ("subject", "level", "length_level")
# What the Outcome menu offers, each with its condition on `results`.
STATES = {
    "not_right": "NOT correct",
    **{outcome: f"outcome = '{outcome}'" for outcome in OUTCOMES},
    "cut_off": "cut_off",
    "unsure": "NOT sure",
    "reviewed": "overridden",
    "disputed": "run_id || '/' || response_id IN (SELECT run_id || '/' || response_id FROM review_conflicts)",
}
# Each kind of the step checker's findings is in the Error type menu with this before it.
FALSE = "false_"
# What else that menu offers, each with the replies that have it, as the table of false working counts them.
_FALSE_CLAIM = "SELECT run_id, response_id FROM step_findings WHERE kind <> 'rounding'"
_WRONG_STEP = "SELECT run_id, response_id FROM panel_marks WHERE has_wrong_step"
FAULTS = {
    "any_false_claim": _FALSE_CLAIM,
    "step_judged_wrong": _WRONG_STEP,
    "any_false_working": f"{_FALSE_CLAIM} UNION ALL {_WRONG_STEP}",
}
IN_ACCURACY = "counted AND attempt = 0"
# Holds for a problem, over its rows of `problem_scores`.
MODELS_DISAGREE = "min(hits / tries) < max(hits / tries)"
HEAD_COLUMNS = f"""
    run_id, model, dataset, strategy, problem_id, response_id, sample, attempt,
    extracted, outcome, reason, reward, reply_row, {IN_ACCURACY} AS counts,
    concat_ws(' ', {", ".join(f"if({condition}, '{state}', NULL)" for state, condition in STATES.items())}) AS states
"""

_PROBLEMS = f"""
    SELECT dataset, problem_id, source_row, source_id, question_label, {", ".join(LABELS)},
        stem, question, reference, solution, rubric, coalesce(marks, nullif(bonus_marks, 0)) AS marks, images,
        (SELECT kind = 'import' AND (settings ->> 'dataset') IS NOT NULL FROM runs WHERE run_id = $1) AS joined
    FROM current_problems SEMI JOIN (FROM chosen WHERE run_id = $1) USING (dataset, problem_id)
    WHERE run_id = $1
"""
_SCORES = f"""
    SELECT
        dataset, problem_id, {MODELS_DISAGREE} AS disagree,
        list((run_id, model, strategy, hits, tries, points) ORDER BY run_id, model, strategy)
    FROM problem_scores SEMI JOIN chosen USING (dataset, problem_id)
    GROUP BY dataset, problem_id
"""
# What else is known about a reply, by the table that it comes from.
_DETAILS = {
    "step_findings": "step, claim, true_value, kind, witness, rule",
    "judgements": "judge, status, score, comment, step_verdicts, step_comments, first_wrong_step, error_types, "
    + "criteria, criteria_awarded, criteria_available, criteria_comments, "
    + ", ".join(DIMENSIONS),
    "tool_calls": "turn, position, tool, arguments, result",
    "reply_marks": "marks_awarded, marks_open, marks_from",
}


class Limits(NamedTuple):
    """The characters that are kept of a reply or question, and of anything beside it, such as thinking."""

    reply: int
    aside: int


def head_rows(connection: DuckDBPyConnection, run_id: str) -> dict[str, Row]:
    """By id, each chosen reply of the run, without its text. Its problem's row is under `problem`."""
    problems = {(row["dataset"], row["problem_id"]): row for row in fetch(connection, _PROBLEMS, [run_id])}
    for problem in problems.values():
        problem["labels"] = {label: label_text(problem[label]) for label in LABELS}
    chosen = fetch(connection, "FROM chosen WHERE run_id = $1", [run_id])
    for row in chosen:
        row["problem"] = problems[row["dataset"], row["problem_id"]]
    return {row["response_id"]: row for row in chosen}


def whole_rows(
    connection: DuckDBPyConnection,
    run_id: str,
    texts: Callable[[Mapping[str, Row]], Iterable[tuple[Any, ...]]],
    has: Callable[[str], bool],
) -> Iterator[Row]:
    """`texts` gives the id, response and reasoning of these replies. `has` tells whether a table is worth a query."""
    chosen = head_rows(connection, run_id)
    has_marks = any(row["problem"]["marks"] is not None for row in chosen.values())
    for table, columns in _DETAILS.items():
        if has_marks if table == "reply_marks" else has(table):
            view = "current_judgements" if table == "judgements" else table
            sql = f"""SELECT response_id, {columns} FROM {view} SEMI JOIN chosen USING (run_id, response_id)
                WHERE run_id = $1 ORDER BY ALL"""
            for row in fetch(connection, sql, [run_id]):
                chosen[row.pop("response_id")].setdefault(table, []).append(row)
    nothing = dict.fromkeys(_DETAILS, ())
    for key, response, reasoning in texts(chosen):
        yield {**nothing, **chosen[key], "response": response, "reasoning": reasoning}


def by_problem(
    rows: Iterable[Row], names: Mapping[Entry, str], limits: Limits, keep: Callable[[Row], object] = lambda reply: reply
) -> list[Row]:
    """The problems in their files' order, each with what `keep` makes of its replies, in the order of `names`."""
    ranks = {(entry.dataset, name): rank for rank, (entry, name) in enumerate(names.items())}
    problems: dict[tuple[str, str], Row] = {}
    for row in rows:
        if (name := names.get(Entry.of(row))) is None:
            # A run that is going on gave this entry its first verdict between two queries.
            continue
        key = row["dataset"], row["problem_id"]
        problem = problems.get(key) or problems.setdefault(key, _problem(row["problem"], limits))
        reply = _head(row, name, problem) | (_reply(row, problem, limits) if "response" in row else {})
        problem["replies"].append(((ranks[row["dataset"], name], row["sample"], row["attempt"]), keep(reply)))
    for problem in problems.values():
        problem["replies"] = [reply for _, reply in sorted(problem["replies"], key=itemgetter(0))]
    return sorted(problems.values(), key=itemgetter("dataset", "row", "id"))


def with_scores(connection: DuckDBPyConnection, problems: Iterable[Row], names: Mapping[Entry, str]) -> list[Row]:
    """Add each model's right and graded replies, of all that it gave, and whether the models disagree."""
    scored: dict[tuple[str, str], Row] = {(each["dataset"], each["id"]): each | {"scores": []} for each in problems}
    for dataset, problem_id, disagree, scores in execute(connection, _SCORES).fetchall():
        if problem := scored.get((dataset, problem_id)):
            problem["disagree"] = disagree
            for run_id, model, strategy, *counts in scores:
                problem["scores"].append([names.get(Entry(run_id, model, dataset, strategy)), *counts])
    return list(scored.values())


def label_text(value: object, absent: str = UNLABELLED) -> str:
    return absent if value is None else str(value)


def _problem(row: Row, limits: Limits) -> Row:
    texts = ("stem", "question", "reference", "solution", "rubric", "source_id", "question_label")
    return {
        "id": row["problem_id"],
        "row": row["source_row"],
        "dataset": row["dataset"],
        "labels": row["labels"],
        **({} if row["marks"] is None else {"marks": row["marks"]}),
        **({"joined": True} if row["joined"] else {}),
        **({"images": row["images"]} if row["images"] else {}),
        **{key: without_middle(row[key], limits.reply) for key in texts if row[key]},
        "replies": [],
    }


def _head(row: Row, name: str, problem: Row) -> Row:
    head = {
        "ref": f"{row['run_id']}/{row['response_id']}",
        "model": name,
        "sample": row["sample"],
        "attempt": row["attempt"],
        "outcome": row["outcome"],
        "counts": row["counts"],
        "states": row["states"].split(),
    }
    # Two runs can label one problem differently.
    if row["problem"]["labels"] != problem["labels"]:
        head["labels"] = row["problem"]["labels"]
    if "matches" in row:
        head["matches"] = row["matches"]
    return head


def criteria_of(judgement: Row) -> list[tuple[Any, ...]]:
    columns = ("criteria", "criteria_awarded", "criteria_available", "criteria_comments")
    return list(zip_longest(*(judgement[column] or [] for column in columns)))


def _asked_of_tool(call: Row) -> str:
    from mathmark.models.records import ToolCall
    from mathmark.tools.python import code_of

    try:
        return code_of(ToolCall("", call["tool"], call["arguments"]))
    except ValueError:
        return f"{call['tool']} {call['arguments']}"


def _reply(row: Row, problem: Row, limits: Limits) -> Row:
    """What a reply lacks is left out, since a page holds thousands of them."""
    findings, judgements = row["step_findings"], [each for each in row["judgements"] if each["status"] == "judged"]
    reply: Row = {
        "reason": without_middle(row["reason"], limits.aside),
        "pieces": marked_pieces(row["response"] or "", findings, judgements, limits.reply),
    }
    for key, column in (("extracted", "extracted"), ("thinking", "reasoning")):
        if row[column]:
            reply[key] = without_middle(row[column], limits.aside)
    # Another run may have corrected it.
    if (own := row["problem"]["reference"]) and (own := without_middle(own, limits.reply)) != problem.get("reference"):
        reply["reference"] = own
    if row["reply_row"]:
        reply["row"] = row["reply_row"]
    if row["reward"] is not None:
        reply["reward"] = f"{row['reward']:.3g}"
    if row["reply_marks"]:
        [reply["earned"]] = row["reply_marks"]
    if row["tool_calls"]:
        calls = ((_asked_of_tool(call), call["result"]) for call in row["tool_calls"])
        reply["tools"] = ["\n→ ".join(without_middle(text, limits.aside) for text in call) for call in calls]
    if findings or judgements:
        reply |= {key: found for key, found in _faults(findings, judgements, limits).items() if found}
    return reply


def _faults(findings: Sequence[Row], judgements: Sequence[Row], limits: Limits) -> Row:
    errors = {kind for each in judgements for kind in each["error_types"] or []}
    has_claim = any(finding["kind"] != "rounding" for finding in findings)
    has_step = any(
        each["first_wrong_step"] is not None or "wrong" in (each["step_verdicts"] or []) for each in judgements
    )
    return {
        "faults": list(compress(FAULTS, (has_claim, has_step, has_claim or has_step))),
        "errors": sorted(errors) + sorted({FALSE + finding["kind"] for finding in findings}),
        "judges": [
            {
                "name": each["judge"],
                "comment": without_middle(each["comment"], limits.aside),
                **({} if each["score"] is None else {"score": each["score"]}),
                "marks": [each[key] for key in DIMENSIONS],
                **({"criteria": criteria_of(each)} if each["criteria"] else {}),
            }
            for each in judgements
        ],
    }
