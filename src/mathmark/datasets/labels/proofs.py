"""Tell a problem whose argument is what earns the marks, even though it has a short answer."""

import re

from mathmark.datasets.labels import Wording, asks_for_result
from mathmark.datasets.records import Problem

# IMO-ProofBench's marks for a proof that is incorrect, partial, almost right or right.
OLYMPIAD_SCALE = (0, 1, 6, 7)

# Only a command counts: not "the data show that", "enough to prove" or "show your work".
_REQUEST = re.compile(
    r"""
      \b(?: (?:P|Disp)rove | Show,?\ that | Give\ a\ (?:\w+\ )?proof | with\ (?:a\ )?proof )\b
    | (?: [,:;)]\$? | \b(?:and|[Tt]hen|[Hh]ence|otherwise) )\s (?:dis)?prove\b
    | (?: [$\d],\$? | \b(?:[Hh]ence|otherwise),? )\s show\ that\b
    | \b(?: (?:Dém|M)ontre[rz]\ qu | (?:Beweisen|Zeigen)\ Sie | Demuestr[ae] | Dimostra | Докажите ) | 求证
    """,
    re.VERBOSE,
)
_OF_AN_ARGUMENT = re.compile(r"(?i)\b(?:prov(?:e[sdn]?|ing)|proofs?|induction|inductive|contradiction)\b")
_GRADE_HEADING = re.compile(r"\((?:Partial|Almost)\)")


def asks_to_prove(question: str) -> bool:
    return bool(_REQUEST.search(question))


def has_olympiad_scale(scheme: str | None) -> bool:
    return bool(scheme and _GRADE_HEADING.search(scheme))


def marks_an_argument(scheme: str | None) -> bool:
    return has_olympiad_scale(scheme) or bool(scheme and _OF_AN_ARGUMENT.search(scheme))


def has_answer_to_prove(problem: Problem) -> bool:
    """As "find all n, with proof" has. "Show that p = 1/4" gives its answer away."""
    return bool(problem.marked_by == "judge" and problem.reference) and (
        marks_an_argument(problem.rubric)
        or (asks_to_prove(problem.question) and asks_for_result(Wording(problem.question)))
    )
