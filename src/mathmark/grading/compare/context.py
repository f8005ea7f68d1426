"""What a rule is given and what it returns, and how the table of rules is run."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, NamedTuple

from mathmark.grading.question import Question
from mathmark.grading.read.answers import read
from mathmark.grading.read.asides import ParsedAnswer
from mathmark.grading.tolerance import Tolerance
from mathmark.maths.literals import read_number
from mathmark.maths.tree import Call, Node, Number, Symbol
from mathmark.maths.work import spend

_WHOLE = re.compile(r"[0-9]{1,99}")
# Such text has only one reading, and nothing in it is set aside.
_ARITHMETIC = re.compile(r"(?:[+\d{}. ]|\\(?:d?frac|sqrt|pi))*+")
_OPERATIONS = ("neg", "div", "add", "mul", "pow", "root", "ln", "log")


class Stage(Enum):
    """The parts of the table, in order. The rules of the first three after WORDS take trees, and the rest answers."""

    WORDS = auto()  # An option, a yes or no, a phrase.
    VALUES = auto()  # Two trees by their kind. These call themselves for the parts, and NUMBERS for the leaves.
    NUMBERS = auto()
    OBJECTS = auto()  # Where the values are not surely the same: the freedom that the question leaves.
    READINGS = auto()  # Where they still differ: another way to read the notation.
    OBJECTIONS = auto()  # To a match: another reading differs, the form is wrong, or something is unaccounted for.
    NEAR_MISSES = auto()  # To a refusal: the two are nearly the same, or the evidence is lacking.


class Result(NamedTuple):
    """It is true if the two match. `remark` is for the verdict's reason, and a `doubt` makes the verdict unsure."""

    matches: bool
    remark: str = ""
    doubt: str = ""
    rule: str = ""

    def __bool__(self) -> bool:
        return self.matches


SAME, DIFFERENT = Result(True), Result(False)


def accept(remark: str = "", doubt: str = "") -> Result:
    return Result(True, remark, doubt)


def refuse(remark: str = "", doubt: str = "") -> Result:
    return Result(False, remark, doubt)


def doubted(result: Result, doubt: str) -> Result:
    """The result with this doubt, unless it has one. The rule that raises a doubt is the one that is named."""
    return result._replace(doubt=doubt, rule="") if doubt and not result.doubt else result


@dataclass(frozen=True)
class Context:
    """`rounding` lets a decimal stand for a nearby value. `texts` are the reference and the answer as written.

    Where the reference `is_option`, no piece of it stands for the whole.
    """

    question: Question
    rules: Mapping[Stage, Mapping[str, Callable[[Any, Any, "Context"], Result | None]]]
    tolerance: Tolerance | None = None
    rounding: bool = True
    texts: tuple[str, str] = ("", "")
    is_option: bool = False
    identities: dict[tuple[Node, Node], bool] = field(default_factory=dict, compare=False)

    def decide(self, stage: Stage, wanted: Node | ParsedAnswer, given: Node | ParsedAnswer) -> Result | None:
        """The result of the first rule that has one. It bears that rule's name, unless an inner rule said more."""
        for name, rule in self.rules[stage].items():
            if (result := rule(wanted, given, self)) is not None:
                return result if result.rule and (result.remark or result.doubt) else result._replace(rule=name)
        return None

    def same_text(self, reference: str, answer: str, statement: str = "", *, is_option: bool = False) -> Result:
        """The whole comparison. `statement` is the sentence that gave the answer."""
        if reference == answer:
            return Result(True, rule="value")
        if _WHOLE.fullmatch(reference) and _WHOLE.fullmatch(answer):
            return self.same(read_number(reference), read_number(answer))
        spend((len(reference) + len(answer)) // 2)
        wanted, given = read(reference, self.question), read(answer, self.question)
        context = replace(self, texts=(reference, answer), is_option=is_option)
        return context.same_answer(wanted, given._replace(statement=statement or answer))

    def same_answer(self, wanted: ParsedAnswer, given: ParsedAnswer) -> Result:
        if (result := self.decide(Stage.WORDS, wanted, given)) is not None:
            return result
        result = self.same_object(wanted.node, given.node)
        if not result and _is_number(wanted.node, given.node) and _ARITHMETIC.fullmatch(wanted.text + given.text):
            return result
        if not result and (other := self.decide(Stage.READINGS, wanted, given)) is not None:
            result = other
            if not other:
                return other
        other = self.decide(Stage.OBJECTIONS if result else Stage.NEAR_MISSES, wanted, given)
        if other is None or (result.doubt and other.matches == result.matches):
            return result
        return other._replace(remark=other.remark or (result.remark if other.matches == result.matches else ""))

    def same_object(self, reference: Node, answer: Node) -> Result:
        result = self.same(reference, answer)
        if (result and not result.doubt) or _is_number(reference, answer):
            return result
        other = self.decide(Stage.OBJECTS, reference, answer)
        return result if other is None or (result and (not other or other.doubt)) else other

    def same(self, reference: Node, answer: Node) -> Result:
        spend(8)
        if reference == answer:
            return Result(True, rule="value")
        result = None if _is_number(reference, answer) else self.decide(Stage.VALUES, reference, answer)
        return self.same_number(reference, answer) if result is None else result

    def same_number(self, reference: Node, answer: Node) -> Result:
        result = self.decide(Stage.NUMBERS, reference, answer)
        return Result(False, rule="value") if result is None else result

    def in_order(self, wanted: Iterable[Node], given: Iterable[Node]) -> Result:
        first, second = tuple(wanted), tuple(given)
        return every(map(self.same, first, second)) if len(first) == len(second) else DIFFERENT


def _is_number(*nodes: Node) -> bool:
    return all(
        isinstance(node, Number)
        or (isinstance(node, Symbol) and node.name in ("pi", "e"))
        or (isinstance(node, Call) and node.name in _OPERATIONS and _is_number(*node.args))
        for node in nodes
    )


def _weight(result: Result) -> tuple[bool, bool]:
    return bool(result.doubt), bool(result.remark)


def every(results: Iterable[Result]) -> Result:
    """A match if all are. One part that surely differs outweighs any doubt about the others."""
    seen = [SAME]
    for result in results:
        if not (result or result.doubt):
            return result
        seen.append(result)
    return max(seen, key=lambda result: (not result, *_weight(result)))


def some(results: Iterable[Result]) -> Result:
    """The first match, or else the refusal that has most to say."""
    seen = [DIFFERENT]
    for result in results:
        if result:
            return result
        seen.append(result)
    return max(seen, key=_weight)
