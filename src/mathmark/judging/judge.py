"""What a judge is asked about a solution, and the check of its reply."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BaseModel, Field

from mathmark.datasets.labels.proofs import OLYMPIAD_SCALE, has_answer_to_prove, has_olympiad_scale
from mathmark.datasets.records import Problem
from mathmark.hashing import digest
from mathmark.judging.schemes import Criterion, criteria_of
from mathmark.judging.structured import Inquiry, json_call, object_schema
from mathmark.maths.thinking import visible_text
from mathmark.models.records import Image
from mathmark.models.spec import ModelSpec
from mathmark.schemas.vocabulary import DIMENSIONS, ERROR_TYPES

MAX_STEPS = 100
MAX_CRITERIA = 60
# The end of an earlier part is where its result stands.
MAX_EARLIER_CHARACTERS = 6000

INSTRUCTIONS = """\
You are marking a student's solution to a mathematics problem. You get the question, its shared stem if it has \
one, and the solution cut into numbered steps. You may also get a reference answer, a reference solution and a \
rubric. A sound method that differs from the reference deserves full credit.

Fill in these fields.

steps: one entry for each numbered step, in order, with a short comment and then a verdict. The verdict is \
"wrong" if the step makes a false claim or an inference that does not follow, "right" if it holds, and "unclear" \
if you cannot tell.
first_wrong_step: the number of the first step whose verdict is "wrong", or 0 if there is none.

Five marks, each a whole number from 1 to 5:
final_answer. 5: right and complete; for a proof, the claim is established. 4: right, with a flaw of form. \
3: one part right, another wrong or missing. 2: wrong, but of the kind asked for. 1: absent or unrelated.
step_completeness. 5: every part is addressed and no needed step is missing. 4: one routine step is left out. \
3: a step that matters is left out. 2: large gaps, or a whole part ignored. 1: no working.
step_validity. 5: every step follows. 4: one loose step that does no harm. 3: one invalid step in a sound plan. \
2: several invalid steps, or one on which everything rests. 1: no valid argument.
calculation_accuracy. 5: every calculation is right, or none is needed. 4: one slip that changes nothing. \
3: one slip that changes the result. 2: several slips. 1: most calculations are wrong.
comprehension. 5: uses every condition and answers what is asked. 4: overlooks a minor detail. 3: misreads or \
ignores one condition. 2: answers a related but different question. 1: does not engage with the problem.

error_types: those that occur, or an empty list. step_skipping: a needed step is missing. unit_confusion: units \
are mixed up or not converted. misinterpretation: the problem is misread. arithmetic_mistake: a calculation is \
false. missing_justification: a claim that needs an argument has none. lack_of_precision: vague statements or \
harmful rounding. notation: symbols are misused or undefined. broken_logic: a conclusion does not follow.
rubric_marks: only when marks_available is given, the marks earned out of that, by the rubric if there is one.
comment: one or two sentences on the main strength or fault."""

# Each of the next four is added only where it applies, so that other problems keep their cached judgements.
BY_CRITERION = """\
Mark by the rubric, one criterion at a time, in one more field.

criteria: an entry for each criterion, in the rubric's order, with its text, the marks that it is out_of, a short \
comment on what the solution does about it, and the marks awarded. If the material lists the criteria, use exactly \
those. Otherwise divide the rubric yourself, so that out_of adds up to marks_available: a criterion such as "A1 each \
root" counts once for each, of alternative routes only the one taken counts, and marks that the rubric leaves \
unassigned get an entry of their own. rubric_marks is the sum of the marks awarded.
An M mark is for a valid method, and is earned even if a slip follows. An A mark is for a right result, and needs \
the method that leads to it. A B mark is for a right statement, whatever the method. Where the rubric says "follow \
through" or "ft", work that is right from the student's own earlier value earns the mark. Obey any other rule in the \
rubric, such as one against answers with no working."""

