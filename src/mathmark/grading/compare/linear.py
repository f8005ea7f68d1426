"""Spans and their shifts, in floating point. A function is a vector too: that of its values at fixed points."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from mathmark.grading.compare.probes import Point, sampler
from mathmark.maths.tree import Node
from mathmark.maths.work import spend

Vector = list[complex]

NOISE = 1e-10
MAX_PARAMETERS = 8
_SAMPLES = 10
_MAX_IMBALANCE = 1e4
_COUNTERS = frozenset("nk")


class Flat(NamedTuple):
    """`offset` plus any combination of the `directions`."""

    offset: Vector
    directions: list[Vector]


def sample_points(names: frozenset[str]) -> list[Point]:
    """Small and positive, so that no exponential drowns the rest and logarithms are real."""
    return [
        {
            name: Fraction(step + 1) if name in _COUNTERS else Fraction(31 + 23 * (step * (1 + 2 * rank) % 11), 101)
            for rank, name in enumerate(sorted(names))
        }
        for step in range(_SAMPLES if names else 1)
    ]


def generic(parameters: Sequence[str], draw: int = 0) -> Point:
    return {
        name: Fraction(17 + (29 * rank + 41 * draw + 13 * rank * draw) % 71, 37) for rank, name in enumerate(parameters)
    }


def sampled(entries: Sequence[Node], points: list[Point], fixed: Point | None = None) -> Vector | None:
    functions = [sampler(entry) for entry in entries]
    values = [function(point | (fixed or {})) for point in points for function in functions]
    return None if None in values else [value or 0j for value in values]


def flat_of(entries: Sequence[Node], parameters: Sequence[str], points: list[Point]) -> Flat | None:
    """What the entries sweep out as the parameters vary; None unless they are linear in them."""
    zero = dict.fromkeys(parameters, Fraction())
    offset = sampled(entries, points, zero) if len(parameters) <= MAX_PARAMETERS else None
    if offset is None:
        return None
    moved = [sampled(entries, points, zero | {name: Fraction(1)}) for name in parameters]
    directions = [minus(vector, offset) for vector in moved if vector]
    weights = generic(parameters)
    rest = sampled(entries, points, weights)
    if rest is None or len(directions) < len(parameters):
        return None
    size = max(norm(rest), norm(offset))
    for weight, direction in zip(weights.values(), directions, strict=True):
        rest = minus(rest, direction, float(weight))
    return Flat(offset, directions) if norm(minus(rest, offset)) <= NOISE * size else None


def minus(first: Vector, second: Vector, times: complex = 1) -> Vector:
    return [a - times * b for a, b in zip(first, second, strict=True)]


def dot(first: Vector, second: Vector) -> complex:
    spend(1 + len(first) // 10)
    return sum((a * b.conjugate() for a, b in zip(first, second, strict=True)), 0j)


def norm(vector: Vector) -> float:
    return math.hypot(*map(abs, vector))


def _beyond(vector: Vector, basis: list[Vector]) -> Vector:
    # Twice, since once leaves much noise where the vectors are nearly dependent.
    for unit in basis * 2:
        vector = minus(vector, unit, dot(vector, unit))
    return vector


def orthonormal(vectors: Sequence[Vector], noise: float = NOISE) -> list[Vector]:
    """A basis of their span."""
    basis: list[Vector] = []
    for vector in vectors:
        rest = _beyond(vector, basis)
        if (length := norm(rest)) > noise * norm(vector):
            basis.append([entry / length for entry in rest])
    return basis


def lies_in(vector: Vector, flat: Flat, noise: float = NOISE) -> bool:
    rest = _beyond(minus(vector, flat.offset), orthonormal(flat.directions, noise))
    smaller, larger = sorted((norm(vector), norm(flat.offset)))
    # A huge constant on one side must not pass the whole of the other off as noise.
    return norm(rest) <= noise * min(larger, _MAX_IMBALANCE * max(smaller, 1))


def same_flat(first: Flat, second: Flat, noise: float = NOISE) -> bool:
    if len(first.offset) != len(second.offset):
        return False
    spans = first.directions, second.directions, first.directions + second.directions
    return len({len(orthonormal(vectors, noise)) for vectors in spans}) == 1 and lies_in(second.offset, first, noise)
