"""What a reward asks of a reply beyond a match: a stated, worked-out answer that the grader is sure of."""

from dataclasses import replace

from mathmark.grading.compare.evaluated import work_left
from mathmark.grading.compare.relations import is_equality, stated_values
from mathmark.grading.find import Reply
from mathmark.grading.question import Question
from mathmark.grading.read.answers import answer_tokens, read_answer
from mathmark.grading.verdict import Verdict, quoted
from mathmark.maths.tree import Group, LimitError, Node, Number, Relation, arguments
from mathmark.maths.work import limited

_MAX_STEPS = 150_000
_MAY_STAND = (
    r"\b(?:as|in terms of|using|set up|write down|leave) (?:\w+ ){0,4}(?:integral|sum|summation|series|limit"
    r"|product)|(?:not|n't) evaluate"
)


def strict_verdict(verdict: Verdict, reply: Reply, reference: str, question: Question) -> Verdict:
    if reply.ends_in_thinking:
        return Verdict("no_answer", None, "The reply ends in thinking that is never closed.")
    if reply.found is None or not reply.found.is_stated:
        return Verdict("no_answer", None, "The reply does not state its final answer in a box or an answer line.")
    if not verdict.correct:
        return verdict
    if not verdict.sure:
        return replace(verdict, outcome="undecided")
    if _leaves_work(reference, reply.found.text, question):
        return replace(verdict, outcome="wrong", reason=f"The answer {quoted(reply.found.text)} is not worked out.")
    return verdict


def _leaves_work(reference: str, answer: str, question: Question) -> bool:
    if reference == answer or question.mentions(_MAY_STAND):
        return False
    try:
        with limited(_MAX_STEPS):
            wanted, given = (_work_in(read_answer(answer_tokens(text), question)) for text in (reference, answer))
    except (LimitError, RecursionError):
        return any(sign in answer for sign in "+*/^\\")
    return bool(given - wanted)


def _work_in(node: Node) -> set[str]:
    """Of 391 = 17 × 23 and 17 × 23 = 391, only the result counts."""
    if isinstance(node, Relation) and is_equality(node):
        return set() if isinstance(node.sides[0], Number) else work_left(stated_values(node)[0])
    items = node.items if isinstance(node, Group) and not node.brackets else arguments(node, "or")
    return set().union(*map(_work_in, items)) if items else work_left(node)
