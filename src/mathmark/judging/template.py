"""The user's own prompt for a judge: fill it in, and read the mark or verdict from the reply."""

import re
from typing import NamedTuple

from pydantic import field_validator

from mathmark.datasets.records import Problem
from mathmark.settings import Settings

# Each placeholder, with the other names that published prompts give it.
_PLACEHOLDERS = {
    "problem": ("question", "problem_statement"),
    "solution": ("reference_solution", "ground_truth_solution"),
    "reference": ("reference_answer", "answer"),
    "scheme": ("rubric", "marking_scheme", "guidelines"),
    "reply": ("response", "proof", "student_answer"),
    "marks": (),
}
_MEANING = {name: meaning for meaning, others in _PLACEHOLDERS.items() for name in (meaning, *others)}
# A LaTeX command takes its braces along, so that \begin{proof} and \boxed{answer} stay text.
_BRACED = re.compile(r"\\[A-Za-z]+\{\w+\}|\{(\w+)\}")
_ABSENT = "Not given."

_VERDICTS = dict.fromkeys(("correct", "right", "true", "yes", "pass", "valid", "accept"), 1.0) | dict.fromkeys(
    ("incorrect", "wrong", "false", "no", "fail", "invalid", "reject"), 0.0
)
_NUMBER = r"\d+(?:\.\d+)?"
_VALUE = rf"(?:{_NUMBER}(?: ?(?:/|out of) ?{_NUMBER})?|{'|'.join(_VERDICTS)})"
_LABEL = r"(?:points|score|marks?|grade|total|verdict|judge?ment)"
# The usual ways to state a mark, from the most deliberate. The first that a reply uses counts.
_IN_TAG = rf"<{_LABEL}>\s*({_VALUE})\s*</"
_IN_BOX = rf"\\boxed\{{\s*(?:\\text\w*\{{)?({_VALUE})\s*\}}"
_LABELLED = rf"\b{_LABEL}[*\"]*:[*\"\s]*({_VALUE})(?=(?: marks?| points?)?[*\"]*\.?[*\"]*,?[ \t]*(?:$|[}}\"]))"
_ALONE = rf"\A\W*({_VALUE})\W*\Z"
_OUT_OF = re.compile(rf"(?i)out of ({_NUMBER})")
_MARK = re.compile(rf"({_NUMBER})(?: ?(?:/|out of) ?({_NUMBER}))?")


class TemplateMark(NamedTuple):
    # From 0 to 1.
    score: float
    reply: str


class JudgeTemplate(Settings):
    file: str
    text: str

    @field_validator("text")
    @classmethod
    def _has_a_place_for_the_reply(cls, text: str) -> str:
        if "reply" not in map(_MEANING.get, _BRACED.findall(text)):
            raise ValueError("it needs {reply} where the solution to be marked goes; {solution} is the reference's")
        return text

    def filled(self, problem: Problem, reply: str) -> str:
        marks = problem.bonus_marks or problem.marks
        values = {
            "problem": problem.full_text,
            "solution": problem.solution or problem.reference,
            "reference": problem.reference or problem.solution,
            "scheme": problem.rubric,
            "reply": reply,
            "marks": marks and f"{marks:g}",
        }
        # One pass, so that a placeholder inside a reply stays as it is.
        return _BRACED.sub(
            lambda found: (values[_MEANING[found[1]]] or _ABSENT) if found[1] in _MEANING else found[0], self.text
        )

    def read(self, reply: str, *, pattern: str | None, out_of: float | None, marks: float | None) -> TemplateMark:
        """The scale is `out_of`, or else the one that the reply states, or the prompt, or the problem's `marks`."""
        scales = set(map(float, _OUT_OF.findall(self.text)))
        usual = scales.pop() if len(scales) == 1 else marks
        boxed = [_IN_BOX] if "\\boxed" in self.text else []
        for form in [pattern] if pattern else [_IN_TAG, *boxed, _LABELLED, _ALONE]:
            if stated := re.findall(form, reply, re.IGNORECASE | re.MULTILINE):
                scores = {_score(each, out_of, usual) for each in (stated[-1:] if pattern else stated)}
                if len(scores) > 1:
                    raise ValueError("it gives several marks that differ; --judge-pattern says which one counts")
                return TemplateMark(scores.pop(), reply)
        raise ValueError("no mark or verdict was found in it; --judge-pattern says where to look")


def unknown_placeholders(text: str) -> list[str]:
    """Words in braces that look like placeholders, and are none."""
    names = set(_BRACED.findall(text)) - _MEANING.keys()
    return [f"{{{name}}}" for name in sorted(names) if re.match("[a-z_]{5}", name)]


def _score(stated: str, out_of: float | None, usual: float | None) -> float:
    stated = stated.strip().lower()
    if stated in _VERDICTS:
        return _VERDICTS[stated]
    if not (mark := _MARK.fullmatch(stated)):
        raise ValueError(f"{stated[:40]!r} is neither a mark nor a verdict such as correct or incorrect")
    if not (highest := out_of or float(mark[2] or usual or 0)):
        raise ValueError(f"nothing says what its mark of {stated} is out of; --judge-out-of does")
    if float(mark[1]) > highest:
        raise ValueError(f"its mark of {stated} is above {highest:g}")
    return float(mark[1]) / highest
