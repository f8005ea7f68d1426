"""Spellings with two readings. A verdict is sure only if they agree, or if the question or the other side chooses."""

import re
from collections.abc import Callable

from mathmark.grading.compare.context import Context, Result, doubted, refuse
from mathmark.grading.compare.objects import ReadingRule, same_object
from mathmark.grading.compare.relations import name_of
from mathmark.grading.read.answers import answer_tokens, read
from mathmark.grading.read.asides import AsideRole, ParsedAnswer
from mathmark.grading.read.letters import (
    TIMES,
    before_brackets,
    called_and_bare,
    with_whole_denominators,
    without_implied_subscripts,
)
from mathmark.grading.read.notations import second_reading
from mathmark.grading.wanted import Kind
from mathmark.maths.parser import APPLIED_TO
from mathmark.maths.special import SPECIAL_CONSTANTS, with_special_letters
from mathmark.maths.spellings import words
from mathmark.maths.tokens import Token
from mathmark.maths.tree import (
    Call,
    Group,
    Node,
    Symbol,
    arguments,
    call,
    holds,
    integer,
    map_children,
    substitute,
    variables,
    walk,
)

_COMMA_IN_DIGITS = re.compile(r"\d,\d{3}")
_SPECIAL_LETTERS = words("J Y I K L P H T E W B G phi Phi psi gamma beta")
_STEP_LETTERS, _STEP_NAME = words("u h H theta"), re.compile("(?i)step|heaviside")
_PROPORTIONAL = (r"\propto", "∝")
_USUALLY_FUNCTIONS = words("u H h theta delta y F P Q U phi psi Phi Theta chi")


def _reread(
    wanted: ParsedAnswer, given: ParsedAnswer, context: Context, change: Callable[[list[Token]], list[Token]]
) -> Result | None:
    """The comparison with both sides' tokens changed; None if that changes nothing."""
    changed = [change(side.tokens) for side in (wanted, given)]
    if changed == [wanted.tokens, given.tokens]:
        return None
    first, second = (
        read(side.text, tokens, context.question) for side, tokens in zip((wanted, given), changed, strict=True)
    )
    return same_object(first, second, context)


def _with(reading: ParsedAnswer, values: dict[str, Node]) -> ParsedAnswer:
    return reading._replace(node=substitute(reading.node, values))


def _if_matching(result: Result | None, doubt: str = "") -> Result | None:
    return doubted(result, doubt)._replace(rule="") if result else None


