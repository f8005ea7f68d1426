"""What reading keeps out of an answer's tree. All of it is recorded, so that the comparison can account for it."""

from enum import Enum, auto
from typing import NamedTuple

from mathmark.grading.patterns import phrases
from mathmark.maths.spellings import words
from mathmark.maths.tokens import Token
from mathmark.maths.tree import Node

HEDGES = words("or maybe perhaps possibly probably alternatively could might")
DENIALS = words("not cannot never isn fail fails")
# Beside a value, one of these may carry its sign.
FALLS = phrases(r"decreas\w+, declin\w+, reduc\w+, drop\w*, loss\w*, los[et]s?, deficit, outflow, down\w*, below")
RISES = phrases(r"increas\w+, rises?, rose, gain\w*, profit, surplus, inflow, upwards?, above")
# A value next to one of these words is not being given as the answer.
CHANGES_MEANING = words(
    "fail fails not no never than more less fewer least most above below under over between twice double half thirds "
    "multiple multiples divisible factors power powers all any every odd even non infinitely up from "
    "square root reciprocal approaches unless otherwise except minus plus times inverse"
)


class AsideRole(Enum):
    CONDITION = auto()  # for x > 0
    REMARK = auto()  # (to two places), and the words before a value
    LABEL = auto()  # the words of "total area = 5"
    PHRASE = auto()  # a part that is no mathematics, and is compared as words
    UNIT = auto()  # whatever follows a value


class Aside(NamedTuple):
    role: AsideRole
    tokens: list[Token]


class ParsedAnswer(NamedTuple):
    """`statement` is the sentence that gave the text."""

    text: str
    tokens: list[Token]
    node: Node
    asides: list[Aside]
    statement: str

    def set_aside(self, *roles: AsideRole) -> list[list[Token]]:
        return [aside.tokens for aside in self.asides if aside.role in roles and aside.tokens]
