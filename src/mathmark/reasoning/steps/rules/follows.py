"""The one way of asking whether an equation follows: find where its premises hold, and try it there.

With no premises, that asks whether it is an identity.
"""

import cmath
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

from mathmark.maths.floats import UNDEFINED, Function, Point, compiled, real
from mathmark.maths.numeric import numeric_value
from mathmark.maths.tree import Call, Node, NoValueError, Symbol, variables, walk
from mathmark.maths.work import spend
from mathmark.maths.zeros import zeros
from mathmark.reasoning.steps.lazy import lazy
from mathmark.reasoning.steps.rules.values import numbers, shown

MAX_LETTERS = 6
CALCULUS = frozenset({"derivative", "integral", "limit", "sum", "prod"})
# The first row gives a witness that is easy to try by hand. The others are small, large and negative, since an
# equation may be meant for one range only.
_SAMPLES = (
    (2.0, 3.0, 4.0, 5.0, 6.0, 7.0),
    (0.37, 0.23, 0.61, 0.13, 0.83, 0.47),
    (11.3, 7.9, 5.3, 3.7, 2.9, 1.7),
    (-1.7, -2.3, -0.6, -3.1, -1.3, -0.9),
)
_NUDGE = 1e-6
# For equations with decimals, which may have been rounded.
_LOOSE_NUDGE = 0.01


def _by_calculus(node: Node) -> Function:
    if not (isinstance(node, Call) and node.name in CALCULUS):
        raise NoValueError("it is not a plain expression")

    def value(point: Point) -> Any:
        found = complex(numeric_value(node, {name: Fraction(real(number)) for name, number in point.items()}))
        return found if found.imag else found.real

    return value