def _commas_as_separators(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """100,200 is two numbers if the other side is a list."""
    question = context.question
    if isinstance(wanted.node, Group) and _COMMA_IN_DIGITS.search(given.text):
        given = read(given.text, answer_tokens(given.text, thousands=False), question)
    elif isinstance(given.node, Group) and _COMMA_IN_DIGITS.search(wanted.text) and not question.wants(Kind.COUNT):
        wanted = read(wanted.text, answer_tokens(wanted.text, thousands=False), question)
    else:
        return None
    return _if_matching(same_object(wanted, given, context))


def _other_notation(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    sides, question = [wanted, given], context.question
    # Of a reference, only the name of a point is dropped.
    for place in (1, 0) if arguments(wanted.node, "apply") else (1,):
        if other := second_reading(sides[place].text, question):
            sides[place] = read(other, answer_tokens(other), question)
            return _if_matching(same_object(sides[0], sides[1], context))
    return None


def _units_as_letters(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """2 m g is a product if the other side has those letters."""
    if not any(side.set_aside(AsideRole.UNIT_LETTERS) or holds(side.node, "text") for side in (wanted, given)):
        return None
    first, second = (read(side.text, side.tokens, context.question, unit_letters=False) for side in (wanted, given))
    if (first.node, second.node) == (wanted.node, given.node) or holds(first.node, "text"):
        return None
    is_word = all(token.kind == "letter" for token in first.tokens)
    return None if is_word else _if_matching(same_object(first, second, context))


def _functions_as_factors(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """mg(a - b) is a product if the other side has a g by itself."""
    called, bare = called_and_bare(*(_right_side(side) for side in (wanted, given)))
    names = called & bare
    result = _reread(wanted, given, context, lambda tokens: before_brackets(tokens, names, TIMES)) if names else None
    return _if_matching(result, f"{min(names)} may be a function" if names & context.question.functions else "")


def _right_side(reading: ParsedAnswer) -> list[Token]:
    texts = [token.text for token in reading.tokens]
    return reading.tokens[texts.index("=") :] if name_of(reading.node) and "=" in texts else reading.tokens


def _digits_as_factors(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """n2^n is a product."""
    has_both = all(without_implied_subscripts(side.tokens) != side.tokens for side in (wanted, given))
    return None if has_both else _if_matching(_reread(wanted, given, context, without_implied_subscripts))


def _whole_denominators(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """h/2m as physicists mean it."""
    return _if_matching(_reread(wanted, given, context, with_whole_denominators), _AFTER_A_SLASH)


def _common_logarithms(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    def in_base_ten(tokens: list[Token]) -> list[Token]:
        after = [token.text for token in tokens[1:]] + [""]
        pairs = zip(tokens, after, strict=False)
        return [token._replace(text="lg") if token.text == "log" and then != "_" else token for token, then in pairs]

    result = _reread(wanted, given, context, in_base_ten)
    is_common = result and context.question.wants(Kind.COMMON_LOGARITHM)
    return _if_matching(result, "" if is_common else "log may be natural")


def _special_functions(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """With J_0 as a Bessel function, G as Catalan's constant and so on."""
    if _SPECIAL_LETTERS.isdisjoint(token.text for token in (*wanted.tokens, *given.tokens)):
        return None
    question = context.question
    constants: dict[str, Node] = {
        letter: call(name) for letter, name in SPECIAL_CONSTANTS.items() if letter not in question.variables
    }
    seen, refusal = [(wanted.node, given.node)], None
    for usual in (True, False):
        first, second = (
            _with(read(side.text, with_special_letters(side.tokens, usual=usual), question), constants)
            for side in (wanted, given)
        )
        if (first.node, second.node) not in seen:
            seen.append((first.node, second.node))
            if result := same_object(first, second, context):
                return _if_matching(result)
            # Two numbers have now been compared, so no letter is left in doubt.
            refusal = refusal if _has_letters(first.node) or _has_letters(second.node) else result._replace(rule="")
    return refusal


def _step_functions(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """The unit step under any of its names. Of its values, only u(x) + u(-x) = 1 is used."""
    sides, question = (wanted, given), context.question
    names = _STEP_LETTERS & called_and_bare(wanted.tokens, given.tokens)[0]
    is_named = any(_STEP_NAME.search(side.text) for side in sides)
    if not names or not (is_named or question.wants(Kind.WITH_STEP_FUNCTION)):
        return None
    values = (_right_side(side) if name_of(side.node) else side.tokens for side in sides)
    parsed = (read("", before_brackets(tokens, names, APPLIED_TO), question) for tokens in values)
    first, second = (side._replace(node=_with_smooth_steps(side.node)) for side in parsed)
    return _if_matching(same_object(first, second, context))


def _with_smooth_steps(node: Node) -> Node:
    """A real step would look alike at all the points that fall beside two nearby jumps."""
    match node:
        case Call("apply", (Symbol(name), inside)) if step := re.fullmatch(r"(?:u|h|H|theta)(?:_(\d+))?", name):
            shifted = call("add", inside, integer(-int(step[1] or 0)))
            return call("add", call("div", integer(1), integer(2)), call("atan", shifted))
    return map_children(node, _with_smooth_steps)


def _proportions(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """Two proportions are the same if they would be as equations."""

    def as_equations(tokens: list[Token]) -> list[Token]:
        return [Token("sign", "=") if token.text in _PROPORTIONAL else token for token in tokens]

    counts = {sum(token.text in _PROPORTIONAL for token in side.tokens) for side in (wanted, given)}
    return _if_matching(_reread(wanted, given, context, as_equations)) if len(counts) == 1 else None


def _planck(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    if not {"h", "hbar"} <= {token.text for token in (*wanted.tokens, *given.tokens)}:
        return None
    values: dict[str, Node] = {"h": call("mul", integer(2), Symbol("pi"), Symbol("hbar"))}
    return _if_matching(same_object(_with(wanted, values), _with(given, values), context))


def _factors_as_functions(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """u(t - 1) was read as a product, though u stands only before brackets."""
    called, bare = called_and_bare(*(_right_side(side) for side in (wanted, given)))
    question = context.question
    names = {name for name in called - bare if name in question.functions or name not in question.variables}
    result = (
        _reread(wanted, given, context, lambda tokens: before_brackets(tokens, names, APPLIED_TO)) if names else None
    )
    if result is None or result or _step_functions(wanted, given, context):
        return None
    if names & question.functions:
        return refuse(f"{min(names & question.functions)} is a function", "its values are not known")
    return Result(names.isdisjoint(_USUALLY_FUNCTIONS), "", f"{min(names)} may be a function or a factor")


def _constants_as_variables(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    for name, kind in (("i", Kind.WITH_VARIABLE_I), ("e", Kind.WITH_VARIABLE_E)):
        both = call("add", wanted.node, given.node)
        if Symbol(name) in walk(both) and not holds(both, "exp", "ln") and context.question.wants(kind):
            first, second = (_with(side, {name: Symbol(f"variable {name}")}) for side in (wanted, given))
            if not same_object(first, second, context):
                return refuse(f"{name} is a variable in the question", f"{name} may be the constant")
    return None


def _slash_as_written(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    result = _reread(wanted, given, context, lambda tokens: with_whole_denominators(tokens, after_numbers=False))
    return None if result is None or result else Result(True, "", _AFTER_A_SLASH)


def _has_letters(node: Node) -> bool:
    return bool(variables(node) or holds(node, "apply"))


_AFTER_A_SLASH = "it is not clear how much of a product the slash divides by"

# Tried when the usual reading does not match.
OTHER_READINGS: dict[str, ReadingRule] = {
    "comma-list": _commas_as_separators,
    "other-notation": _other_notation,
    "letters-not-units": _units_as_letters,
    "factor-not-function": _functions_as_factors,
    "factor-not-subscript": _digits_as_factors,
    "whole-denominator": _whole_denominators,
    "common-logarithm": _common_logarithms,
    "step-function": _step_functions,
    "proportion": _proportions,
    "planck": _planck,
    "special-function": _special_functions,
}
# Tried when it does.
RIVAL_READINGS: dict[str, ReadingRule] = {
    "function-not-factor": _factors_as_functions,
    "variable-not-constant": _constants_as_variables,
    "slash": _slash_as_written,
}
