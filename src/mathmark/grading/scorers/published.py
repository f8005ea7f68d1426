"""The marking rules behind published results. None of them knows about thinking, questions or tolerances."""

import re
from collections.abc import Callable

from mathmark.grading.compare.probes import identical
from mathmark.grading.patterns import lazy
from mathmark.grading.references import reference_text
from mathmark.grading.scorers.case import Case
from mathmark.grading.scorers.normal_forms import hendrycks_form, minerva_form
from mathmark.grading.verdict import Verdict, missing_answer, missing_reference, quoted
from mathmark.maths.boxes import boxed_contents
from mathmark.maths.parser import parse
from mathmark.maths.sandbox import run_sandboxed
from mathmark.maths.tree import Group, LimitError, Matrix, Node, NoValueError, ParseError

VERSION = "2"

_MAX_ANSWER_LENGTH = 2_000
_MATH_VERIFY_SECONDS = 10
_ANSWER_LINE = lazy(r"Final Answer: The final answer is(.*?)(?:\. I hope it is correct)?\.?$|ANSWER:(.*)", re.M)
_NUMBER = lazy(r"-?\d+(?:\.\d+)?")


def exact(case: Case) -> Verdict:
    return _verdict(case, _stated_answer(case), "Hendrycks", _same_hendrycks)


def sympy(case: Case) -> Verdict:
    return _verdict(case, _stated_answer(case), "Minerva", _same_minerva)


def last_number(case: Case) -> Verdict:
    return _verdict(
        case, _last_number(case.response), "last-number", lambda wanted, given: _last_number(wanted) == given
    )


def math_verify(case: Case) -> Verdict:
    reference = reference_text(case.reference)
    if reference is None:
        return missing_reference(None)
    try:
        extracted, matches = run_sandboxed(
            "mathmark.grading.scorers.math_verify_job:mark",
            reference,
            case.response,
            seconds=_MATH_VERIFY_SECONDS,
        )
    except ValueError as error:
        return Verdict("undecided", None, f"Math-Verify could not mark it: {error}.")
    return _verdict(case, extracted, "Math-Verify", lambda *_: matches)


def _verdict(case: Case, answer: str | None, rules: str, same: Callable[[str, str], bool]) -> Verdict:
    reference = reference_text(case.reference)
    if reference is None:
        return missing_reference(answer)
    if answer is None:
        return missing_answer(case.cut_off)
    try:
        matches = same(reference, answer[:_MAX_ANSWER_LENGTH])
    except (LimitError, RecursionError) as limit:
        return Verdict("undecided", answer, f"The answer {quoted(answer)} could not be marked: {limit}.")
    relation = "matches" if matches else "does not match"
    reason = f"By the {rules} rules, {quoted(answer)} {relation} the reference {quoted(reference)}."
    return Verdict("correct" if matches else "wrong", answer, reason)


def _stated_answer(case: Case) -> str | None:
    """The last box, else the last answer line of the Minerva or Inspect prompt, else a reply of one line."""
    if boxes := boxed_contents(case.response):
        return boxes[-1]
    if lines := _ANSWER_LINE.findall(case.response[-_MAX_ANSWER_LENGTH:]):
        line = "".join(lines[-1])
    else:
        line = "" if case.cut_off or "\n" in case.response.strip() else case.response
    return line.strip().removeprefix("$").removesuffix("$") or None


def _same_hendrycks(reference: str, answer: str) -> bool:
    return hendrycks_form(reference) == hendrycks_form(answer)


def _same_minerva(reference: str, answer: str) -> bool:
    """Equal strings, or a difference of zero."""
    wanted, given = minerva_form(reference), minerva_form(answer)
    if wanted == given:
        return bool(wanted)
    try:
        return identical(_as_sympy_reads(wanted), _as_sympy_reads(given))
    except (ParseError, NoValueError):
        return False


def _as_sympy_reads(text: str) -> Node:
    """Our parser, held to the habits of SymPy's LaTeX reader: it takes 1\\frac45 for a product, and 1,2 for 1."""
    node = parse(re.sub(r"(?<=\d)(?=\\[dt]?frac|e)", "*", text))
    if isinstance(node, Group) and not node.brackets:
        node = node.items[0]
    if isinstance(node, Group | Matrix) or not text.isascii() or re.search(r"%|:|C_|\\[(\[]|(?<!\\)(?:sqrt|pi)", text):
        raise ParseError("SymPy does not read this")
    return node


def _last_number(text: str) -> str | None:
    numbers = _NUMBER.findall(re.sub(r"[,% ]", "", text))
    return re.sub(r"\.0+$", "", numbers[-1]) if numbers else None
