"""What a reward asks of a reply beyond a match: a stated, worked-out answer that the grader is sure of."""

from collections import Counter
from dataclasses import replace

from mathmark.grading.compare.evaluated import work_left
from mathmark.grading.compare.form import results
from mathmark.grading.compare.relations import without_unit
from mathmark.grading.find import ReadReply
from mathmark.grading.patterns import lazy
from mathmark.grading.question import Question
from mathmark.grading.read.answers import read
from mathmark.grading.verdict import Verdict, quoted
from mathmark.grading.wanted import Form
from mathmark.maths.thinking import ends_in_thinking
from mathmark.maths.tree import Call, Group, LimitError, Node, Number, Relation, Symbol, arguments, variables, walk
from mathmark.maths.work import limited

_MAX_STEPS = 150_000
_NO_VALUE = lazy(r"[$(]*(?:\\text\w*\W+)?(?:[A-K]|[A-Za-z]{2}[A-Za-z ]+|No)\W*")
_FUNCTIONS = {
    **dict.fromkeys(("sin", "cos", "tan", "sec", "csc", "cot"), "trigonometry"),
    **dict.fromkeys(("asin", "acos", "atan"), "angle"),
    **dict.fromkeys(("log", "ln"), "logarithm"),
    **dict.fromkeys(("pow", "root", "exp"), "power"),
}


def strict_verdict(verdict: Verdict, reply: ReadReply, reference: str, question: Question) -> Verdict:
    if ends_in_thinking(reply.with_thinking):
        return Verdict("no_answer", None, "The reply ends in thinking that is never closed.", rule="strict")
    if reply.found is None or not reply.found.is_stated:
        return Verdict("no_answer", None, "The reply states no final answer in a box or an answer line.", rule="strict")
    if not verdict.correct:
        return verdict
    if not verdict.sure:
        return replace(verdict, outcome="undecided")
    if _leaves_work(reference, reply.found.text, question):
        reason = f"The answer {quoted(reply.found.text)} is not worked out."
        return replace(verdict, outcome="wrong", reason=reason, rule="strict")
    return verdict


def _leaves_work(reference: str, answer: str, question: Question) -> bool:
    """Whether the reference has done work that the answer has not."""
    if reference == answer or _NO_VALUE.fullmatch(reference) or question.wants(Form.UNEVALUATED):
        return False
    try:
        with limited(_MAX_STEPS):
            wanted, given = (results(read(text, question).node) for text in (reference, answer))
            if work_left(given) - work_left(wanted):
                return True
            # Only the question can tell another form of the answer from the task itself, handed back.
            return not (question.is_known or arguments(wanted, "text")) and _is_rawer(given, wanted)
    except (LimitError, RecursionError):
        return any(sign in answer for sign in "+*/^\\")


def _is_rawer(given: Node, wanted: Node) -> bool:
    """Whether it has like terms to collect, brackets to expand or make, or a function or root to evaluate."""
    left = set(map(_task_in, walk(given))) - set(map(_task_in, walk(wanted)))
    left -= {_FUNCTIONS.get(part.name) for part in walk(wanted) if isinstance(part, Call)} | {None}
    if not arguments(wanted, "add"):
        left.discard("expand")
    is_unfactored = _task_in(wanted) == "expand" and "expand" not in map(_task_in, walk(given))
    is_one_value = not any(isinstance(part, Relation | Group) for node in (given, wanted) for part in walk(node))
    return bool(left or is_unfactored or (is_one_value and _letters(given) - _letters(wanted)))


def _task_in(part: Node) -> str | None:
    match part:
        case Call("pow", (Number() as base, Call("div", (_, index)))):
            return _task_in(Call("root", (base, index)))
        case Call("root", (Number(value), Number(index))):
            is_reducible = index in (2, 3) and any(value % factor**index == 0 for factor in range(2, 100))
            return "simplify the root" if is_reducible else "power"
        case Call("mod", (Number(value), Number(modulus))) if value >= modulus:
            return "reduce"
        case Call("pow", (Number(base), _)) if base == 10:
            return None
        case Call("pow", (Call("add"), Number())):
            return "expand"
        case Call("mul", factors) if sum(bool(arguments(factor, "add")) for factor in factors) > 1:
            return "expand"
    return _FUNCTIONS.get(part.name) if isinstance(part, Call) and not variables(part) else None


def _letters(node: Node) -> Counter[str]:
    """How often each letter is written, units aside; one that is written only once is left out."""
    counts = Counter(
        part.name for part in walk(without_unit(node)) if isinstance(part, Symbol) and part.name not in ("pi", "e")
    )
    return counts - Counter(set(counts))
