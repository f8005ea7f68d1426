"""Why a verdict may be wrong, so that a person or a model should look."""

import re

from mathmark.grading.compare.relations import is_equality, stated_values
from mathmark.grading.question import Question
from mathmark.maths.special import SPECIAL_CONSTANTS
from mathmark.maths.tree import Call, Node, Relation, Symbol, holds, variables, walk
from mathmark.maths.units import is_unit

_CONDITION = re.compile(
    r"\b(?:for|where|when|if|with|provided)\b.*?\b(odd|even|prime|composite|square|divisible|divides)\b"
)
_FAMILIAR = frozenset({"x", "y", "z", "Reals", "Integers"})
_CONSTANT = re.compile(r"[ABCKck](?:_\d)?")
_PLAIN_DENIAL = re.compile(r"not [^a-z]+$")


def doubt_of_difference(reference: Node, answer: Node, question: Question) -> str:
    for node, whose in ((reference, "the reference"), (answer, "the answer")):
        texts = [part.args[0] for part in walk(node) if isinstance(part, Call) and part.name == "text"]
        if any(isinstance(text, Symbol) and not _PLAIN_DENIAL.match(text.name) for text in texts):
            return f"{whose} was not understood"
    values = [stated_values(node)[-1] if is_equality(node) else node for node in (reference, answer)]
    functions = [
        {part.args[0] for part in walk(value) if isinstance(part, Call) and part.name == "apply"} for value in values
    ]
    is_unread = any(Symbol("...") in walk(value) or holds(value, "cases", "antiderivative") for value in values)
    is_unread |= any(holds(value, "set_builder") and not _is_plain_region(value) for value in values)
    if is_unread or functions[0] != functions[1]:
        return "it holds notation that could only be compared as written"
    wanted, given = (_letters(value) for value in values)
    strange = {name for name in wanted ^ given if name.partition("_")[0] not in question.variables} - _FAMILIAR
    strange = {name for name in strange if not _CONSTANT.fullmatch(name) or not (wanted and given)}
    # A stray letter in the answer is the model's own, unless it may be a constant, a unit or a misread word.
    if (
        not strange & wanted
        and len(strange) < 3
        and not any(name in SPECIAL_CONSTANTS or is_unit(name) for name in strange)
    ):
        return ""
    return (
        f"the meaning of {min(strange)} is not known" if question.is_known or strange & SPECIAL_CONSTANTS.keys() else ""
    )


def _is_plain_region(node: Node) -> bool:
    return (
        not any(isinstance(part, Relation) and "=" in part.signs for part in walk(node)) and len(variables(node)) == 1
    )


def _letters(node: Node) -> frozenset[str]:
    """Its variables, without the names of its parts and units."""
    labels = (
        part.sides[0] if isinstance(part, Relation) else part.args[1]
        for part in walk(node)
        if isinstance(part, Relation) or (isinstance(part, Call) and part.name in ("quantity", "time"))
    )
    return variables(node) - {label.name for label in labels if isinstance(label, Symbol)}


def doubt_of_match(reference: str, answer: str) -> str:
    """Remarks are set aside before comparing, and some of them matter."""
    conditions = set(_CONDITION.findall(reference[:400]))
    return (
        "the reference has a condition that the answer may lack"
        if any(word not in answer for word in conditions)
        else ""
    )


def doubt_of_finding(matches: bool, references: int, question: Question) -> str:
    if references > 1:
        return "the reference has several boxes"
    if not matches and question.may_have_many_answers:
        return "the question may have other right answers"
    return ""
