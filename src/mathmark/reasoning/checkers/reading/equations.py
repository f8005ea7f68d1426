"""Two forms with an equals sign between them: whether they always agree, and where they do."""

import math
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache, wraps
from typing import Any, TypeVar

from mathmark.maths.floats import LOG_BASE, UNDEFINED, Function, Point
from mathmark.maths.zeros import Zeros, zeros
from mathmark.reasoning.checkers.reading.forms import Form, shown_name
from mathmark.reasoning.checkers.reading.formulas import Formula

Spend = Callable[[int], None]
_T = TypeVar("_T")

# Where variables are tried: an identity may hold only for small, large, negative or whole values.
_RANGES = ((1.1, 2.9), (0.1, 0.45), (5.0, 19.0), (-0.9, -0.1), (0.55, 0.95), (-9.0, -2.0), (1.6, 3.1), (40.0, 90.0))
_EXACT, _ROUNDED = 1e-7, 0.02


@lru_cache(maxsize=4096)
def _share(name: str, trial: int) -> float:
    return (zlib.crc32(f"{trial} {name}".encode()) * 0.6180339887498949) % 1


def generic_point(names: Iterable[str], trial: int = 0) -> dict[str, Any]:
    low, high = _RANGES[trial % len(_RANGES)]
    return {name: low + (high - low) * _share(name, trial) for name in names}


def trial_points(names: frozenset[str]) -> Iterator[dict[str, Any]]:
    yield from (generic_point(names, trial) for trial in range(len(_RANGES) * min(len(names), 2) or 1))
    if names:
        for step, first in ((12, 132), (4, 37)):
            yield {name: float(first + step * place) for place, name in enumerate(sorted(names))}


def plain_points(names: frozenset[str]) -> Iterator[dict[str, Any]]:
    """Points that a reader can try by hand."""
    for first, step in ((2, 1), (1, 1), (3, 2), (0.5, 0.25), (9, -2), (10, 1)):
        yield {name: float(first + step * place) for place, name in enumerate(sorted(names))}
    yield {name: round(value, 2) for name, value in generic_point(names, 1).items()}


def close(first: complex, second: complex, tolerance: float = _EXACT) -> bool:
    return abs(first - second) <= tolerance * max(abs(first), abs(second)) + 1e-9


def shown(value: complex) -> str:
    value = complex(value)
    if abs(value.imag) > 1e-9 * abs(value):
        imaginary = f"{value.imag:+.6g}i".replace("+1i", "+i").replace("-1i", "-i")
        return (f"{value.real:.6g}" * (abs(value.real) > 1e-9 * abs(value)) + imaginary).lstrip("+")
    real = value.real
    if math.isinf(real):
        return "∞" if real > 0 else "-∞"
    for bottom in range(1, 50):
        if abs(real) < 1e13 and abs(real * bottom - (top := round(real * bottom))) < 1e-9 + 1e-14 * abs(top):
            is_decimal = bottom % 5 == 100 % bottom == 0
            return str(top) if bottom == 1 else f"{top / bottom:.12g}" if is_decimal else f"{top}/{bottom}"
    return f"{real:.8g}"


def shown_point(point: Point) -> str:
    return ", ".join(f"{shown_name(name)} = {shown(point[name])}" for name in sorted(point) if name != LOG_BASE)


def _by_sides(method: Callable[["Equation"], _T]) -> Callable[["Equation"], _T]:
    """Remember what depends on the two sides alone. The same text gives the same form, in any solution."""

    @lru_cache(maxsize=2048)
    def remembered(left: Form, right: Form) -> _T:
        return method(Equation(left, right, Formula([])))

    return wraps(method)(lambda equation: remembered(equation.left, equation.right))


