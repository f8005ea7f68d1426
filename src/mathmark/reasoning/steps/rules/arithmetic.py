"""Equalities of numbers. One is false only if it is false however it is read."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, islice, pairwise
from typing import NamedTuple

from mathmark.maths.tree import Node, NoValueError, Number, Symbol, arguments, walk
from mathmark.maths.work import spend
from mathmark.reasoning.steps import words
from mathmark.reasoning.steps.read.claims import Claim
from mathmark.reasoning.steps.rules import readings
from mathmark.reasoning.steps.rules.readings import meanings, without
from mathmark.reasoning.steps.rules.rounding import is_rounding, literal, scientific
from mathmark.reasoning.steps.rules.ruling import Refutation, Ruling
from mathmark.reasoning.steps.rules.units import units_explain
from mathmark.reasoning.steps.rules.values import Value, equal, magnitude, numbers, operations, value_of, written

# A decimal that is no further off than this has a slip in its last digits.
SLIGHT = 0.005
_MAX_READINGS = 12
_WORK_A_DOUBT = 500
_NEARBY = 3_000
_MODULUS = re.compile(r"(?:mod(?:ulo|ulus)?|remainders? [^.]{0,60}divi\w+ by)[\s${}(\\]*(\d{1,9})")
_BASE = re.compile(r"base[\s${(\\-]*(\d\d?|[a-z]+)|_(?<=\d_)\{?(\d\d?)|(binary|ternary|octal|hexadecimal)")
_CYCLES = re.compile(r"(?:\((?:\d|\\[,; ]|[ ,])+\) ?)+")
_NUMBER = r"(?<![\d.])(-?\d++(?:\.\d+)?)"
_SIDE_BY_SIDE = re.compile(rf"(?<![-+*/×] )(?<![-+*/×]){_NUMBER} ?= ?{_NUMBER}")
_DENIED = re.compile(rf"(?:\\neq?|≠|!=) ?{_NUMBER}")
_NOT = re.compile(rf"\bnot {_NUMBER}")
_MORE_WORKING = re.compile(r"[,;.]? *(?:(?:and|then|plus|minus|times|so) )*[\d(]")


class _Reading(NamedTuple):
    node: Node
    value: Value


def check(claim: Claim) -> Ruling:
    if not (claim.left.is_numeric and claim.right.is_numeric):
        return None
    # Most claims are true as they stand, and floats show that quickly unless the numbers are large.
    true, stated = claim.left.value, claim.right.value
    if true is not None and stated is not None and abs(true) < 1e10 and (true == stated or equal(true, stated)):
        return True
    left, right = claim.left.tree, claim.right.tree
    if left is None or right is None:
        return None
    spend(_WORK_A_DOUBT)
    return _Comparison(claim, left, right).ruling() if _is_calculation(claim, left, right) else None


def _is_calculation(claim: Claim, left: Node, right: Node) -> bool:
    """False for labels, equations in i or e, and notation that only looks like arithmetic."""
    setting, said = claim.solution.setting, claim.around
    if any("mod" in side.source for side in claim.formula.sides):
        return False
    if literal(left) and literal(right):
        # One number may be another as a percentage, or rounded. Otherwise 0 = 1 is no calculation.
        if "percent" in operations(right) - operations(left):
            return "." in claim.left.source and not claim.restates
        return claim.index > 0 and claim.sign == "~" and claim.left.units == claim.result_units
    if _is_being_tested(claim):
        return False
    if claim.restates and _is_another_value(left, right):
        return False
    if not claim.is_chained and _is_label(claim, left, right):
        return False
    if _CYCLES.fullmatch(claim.left.source) and setting.mentions(words.CYCLES):
        return False
    if re.match(r"(?:\\pi|π) ?\(\d+\)$", claim.left.source):
        return False
    if claim.left.source.startswith(("(", r"\left(")) and setting.mentions(words.RESIDUE_SYMBOLS):
        return False
    on_left, on_right = ([part.name for part in walk(side) if isinstance(part, Symbol)] for side in (left, right))
    if "e" in on_left + on_right and not re.search(r"e\^[{(]?[-−–]?[\d(]*\.|ln", claim.left.source):
        return False
    if "i" in on_left + on_right:
        is_worked = "i" in on_right and bool(operations(left) & {"pow", "div"})
        is_complex = on_left.count("i") > 1 or "abs" in operations(left) or is_worked
        is_complex &= "." not in claim.left.source + claim.right.source  # With decimals it is a rate of interest.
        return "i" in on_left and left != Symbol("i") and (is_complex or setting.mentions(words.COMPLEX_NUMBERS))
    # In mental arithmetic "=" may lead to the first of several partial results.
    is_partial = not (claim.right.is_delimited or literal(right)) and claim.is_continued
    return not (is_partial and _MORE_WORKING.match(said.after) and set(numbers(left)) & set(numbers(right)))


def _is_being_tested(claim: Claim) -> bool:
    """Whether it is an equation that is reduced line by line, or is where two inequalities are likened."""
    signs, solution = claim.formula.signs, claim.solution
    if {"<", ">"} & {*signs[: claim.index]} & {*signs[claim.index :]}:
        return True
    if claim.place is None or len(signs) > 1 or claim.restates or claim.formula.is_reworded:
        return False
    near = solution.formulas[max(0, claim.place - 1) : claim.place + 2]
    return any(
        first.sides[-1].text == second.sides[-1].text
        and all(len(formula.signs) == 1 and formula.sides[0].is_numeric for formula in (first, second))
        and first.sides[0].is_delimited
        and solution.words_between(first, second) == set()
        for first, second in pairwise(near)
    )


def _is_another_value(left: Node, right: Node) -> bool:
    """Whether two lines with one subject may be two roots or cases, as when the first is already worked out."""
    is_fraction = len(numbers(left)) <= 2 and operations(left) <= {"neg", "div", "root"}
    if len(numbers(left)) < 2 or scientific(left) or (is_fraction and not literal(right)):
        return True
    if is_fraction and not numbers(right)[0].places and max(number.value for number in numbers(left)) < 10:
        return True
    if len(numbers(right)) >= len(numbers(left)):
        return True
    first, second = operations(left), operations(right)
    has_other_sign = {"root", "add"} <= first and "add" in second and ("neg" in first) != ("neg" in second)
    return has_other_sign or "plus_minus" in first - second


def _is_label(claim: Claim, left: Node, right: Node) -> bool:
    """As in "Day 2 = 3 + 4", or in "10% = 250 / 10", where a share of some whole stands for its amount."""
    if isinstance(left, Symbol) or arguments(left, "neg") == (Symbol("pi"),):
        return True
    if re.fullmatch(r"[\d,]+[-–][\d,]+", claim.left.source) and value_of(left).real < 0:
        return not claim.left.is_delimited and value_of(right).real > 0  # A range, as in "Years 1-5 = 500".
    if found := literal(left):
        word = claim.around.last_words[1]
        is_statement = word in words.BEFORE_A_STATEMENT or claim.left.is_delimited
        is_share = operations(left) & {"percent", "degrees"} or "percent" in operations(right)
        # With decimals it is likelier a price that a trial rate is to reach.
        is_target = found[0].value == 0 or "." in claim.right.source
        return bool(claim.left.units or is_share or not is_statement or is_target)
    match arguments(left, "div"):
        case (Number(top, None), Number(bottom, None)) if top < bottom and not claim.left.units:
            size = magnitude(value_of(right))
            return not size or (size > 1 and bool(claim.result_units or not literal(right)))
    return False


def _evaluated(nodes: Iterable[Node]) -> list[_Reading]:
    found = []
    for node in islice(chain.from_iterable(map(meanings, nodes)), _MAX_READINGS):
        with suppress(NoValueError):
            found.append(_Reading(node, value_of(node)))
    return found


class _Comparison:
    def __init__(self, claim: Claim, left: Node, right: Node) -> None:
        self.claim, self.left, self.right, said = claim, left, right, claim.around
        self.true, self.stated = (_Reading(node, value_of(node)) for node in (meanings(left)[0], meanings(right)[0]))
        if operations(left) & readings.INVERSES and "degrees" in operations(right):
            self.true = _evaluated([left])[-1]
        self.is_turned = bool(literal(left)) and not literal(right)
        self.approximate = claim.sign == "~" or bool(words.APPROXIMATES.search(f"{said.lead} {said.rest}"))
        nearby = f"{said.lead} {said.sequel}"
        self.whole = bool(words.WANTS_A_WHOLE_NUMBER.search(nearby) or words.APPROXIMATES.search(nearby))
        if parts := arguments(left, "div"):
            # A quotient may count things, or drop its remainder.
            is_cut = all(map(literal, parts)) and 0 < self.stated.value.real < self.true.value.real
            self.whole |= is_cut or bool(set(claim.result_units) - {"$"})

    def ruling(self) -> Ruling:
        if self.agree(self.true, self.stated):
            return True
        claim, true, stated = self.claim, self.true.value, self.stated.value
        nearby = claim.solution.canvas[max(0, claim.start - _NEARBY) : claim.end + _NEARBY // 10].lower()
        named = map("".join, _BASE.findall(nearby))
        bases = sorted({int(name) if name.isdigit() else words.BASES.get(name, 0) for name in named} & {*range(2, 37)})
        lefts, rights = _evaluated(self.left_readings(bases)), _evaluated(self.right_readings(bases))
        if any(self.agree(left, right) for left in lefts for right in rights):
            return True
        if self.is_rescaled() or self.is_reduced(nearby) or self.is_corrected():
            return None
        if units_explain(claim.left.units, claim.result_units, self.left, true, stated):
            return None
        value = self.true_value()
        witness = f"The {'right' if self.is_turned else 'left'} side comes to {value.replace('≈', 'about')}."
        is_decimal = self.approximate or any(number.places for number in numbers(self.left) + numbers(self.right))
        is_slight = is_decimal and any(magnitude(true - each.value) <= SLIGHT * magnitude(true) for each in rights)
        return Refutation("last_digits" if is_slight else "arithmetic", value, witness)

    def agree(self, left: _Reading, right: _Reading) -> bool:
        if equal(left.value, right.value):
            return True
        if not literal(right.node) and right.node not in meanings(self.right):
            return False
        if right.node in arguments(self.right, "div") and not self.claim.is_continued:
            return False  # The top of a fraction is no rounded result.
        if self.is_turned:
            left, right = right, left
        return is_rounding(*left, *right, approximate=self.approximate, whole=self.whole)

    def left_readings(self, bases: list[int]) -> Iterator[Node]:
        yield self.left
        if "percent" in operations(self.left):
            yield readings.with_surcharges(self.left)
            yield without(self.left, "percent")
        if not self.claim.left.is_delimited:
            yield from readings.endings(self.claim.left)
            if self.claim.around.raw_before.rstrip(" ").endswith(("-", "–")):
                yield from filter(None, [readings.tree_of(f"-{self.claim.left.source}")])
        yield from readings.regrouped(self.claim.left)
        yield from (readings.in_base(self.left, base) for base in bases)

    def right_readings(self, bases: list[int]) -> Iterator[Node]:
        yield self.right
        if "percent" in operations(self.right) and (self.has_hundred() or magnitude(self.true.value) >= 1):
            yield without(self.right, "percent")
        yield from readings.regrouped(self.claim.right)
        if self.claim.is_continued or not self.claim.right.is_delimited:
            yield from readings.beginnings(self.claim.right)
        if self.claim.is_continued:
            yield from arguments(self.right, "root", "pow")[:1]
        yield from (readings.in_base(self.right, base) for base in bases)

    def has_hundred(self) -> bool:
        return Number(Fraction(100)) in walk(self.left)

    def is_rescaled(self) -> bool:
        """Whether one side counts in thousands or millions, or takes up a power of ten that was set aside."""
        true, stated = self.true.value, self.stated.value
        if Number(Fraction(10)) in numbers(self.left):
            return False
        found = scientific(self.right)
        scales = [found[1]] if found else [Fraction(1000) ** power for power in (-3, -2, -1, 1, 2, 3)]
        return any(magnitude(true * scale - stated) <= SLIGHT * magnitude(stated) for scale in scales)

    def is_reduced(self, nearby: str) -> bool:
        """Whether the result is a residue under a modulus that the prose names, or another branch of an angle."""
        true, stated = self.true.value, self.stated.value
        for inverse, function in (("atan", math.tan), ("asin", math.sin), ("acos", math.cos)):
            if inverse in operations(self.left):
                return abs(function(value_of(self.left).real) - function(value_of(self.right).real)) < 3e-3
        if not (isinstance(true, Fraction) and isinstance(stated, Fraction)):
            return False
        difference = (true - stated).numerator
        if any(math.gcd(true.denominator, m) > 1 or difference % m == 0 for m in self.claim.solution.setting.moduli):
            return True
        moduli = {int(digits) for digits in _MODULUS.findall(nearby)} - {0, 1}
        if not literal(self.right) and any(difference % modulus == 0 for modulus in moduli):
            return True
        moduli |= {modulus for topic, modulus in words.MODULI.items() if topic.search(nearby)}
        moduli |= {360} if "degrees" in operations(self.right) else set()
        if any(magnitude(stated) < modulus and difference % modulus == 0 for modulus in moduli):
            return True
        match [value_of(part) for part in arguments(self.left, "div")]:
            case [Fraction() as dividend, Fraction() as divisor]:
                return "remainder" in self.claim.around.lead and dividend % divisor == stated
        return False

    def is_corrected(self) -> bool:
        """Whether the writer goes on to give the true value, or ends a test with the two side by side."""
        true, stated = (written(side.value, as_decimal=True) for side in (self.true, self.stated))
        said = self.claim.around
        if {(true, stated), (stated, true)} & set(_SIDE_BY_SIDE.findall(said.after)):
            return True
        if stated in _DENIED.findall(said.after) + _NOT.findall(said.rest):
            return True
        correction = words.CORRECTS.search(said.sequel)
        return bool(correction and true in re.findall(_NUMBER, said.sequel[correction.end() :][:60]))

    def true_value(self) -> str:
        value, other = (self.stated.value, self.left) if self.is_turned else (self.true.value, self.right)
        if arguments(other, "percent"):
            is_scaled = self.has_hundred() and "percent" not in operations(self.left) and magnitude(value) >= 1
            return written(value if is_scaled else value * 100, as_decimal=True) + "%"
        has_decimals = "." in self.claim.left.source + self.claim.right.source
        return written(value, as_decimal=has_decimals or bool(literal(other)))
