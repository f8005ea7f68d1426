"""Intermediate algebra."""

from fractions import Fraction

from mathmark.datasets.fresh.drafts import Dice, FreshProblem
from mathmark.datasets.fresh.notation import (
    chain,
    combination,
    number,
    operand,
    over,
    polynomial,
    times,
    total,
)


def polynomial_value(dice: Dice) -> FreshProblem:
    a, x = dice.between(1, 4), dice.between(2, 6)
    b, c = dice.between(1, 9), dice.nonzero(1, 12)[0]
    terms = [a * x * x, b * x, c]
    return FreshProblem(
        f"Let $f(x) = {polynomial([a, b, c])}$. What is $f({x})$?",
        [f"Put {x} in place of $x$: {chain(f'f({x})', total(terms), sum(terms))}."],
        sum(terms),
    )


def missing_coefficient(dice: Dice) -> FreshProblem:
    b, c, k = dice.nonzero(3, 12)
    root = dice.pick((-5, -4, -3, -2, 2, 3, 4, 5))
    known = root**3 + b * root**2 + c
    rest = known + k * root
    cubic = combination([(1, "x^3"), (b, "x^2"), (1, "kx"), (c, "")])
    return FreshProblem(
        f"When ${cubic}$ is divided by ${polynomial([1, -root])}$, the remainder is ${rest}$. Find $k$.",
        [
            f"The remainder is the value at $x = {root}$, so ${combination([(root, 'k'), (known, '')])} = {rest}$.",
            f"Then {chain('k', over(f'{rest} - {operand(known)}', root), k)}.",
        ],
        k,
    )


def cubes_of_roots(dice: Dice) -> FreshProblem:
    first, second, third = dice.nonzero(3, 12)
    result = first**3 - 3 * first * second + 3 * third
    values = f"{operand(first)}^3 - {times(3, first, second)} + {times(3, third)}"
    return FreshProblem(
        f"Let $r$, $s$ and $t$ be the complex roots of ${polynomial([1, -first, second, -third])} = 0$. "
        "Find $r^3 + s^3 + t^3$.",
        [
            f"By Vieta's formulas, $r + s + t = {first}$, $rs + st + tr = {second}$ and $rst = {third}$.",
            "Also $r^3 + s^3 + t^3 = (r + s + t)^3 - 3(r + s + t)(rs + st + tr) + 3rst$.",
            f"This is {chain(values, result)}.",
        ],
        result,
    )


def telescoping_series(dice: Dice) -> FreshProblem:
    top, low, gap, start = dice.between(1, 30), dice.between(1, 12), dice.between(2, 4), dice.between(1, 6)
    high = low + gap
    kept, factor = range(start + low, start + high), Fraction(top, gap)
    scale = "" if factor == 1 else number(factor)
    result = factor * sum(Fraction(1, k) for k in kept)
    survivors = " + ".join(over(1, k) for k in kept)
    term = over(top, polynomial([1, low + high, low * high]).replace("x", "n"))
    return FreshProblem(
        rf"Find the exact value of $\sum_{{n={start}}}^{{\infty}} {term}$.",
        [
            rf"Each term is ${scale}\left({over(1, f'n + {low}')} - {over(1, f'n + {high}')}\right)$.",
            f"All but the first {gap} positive fractions cancel.",
            f"What remains is {chain(f'{scale}({survivors})', result)}.",
        ],
        result,
    )


def product_over_roots(dice: Dice) -> FreshProblem:
    a, b, c, d = dice.nonzero(4, 9)
    k = dice.between(2, 7)
    even, odd = k * k - b * k + d, c - a * k
    result = even * even + k * odd * odd
    product = "".join(f"({root}^2 + {k})" for root in "pqrs")
    return FreshProblem(
        f"Let $p$, $q$, $r$ and $s$ be the complex roots of $f(x) = {polynomial([1, a, b, c, d])}$. Find ${product}$.",
        [
            f"Take $w$ with $w^2 = -{k}$. Then $x^2 + {k} = (w - x)(-w - x)$, so the product is $f(w)f(-w)$.",
            f"Now $f(w) = {combination([(even, ''), (odd, 'w')])}$ and "
            f"$f(-w) = {combination([(even, ''), (-odd, 'w')])}$.",
            rf"Their product is ${operand(even)}^2 + {k} \cdot {operand(odd)}^2 = {result}$.",
        ],
        result,
    )


FAMILIES = (polynomial_value, missing_coefficient, cubes_of_roots, telescoping_series, product_over_roots)
