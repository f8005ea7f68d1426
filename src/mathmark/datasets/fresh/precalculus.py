"""Precalculus."""

from collections.abc import Sequence
from fractions import Fraction
from math import gcd

from mathmark.datasets.fresh.drafts import Dice, FreshProblem
from mathmark.datasets.fresh.notation import chain, number, operand, over, point, times, total

TRIPLES = (
    (3, 4, 5),
    (5, 12, 13),
    (8, 15, 17),
    (7, 24, 25),
    (20, 21, 29),
    (12, 35, 37),
    (9, 40, 41),
    (28, 45, 53),
)
# The name of each quadrant, and the signs of cosine and sine there.
QUADRANTS = (("first", 1, 1), ("second", -1, 1), ("third", -1, -1), ("fourth", 1, -1))


def _dot(u: Sequence[int], v: Sequence[int]) -> tuple[int, str]:
    value = sum(a * b for a, b in zip(u, v, strict=True))
    return value, chain(" + ".join(map(times, u, v)), value)


def _cross(u: Sequence[int], v: Sequence[int]) -> list[int]:
    return [u[i] * v[j] - u[j] * v[i] for i, j in ((1, 2), (2, 0), (0, 1))]


def dot_product(dice: Dice) -> FreshProblem:
    u, v = dice.several(2, 1, 9), dice.several(2, 1, 9)
    value, working = _dot(u, v)
    return FreshProblem(
        f"What is the dot product of the vectors ${point(u)}$ and ${point(v)}$?",
        [f"Multiply matching components and add: {working}."],
        value,
    )


def determinant(dice: Dice) -> FreshProblem:
    rows = [dice.several(3, -5, 7) for _ in range(3)]
    cofactors = _cross(rows[1], rows[2])
    value, working = _dot(rows[0], cofactors)
    entries = r" \\ ".join(" & ".join(map(str, row)) for row in rows)
    return FreshProblem(
        rf"Find the determinant of $\begin{{pmatrix}} {entries} \end{{pmatrix}}$.",
        [f"The cofactors of the first row are ${point(cofactors)}$.", f"Expanding along it gives {working}."],
        value,
    )


def _angle(dice: Dice, triple: Sequence[int]) -> tuple[str, Fraction, Fraction]:
    """A quadrant, with the cosine and sine of an angle in it."""
    across, up = dice.distinct(2, triple[:2])
    quadrant, x, y = dice.pick(QUADRANTS)
    return quadrant, Fraction(x * across, triple[2]), Fraction(y * up, triple[2])


def angle_sum(dice: Dice) -> FreshProblem:
    (first, cos_a, sin_a), (second, cos_b, sin_b) = (_angle(dice, t) for t in dice.distinct(2, TRIPLES))
    sign, turn = dice.pick((("+", 1), ("-", -1)))
    result = sin_a * cos_b + turn * cos_a * sin_b
    wanted = rf"\sin(a {sign} b)"
    return FreshProblem(
        rf"Angle $a$ lies in the {first} quadrant with $\sin a = {number(sin_a)}$, and angle $b$ lies in the "
        rf"{second} quadrant with $\cos b = {number(cos_b)}$. Find the exact value of ${wanted}$.",
        [
            rf"The quadrants fix the signs: $\cos a = {number(cos_a)}$ and $\sin b = {number(sin_b)}$.",
            f"So {chain(wanted, f'{times(sin_a, cos_b)} {sign} {times(cos_a, sin_b)}', result)}.",
        ],
        result,
    )


def skew_lines(dice: Dice) -> FreshProblem | None:
    p, q, u, v = dice.several(3, -6, 6), dice.several(3, -6, 6), dice.nonzero(3, 4), dice.nonzero(3, 4)
    normal, offset = _cross(u, v), [b - a for a, b in zip(p, q, strict=True)]
    (along, projection), (size, norm) = _dot(offset, normal), _dot(normal, normal)
    if along == 0:
        return None
    result = Fraction(along * along, size)
    return FreshProblem(
        f"One line passes through ${point(p)}$ with direction ${point(u)}$, and another through ${point(q)}$ "
        f"with direction ${point(v)}$. Find the exact value of the square of the shortest distance between them.",
        [
            f"The cross product of the directions is ${point(normal)}$, whose squared length is {norm}.",
            f"Its dot product with ${point(offset)}$, which joins the given points, is {projection}.",
            f"The square of the distance is {chain(over(f'{operand(along)}^2', size), result)}.",
        ],
        result,
    )


def sine_meets_cosine(dice: Dice) -> FreshProblem | None:
    a, b = dice.distinct(2, range(2, 61))
    plus, minus, turns = a + b, abs(a - b), dice.between(1, 4)
    # Both sets of solutions hold the x with sin(ax) = cos(bx) = 1 or -1, if there are any.
    common = gcd(plus, minus)
    shared = common if (plus // common - (a - b) // common) % 4 == 0 else 0
    if not shared and dice.between(0, 3):
        return None
    result = turns * (plus + minus - shared)
    return FreshProblem(
        rf"How many real $x$ with $0 \le x < {2 * turns}\pi$ satisfy $\sin({a}x) = \cos({b}x)$?",
        [
            rf"The equation holds when $({a} + {b})x$ or $({a} - {b})x$ is $\frac{{\pi}}{{2}}$ plus a "
            rf"multiple of $2\pi$.",
            rf"In each interval of length $2\pi$ the first case has {plus} and the second {minus} of the solutions, "
            f"with {shared or 'none'} in common.",
            f"The count is {chain(f'{turns}({total([plus, minus, -shared])})', result)}.",
        ],
        result,
    )


FAMILIES = (dot_product, determinant, angle_sum, skew_lines, sine_meets_cosine)
