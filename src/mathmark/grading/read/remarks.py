"""Set aside what an answer says about its value: quantifiers, conditions and asides."""

import re

from mathmark.grading.question import Question
from mathmark.grading.read.asides import HEDGES, Aside, AsideRole
from mathmark.grading.read.parts import joined, outside_brackets
from mathmark.grading.wanted import Kind
from mathmark.maths.cursor import depth_change
from mathmark.maths.spellings import words
from mathmark.maths.tokens import Token
from mathmark.maths.units import is_unit

QUALIFIERS = words("for where when if with since because which provided assuming such")
_CONDITION_SIGNS = ("<", ">", "<=", ">=", "!=", "in")
_PARAMETER = re.compile(r"[a-zA-Z](?:_\d)?(?:,[a-zA-Z](?:_\d)?)*in(?:Integers|Naturals|Reals)\S{0,6}")
_BOUND = re.compile(r"([A-Za-z]\w*) (?:[<>]=?|!=|in) |\| ([a-z]) \| <=? |(?:- )?[\d.]+ <=? ([a-z]) <=? ")
_OPERATORS = words("/ * + - ^ _ =")
_REASONS = words("since because which")
_LETTERS = r"(?:\S+(?: _ (?:\{ \w+ \}|\w+))? (?:, |and )){0,5}\S+(?: _ (?:\{ \w+ \}|\w+))?"
_DECLARATION = re.compile(
    rf"(?:[,;] (?:and )?)(?P<letters>{_LETTERS}) (?:in (?:Integers|Naturals|Reals|Complexes|Rationals)(?: \S+){{0,6}}"
    r"|(?:(?:is|are|being|an?|any|some|arbitrary|real|free|nonzero) )*(?:constants?|arbitrary|integers?|free"
    r"|real|scalars?)(?: numbers?)?)"
)
_MAX_DECLARATION = 45


def without_quantifier(tokens: list[Token], asides: list[Aside]) -> list[Token]:
    """Without the opening of "for all x > 0, f(x) = x"."""
    if len(tokens) < 5 or tokens[0].text.lower() != "for":
        return tokens
    texts = [token.text for token in tokens]
    if "for" in texts[1:] or not (tokens[1].kind == "letter" or texts[1] in ("all", "every", "any", "each")):
        return tokens
    top = outside_brackets(tokens)
    formula = next((index for index in top if texts[index] == "="), len(tokens))
    breaks = [index for index in top if index < formula and texts[index] in (",", ":", ";", "have")]
    if not breaks and formula < len(tokens):
        # With no comma, the formula starts at the last space before its equals sign.
        breaks = [
            index - 1
            for index in top
            if 2 < index < formula and tokens[index].spaced and tokens[index].kind == "letter"
        ]
    if not breaks or (formula == len(tokens) and len(breaks) > 1):
        return tokens
    asides.append(Aside(AsideRole.CONDITION, tokens[: breaks[-1] + 1]))
    return tokens[breaks[-1] + 1 :]


def without_declaration(tokens: list[Token], asides: list[Aside]) -> list[Token]:
    """Without a closing ", A, B ∈ ℝ" or "; C an arbitrary constant" about letters of the formula."""
    if not any(token.kind == "word" or token.text == "in" for token in tokens[-12:]):
        return tokens
    for index in outside_brackets(tokens):
        if index > len(tokens) - _MAX_DECLARATION and tokens[index].text in (",", ";"):
            declared = _DECLARATION.fullmatch(joined(tokens[index:], " "))
            earlier = {token.text for token in tokens[:index]} | {",", "and"}
            if declared and tokens[index + 1].kind == "letter" and earlier.issuperset(declared["letters"].split()):
                asides.append(Aside(AsideRole.CONDITION, tokens[index:]))
                return tokens[:index]
    return tokens


def has_repeated_condition(tokens: list[Token]) -> bool:
    """As in "f(x) = 0 for all x or f(x) = x for all x"."""
    texts = [token.text for token in tokens]
    return "or" in texts and "for" in texts and texts.count("=") > 1 and texts.index("for") < texts.index("or")


