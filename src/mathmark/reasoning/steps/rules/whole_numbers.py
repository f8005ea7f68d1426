"""Divisions with a remainder, congruences, and what is said in words of a whole number."""

import math
import re
from fractions import Fraction

from mathmark.maths.tree import arguments
from mathmark.maths.work import spend
from mathmark.reasoning.steps import words
from mathmark.reasoning.steps.read.claims import Claim, Fact
from mathmark.reasoning.steps.read.sides import Side
from mathmark.reasoning.steps.rules import readings
from mathmark.reasoning.steps.rules.ruling import Refutation, Ruling
from mathmark.reasoning.steps.rules.values import value_of

_MAX_TRIAL_DIVISOR = 20_000
_MARKUP = r"(?:[\s,(${}]|\\(?:text|mathrm|quad|[(),; ]))*+"
_QUOTIENT = re.compile(
    rf"""(\d{{1,18}}){_MARKUP}(?:(?:with|and|leaving)\ +)?(?:a\ +|the\ +)?
    (?:remainder|rem\.?|[rR]|\\[cl]?dots|\.\.\.|…+){_MARKUP}(?:of|is|[:=])?{_MARKUP}
    (\d{{1,18}})(?![\d/]|[.,]\d|\ *[-+*×^])""",
    re.VERBOSE,
)
_MODULUS = re.compile(rf"{_MARKUP}\\?[pb]?mod{_MARKUP}(\d{{1,18}})[\s)}}]*$")


def check_division(claim: Claim) -> Ruling:
    stated = claim.left.is_numeric and _QUOTIENT.match(claim.solution.canvas, claim.end - len(claim.right.text))
    if not (stated and claim.left.tree):
        return None
    match [value_of(part) for part in arguments(claim.left.tree, "div")]:
        case [Fraction() as dividend, Fraction() as divisor]:
            if dividend == divisor * int(stated[1]) + int(stated[2]):
                return True
            whole, rest = divmod(dividend, divisor)
            witness = f"{divisor} × {whole} + {rest} = {dividend}."
            return Refutation("remainder", f"{whole} remainder {rest}", witness, stated.end())
    return None


def check_congruence(claim: Claim) -> Ruling:
    if "mod" not in claim.left.text + claim.formula.sides[-1].text:
        return None
    named = {int(found[1]) for side in claim.formula.sides if (found := _MODULUS.search(side.text[-60:]))}
    left, right = (Side(_MODULUS.sub("", side.text[:501]), side.is_delimited) for side in (claim.left, claim.right))
    if len(named) != 1 or not (left.is_numeric and right.is_numeric and left.tree and right.tree):
        return None
    size, true, stated = named.pop(), value_of(left.tree), value_of(right.tree)
    if not (isinstance(true, Fraction) and isinstance(stated, Fraction)):
        return None
    if size < 2 or math.gcd(true.denominator * stated.denominator, size) != 1:
        return None
    residue = true.numerator * pow(true.denominator, -1, size) % size
    options = [stated, *map(value_of, readings.beginnings(right))]
    if any(isinstance(option, Fraction) and (residue - option).numerator % size == 0 for option in options):
        return True
    # Two bare numbers that are not congruent are how a case is ruled out.
    if max(abs(true), abs(stated)) < size and left.source.lstrip("-").isdigit():
        return None
    true_value = str(residue) if "mod" in claim.left.text else f"{residue} (mod {size})"
    return Refutation("congruence", true_value, f"Divided by {size}, the left side leaves {residue}.")


def check_fact(fact: Fact) -> Ruling:
    number, divisor = fact.numbers[0], fact.numbers[-1]
    if number < 2 or not all(fact.numbers):
        return None
    if fact.named == "gcd":
        true = math.gcd(*fact.numbers[:2])
        parts = " and ".join(f"{each} = {true} × {each // true}" for each in fact.numbers[:2])
        witness = f"{parts}, with no other factor in common."
        return true == divisor or Refutation("number_fact", f"their greatest common divisor is {true}", witness)
    if fact.named == "multiple":
        whole, rest = divmod(number, divisor)
        holds, witness = not rest, f"{number} = {divisor} × {whole}" + (f" + {rest}." if rest else ".")
    elif fact.named.endswith("digit"):
        holds = len(str(number)) == words.COUNTS.index(fact.named.partition("-")[0]) + 1
        witness = f"Its digits are {', '.join(str(number))}."
    elif fact.named.startswith("perfect"):
        power = 2 if fact.named.endswith("square") else 3
        root = math.isqrt(number) if power == 2 else int(number ** (1 / 3) + 1e-6)
        holds = root**power == number
        witness = f"{number} = {root}^{power}." if holds else f"It lies between {root}^{power} and {root + 1}^{power}."
    else:
        limit = min(math.isqrt(number), _MAX_TRIAL_DIVISOR)
        spend(limit // 20)
        factor = next((k for k in range(2, limit + 1) if number % k == 0), None)
        if factor is None and limit == _MAX_TRIAL_DIVISOR:
            return None
        holds = (factor is None) == (fact.named == "prime")
        witness = (
            f"{number} = {factor} × {number // factor}." if factor else "Nothing up to its square root divides it."
        )
    if holds != fact.is_denied:
        return True
    if fact.solution.setting.mentions(words.OTHER_NUMBERS):
        return None
    named = {"multiple": f"a multiple of {divisor}", "prime": "prime", "composite": "composite"}
    truth = f"{number} is {'' if holds else 'not '}{named.get(fact.named, f'a {fact.named} number')}"
    return Refutation("number_fact", truth, witness)
