"""Ask a grader model whether a reply's final answer equals the reference."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from pydantic import BaseModel, StrictBool

from mathmark.grading import Verdict
from mathmark.grading.question import Question
from mathmark.grading.references import split_example
from mathmark.grading.scorers import Case
from mathmark.grading.wanted import Freedom
from mathmark.hashing import digest
from mathmark.judging.structured import SAMPLE_STRIDE, Ask, Inquiry, inquire, json_call, object_schema
from mathmark.maths.thinking import visible_text
from mathmark.models.records import Failure
from mathmark.models.spec import ModelSpec

# The final answer is at the end, and the working before it is not the grader's concern.
MAX_REPLY_CHARACTERS = 6000

_MAX_RESUMES = 20

INSTRUCTIONS = """\
Decide whether the final answer of a reply to a mathematics problem is the same as the reference answer. Do not \
solve the problem, and ignore the working. Any equal value in another form counts, unless the form is what the \
problem asks for. Every part of the reference is needed. A reply that offers several answers without choosing \
one is not equivalent.

Fill in these fields. final_answer: the answer that the reply ends on, or an empty string if it states none. \
reason: one sentence comparing the two. equivalent: true or false."""

_MANY_ANSWERS = """

This problem may have many right answers, of which the reference is one. So check the reply's final answer against \
the problem itself, and count it as equivalent if it is right."""

_SCHEMA = object_schema(
    {"final_answer": {"type": "string"}, "reason": {"type": "string"}, "equivalent": {"type": "boolean"}}
)


class Equivalence(BaseModel):
    final_answer: str
    reason: str
    equivalent: StrictBool


def model_scorer_version(grader: ModelSpec) -> str:
    return f"{grader.title} {digest(INSTRUCTIONS, 8)}"


def equivalence_inquiry(grader: ModelSpec, case: Case) -> Inquiry[Equivalence]:
    material = {
        "question": case.question,
        "reference_answer": case.reference,
        "allowed_difference": case.tolerance,
        "reply": visible_text(case.response)[-MAX_REPLY_CHARACTERS:],
    }
    has_many = Question(case.question).wants(Freedom.EXAMPLE) or split_example(str(case.reference))[1]
    instructions = INSTRUCTIONS + _MANY_ANSWERS if has_many else INSTRUCTIONS
    return Inquiry(json_call(grader, instructions, material, _SCHEMA), Equivalence.model_validate_json)


def ask_grader(inquiries: Sequence[Inquiry[Equivalence]], ask: Ask) -> None:
    """Unusable replies are cached like any other, so a resumed run goes past them to ask anew."""
    started = datetime.now(UTC)
    first_calls = {id(each): each.call for each in inquiries}
    for resumes in range(_MAX_RESUMES):
        inquire(inquiries, _with_later_samples(ask, resumes * SAMPLE_STRIDE))
        unusable = (each for each in inquiries if each.value is None and each.failure is None)
        inquiries = [each for each in unusable if each.replies[-1].created_at < started]
        for each in inquiries:
            each.call = first_calls[id(each)]


def _with_later_samples(ask: Ask, offset: int) -> Ask:
    return lambda calls: ask([replace(call, sample=call.sample + offset) for call in calls])


def failure_of(inquiry: Inquiry[Equivalence]) -> Failure | None:
    """A reply that gives no verdict leaves the run as incomplete as no reply does."""
    if inquiry.failure or inquiry.value is not None:
        return inquiry.failure
    return Failure(
        "unusable",
        f"The grader model's reply was unusable: {inquiry.fault}. Resume to ask again, or name another "
        "with `mathmark regrade --grader-model`.",
    )


def verdict_of(inquiry: Inquiry[Equivalence], case: Case) -> Verdict:
    found = inquiry.value
    if found is None:
        cause = inquiry.failure.message if inquiry.failure else f"its reply was unusable: {inquiry.fault}."
        return Verdict("undecided", None, f"The grader model gave no verdict: {cause}")
    if not found.final_answer.strip():
        return Verdict("truncated" if case.cut_off else "no_answer", None, found.reason)
    return Verdict("correct" if found.equivalent else "wrong", found.final_answer, found.reason)