@dataclass(eq=False)
class Equation:
    """`formula.sides[index]` and the next are where it stands."""

    left: Form
    right: Form
    formula: Formula
    index: int = 0

    @cached_property
    def names(self) -> frozenset[str]:
        return self.left.names | self.right.names

    @cached_property
    def ordered_names(self) -> list[str]:
        return sorted(self.names)

    @cached_property
    def is_linear(self) -> bool:
        try:
            first, second = generic_point(self.names), generic_point(self.names, 2)
            middle = {name: (first[name] + second[name]) / 2 for name in first}
            return len(self.choices) == 1 and close(self.gap(first) + self.gap(second), 2 * self.gap(middle), 1e-12)
        except UNDEFINED:
            return False

    @cached_property
    def operations(self) -> frozenset[str]:
        return self.left.operations | self.right.operations

    @property
    def sign(self) -> str:
        return self.formula.signs[self.index] if self.formula.signs else "="

    @property
    def span(self) -> tuple[int, int]:
        sides = self.formula.sides[self.index : self.index + 2]
        return sides[0].start, sides[-1].end

    @property
    def is_plain(self) -> bool:
        return bool(self.left.functions and self.right.functions)

    @cached_property
    def is_rational(self) -> bool:
        return self.left.is_rational and self.right.is_rational

    @property
    def is_rounded(self) -> bool:
        return self.left.has_decimals or self.right.has_decimals or self.sign == "~"

    @property
    def conventions(self) -> list[dict[str, Any]]:
        return [{LOG_BASE: base} for base in (math.e, 10.0, 2.0)] if "log" in self.operations else [{}]

    @cached_property
    def choices(self) -> list[tuple[int, int]]:
        return [(a, b) for a in range(len(self.left.functions)) for b in range(len(self.right.functions))]

    @cached_property
    def solved(self) -> tuple[str, Form] | None:
        """The variable and its value, if the equation is no more than x = 3."""
        for variable, value in ((self.left, self.right), (self.right, self.left)):
            if variable.name and not value.names and value.functions:
                return variable.name, value
        return None

    def values(self, point: Point) -> tuple[complex, complex] | None:
        left, right = self.left.at(point), self.right.at(point)
        return None if left is None or right is None else (left, right)

    def gap(self, point: Point, choice: tuple[int, int] = (0, 0)) -> Any:
        return self.left.functions[choice[0]](point) - self.right.functions[choice[1]](point)

    @cached_property
    def residual(self) -> Function:
        """The difference of the sides; with a ± sign, a product that is zero for either choice."""
        if len(self.choices) > 1:
            return lambda point: math.prod(self.gap(point, choice) for choice in self.choices)
        (left,), (right,) = self.left.functions, self.right.functions
        return lambda point: left(point) - right(point)

    def agrees(self, point: Point, tolerance: float = _EXACT) -> bool | None:
        """None where a side has no value."""
        answer = None
        for convention in self.conventions:
            for a, b in self.choices:
                left, right = self.left.at({**point, **convention}, a), self.right.at({**point, **convention}, b)
                if left is not None and right is not None:
                    if close(left, right, tolerance):
                        return True
                    answer = False
        return answer

    @cached_property
    @_by_sides
    def is_identity(self) -> bool:
        """Whether the sides agree throughout some range of the variables."""
        if not self.is_plain or self.solved:
            return False
        is_rational = self.is_rational or self.left.names != self.right.names
        if (agrees := self.agrees(generic_point(self.names), 1e-11)) or is_rational:
            return bool(agrees)
        return any(self.agrees(point, 1e-11) and _is_telling(self.values(point)) for point in trial_points(self.names))

    def holds(self, point: Point, name: str, *, rounded: bool = False) -> bool:
        """Whether it holds at the point, or would with `name` a rounding error away."""
        reach = (abs(point[name]) or 1e-3) * (_ROUNDED if rounded else 1e-6)
        if self.agrees(point, 1e-10):
            return True
        for convention in self.conventions:
            for choice in self.choices:
                gaps = []
                for move in (0, reach, -reach):
                    try:
                        gaps.append(self.gap({**point, **convention, name: point[name] + move}, choice))
                    except UNDEFINED:
                        continue
                if len(gaps) > 1 and min(map(abs, gaps)) <= max(abs(gap - gaps[0]) for gap in gaps) < 1e100:
                    return True
        return False

    def solutions(self, name: str, others: Point, spend: Spend) -> Zeros:
        found: list[complex] = []
        are_all = True
        for convention in self.conventions:
            for choice in self.choices:
                fixed = {**others, **convention}
                part = zeros(lambda value: self.gap({**fixed, name: value}, choice))  # noqa: B023
                spend(part.work * (self.left.size + self.right.size) // 20)
                found += [value for value in part.values if not any(close(value, known) for known in found)]
                are_all &= part.are_all
        return Zeros(found, are_all, 0)

    @cached_property
    @_by_sides
    def profile(self) -> tuple[complex, ...]:
        """The difference of the sides at fixed points; empty if it has no value at one."""
        try:
            return tuple(self.gap(generic_point(self.names, trial)) for trial in (0, 8, 16, 2, 6, 14, 22, 24))
        except UNDEFINED:
            return ()

    def is_multiple_of(self, other: "Equation") -> bool:
        mine, theirs = self.profile, other.profile
        return bool(mine and theirs and mine[0] and theirs[0]) and all(
            close(a * theirs[0] / mine[0], b, 1e-9) for a, b in zip(mine[1:3], theirs[1:3], strict=True)
        )

    def is_multiple_where(self, fact: "Equation", other: "Equation", spend: Spend) -> bool:
        """Whether putting the fact into both makes it a multiple of the other. The three may share no real solution."""
        name, ratios = min(fact.names), []
        for trial in (0, 8, 16):
            point = generic_point(self.names | other.names | fact.names, trial)
            try:
                if not (solutions := fact.solutions(name, point, spend).values):
                    return False
                point[name] = solutions[0]
                ratios.append(self.gap(point) / other.gap(point))
            except UNDEFINED:
                return False
        return not other.agrees(point) and all(close(ratio, ratios[0], 1e-6) for ratio in ratios)

    def is_combination_of(self, others: Iterable["Equation"]) -> bool:
        """Whether adding multiples of the others gives it. Those that add up to 0 = 1 would give anything."""
        rows = [other.profile for other in others if other.profile]
        if not (self.profile and rows and _spans(rows, self.profile)):
            return False
        return not _spans(rows, (1.0,) * len(self.profile))

    def meets(self, other: "Equation", spend: Spend) -> bool:
        """Whether the two share a solution; with several variables, a whole curve or surface of them."""
        if self.is_multiple_of(other):
            return True
        rounded = self.is_rounded or other.is_rounded
        names = self.names | other.names
        for name in sorted(self.names & other.names)[:2]:
            for trial in range(3 if len(names) > 1 and self.operations - POLYNOMIAL else 1):
                point = generic_point(names, trial)
                for first, second in ((other, self), (self, other)):
                    found = first.solutions(name, point, spend)
                    if any(second.holds({**point, name: root}, name, rounded=rounded) for root in found.values):
                        return True
                    if found.are_all and second.operations <= POLYNOMIAL and not rounded:
                        break
        return False

    def implies(self, other: "Equation", spend: Spend) -> bool:
        """Whether the other holds at every solution but zero, which is often divided out. There must be one."""
        names = self.names | other.names
        if len(names) > 1 and not (self.names == other.names and self.is_rational and other.is_rational):
            return self.meets(other, spend)
        # With several variables, all but one are held still.
        return any(self._implies_along(other, name, spend) for name in sorted(names)[:3])

    def _implies_along(self, other: "Equation", name: str, spend: Spend) -> bool:
        point, rounded = generic_point(self.names), self.is_rounded or other.is_rounded
        found = self.solutions(name, point, spend)
        roots = [root for root in found.values if root or len(found.values) < 2]
        verdicts = [other.holds({**point, name: root}, name, rounded=rounded) for root in roots]
        is_one_rule = found.are_all and len(self.choices) == len(self.conventions) == 1
        return bool(verdicts) and (all(verdicts) if is_one_rule else any(verdicts))

    def is_related(self, other: "Equation", spend: Spend) -> bool:
        """Whether one could be worked from the other, by steps that only gain solutions or only lose some."""
        if self.is_multiple_of(other):
            return True
        if len(self.names | other.names) > 1 and not (self.is_rational and other.is_rational):
            return self.meets(other, spend)
        return self.implies(other, spend) or other.implies(self, spend)

    def described(self, point: Point) -> str:
        """The witness that the sides differ at a point."""
        values = self.values(point)
        where = f"At {shown_point(point)}" if point else "Worked out,"
        if values is None:
            return f"{where} a side has no real value."
        return f"{where} the left side is {shown(values[0])} and the right side is {shown(values[1])}."


POLYNOMIAL = frozenset({"add", "neg", "mul", "div", "pow"})


def _spans(given: list[tuple[complex, ...]], wanted: tuple[complex, ...]) -> bool:
    # High powers would let one point outweigh the others.
    scales = [max(map(abs, column)) or 1.0 for column in zip(*given, wanted, strict=True)]
    rows = [[value / scale for value, scale in zip(row, scales, strict=True)] for row in (*given, wanted)]
    sizes = [max(map(abs, row)) for row in rows]
    for place, row in enumerate(rows[:-1]):
        pivot = max(range(len(row)), key=lambda column: abs(row[column]))
        if abs(row[pivot]) > 1e-9 * sizes[place]:
            for later in rows[place + 1 :]:
                later[:] = [b - a * later[pivot] / row[pivot] for a, b in zip(row, later, strict=True)]
    return max(map(abs, rows[-1])) <= 1e-8 * sizes[-1]


def _is_telling(values: tuple[complex, complex] | None) -> bool:
    """Two values that are both tiny agree only by being so."""
    return values is None or abs(values[0]) > 1e-5 or abs(values[0] - values[1]) < 1e-9 * abs(values[0])
