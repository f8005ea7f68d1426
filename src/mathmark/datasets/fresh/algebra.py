"""Algebra."""

from math import isqrt

from mathmark.datasets.fresh.drafts import Dice, FreshProblem
from mathmark.datasets.fresh.notation import chain, combination, operand, over, polynomial, times, total


def linear_equation(dice: Dice) -> FreshProblem:
    letter = dice.pick("xynmt")
    a, root = dice.between(2, 9), dice.between(1, 12)
    (b,) = dice.nonzero(1, 20)
    if a * root + b < 0:
        b = -b
    return FreshProblem(
        f"Solve ${combination([(a, letter), (b, '')])} = {a * root + b}$ for ${letter}$.",
        [
            f"Move the constant: {chain(f'{a}{letter}', total([a * root + b, -b]), a * root)}.",
            f"Divide: {chain(letter, over(a * root, a), root)}.",
        ],
        root,
    )


def linear_system(dice: Dice) -> FreshProblem | None:
    a, c = dice.several(2, 1, 7)
    b, d = dice.nonzero(2, 7)
    x, y = dice.nonzero(2, 12)
    determinant = a * d - b * c
    if determinant == 0:
        return None
    first = f"{combination([(a, 'x'), (b, 'y')])} = {a * x + b * y}"
    second = f"{combination([(c, 'x'), (d, 'y')])} = {c * x + d * y}"
    return FreshProblem(
        f"If ${first}$ and ${second}$, what is $xy$?",
        [
            f"Eliminate $y$ to get ${combination([(determinant, 'x')])} = {determinant * x}$.",
            f"The first equation with $x = {x}$ gives $y = {y}$.",
            f"So {chain('xy', times(x, y), x * y)}.",
        ],
        x * y,
    )


def arithmetic_series(dice: Dice) -> FreshProblem:
    start, step = dice.between(-30, 50), dice.nonzero(1, 12)[0]
    i = dice.between(2, 9)
    j, n = i + dice.between(2, 11), dice.between(21, 80)
    early, late, last = (start + step * (k - 1) for k in (i, j, n))
    result = n * (start + last) // 2
    return FreshProblem(
        f"An arithmetic sequence $a_1, a_2, \\ldots$ has $a_{{{i}}} = {early}$ and $a_{{{j}}} = {late}$. "
        f"Find the sum of its first {n} terms.",
        [
            f"The common difference is {chain(over(f'{late} - {operand(early)}', j - i), step)}.",
            f"So $a_1 = {start}$ and {chain(f'a_{{{n}}}', f'{start} + {times(n - 1, step)}', last)}.",
            f"The sum is {chain(over(f'{n}({total([start, last])})', 2), result)}.",
        ],
        result,
    )


def parabola_chord(dice: Dice) -> FreshProblem | None:
    b, c, slope, height = dice.nonzero(4, 9)
    p, q = b - slope, c - height
    gap = p * p - 4 * q
    if gap <= 0 or p == 0:
        return None
    result = gap * (1 + slope * slope)
    return FreshProblem(
        f"The line $y = {polynomial([slope, height])}$ meets the parabola $y = {polynomial([1, b, c])}$ "
        "at the points $A$ and $B$. Find $AB^2$.",
        [
            f"The $x$-coordinates $r$ and $s$ of the points solve ${polynomial([1, p, q])} = 0$.",
            f"So {chain('(r - s)^2', '(r + s)^2 - 4rs', f'{operand(-p)}^2 - {times(4, q)}', gap)}.",
            f"Along a line of slope ${slope}$, {chain('AB^2', f'{gap}(1 + {operand(slope)}^2)', result)}.",
        ],
        result,
    )


def floor_root_sum(dice: Dice) -> FreshProblem:
    first, last = dice.between(10, 200), dice.between(400, 3000)
    working = [
        r"With $m = \lfloor \sqrt{n} \rfloor$, each $j$ from 1 to $m$ is counted once for every $k$ from $j^2$ to $n$.",
        r"So the sum from 1 to $n$ is $m(n + 1) - \frac{m(m + 1)(2m + 1)}{6}$.",
    ]
    sums = []
    for n in (last, first - 1):
        m = isqrt(n)
        sums.append(m * (n + 1) - m * (m + 1) * (2 * m + 1) // 6)
        formula = f"{times(m, n + 1)} - {over(times(m, m + 1, 2 * m + 1), 6)}"
        working.append(f"For $n = {n}$ this is {chain(formula, sums[-1])}.")
    result = sums[0] - sums[1]
    return FreshProblem(
        rf"Compute $\sum_{{k={first}}}^{{{last}}} \lfloor \sqrt{{k}} \rfloor$.",
        [*working, f"The difference is {chain(f'{sums[0]} - {sums[1]}', result)}."],
        result,
    )


FAMILIES = (linear_equation, linear_system, arithmetic_series, parabola_chord, floor_root_sum)
