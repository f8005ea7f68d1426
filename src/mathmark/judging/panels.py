"""Ask a judge in the way that the settings say, and combine what several give."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean, median, median_low
from typing import Any, NamedTuple

from mathmark.datasets.records import Problem
from mathmark.judging.judge import EarlierPart, judge_inquiry
from mathmark.judging.settings import JudgeSettings, PanelRule
from mathmark.judging.structured import MAX_TRIES, SAMPLE_STRIDE, Inquiry
from mathmark.judging.template import TemplateMark
from mathmark.maths.thinking import visible_text
from mathmark.models.apis.base import VIA
from mathmark.models.records import Image, Message, ModelCall
from mathmark.models.spec import ModelSpec
from mathmark.schemas.vocabulary import DIMENSIONS

# The share of its marks at which a proof counts as right, as in the Open Proof Corpus.
PASSING_SHARE = 5 / 7
# The view `panel_outcomes` knows this comment, and gives such a reply no marks.
NOTHING_TO_JUDGE = "The reply shows no working or answer."
# A judge's later samples sit on the panel as "NAME #2", "NAME #3" and so on.
SAMPLE_SIGN = " #"

_COMBINE: dict[PanelRule, Any] = {"mean": fmean, "median": median, "vote": median_low}


class Submission(NamedTuple):
    problem: Problem
    response: str
    steps: Sequence[str]
    images: Sequence[Image] = ()
    earlier: Sequence[EarlierPart] = ()


class Opinion(NamedTuple):
    """Of a person, a judge or a panel."""

    marks: float | None
    correct: bool | None


def is_same_model(one: str, other: str) -> bool:
    """Whoever serves it, and in whatever order its name has its words: gemini-2.5-pro is gemini-pro-2.5."""
    first, second = (
        sorted(re.split("[-_ ]", name.partition(VIA)[0].rpartition("/")[2].lower())) for name in (one, other)
    )
    return first == second


def inquiry_about(solution: Submission, judge: ModelSpec, how: JudgeSettings, sample: int = 0) -> Inquiry[Any]:
    problem, response, steps, images, earlier = solution
    if not how.judge_reference:
        problem = replace(problem, reference=None, solution=None, rubric=None)
        earlier = [part._replace(reference_answer=None) for part in earlier]
    inquiry: Inquiry[Any]
    if template := how.judge_template:
        prompt = Message("user", template.filled(problem, visible_text(response).strip()), images=tuple(images))
        marks = problem.bonus_marks or problem.marks
        read = partial(template.read, pattern=how.judge_pattern, out_of=how.judge_out_of, marks=marks)
        inquiry = Inquiry(ModelCall(judge, (prompt,)), read)
    else:
        inquiry = judge_inquiry(judge, problem, steps, images, earlier)
    inquiry.call = replace(inquiry.call, sample=inquiry.call.sample + sample * SAMPLE_STRIDE)
    return inquiry


def judgement_row(inquiry: Inquiry[Any] | None, marks: float | None) -> dict[str, Any]:
    """Its columns in the table `judgements`. `marks` are the problem's."""
    if inquiry is None:
        return {"status": "unjudged", "comment": NOTHING_TO_JUDGE}
    if inquiry.failure:
        return {"status": "call_failed", "comment": inquiry.failure.message}
    if (found := inquiry.value) is None:
        return {"status": "unjudged", "comment": f"No usable reply in {MAX_TRIES} tries: {inquiry.fault}."}
    if isinstance(found, TemplateMark):
        earned = round(found.score * marks, 9) if marks else None
        return {"status": "judged", "score": found.score, "rubric_marks": earned, "comment": found.reply}
    return {
        "status": "judged",
        **found.model_dump(include={*DIMENSIONS, "rubric_marks", "comment"}),
        "error_types": sorted(set(found.error_types)),
        "step_verdicts": [step.verdict for step in found.steps],
        "step_comments": [step.comment for step in found.steps],
        "first_wrong_step": found.first_wrong_index,
        "criteria": [each.criterion for each in found.criteria] or None,
        "criteria_awarded": [each.awarded for each in found.criteria] or None,
        "criteria_available": [each.out_of for each in found.criteria] or None,
        "criteria_comments": [each.comment for each in found.criteria] or None,
    }


def combined(rows: Sequence[Mapping[str, Any]], rule: PanelRule, *, of_answer: bool = False) -> Opinion:
    """What rows of `judgements` come to, as in the view `panel_outcomes`: on the solution, or its answer alone."""
    if not (judged := [row for row in rows if row["status"] == "judged"]):
        is_blank = any(row["comment"] == NOTHING_TO_JUDGE for row in rows)
        return Opinion(0, False) if is_blank else Opinion(None, None)
    dimensions = ["final_answer"] if of_answer else ["final_answer", "step_validity"]
    if rule == "mean" and not of_answer and all(row.get("score") is None for row in judged):
        correct = all(fmean(row[name] for row in judged) >= 4 for name in dimensions)
    else:
        votes = [
            all(row[name] >= 4 for name in dimensions) if row.get("score") is None else row["score"] >= PASSING_SHARE
            for row in judged
        ]
        correct = fmean(votes) > 0.5
    marks = [row["rubric_marks"] for row in judged if row["rubric_marks"] is not None]
    return Opinion(_COMBINE[rule](marks) if marks else None, correct)