class Equation:
    """Raises NoValueError if a side is more than a plain expression."""

    def __init__(self, left: Node, right: Node, text: str = "", letters: frozenset[str] | None = None) -> None:
        self.trees, self.text = (left, right), text
        self.left, self.right = compiled(left, _by_calculus), compiled(right, _by_calculus)
        self.letters = variables(left) | variables(right) if letters is None else letters

    @lazy
    def size(self) -> int:
        return len([*walk(self.trees[0]), *walk(self.trees[1])])

    @lazy
    def has_decimals(self) -> bool:
        if self.text and "." not in self.text:
            return False
        return any(number.places for tree in self.trees for number in numbers(tree))

    def gap(self, point: Point) -> Any:
        return self.left(point) - self.right(point)

    def holds(self, point: Point, *, loosely: bool = False) -> bool:
        """Whether the sides differ by no more than a slight move of the point would explain."""
        left, right = self.left(point), self.right(point)
        if not (cmath.isfinite(left) and cmath.isfinite(right)):
            raise NoValueError("it is not finite")
        gap, nudge = left - right, _LOOSE_NUDGE if loosely else _NUDGE
        if abs(gap) <= (nudge / 2 if loosely else 1e-9) * max(abs(left), abs(right)) + 1e-12:
            return True
        spend(self.size * len(point) // 4)
        moved = (self.gap({**point, name: value * (1 + nudge) + 1e-9}) for name, value in point.items())
        return bool(abs(gap) <= sum(abs(other - gap) for other in moved))


class Counterexample(NamedTuple):
    point: Point
    line: Equation
    premises: Sequence[Equation]

    @property
    def values(self) -> str:
        return ", ".join(f"{name} = {shown(value)}" for name, value in sorted(self.point.items()))

    @property
    def witness(self) -> str:
        where = f", where {' and '.join(premise.text for premise in self.premises)}," if self.premises else ""
        left, right = shown(self.line.left(self.point)), shown(self.line.right(self.point))
        return f"At {self.values}{where} the left side is {left} and the right side is {right}."


def is_implied(line: Equation, premises: Sequence[Equation] = ()) -> bool:
    return follows(line, premises, wants_witness=False) is True


def follows(line: Equation, premises: Sequence[Equation] = (), *, wants_witness: bool = True) -> Counterexample | bool:
    """True if the line holds at any solution of at most two premises, since a step may choose among them.

    A counterexample if it fails at them all, of which one is real. False if neither could be shown.
    """
    letters = sorted(line.letters.union(*(premise.letters for premise in premises)))
    if len(letters) > MAX_LETTERS:
        return False
    if len(premises) == 1 and _is_multiple(line, premises[0], letters):
        return True
    loosely = any(equation.has_decimals for equation in (line, *premises))
    if premises and _gives_a_solution(line, premises, letters, loosely):
        return True
    failures = []
    # A whole number can satisfy a false line by chance, so the first row only supplies the witness.
    rows = (*_SAMPLES[1:], _SAMPLES[0]) if wants_witness else _SAMPLES[1:]
    for row in rows if len(letters) > len(premises) else _SAMPLES[1:2]:
        for point in solutions(premises, dict(zip(letters, row, strict=False))):
            with suppress(*UNDEFINED):
                if not line.holds(point, loosely=loosely):
                    failures += [point] if not any(isinstance(value, complex) for value in point.values()) else []
                elif row is not _SAMPLES[0]:
                    return True
    return Counterexample(failures[-1], line, premises) if failures else False


def _is_multiple(line: Equation, premise: Equation, letters: list[str]) -> bool:
    """Most lines are the last one rearranged, and that shows without solving anything."""
    points = [dict(zip(letters, row, strict=False)) for row in _SAMPLES[:3]]
    try:
        first, second, third = [line.gap(point) / premise.gap(point) for point in points]
    except UNDEFINED:
        return False
    return all(abs(other - first) <= 1e-9 * abs(first) for other in (second, third))


def _gives_a_solution(line: Equation, premises: Sequence[Equation], letters: list[str], loosely: bool) -> bool:
    """A line that is solved for a letter can be tried in the premises directly."""
    name = line.trees[0]
    if isinstance(name, Symbol) and name.name in letters and name.name not in variables(line.trees[1]):
        with suppress(*UNDEFINED):
            point = dict(zip(letters, _SAMPLES[2], strict=False))
            point[name.name] = line.right(point)
            return all(premise.holds(point, loosely=loosely) for premise in premises)
    return False


def solutions(premises: Sequence[Equation], sample: Point) -> Iterator[Point]:
    """The sample, with as many of its letters changed as it takes to satisfy the premises."""
    if not premises:
        yield sample
    elif len(premises) == 1:
        for name in sorted(premises[0].letters):
            yield from _solved(premises[0], lambda value, name=name: {**sample, name: value})
    else:
        for first, second in (premises, premises[::-1]):
            if linear := next((name for name in sorted(first.letters) if _is_linear(first, name, sample)), None):
                yield from _eliminated(first, linear, second, sample)
                return


def _solved(equation: Equation, point_at: Any) -> Iterator[Point]:
    found = zeros(lambda value: equation.gap(point_at(value)))
    spend(found.work * equation.size // 4)
    for value in found.values:
        with suppress(*UNDEFINED):
            yield point_at(value)


def _is_linear(equation: Equation, name: str, sample: Point) -> bool:
    with suppress(*UNDEFINED):
        first, second, third = (equation.gap({**sample, name: value}) for value in (0.0, 1.0, 2.7))
        return bool(abs(third - first - 2.7 * (second - first)) < 1e-9 * abs(second - first))
    return False


def _eliminated(first: Equation, linear: str, second: Equation, sample: Point) -> Iterator[Point]:
    def point_at(name: str, value: Any) -> Point:
        point = {**sample, name: value}
        at_zero, at_one = (first.gap({**point, linear: number}) for number in (0.0, 1.0))
        return {**point, linear: at_zero / (at_zero - at_one)}

    for name in sorted((first.letters | second.letters) - {linear}):
        yield from _solved(second, lambda value, name=name: point_at(name, value))
