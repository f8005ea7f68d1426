"""Measure a judge against solutions whose first wrong step is known."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from typing import Any

from pydantic import TypeAdapter, ValidationError

from mathmark.datasets.records import Problem
from mathmark.datasets.specs import FileSpec
from mathmark.errors import InputError
from mathmark.experiment.settings import RunSettings
from mathmark.files.cells import read_number
from mathmark.files.columns import Record, Table
from mathmark.home import Home
from mathmark.judging.judge import Judgement, judge_inquiry
from mathmark.judging.structured import Inquiry, inquire
from mathmark.models.spec import ModelSpec
from mathmark.stages.asking import Failures, ask_with_progress, gateway_for
from mathmark.stages.progress import Progress
from mathmark.warehouse.intervals import share_with_interval
from mathmark.warehouse.layout import require_writable
from mathmark.warehouse.runs import new_run_id

_COLUMNS = {
    "question": ("problem",),
    "steps": ("solution steps",),
    "first_error": ("label", "first wrong step", "mistake index"),
    "reference": ("answer",),
}
_STEPS = TypeAdapter(list[str])


@dataclass(frozen=True)
class LabelledSolution:
    problem: Problem
    steps: list[str]
    # Counted from 0; None when every step is right.
    first_error: int | None

    def inquiry(self, judge: ModelSpec) -> Inquiry[Judgement]:
        return judge_inquiry(judge, self.problem, self.steps)


def read_labelled(file: FileSpec) -> list[LabelledSolution]:
    table = Table.read(file.source, _COLUMNS, columns=file.columns, encoding=file.encoding, sheet=file.sheet)
    for field in ("question", "steps", "first_error"):
        table.require(field)
    solutions = []
    for record in table:
        try:
            if not table.flaw(record):
                solutions.append(_solution(record))
        except InputError as error:
            raise InputError(f"{file.source}, row {record.row.number}: {error}.") from None
    return solutions


def balanced_sample(solutions: Sequence[LabelledSolution], limit: int | None, seed: int) -> list[LabelledSolution]:
    """Wrong and right solutions in turn, so that a small sample measures both."""
    shuffled = random.Random(seed).sample(solutions, len(solutions))
    wrong = [each for each in shuffled if each.first_error is not None]
    right = [each for each in shuffled if each.first_error is None]
    return [each for pair in zip_longest(wrong, right) for each in pair if each][:limit]


def calibrate_judges(
    home: Home, settings: RunSettings, solutions: Sequence[LabelledSolution]
) -> tuple[list[dict[str, Any]], Failures]:
    """Each judge's figures, and the calls that failed."""
    require_writable(home)
    by_judge = {model.title: [each.inquiry(model) for each in solutions] for model in settings.judges}
    inquiries = [inquiry for each in by_judge.values() for inquiry in each]
    with (
        gateway_for(home, settings, new_run_id()) as gateway,
        Progress(gateway.tokens_received).shown() as progress,
    ):
        inquire(inquiries, partial(ask_with_progress, gateway, progress, doing="judging with"))

    rows = [{"judge": title, **calibration(solutions, each)} for title, each in by_judge.items()]
    return rows, Failures((each.call.model.title, each.failure) for each in inquiries)


def calibration(solutions: Sequence[LabelledSolution], inquiries: Sequence[Inquiry[Judgement]]) -> dict[str, Any]:
    """An unusable reply counts as a miss. A call that failed counts for nothing."""
    hits: dict[str, list[bool]] = {"first_error": [], "right_solution": []}
    for solution, inquiry in zip(solutions, inquiries, strict=True):
        if inquiry.failure is None:
            hit = inquiry.value is not None and inquiry.value.first_wrong_index == solution.first_error
            hits["right_solution" if solution.first_error is None else "first_error"].append(hit)
    figures: dict[str, Any] = {}
    for name, results in hits.items():
        share, low, high = share_with_interval((int(hit), 1) for hit in results)
        figures |= {f"{name}_count": len(results), f"{name}_accuracy": share, f"{name}_ci": [low, high]}
    both = [figures["first_error_accuracy"], figures["right_solution_accuracy"]]
    return figures | {
        "f1": None if None in both else 2 * both[0] * both[1] / (sum(both) or 1),
        "unusable": sum(each.value is None and each.failure is None for each in inquiries),
        "call_failed": sum(each.failure is not None for each in inquiries),
    }


def _solution(record: Record) -> LabelledSolution:
    cell = record.fields.get("steps", "")
    try:
        steps = _STEPS.validate_json(cell) if isinstance(cell, str) else _STEPS.validate_python(cell)
    except ValidationError:
        steps = []
    if not steps:
        raise InputError('steps must be a list of texts, such as ["2 + 3 = 5", "So it is 5."]')
    index = read_number(record.text("first_error"))
    if index is not None and index not in range(-1, len(steps)):
        raise InputError(f"first_error counts the {len(steps)} steps from 0, and is empty or -1 if none is wrong")
    question, key = record.text("question"), str(record.row.number)
    if not question:
        raise InputError("it has no question, so a judge could not tell what the steps are for")
    problem = Problem(
        problem_id=key,
        stem_id=key,
        source_row=record.row.number,
        question=question,
        original_question=question,
        reference=record.text("reference") or None,
        length_level=1,
    )
    return LabelledSolution(problem, steps, None if index is None or index < 0 else int(index))
