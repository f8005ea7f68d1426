"""Spellings with two readings. A verdict is sure only if they agree, or if the question or the other side chooses."""

from collections.abc import Callable
from itertools import product

from mathmark.grading.compare.context import Context, Result, doubted, refuse
from mathmark.grading.compare.relations import name_of
from mathmark.grading.read import letters
from mathmark.grading.read.answers import read
from mathmark.grading.read.asides import AsideRole, ParsedAnswer
from mathmark.grading.read.notations import second_readings
from mathmark.grading.wanted import Kind
from mathmark.maths.parser import APPLIED_TO
from mathmark.maths.special import SPECIAL_CONSTANTS, with_special_letters
from mathmark.maths.spellings import words
from mathmark.maths.tokens import Token
from mathmark.maths.tree import Call, Node, Symbol, call, holds, integer, map_children, substitute, variables, walk

_SPECIAL_LETTERS = words("J Y I K L P H T E W B G phi Phi psi gamma beta")
_USUALLY_FUNCTIONS = words("u H h theta delta y F P Q U phi psi Phi Theta chi")
_AFTER_A_SLASH = "it is not clear how much of a product the slash divides by"


def _reread(
    wanted: ParsedAnswer, given: ParsedAnswer, context: Context, change: Callable[[list[Token]], list[Token]]
) -> Result | None:
    """The comparison with both sides' tokens changed; None if that changes nothing."""
    changed = [change(side.tokens) for side in (wanted, given)]
    if changed == [wanted.tokens, given.tokens]:
        return None
    nodes = [
        read(side.text, context.question, tokens).node for side, tokens in zip((wanted, given), changed, strict=True)
    ]
    has_steps = APPLIED_TO in changed[0] and context.question.wants(Kind.WITH_STEP_FUNCTION)
    return context.same_object(*(map(_with_smooth_steps, nodes) if has_steps else nodes))


def _with_smooth_steps(node: Node) -> Node:
    """Of the unit step's values, only u(x) + u(-x) = 1 is used. A real step would look alike beside nearby jumps."""
    match node:
        case Call("apply", (Symbol("u" | "h" | "H" | "theta"), inside)):
            return call("add", call("div", integer(1), integer(2)), call("atan", inside))
    return map_children(node, _with_smooth_steps)


def _if_matching(result: Result | None, doubt: str = "") -> Result | None:
    return doubted(result, doubt)._replace(rule="") if result else None


def other_notation(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    texts = wanted.text, given.text
    for changed, doubt in second_readings(texts, context.question):
        for pair in dict.fromkeys(product(*zip(texts, changed, strict=True))):
            nodes = (read(text, context.question).node for text in pair)
            if pair != texts and (result := context.same_object(*nodes)):
                return _if_matching(result, doubt)
    return None


def units_as_letters(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """2 m g is a product if the other side has those letters."""
    if not any(side.set_aside(AsideRole.UNIT, AsideRole.PHRASE) for side in (wanted, given)):
        return None
    first, second = (read("", context.question, side.tokens, unit_letters=False) for side in (wanted, given))
    if (first.node, second.node) == (wanted.node, given.node) or holds(first.node, "text"):
        return None
    is_word = all(token.kind == "letter" for token in first.tokens)
    return None if is_word else _if_matching(context.same_object(first.node, second.node))


def _called_and_bare(*sides: ParsedAnswer) -> tuple[set[str], set[str]]:
    """Of the letters in their values, whatever those are named."""
    texts = ([token.text for token in side.tokens] for side in sides)
    starts = (
        own.index("=") if "=" in own and name_of(side.node) else 0 for side, own in zip(sides, texts, strict=True)
    )
    return letters.called_and_bare(*(side.tokens[start:] for side, start in zip(sides, starts, strict=True)))


def functions_as_factors(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """mg(a - b) is a product if the other side has a g by itself."""
    if not (names := set.intersection(*_called_and_bare(wanted, given))):
        return None
    result = _reread(wanted, given, context, lambda tokens: letters.before_brackets(tokens, names, letters.TIMES))
    return _if_matching(
        result, f"{min(names)} may be a function" if result and names & context.question.functions else ""
    )


def digits_as_factors(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """n2^n is a product."""
    has_both = all(letters.without_implied_subscripts(side.tokens) != side.tokens for side in (wanted, given))
    return None if has_both else _if_matching(_reread(wanted, given, context, letters.without_implied_subscripts))


def whole_denominators(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """h/2m as physicists mean it."""
    return _if_matching(_reread(wanted, given, context, letters.with_whole_denominators), _AFTER_A_SLASH)


def special_functions(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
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
            substitute(read("", question, with_special_letters(side.tokens, usual=usual)).node, constants)
            for side in (wanted, given)
        )
        if (first, second) not in seen:
            seen.append((first, second))
            if result := context.same_object(first, second):
                return _if_matching(result)
            # Two numbers have now been compared, so no letter is left in doubt.
            both = call("add", first, second)
            refusal = refusal if variables(both) or holds(both, "apply", "text") else result._replace(rule="")
    return refusal


def rival_reading(wanted: ParsedAnswer, given: ParsedAnswer, context: Context) -> Result | None:
    """The two match as they are usually read, but not with u as a function, i as a variable or p/qr as p/(qr)."""
    if wanted.node == given.node:
        return None
    question, both = context.question, call("add", wanted.node, given.node)
    called, bare = _called_and_bare(wanted, given)
    names = {name for name in called - bare if name in question.functions or name not in question.variables}
    result = _reread(wanted, given, context, lambda tokens: letters.before_brackets(tokens, names, APPLIED_TO))
    if result is not None and not result and context.same_object(wanted.node, given.node):
        is_factor = names.isdisjoint(_USUALLY_FUNCTIONS | question.functions)
        return Result(is_factor, "", f"{min(names)} may be a function or a factor")
    for name, kind in (("i", Kind.WITH_VARIABLE_I), ("e", Kind.WITH_VARIABLE_E)):
        if Symbol(name) in walk(both) and not holds(both, "exp", "ln") and question.wants(kind):
            nodes = (substitute(side.node, {name: Symbol(f"variable {name}")}) for side in (wanted, given))
            if not context.same_object(*nodes):
                return refuse(f"{name} is a variable in the question", f"{name} may be the constant")
    result = _reread(
        wanted, given, context, lambda tokens: letters.with_whole_denominators(tokens, after_numbers=False)
    )
    return None if result is None or result else Result(True, "", _AFTER_A_SLASH)
