"""What reading keeps out of an answer's tree. All of it is recorded, so that the comparison can account for it."""

from enum import Enum, auto
from typing import NamedTuple

from mathmark.maths.spellings import words
from mathmark.maths.tokens import Token
from mathmark.maths.tree import Node

HEDGES = words("or maybe perhaps possibly probably alternatively could might")
DENIALS = words("not cannot never isn fail fails")
# A value next to one of these words is not being given as the answer.
CHANGES_MEANING = words(
    "fail fails not no never than more less fewer least most above below under over between twice double half thirds "
    "multiple multiples divisible factors power powers all any every odd even non infinitely up from "
    "square root reciprocal approaches unless otherwise except minus plus times inverse"
)


class AsideRole(Enum):
    CONDITION = auto()  # for x > 0
    REMARK = auto()  # (to two places)
    LEAD = auto()  # the words before a value, which may be a function of it
    UNIT = auto()  # one that the tree has no place for, as after an inequality
    UNIT_LETTERS = auto()  # the g of 2 g, which may be a variable


class Aside(NamedTuple):
    role: AsideRole
    tokens: list[Token]


class ParsedAnswer(NamedTuple):
    text: str
    tokens: list[Token]
    node: Node
    asides: list[Aside]

    def set_aside(self, *roles: AsideRole) -> list[list[Token]]:
        return [aside.tokens for aside in self.asides if aside.role in roles and aside.tokens]
