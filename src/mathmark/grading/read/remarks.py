"""Set aside what an answer says about its value: quantifiers, conditions and asides."""

from mathmark.grading.patterns import lazy
from mathmark.grading.question import Question
from mathmark.grading.read.asides import HEDGES, Aside, AsideRole
from mathmark.grading.read.parts import joined, outside_brackets
from mathmark.grading.wanted import Kind
from mathmark.maths.spellings import words
from mathmark.maths.tokens import Token
from mathmark.maths.units import is_unit

QUALIFIERS = words("for where when if with since because which provided assuming such at")
_CONDITION_SIGNS = ("<", ">", "<=", ">=", "!=", "in")
_PARAMETER = lazy(r"[a-zA-Z](?:_\d)?(?:,[a-zA-Z](?:_\d)?)*in(?:Integers|Naturals|Reals)\S{0,6}")
_BOUND = lazy(r"([A-Za-z]\w*) (?:[<>]=?|!=|in) |\| ([a-z]) \| <=? |(?:- )?[\d.]+ <=? ([a-z]) <=? ")
_OPERATORS = words("/ * + - ^ _ =")
_REASONS = words("since because which at")
_LETTERS = r"(?:\S+(?: _ (?:\{ \w+ \}|\w+))? (?:, |and )){0,5}\S+(?: _ (?:\{ \w+ \}|\w+))?"
_DECLARATION = lazy(
    rf"(?:[,;] (?:and )?)(?P<letters>{_LETTERS}) (?:in (?:Integers|Naturals|Reals|Complexes|Rationals)(?: \S+){{0,6}}"
    r"|(?:(?:is|are|being|an?|any|some|arbitrary|real|free|nonzero) )*(?:constants?|arbitrary|integers?|free"
    r"|real|scalars?)(?: numbers?)?|= (?:0 , 1|1 , 2) , (?:[23] , ){0,2}\.\.\.)"
)
_MAX_DECLARATION = 45


def without_quantifier(tokens: list[Token], asides: list[Aside]) -> list[Token]:
    """Without the opening of "for all x > 0, f(x) = x"."""
    texts = [token.text.lower() for token in tokens]
    if texts[:1] != ["for"] or "for" in texts[1:] or "=" not in texts:
        return tokens
    breaks = [
        index for index in outside_brackets(tokens[: texts.index("=")]) if texts[index] in (",", ":", ";", "have")
    ]
    start = breaks[-1] + 1 if breaks else 0
    asides.append(Aside(AsideRole.CONDITION, tokens[:start]))
    return tokens[start:]


def without_declaration(tokens: list[Token], asides: list[Aside]) -> list[Token]:
    """Without a closing ", A, B ∈ ℝ" or "; C an arbitrary constant" about letters of the formula."""
    if not any(token.kind == "word" or token.text in ("in", "...") for token in tokens[-12:]):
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
    for index in top[1:]:
        token, rest = tokens[index], tokens[index + 1 :]
        said = {later.text.lower() for later in rest}
        if token.text == "=>" and len(rest) < _MAX_DECLARATION:
            asides.append(Aside(AsideRole.REMARK, tokens[:index]))
            return without_remarks(rest, asides)
        if token.text == "(" and index == top[-1] and rest[1:] and tokens[index - 1].text not in _OPERATORS:
            if rest[0].text in ("or", "_") or (
                token.spaced and tokens[index - 1].kind == "number" and _is_unit(rest[:-1])
            ):
                return tokens[:index] + [part._replace(upright=True) for part in rest[:-1]]
            if rest[-1].text == ")" and _is_remark(rest[:-1], token.spaced) and HEDGES.isdisjoint(said - {"or"}):
                is_condition = not said.isdisjoint({*_CONDITION_SIGNS, *QUALIFIERS - _REASONS})
                asides.append(Aside(AsideRole.CONDITION if is_condition else AsideRole.REMARK, rest[:-1]))
                return tokens[:index]
        if token.text.lower() in QUALIFIERS and any(before.kind != "word" for before in tokens[:index]):
            has_cases = token.text == "if" and joined(rest[-2:-1]) == "and"
            if has_cases or not said.isdisjoint({token.text, "otherwise", "else", "but", *HEDGES}):
                return tokens
            asides.append(Aside(AsideRole.REMARK if token.text in _REASONS else AsideRole.CONDITION, tokens[index:]))
            return tokens[:index]
    return tokens


def _is_unit(inside: list[Token]) -> bool:
    """As in "270 (g)" and "12 (m/s)"."""
    names = [token.text for token in inside if token.kind != "number" and token.text not in "^/{}"]
    return names[:1] == [inside[0].text] and all(map(is_unit, names))


def _is_remark(inside: list[Token], is_apart: bool) -> bool:
    """Whether a closing parenthesis is no part of the mathematics."""
    is_worded = any(token.kind == "word" for token in inside) or inside[0].text in ("~", "=")
    is_restated = is_apart and inside[0].kind == "number" and (inside[-1].text == "%" or inside[-1].upright)
    is_condition = inside[0].kind == "letter" and len(inside) > 2 and inside[1].text in _CONDITION_SIGNS
    return is_worded or is_restated or is_condition or bool(_PARAMETER.fullmatch(joined(inside)))


def is_condition(part: list[Token], first: list[Token], question: Question) -> bool:
    """Whether the part only restricts a letter of the formula before it, as in "n = 2^k, k >= 1"."""
    texts = [token.text for token in first]
    formula = texts[texts.index("=") + 1 :] if "=" in texts else texts
    if _PARAMETER.fullmatch(joined(part)):
        return True
    bound = _BOUND.match(joined(part[:12], " "))
    letter = bound and bound[bound.lastindex or 0]
    is_formula = len(formula) > 1 and not set(_CONDITION_SIGNS).intersection(texts)
    return is_formula and letter in formula and texts[:2] != [letter, "="] and not question.wants(Kind.WITH_DOMAIN)