def without_remarks(tokens: list[Token], asides: list[Aside]) -> list[Token]:
    """Set aside "for all x", "(to 2 d.p.)" and the like, but keep an alternative such as "(or 6)"."""
    top = outside_brackets(tokens)
    for place, index in enumerate(top[1:], 1):
        token = tokens[index]
        if token.text == "=>":
            if place <= len(top) - 40:
                return tokens
            asides.append(Aside(AsideRole.REMARK, tokens[:index]))
            return without_remarks(tokens[index + 1 :], asides)
        if tokens[index - 1].text in _OPERATORS and token.text == "(":
            continue
        end = top[place + 1] if place + 1 < len(top) else len(tokens)
        if token.text == "(" and end == len(tokens) and token.spaced and _is_unit_after_number(tokens, index):
            return tokens[:index] + [part._replace(upright=True) for part in tokens[index + 1 : end - 1]]
        if (
            token.text == "("
            and end == len(tokens)
            and (remark := _remark(tokens[index + 1 : end - 1], token.spaced)) is not None
        ):
            if not remark:
                inside = tokens[index + 1 : end - 1]
                is_condition = any(
                    part.text in _CONDITION_SIGNS or part.text in QUALIFIERS - _REASONS for part in inside
                )
                asides.append(Aside(AsideRole.CONDITION if is_condition else AsideRole.REMARK, inside))
            return tokens[:index] + remark
        if token.kind == "word" and token.text.lower() in QUALIFIERS and _follows_value(tokens, index):
            rest = [later.text.lower() for later in tokens[index + 1 :]]
            has_cases = any(word in rest for word in (token.text, "otherwise", "else", "or"))
            has_cases |= not HEDGES.isdisjoint(rest) or "but" in rest
            has_cases |= token.text == "if" and rest[-2:-1] == ["and"]
            if has_cases:
                return tokens
            asides.append(Aside(AsideRole.REMARK if token.text in _REASONS else AsideRole.CONDITION, tokens[index:]))
            return tokens[:index]
    return tokens


def _is_unit_after_number(tokens: list[Token], bracket: int) -> bool:
    """As in "270 (g)" and "12 (m/s)"."""
    inside = tokens[bracket + 1 : -1]
    names = [token.text for token in inside if token.kind != "number" and token.text not in "^/{}"]
    return (
        tokens[bracket - 1].kind == "number" and bool(names) and names[0] == inside[0].text and all(map(is_unit, names))
    )


def _follows_value(tokens: list[Token], index: int) -> bool:
    return any(token.kind != "word" for token in tokens[:index])


def _remark(inside: list[Token], is_apart: bool) -> list[Token] | None:
    """What to keep of a closing parenthesis, or None if it is part of the mathematics."""
    if not inside or sum(depth_change(token) for token in inside) != 0:
        return None
    if inside[0].text in ("or", "_"):
        return inside
    if HEDGES.intersection(token.text for token in inside[:3]) and inside[-1].kind == "number":
        return [Token("word", "or"), *(token for token in inside if token.kind != "word")]
    if inside[0].text == "base":
        return [Token("sign", "_"), *inside[1:]]
    if all(is_unit(token.text) and token.kind == "word" for token in inside):
        return inside
    is_worded = any(token.kind == "word" for token in inside) or inside[0].text in ("~", "=")
    is_worded = is_worded or (inside[-1].text == "%" and len(inside) == 2 and is_apart)
    is_worded = is_worded or (
        is_apart and inside[0].kind == "number" and inside[-1].upright and is_unit(inside[-1].text)
    )
    is_condition = inside[0].kind == "letter" and len(inside) > 2 and inside[1].text in _CONDITION_SIGNS
    return [] if is_worded or is_condition or _is_parameter(inside) else None


def is_condition(part: list[Token], first: list[Token], question: Question) -> bool:
    """Whether the part only restricts a letter of the formula before it, as in "n = 2^k, k >= 1"."""
    texts = [token.text for token in first]
    formula = texts[texts.index("=") + 1 :] if "=" in texts else texts
    if _is_parameter(part):
        return True
    bound = _BOUND.match(joined(part[:12], " "))
    letter = bound and bound[bound.lastindex or 0]
    is_formula = len(formula) > 1 and not set(_CONDITION_SIGNS).intersection(texts)
    return is_formula and letter in formula and texts[:2] != [letter, "="] and not question.wants(Kind.WITH_DOMAIN)


def _is_parameter(tokens: list[Token]) -> bool:
    """Whether the part only says that k is an integer, or the like."""
    return _PARAMETER.fullmatch(joined(tokens)) is not None
