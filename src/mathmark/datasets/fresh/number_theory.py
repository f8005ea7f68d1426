"""Number theory."""

from math import gcd, lcm, prod

from mathmark.datasets.fresh.drafts import Dice, FreshProblem
from mathmark.datasets.fresh.notation import chain, listed, over, power, times

PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43)


def remainder(dice: Dice) -> FreshProblem:
    n, divisor = dice.between(13, 199), dice.between(2, 12)
    quotient, rest = divmod(n, divisor)
    return FreshProblem(
        f"What is the remainder when {n} is divided by {divisor}?",
        [f"Divide: {chain(n, f'{times(divisor, quotient)} + {rest}')}."],
        rest,
    )


def least_common_multiple(dice: Dice) -> FreshProblem | None:
    factor = dice.between(2, 30)
    a, b = sorted(factor * k for k in dice.distinct(2, range(2, 25)))
    if b % a == 0:
        return None
    return FreshProblem(
        f"Find the least common multiple of {a} and {b}.",
        [
            f"Their greatest common divisor is {gcd(a, b)}.",
            f"So the least common multiple is {chain(over(times(a, b), gcd(a, b)), lcm(a, b))}.",
        ],
        lcm(a, b),
    )


def power_remainder(dice: Dice) -> FreshProblem | None:
    prime, base, exponent = dice.pick(PRIMES[3:8]), dice.between(20, 99), dice.between(100, 3000)
    small, rest = base % prime, exponent % (prime - 1)
    if small < 2 or rest < 2:
        return None
    result = pow(small, rest, prime)
    return FreshProblem(
        f"Find the remainder when ${power(base, exponent)}$ is divided by {prime}.",
        [
            rf"We have ${base} \equiv {small} \pmod{{{prime}}}$, and by Fermat's little theorem "
            rf"${power(small, prime - 1)} \equiv 1 \pmod{{{prime}}}$.",
            f"The exponent is {chain(exponent, f'{times(prime - 1, exponent // (prime - 1))} + {rest}')}.",
            rf"So ${power(base, exponent)} \equiv {power(small, rest)} \equiv {result} \pmod{{{prime}}}$.",
        ],
        result,
    )


def three_remainders(dice: Dice) -> FreshProblem | None:
    a, b, c = moduli = sorted(dice.distinct(3, range(4, 24)))
    period = a * b * c
    least, bound = dice.between(1, period - 1), 100 * dice.between(10, 99)
    if lcm(a, b, c) != period or any(least % modulus == 0 for modulus in moduli):
        return None
    periods = (bound - least) // period + 1
    result = least + periods * period
    return FreshProblem(
        f"Find the smallest integer greater than {bound} that leaves remainders of "
        f"{listed([least % modulus for modulus in moduli])} when divided by {listed(moduli)}, respectively.",
        [
            rf"The first two conditions give $n \equiv {least % (a * b)} \pmod{{{a * b}}}$.",
            rf"With the third, $n \equiv {least} \pmod{{{period}}}$.",
            f"The first such number above {bound} is {chain(f'{least} + {times(periods, period)}', result)}.",
        ],
        result,
    )


def divisors_of_a_square(dice: Dice) -> FreshProblem:
    primes, exponents = sorted(dice.distinct(3, PRIMES[:8])), dice.several(3, 2, 14)
    of_square, of_n = [2 * e + 1 for e in exponents], [e + 1 for e in exponents]
    below = prod(of_square) // 2
    result = below - (prod(of_n) - 1)
    n = r" \cdot ".join(map(power, primes, exponents))
    return FreshProblem(
        f"Let $n = {n}$. How many positive divisors of $n^2$ are less than $n$ but do not divide $n$?",
        [
            f"The number $n^2$ has {chain(times(*of_square), prod(of_square))} divisors.",
            "Apart from $n$ they pair off, one below $n$ and one above, so "
            f"{chain(over(f'{prod(of_square)} - 1', 2), below)} are less than $n$.",
            f"Of these, {chain(f'{times(*of_n)} - 1', prod(of_n) - 1)} divide $n$.",
            f"That leaves {chain(f'{below} - {prod(of_n) - 1}', result)}.",
        ],
        result,
    )


FAMILIES = (remainder, least_common_multiple, power_remainder, three_remainders, divisors_of_a_square)
