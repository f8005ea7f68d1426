"""Measure a judge against solutions whose first wrong step is known."""

import random
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from mathmark.errors import InputError
from mathmark.experiment.settings import RunSettings
from mathmark.files.cells import read_number
from mathmark.files.columns import FileTable, Record
from mathmark.home import Home
from mathmark.judging.judge import Judgement
from mathmark.judging.panels import Submission, inquiry_about
from mathmark.judging.structured import Inquiry
from mathmark.stages.asking import Failures
from mathmark.stages.calibration import ask_judges, each_row, problem_of
from mathmark.warehouse.intervals import share_with_interval

_STEPS = TypeAdapter(list[str])


class LabelledSolution(NamedTuple):
    solution: Submission
    # Counted from 0; None when every step is right.
    first_error: int | None


def balanced_sample(solutions: Sequence[LabelledSolution], limit: int | None, seed: int) -> list[LabelledSolution]:
    """Wrong and right solutions in turn, so that a small sample measures both."""
    shuffled = random.Random(seed).sample(solutions, len(solutions))
    wrong = [each for each in shuffled if each.first_error is not None]
    right = [each for each in shuffled if each.first_error is None]
    return [each for pair in zip_longest(wrong, right) for each in pair if each][:limit]


def calibrate_steps(
    home: Home, settings: RunSettings, table: FileTable, limit: int | None, seed: int
) -> tuple[list[dict[str, Any]], Failures]:
    """Each judge's figures, and the calls that failed."""
    if not settings.judges:
        raise InputError("Name the judge to measure with --judge PROVIDER/NAME.")
    if settings.judge_template or settings.judge_samples > 1:
        raise InputError("First wrong steps are measured on one sample of the built-in prompt. Give whole solutions.")
    table.require("question")
    table.require("first_error")
    labelled = balanced_sample(each_row(table, _labelled), limit, seed)
    asked = {
        judge.title: [inquiry_about(each.solution, judge, settings) for each in labelled] for judge in settings.judges
    }
    failures = ask_judges(home, settings, [inquiry for each in asked.values() for inquiry in each])
    return [{"judge": title, **calibration(labelled, each)} for title, each in asked.items()], failures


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


def _labelled(record: Record) -> LabelledSolution:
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
    solution = Submission(problem_of(record), "\n\n".join(steps), steps)
    return LabelledSolution(solution, None if index is None or index < 0 else int(index))
