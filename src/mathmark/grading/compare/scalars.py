"""The rules for a value with a mark on it: a unit, a percent or degree sign, a time of day or a base."""

import re
from collections.abc import Iterator
from fractions import Fraction

from mathmark.grading.compare.context import DIFFERENT, Context, Result, accept, doubted, refuse, some
from mathmark.grading.compare.probes import real_value
from mathmark.grading.compare.rounding import as_measured
from mathmark.grading.compare.words import word_list
from mathmark.grading.verbal import NUMBER_WORDS
from mathmark.grading.wanted import Kind
from mathmark.maths.tree import Call, Node, Number, Numeral, Symbol, arguments, call, holds, integer, map_children, walk
from mathmark.maths.units import Unit, read_unit, split_unit

_BASE_NAMES = {2: "binary", 3: "ternary", 8: "octal", 12: "duodecimal", 16: "hex"}
_ANGLE = {("angle", 1)}
_FREEZING = Number(Fraction(27315, 100))
_KELVIN, _CELSIUS = read_unit("K"), read_unit("celsius")


def same_ratio(reference: Node, answer: Node, context: Context) -> Result | None:
    wanted, given = arguments(reference, "ratio"), arguments(answer, "ratio")
    if not (wanted and given) or len(wanted) != len(given):
        return None
    if result := context.in_order(wanted, given):
        return result
    if integer(0) in wanted + given:
        return refuse("", "it is not clear that the colon makes a ratio")
    result = context.in_order(*([call("div", term, terms[0]) for term in terms] for terms in (wanted, given)))
    may_be_times = all(isinstance(terms[-1], Number) and 10 <= terms[-1].value < 60 for terms in (wanted, given))
    return (
        doubted(result, "it may be a time")
        if result and may_be_times and not context.question.wants(Kind.RATIO)
        else result
    )


def same_percentage(reference: Node, answer: Node, context: Context) -> Result | None:
    return _same_marked(reference, answer, "percent", context)


def same_angle(reference: Node, answer: Node, context: Context) -> Result | None:
    return _same_marked(reference, answer, "degrees", context)


def _without(node: Node, sign: str) -> Node:
    inside = arguments(node, sign)
    return inside[0] if inside else map_children(node, lambda child: _without(child, sign))


def _same_marked(reference: Node, answer: Node, sign: str, context: Context) -> Result | None:
    """A percent or degree sign either scales its number or, where the question fixes it, may be left off."""
    both = call("add", reference, answer)
    if not holds(both, sign) or holds(both, "sin", "cos", "tan", "cot"):
        return None
    wanted, given, one = _without(reference, sign), _without(answer, sign), call(sign, integer(1))
    in_reference, in_answer = wanted != reference, given != answer
    question = context.question

    def readings() -> Iterator[Result]:
        # Rounding is judged in the unit of whichever side is a decimal, and a tolerance in the reference's.
        if in_reference:
            yield context.same_number(wanted, given if in_answer else call("div", answer, one))
        if not (in_reference and context.tolerance):
            yield context.same_number(reference, answer)
        if in_reference == in_answer:
            return
        if in_answer and not context.tolerance:
            yield context.same_number(call("div", reference, one), given)
        if sign == "percent":
            is_fixed = in_reference or not question.is_known or question.wants(Kind.PERCENT)
        else:
            is_fixed = Symbol("pi") not in walk(answer if in_reference else reference) and not question.wants(
                Kind.RADIANS
            )
        result = context.same_number(wanted, given)
        if result and is_fixed:
            yield accept(f"the {sign.removesuffix('s')} sign may be left off", result.doubt)
        else:
            yield refuse("", "only one of the two has its sign") if result else result

    return some(readings())


def _split_unit(node: Node) -> tuple[Node, str]:
    match node:
        case Call("quantity", (value, Symbol(unit))):
            return value, unit
    return node, ""