FOLLOW_THROUGH = """\
earlier_parts holds the parts of the question before this one, with what the same student wrote for them. Do not \
mark those. The solution may use their results without deriving them again. If it uses a result that the student got \
wrong there, that error has been paid for once: steps that follow rightly from it are "right", and they earn their \
marks unless the rubric demands the correct value or the error made this part easier. final_answer still says \
whether this part's answer is truly right."""

ARGUMENT = """\
This problem asks for a proof. Its reference answer is only one criterion: a right answer with no valid argument for \
it has not established the claim, and earns no marks but those that the rubric gives for the answer itself."""

BY_GRADE = """\
rubric_marks must be 0, 1, 6 or 7. Give 7 for a complete and rigorous proof, 6 for one that is so but for minor slips \
or what the rubric lists under (Almost), 1 for progress that the rubric lists under (Partial), and otherwise 0."""

JUDGE_VERSION = digest(INSTRUCTIONS, 8)
PAPER_VERSION = digest([BY_CRITERION, FOLLOW_THROUGH], 8)

Mark = Annotated[int, Field(ge=1, le=5, strict=True)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class EarlierPart(NamedTuple):
    question: str
    reference_answer: str | None
    student_wrote: str

    @classmethod
    def of(cls, problem: Problem, response: str) -> Self:
        text = visible_text(response).strip()
        if len(text) > MAX_EARLIER_CHARACTERS:
            text = f"[...] {text[-MAX_EARLIER_CHARACTERS:]}"
        return cls(problem.question, problem.reference, text)


class CriterionMark(BaseModel):
    criterion: str
    out_of: Amount
    comment: str
    awarded: Amount


class StepVerdict(BaseModel):
    comment: str
    verdict: Literal["right", "wrong", "unclear"]


class Judgement(BaseModel):
    steps: list[StepVerdict]
    # Counted from 1, as the judge sees them; 0 or null for none.
    first_wrong_step: int | None
    final_answer: Mark
    step_completeness: Mark
    step_validity: Mark
    calculation_accuracy: Mark
    comprehension: Mark
    error_types: list[str]
    criteria: list[CriterionMark] = []
    rubric_marks: Amount | None = None
    comment: str

    @property
    def first_wrong_index(self) -> int | None:
        return self.first_wrong_step - 1 if self.first_wrong_step else None


def has_scheme(problem: Problem) -> bool:
    return bool(problem.rubric and (problem.bonus_marks or problem.marks))


def is_part(problem: Problem) -> bool:
    return problem.stem_id != problem.problem_id


def judge_inquiry(
    judge: ModelSpec,
    problem: Problem,
    steps: Sequence[str],
    images: Sequence[Image] = (),
    earlier: Sequence[EarlierPart] = (),
) -> Inquiry[Judgement]:
    """`images` are the problem's pictures."""
    marks = problem.bonus_marks or problem.marks
    by_grade = marks == max(OLYMPIAD_SCALE) and has_olympiad_scale(problem.rubric)
    scheme = criteria_of(problem.rubric or "", marks or 0) if has_scheme(problem) and not by_grade else None
    if len(steps) > MAX_STEPS:
        steps = [*steps[: MAX_STEPS - 1], "\n".join(steps[MAX_STEPS - 1 :])]
    material = {
        "stem": problem.stem,
        "question": problem.question,
        "pictures": "The pictures with this message belong to the question." if images else None,
        "reference_answer": problem.reference,
        "reference_solution": problem.solution,
        "rubric": problem.rubric,
        "marks_available": marks,
        "criteria": [{"criterion": each.text, "out_of": each.marks} for each in scheme or []] or None,
        "earlier_parts": [part._asdict() for part in earlier] or None,
        "steps": [{"number": number, "text": step} for number, step in enumerate(steps, 1)],
    }
    applies = {
        INSTRUCTIONS: True,
        BY_CRITERION: scheme is not None,
        FOLLOW_THROUGH: bool(earlier),
        ARGUMENT: has_answer_to_prove(problem),
        BY_GRADE: by_grade,
    }
    instructions = "\n\n".join(text for text in applies if applies[text])
    call = json_call(judge, instructions, material, _schema(len(steps), marks, scheme), images)
    if is_part(problem):
        # The judgements of parts are cached under this sample.
        call = replace(call, sample=1)
    return Inquiry(call, partial(read_judgement, steps=len(steps), marks=marks, scheme=scheme, by_grade=by_grade))


def read_judgement(
    text: str, *, steps: int, marks: float | None, scheme: Sequence[Criterion] | None = None, by_grade: bool = False
) -> Judgement:
    """`scheme` is None where there is none, and empty where the judge had to divide it."""
    judgement = Judgement.model_validate_json(text)
    if len(judgement.steps) != steps:
        raise ValueError(f"steps has {len(judgement.steps)} entries and the solution has {steps} steps")
    first = next((number for number, step in enumerate(judgement.steps, 1) if step.verdict == "wrong"), 0)
    if (judgement.first_wrong_step or 0) != first:
        raise ValueError(f"first_wrong_step is {judgement.first_wrong_step}, but the verdicts make it {first}")
    if unknown := set(judgement.error_types) - set(ERROR_TYPES):
        raise ValueError(f"error_types has {sorted(unknown)}, which are not among {', '.join(ERROR_TYPES)}")
    if marks is None:
        judgement.rubric_marks = None
    elif judgement.rubric_marks is None or judgement.rubric_marks > marks:
        raise ValueError(f"rubric_marks must be a number from 0 to {marks:g}")
    elif by_grade and judgement.rubric_marks not in OLYMPIAD_SCALE:
        raise ValueError("rubric_marks must be 0, 1, 6 or 7")
    if scheme is None:
        judgement.criteria = []
    elif judgement.criteria:
        _check_criteria(judgement, marks or 0, scheme)
    return judgement


def _check_criteria(judgement: Judgement, marks: float, scheme: Sequence[Criterion]) -> None:
    given = judgement.criteria
    if scheme and [each.out_of for each in given] != [each.marks for each in scheme]:
        raise ValueError(f"criteria must be the {len(scheme)} that are listed, in order and each with its own out_of")
    for each, listed in zip(given, scheme, strict=False):
        each.criterion = listed.text
    if over := next((each for each in given if each.awarded > each.out_of), None):
        raise ValueError(f"a criterion is awarded {over.awarded:g} out of {over.out_of:g}")
    # Thirds of a mark come rounded.
    if not math.isclose(available := sum(each.out_of for each in given), marks, abs_tol=0.02):
        raise ValueError(f"out_of adds up to {available:g}, and marks_available is {marks:g}")
    if not math.isclose(awarded := sum(each.awarded for each in given), judgement.rubric_marks or 0, abs_tol=0.02):
        raise ValueError(f"rubric_marks is {judgement.rubric_marks:g}, but the criteria's marks add up to {awarded:g}")


def _schema(steps: int, marks: float | None, scheme: Sequence[Criterion] | None) -> dict[str, Any]:
    step = object_schema(
        {"comment": {"type": "string"}, "verdict": {"type": "string", "enum": ["right", "wrong", "unclear"]}}
    )
    amount = {"type": "number", "minimum": 0, "maximum": marks}
    rubric: dict[str, Any] = {} if marks is None else {"rubric_marks": amount}
    if scheme is not None:
        text = {"type": "string"}
        criterion = object_schema({"criterion": text, "out_of": amount, "comment": text, "awarded": amount})
        sizes = {"minItems": len(scheme) or 1, "maxItems": len(scheme) or MAX_CRITERIA}
        rubric = {"criteria": {"type": "array", "items": criterion, **sizes}} | rubric
    return object_schema(
        {
            "steps": {"type": "array", "items": step, "minItems": steps, "maxItems": steps},
            "first_wrong_step": {"type": "integer", "minimum": 0, "maximum": steps},
            **{dimension: {"type": "integer", "minimum": 1, "maximum": 5} for dimension in DIMENSIONS},
            "error_types": {
                "type": "array",
                "items": {"type": "string", "enum": list(ERROR_TYPES)},
                "maxItems": len(ERROR_TYPES),
            },
            **rubric,
            "comment": {"type": "string"},
        }
    )
