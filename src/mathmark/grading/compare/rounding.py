"""When a decimal may stand for a value that it does not equal."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from mathmark.grading.compare.context import Context, Result, accept, refuse
from mathmark.grading.compare.probes import points, real_value, sampler
from mathmark.grading.wanted import Form, Kind
from mathmark.maths.tree import Call, Node, Number, call, children, map_children

MIN_FIGURES = 3
_FLOAT_FIGURES = 15
_SURE_FLOAT_FIGURES = 13
_FLOAT_NOISE = 1e-13
# A whole number with this many digits may be a rounded one.
_LONG_WHOLE = 5
_MAX_DECIMALS = 12
# How many times its rounding a formula may be out, and still be a near miss.
_NEARLY = 3


class Written(NamedTuple):
    """A number as it was written: `step` is the worth of its last digit, `digits` those that count."""

    value: Fraction
    step: Fraction
    digits: int
    places: int
    is_scientific: bool = False

    @property
    def figures(self) -> int:
        return len(str(self.digits)) if self.digits < 10**30 else 30

    def rounds(self, value: Fraction) -> bool:
        return abs(value - self.value) * 2 <= self.step and (value > 0) == (self.value > 0)


def written_decimal(node: Node) -> Written | None:
    """A decimal or a number in scientific notation; None for an integer or anything else."""
    match node:
        case Number(value, int(places)):
            return Written(value, Fraction(1, 10**places), int(value * 10**places), places)
        case Call("neg", (inner,)):
            written = written_decimal(inner)
            return written and written._replace(value=-written.value)
        case Call("mul", (mantissa, Call("pow", (Number(base), _)) as power)) if base == 10:
            digit = mantissa.args[0] if isinstance(mantissa, Call) and mantissa.name == "neg" else mantissa
            scale, signed = real_value(power), real_value(mantissa)
            if isinstance(digit, Number) and scale and signed:
                places = digit.places or 0
                return Written(signed * scale, scale / 10**places, int(digit.value * 10**places), places, True)
    return None


def as_measured(node: Node) -> Node:
    """A whole number of three digits or more that measures something, as in 461 MeV, may have been rounded."""
    is_whole = isinstance(node, Number) and node.places is None and node.value.denominator == 1 and node.value >= 100
    return Number(node.value, 0) if is_whole and isinstance(node, Number) else node


def _values(reference: Node, answer: Node, context: Context) -> tuple[Fraction, Fraction] | None:
    wanted = real_value(reference) if context.rounding else None
    given = None if wanted is None else real_value(answer)
    return None if wanted is None or given is None else (wanted, given)


def within_tolerance(reference: Node, answer: Node, context: Context) -> Result | None:
    if not context.tolerance or not (values := _values(reference, answer, context)):
        return None
    is_within = context.tolerance.allows(*values)
    return Result(is_within, f"it is {'within' if is_within else 'outside'} the tolerance of {context.tolerance}")


def same_but_for_noise(reference: Node, answer: Node, context: Context) -> Result | None:
    """A program printed one of them, as with 0.30000000000000004."""
    wanted, given = written_decimal(reference), written_decimal(answer)
    if wanted and _FLOAT_FIGURES <= wanted.figures <= _FLOAT_FIGURES + 2 and wanted.places > 5:
        figures = _SURE_FLOAT_FIGURES
    elif given and given.figures >= _FLOAT_FIGURES:
        figures = _FLOAT_FIGURES
    else:
        return None
    values = _values(reference, answer, context)
    if values and abs(values[0] - values[1]) * 10**figures <= abs(values[0]):
        return accept(f"it agrees with the reference to {figures} significant figures")
    return None


def rounds_to_reference(reference: Node, answer: Node, context: Context) -> Result | None:
    rounded = as_written(reference)
    values = rounded and _values(reference, answer, context)
    if not rounded or not values or not rounded.rounds(values[1]):
        return None
    asked = context.question.rounding
    is_long = rounded.figures >= _LONG_WHOLE and rounded.digits % 10 and written_decimal(answer)
    if not written_decimal(reference) and asked.places != 0 and not is_long:
        return None
    if rounded.is_scientific and rounded.figures == 1 and not asked.is_asked:
        # 3e8 is read as 3.0e8, so that it admits 2.998e8 but not 3.4e8.
        rounded = rounded._replace(step=rounded.step / 10)
    if not (rounded.rounds(values[1]) and _looks_rounded(rounded, context)):
        return None
    is_whole = rounded.places == 0 and not rounded.is_scientific
    return accept("it rounds to the reference", "the reference may be exact" if is_whole and not asked.is_asked else "")


def _looks_rounded(reference: Written, context: Context) -> bool:
    """A short decimal such as 0.5, 0.3 or 2.5 is taken as exact unless the question asks for rounding."""
    if reference.is_scientific or reference.places == 0:
        return True
    if reference.figures >= MIN_FIGURES and reference.value.denominator != 1:
        return True
    places, figures, is_asked = context.question.rounding
    if reference.figures < MIN_FIGURES and (places is not None or figures is not None):
        return reference.places == places or reference.figures == figures
    return is_asked or (reference.figures == 2 and (4 * reference.value).denominator != 1)


def is_rounded_reference(reference: Node, answer: Node, context: Context) -> Result | None:
    written = as_written(answer)
    values = written and _values(reference, answer, context)
    if not written or not values or not written.rounds(values[0]):
        return None
    if values[0].denominator == 1 and not written_decimal(reference):
        return None
    question = context.question
    if written.places == question.rounding.places or written.figures == question.rounding.figures:
        return accept("it is the reference rounded as the question asks")
    if not written_decimal(answer):
        return None
    if question.wants(Form.EXACT):
        return refuse("the question asks for an exact value")
    if written.figures < MIN_FIGURES or written.places < (question.rounding.places or 0):
        return refuse("it is rounded too coarsely", "it is the reference to fewer digits")
    return accept("it is the reference correctly rounded")


def as_written(node: Node) -> Written | None:
    """Whole numbers too."""
    match node:
        case Number(value, None) if value.denominator == 1:
            return Written(value, Fraction(1), int(value), 0)
        case Call("neg", (Number() as inner,)) if written := as_written(inner):
            return written._replace(value=-written.value)
    return written_decimal(node)


def are_close(first: Node, like_first: Fraction, second: Node, like_second: Fraction, figures: int) -> bool:
    """Whether either is written to this many figures, and the value set beside it is within one of its last digit."""
    for node, other in ((first, like_first), (second, like_second)):
        written = as_written(node)
        if written and written.figures >= figures:
            gap = abs(other - written.value)
            if written.places == 0 and not written.is_scientific:
                gap *= 2
            if gap < written.step or (gap == written.step and written.places and written.figures >= MIN_FIGURES):
                return True
    return False


def nearly_rounds(reference: Node, answer: Node, context: Context) -> Result | None:
    if not context.rounding:
        return None
    is_written = as_written(reference) or as_written(answer)
    values, question = _values(reference, answer, context) if is_written else None, context.question
    if values is None:
        is_near = _rounding_explains(reference, answer, context, _NEARLY) is not None
    elif abs(values[0] - values[1]) > 4 * abs(values[0]) or all(
        (written := as_written(node)) and written.places == question.rounding.places for node in (reference, answer)
    ):
        is_near = False
    else:
        wanted, given = values
        is_near = are_close(reference, given, answer, wanted, 2)
        is_near = is_near or any(is_rounding_of(*pair) for pair in ((reference, answer), (answer, reference)))
        if not is_near and abs(wanted - given) * 100 <= abs(wanted):
            # 5,800 for 5,778.
            is_round = any(
                value % 100 == 0 and value < 10**30 and len(str(abs(value)).strip("0")) < 4 for value in values
            )
            is_near = is_round and (question.rounding.is_asked or not question.wants(Kind.COUNT))
        if not is_near and wanted and Fraction(1, 5) < given / wanted < 5 and written_decimal(answer):
            is_near = question.wants(Kind.ORDER_OF_MAGNITUDE)
    return refuse("", "the two differ only as rounding might make them") if is_near else None


def same_with_rounded_numbers(reference: Node, answer: Node, context: Context) -> Result | None:
    """2.2t for 2t ln 3, or 0.5 + 0.866i."""
    if not context.rounding or (rounded := _rounding_explains(reference, answer, context)) is None:
        return None
    is_rough = len(rounded) > 1 and any(written.figures < MIN_FIGURES for written in rounded)
    return accept("it is the same but for rounded numbers", "several numbers are rounded coarsely" if is_rough else "")


def _rounding_explains(reference: Node, answer: Node, context: Context, leeway: int = 0) -> list[Written] | None:
    """The decimals of one side, if rounding them could make all the difference between two formulas.

    With `leeway`, any decimal counts, and may be out by that many times as much.
    """
    wanted, given = (dict(_decimals(node, bool(leeway))) for node in (reference, answer))
    if wanted.keys() == given.keys() or len(wanted | given) > _MAX_DECIMALS or _values(reference, answer, context):
        return None
    for node, other, own, shared in ((reference, answer, wanted, given), (answer, reference, given, wanted)):
        loose = {
            part: written
            for part, written in own.items()
            if part not in shared
            and (leeway or (_looks_rounded(written, context) if node is reference else written.figures >= MIN_FIGURES))
            and written.figures > 1
        }
        if loose and _within_rounding(node, other, loose, context, leeway or 1):
            return list(loose.values())
    return None


def _decimals(node: Node, with_long: bool) -> Iterator[tuple[Node, Written]]:
    if (
        isinstance(node, Number)
        and (written := as_written(node))
        and (written.places or (with_long and written.figures >= _LONG_WHOLE))
    ):
        yield node, written
    for child in children(node):
        yield from _decimals(child, with_long)


def _within_rounding(node: Node, other: Node, loose: dict[Node, Written], context: Context, leeway: int) -> bool:
    def moved(part: Node, decimal: Node) -> Node:
        if part == decimal:
            return Number(loose[decimal].value + loose[decimal].step / 2)
        return map_children(part, lambda child: moved(child, decimal))

    agreed, nodes = 0, (node, other, *(moved(node, decimal) for decimal in loose))
    functions = [sampler(each, unknown_functions=True) for each in nodes]
    for point in points(call("add", node, other))[0][:5]:
        found = [value for function in functions if (value := function(point)) is not None]
        if len(found) < len(nodes):
            continue
        value, target, *shifted = found
        for part in (lambda z: z.real, lambda z: z.imag):
            room = sum(abs(part(each - value)) for each in shifted) * leeway * 1.01 + abs(value) * _FLOAT_NOISE
            if context.tolerance:
                room = float(context.tolerance.amount) * (abs(value) if context.tolerance.relative else 1)
            if abs(part(target - value)) > room:
                return False
        agreed += 1
    return agreed > 0


def is_rounding_of(short: Node, exact: Node, *, whole: bool = False) -> bool:
    """Whether `short` only restates `exact` to fewer digits, however few. With `whole` it may have no decimals."""
    written, value = (as_written if whole else written_decimal)(short), real_value(exact)
    if not written or value is None or written_decimal(exact):
        return False
    is_cut = written.places >= MIN_FIGURES and int(value / written.step) * written.step == written.value
    return is_cut or written.rounds(value)