def same_quantity(reference: Node, answer: Node, context: Context) -> Result | None:
    (wanted, wanted_text), (given, given_text) = _split_unit(reference), _split_unit(answer)
    if not (wanted_text or given_text):
        return None
    if given_text.startswith("rad") and arguments(wanted, "degrees"):
        return context.same_number(wanted, given)
    (wanted_unit, wanted_rest), (given_unit, given_rest) = map(split_unit, _with_degrees(reference, answer))
    if given_unit and not wanted_text:
        wanted_unit = context.question.asked_unit(given_unit)
    wanted = as_measured(wanted) if wanted_unit and wanted_text and "$" not in wanted_text else wanted
    # Words after a unit, or in place of one, must not disagree.
    nouns = [
        {word.removesuffix("s") for word in word_list(text) if word.isalnum()} for text in (wanted_rest, given_rest)
    ]
    is_half_read = bool(wanted_text and given_text and (wanted_unit is None) != (given_unit is None))
    is_half_read |= (
        holds(wanted, "percent") != holds(given, "percent")
        and not (wanted_text and given_text)
        and bool(wanted_text) != holds(wanted, "percent")
    )
    disagree = is_half_read or not (nouns[0] <= nouns[1] or nouns[1] <= nouns[0])
    doubt = "the units or words after the two values differ" if disagree else ""
    if wanted_unit and given_unit and wanted_unit != given_unit and {wanted_text, given_text} != {"£", "pounds"}:
        if result := _same_converted(wanted, wanted_unit, given, given_unit, context):
            return accept("it is the same quantity in another unit", result.doubt or doubt)
        if wanted_unit.dimension == given_unit.dimension or {wanted_unit, given_unit} == {_KELVIN, _CELSIUS}:
            return refuse("the units differ", result.doubt or doubt)
        # Quantities of two kinds may be one in the question's terms, as a wavelength and its energy are.
        is_same = context.same(wanted, given).matches
        if is_same and wanted_unit.size == given_unit.size and wanted_unit.dimension ^ given_unit.dimension == _ANGLE:
            return accept("", "only one unit has radians")
        is_rate = wanted_unit.dimension < given_unit.dimension or given_unit.dimension < wanted_unit.dimension
        is_sure = is_same and not (wanted_rest or given_rest or is_rate)
        return refuse("the units differ", "" if is_sure else "they could not be converted")
    result, unit = context.same(wanted, given), wanted_unit or given_unit
    if not result and unit and not ((wanted_unit and given_unit) or result.doubt) and context.rounding:
        scaled = (call("mul", given, Number(Fraction(factor) ** way)) for factor in _factors(unit) for way in (1, -1))
        doubt = "the two may be in different units" if some(context.same(wanted, each) for each in scaled) else doubt
    return doubted(result, doubt)


def _factors(unit: Unit) -> list[Fraction | int]:
    """Those that would turn it into another usual unit, apart from powers of ten."""
    return [60, 3600, 24, 12] if unit.dimension == {("time", 1)} else [unit.size] if unit.size != 1 else []


def _with_degrees(*quantities: Node) -> Iterator[str]:
    """Their units, with the sign that makes a C no coulomb."""
    texts = [_split_unit(node)[1] for node in quantities]
    is_temperature = any(holds(node, "degrees") for node in quantities) or {"K", "celsius", "Celsius"} & set(texts)
    return (f"° {text}" if text and is_temperature else text for text in texts)


def _same_converted(wanted: Node, wanted_unit: Unit, given: Node, given_unit: Unit, context: Context) -> Result:
    if {wanted_unit, given_unit} == {_KELVIN, _CELSIUS}:
        shift = _FREEZING if wanted_unit == _KELVIN else call("neg", _FREEZING)
        return context.same_number(_without(wanted, "degrees"), call("add", _without(given, "degrees"), shift))
    if wanted_unit.dimension != given_unit.dimension:
        return DIFFERENT
    factor = Number(given_unit.size / wanted_unit.size)
    result = context.same_number(wanted, call("mul", given, factor))
    if not result and not context.tolerance and real_value(given):
        # The answer's rounding shows only in its own unit.
        result = context.same_number(call("div", wanted, factor), given) or result
    return DIFFERENT if result.rule == "near-scale" else result


def _clock(node: Node) -> tuple[Node, ...]:
    """A time's minutes and half of the day; also for 3:25 read as a ratio, and for a bare hour."""
    match node:
        case Call("ratio", (Number(hour), Number(minute))):
            return Number(hour % 12 * 60 + minute), Symbol("?")
        case Number(hour, None) if 0 < hour <= 12:
            return Number(hour % 12 * 60), Symbol("?")
    return arguments(node, "time")


def same_time(reference: Node, answer: Node, context: Context) -> Result | None:
    if not (arguments(reference, "time") or arguments(answer, "time")):
        return None
    wanted, given = _clock(reference), _clock(answer)
    if not (wanted and given) or wanted[0] != given[0]:
        return DIFFERENT
    if {wanted[1], given[1]} == {Symbol("?"), Symbol("p")} and (real_value(wanted[0]) or 0) >= 60:
        unmarked = context.texts[given[1] == Symbol("?")]
        if re.search(r"(?<![\d:])0\d:", unmarked) or context.question.wants(Kind.ON_24_HOUR_CLOCK):
            return refuse("on the 24-hour clock one is before noon", "it may be on the 12-hour clock")
    return accept() if wanted[1] == given[1] or Symbol("?") in (wanted[1], given[1]) else refuse("a.m. and p.m. differ")


def _digits(node: Node) -> str:
    match node:
        case Numeral(digits, _) | Symbol(digits) | Call("text", (Symbol(digits),)):
            return digits.replace(" ", "").replace("_", "").upper()
        case Number(value, None) if value < 10**300:
            return str(value)
        case Call("mul", factors):
            return "".join(_digits(factor) or "?" for factor in factors)
    return ""


def same_numeral(reference: Node, answer: Node, context: Context) -> Result | None:
    bases = [node.base for node in (reference, answer) if isinstance(node, Numeral)]
    if not bases:
        return None
    if len(bases) == 2 or _digits(reference) != _digits(answer):
        return Result(reference == answer)
    base, question = bases[0], context.question
    names = {word for word, value in NUMBER_WORDS.items() if value == base} | {
        str(base),
        _BASE_NAMES.get(base),
        "same base",
    }
    if base == 10 or names & question.bases or not question.is_known:
        return accept("the base may be left off")
    return refuse("the question does not fix the base", "the digits are the same")
