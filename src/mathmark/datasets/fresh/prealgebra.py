"""Prealgebra."""

from fractions import Fraction
from math import gcd, lcm

from mathmark.datasets.fresh.drafts import Dice, FreshProblem
from mathmark.datasets.fresh.notation import chain, listed, number, over, times, total


def product_and_sum(dice: Dice) -> FreshProblem:
    a, b = dice.several(2, 2, 12)
    c = dice.between(1, 60)
    if c < a * b:
        c *= dice.pick((1, -1))
    return FreshProblem(
        rf"What is ${a} \times {total([b, c])}$?",
        [rf"Multiply first: ${a} \times {b} = {a * b}$.", f"Then {chain(total([a * b, c]), a * b + c)}."],
        a * b + c,
    )


def fraction_sum(dice: Dice) -> FreshProblem | None:
    b, d = dice.distinct(2, range(2, 25))
    a, c = dice.between(1, b - 1), dice.between(1, d - 1)
    if gcd(a, b) > 1 or gcd(c, d) > 1:
        return None
    common = lcm(b, d)
    question = f"{over(a, b)} + {over(c, d)}"
    result = Fraction(a, b) + Fraction(c, d)
    return FreshProblem(
        f"Write ${question}$ as a fraction in lowest terms.",
        [
            f"The least common denominator is {common}.",
            f"So {chain(question, over(f'{a * common // b} + {c * common // d}', common), result)}.",
        ],
        result,
    )


def mean_after_removal(dice: Dice) -> FreshProblem:
    count, mean = dice.between(6, 20), dice.between(40, 95)
    removed = dice.distinct(3, range(10, 70))
    left = count * mean - sum(removed)
    result = Fraction(left, count - 3)
    return FreshProblem(
        f"The mean of a list of {count} numbers is {mean}. The numbers {listed(removed)} are removed from "
        "the list. What is the mean of those that remain? Give an exact value.",
        [
            f"The whole list adds up to {chain(times(count, mean), count * mean)}.",
            f"The rest add up to {chain(total([count * mean, *(-value for value in removed)]), left)}.",
            f"Their mean is {chain(over(left, count - 3), result)}.",
        ],
        result,
    )


def repeating_decimals(dice: Dice) -> FreshProblem | None:
    lead, block, other = dice.between(1, 9), dice.between(10, 98), dice.between(10, 98)
    if block % 11 == 0 or other % 11 == 0 or block % 10 == lead:
        return None
    top, bottom = Fraction(99 * lead + block, 990), Fraction(other, 99)
    first, second = rf"0.{lead}\overline{{{block}}}", rf"0.\overline{{{other}}}"
    return FreshProblem(
        rf"Write ${first} \div {second}$ as a fraction in lowest terms.",
        [
            f"The first number is {chain(f'{over(lead, 10)} + {over(block, 990)}', top)}.",
            f"The second is {chain(second, over(other, 99), bottom)}.",
            rf"So the quotient is ${number(top)} \div {number(bottom)} = {number(top / bottom)}$.",
        ],
        top / bottom,
    )


def _digit_counts(digit: int, last: int) -> list[int]:
    """How often a nonzero digit stands in the units, tens, hundreds and thousands of 1 to `last`."""
    counts = []
    for place in (1, 10, 100, 1000):
        cycles, rest = divmod(last + 1, 10 * place)
        counts.append(cycles * place + min(max(rest - digit * place, 0), place))
    return counts


def digit_count(dice: Dice) -> FreshProblem:
    digit, first, last = dice.between(1, 9), dice.between(101, 999), dice.between(1200, 9999)
    through, before = _digit_counts(digit, last), _digit_counts(digit, first - 1)
    result = sum(through) - sum(before)
    return FreshProblem(
        f"Raffle tickets are numbered from {first} to {last}, inclusive. "
        f"How many times is the digit {digit} printed in all?",
        [
            "Count the units, tens, hundreds and thousands places in turn.",
            f"From 1 to {last} the count is {chain(total(through), sum(through))}.",
            f"From 1 to {first - 1} the count is {chain(total(before), sum(before))}.",
            f"The difference is {chain(f'{sum(through)} - {sum(before)}', result)}.",
        ],
        result,
    )


FAMILIES = (product_and_sum, fraction_sum, mean_after_removal, repeating_decimals, digit_count)
