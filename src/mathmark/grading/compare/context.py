"""What a rule is given and what it returns, and how a table of rules is run."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, ParamSpec

from mathmark.grading.question import Question
from mathmark.grading.tolerance import Tolerance
from mathmark.maths.tree import Node

_Arguments = ParamSpec("_Arguments")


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
    """`rounding` lets a decimal stand for a nearby value. `declares_constants` is what the reference says of itself."""

    question: Question
    compare: Callable[[Node, Node, "Context"], Result]
    tolerance: Tolerance | None = None
    rounding: bool = True
    declares_constants: bool = False
    identities: dict[tuple[Node, Node], bool] = field(default_factory=dict, compare=False)

    def same(self, reference: Node, answer: Node) -> Result:
        """For a rule to compare the parts of what it was given."""
        return self.compare(reference, answer, self)

    def in_order(self, wanted: Iterable[Node], given: Iterable[Node]) -> Result:
        first, second = tuple(wanted), tuple(given)
        return every(map(self.same, first, second)) if len(first) == len(second) else DIFFERENT


Rule = Callable[[Node, Node, Context], Result | None]


def decide(
    rules: Mapping[str, Callable[_Arguments, Result | None]], *args: _Arguments.args, **kwargs: _Arguments.kwargs
) -> Result | None:
    """The result of the first rule that has one. It bears that rule's name, unless an inner rule had more to say."""
    for name, rule in rules.items():
        if (result := rule(*args, **kwargs)) is not None:
            return result if result.rule and (result.remark or result.doubt) else result._replace(rule=name)
    return None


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
