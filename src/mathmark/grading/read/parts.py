"""Read one part of an answer: a value with, perhaps, a label before it and a unit after it."""

import re
from itertools import pairwise
from typing import NamedTuple

from mathmark.grading.patterns import lazy
from mathmark.grading.question import Question
from mathmark.grading.read.asides import CHANGES_MEANING, DENIALS, Aside, AsideRole
from mathmark.grading.wanted import Kind
from mathmark.maths.cursor import depth_change
from mathmark.maths.parser import parse_tokens
from mathmark.maths.spellings import CURRENCIES, words
from mathmark.maths.tokens import Token
from mathmark.maths.tree import Node, ParseError, Relation, Symbol, call, integer, variables
from mathmark.maths.units import is_unit, read_unit

# The subject of a bound that names none, as in "> 3".
UNNAMED = "_"
_SAFE_AFTER_A_VALUE = words(
    "square all more less fewer over from up every even odd multiples factors root powers times"
)
_EVERY = words("all any every")
_COPULAS = words("is are equals be was")
_TIME = lazy(
    r"(\d\d?)(?:[:.](\d\d))?(?::00)?(?:o'?clock)?(?:([ap])\.?m\.?|(inthemorning|intheafternoon|intheevening))?"
)
_NAMED_TIMES = {"noon": "12pm", "12noon": "12pm", "midday": "12pm", "midnight": "12am", "12midnight": "12am"}
_UNIT_SIGNS = frozenset("^/*{}-.()°'")


def joined(tokens: list[Token], separator: str = "") -> str:
    return separator.join(token.text for token in tokens)


def outside_brackets(tokens: list[Token]) -> list[int]:
    """The positions of the tokens at the top level; an opening bracket counts as outside."""
    positions, depth = [], 0
    for index, token in enumerate(tokens):
        if depth <= 0:
            positions.append(index)
        depth = max(0, depth + depth_change(token))
    return positions


class PartReader(NamedTuple):
    """It adds to `asides` whatever it keeps out of the tree."""

    question: Question
    asides: list[Aside]
    unit_letters: bool

    def read(self, tokens: list[Token]) -> Node:
        """Besides the parser's nodes this gives the calls `quantity` (value, unit), `time` and `text`."""
        earlier = len(self.asides)
        try:
            return self._labelled(tokens)
        except ParseError:
            self.asides[earlier:] = [Aside(AsideRole.PHRASE, tokens)]
            return call("text", Symbol(re.sub(r"\{ (\S) \}", r"\1", joined(tokens, " "))))

    def _labelled(self, tokens: list[Token]) -> Node:
        dividers = [index for index in outside_brackets(tokens) if _ends_label(tokens, index)]
        if not dividers:
            return self._value(tokens)
        last = dividers[-1]
        if last == 0:
            return self._value(tokens[1:])
        if tokens[last].kind == "sign" and not any(
            tokens[index].kind == "word" for index in outside_brackets(tokens[:last])
        ):
            try:
                return self._value(tokens)
            except ParseError:
                pass
        if any(token.text.lower() in DENIALS for token in tokens[:last]):
            raise ParseError("the value is being denied")
        name = [token for token in tokens[: dividers[0]] if token.text.lower() != "the"]
        label = joined(name)
        self.asides.extend([Aside(AsideRole.LABEL, name), Aside(AsideRole.REMARK, tokens[dividers[0] + 1 : last])])
        value = self._value(tokens[last + 1 :])
        if isinstance(value, Relation):
            return value
        sides = Symbol(label if len(name) == 1 == len(label) else label.lower()), value
        return Relation(sides, ("~" if tokens[last].text == "~" else "=",))

    def _value(self, tokens: list[Token]) -> Node:
        start = 0
        while start < len(tokens) and _is_leading_word(tokens, start):
            start += 1
        if time := _time(tokens[max(0, start - (start == len(tokens))) :], self.question):
            return time
        is_range = any(token.text in ("<", "<=", ">", ">=", "in") for token in tokens[start + 1 :])
        if CHANGES_MEANING.intersection(token.text.lower() for token in tokens[:start]) - (
            _EVERY if is_range else set()
        ):
            raise ParseError("the words before the value change its meaning")
        lead, tokens = tokens[:start], tokens[start:]
        if tokens and tokens[0].text in ("<", "<=", ">", ">=", "!="):
            tokens = [Token("letter", UNNAMED), *tokens]
        end = self._unit_start(tokens)
        value = self._with_unit(parse_tokens(tokens[:end]), tokens[:end], tokens[end:])
        self.asides.append(Aside(AsideRole.REMARK, lead))
        return value

    def _with_unit(self, value: Node, written: list[Token], tail: list[Token]) -> Node:
        currency = next((token.text for token in written if token.text in CURRENCIES), "")
        if not (tail or currency):
            return value
        unit = joined(tail, " ")
        if any(token.kind == "number" and before.text not in "^{-" for before, token in pairwise(written[-1:] + tail)):
            return _compound(value, tail)
        if (CHANGES_MEANING - _SAFE_AFTER_A_VALUE).intersection(unit.lower().split()[:2]):
            raise ParseError("the words after the value change its meaning")
        is_remark = currency or not all(map(_may_be_in_a_unit, tail)) or re.search(r"[^{^] - [\d{]", unit)
        self.asides.append(Aside(AsideRole.REMARK if is_remark else AsideRole.UNIT, tail))
        if isinstance(value, Relation) and value.signs[-1] not in "=~":
            return value
        if isinstance(value, Relation):
            return Relation(
                (*value.sides[:-1], call("quantity", value.sides[-1], Symbol(currency or unit))), value.signs
            )
        if unit and all(token.kind == "letter" for token in written) and variables(value) and not read_unit(unit):
            raise ParseError("letters followed by words are prose")
        return call("quantity", value, Symbol(currency or unit))

    def _unit_start(self, tokens: list[Token]) -> int:
        for index in outside_brackets(tokens)[1:]:
            token, previous = tokens[index], tokens[index - 1]
            if previous.text in ("_", "^"):
                continue
            is_last = index + 1 == len(tokens)
            if token.kind == "word" or token.text == "¢" or (is_last and token.text in ("₽", *CURRENCIES)):
                return index
            opens_unit = token.text == "/" or (token.text in ("(", "{") and previous.kind == "number")
            if opens_unit and not is_last and tokens[index + 1].kind == "word":
                return index
            may_be_unit = token.kind == "letter" and is_unit(token.text) and (self.unit_letters or token.upright)
            if may_be_unit and _is_unit_letter(tokens, index, self.question):
                return index
        return len(tokens)


def _may_be_in_a_unit(token: Token) -> bool:
    if token.kind == "letter":
        return token.upright or is_unit(token.text) or token.text in ("a", "c")
    return token.kind in ("word", "number") or token.text in _UNIT_SIGNS or token.text in ("¢", "₽", *CURRENCIES)


def _ends_label(tokens: list[Token], index: int) -> bool:
    token = tokens[index]
    if token.text == ":":
        return index > 0 and tokens[index - 1].kind in ("word", "function")
    return token.text in ("=", "~") or token.text in _COPULAS


def _is_leading_word(tokens: list[Token], index: int) -> bool:
    token = tokens[index]
    is_article = token.text in ("a", "A") and index + 1 < len(tokens) and tokens[index + 1].kind == "word"
    return token.kind == "word" or is_article


def _time(tokens: list[Token], question: Question) -> Node | None:
    """A time of day, as its minutes on the clock face and `a`, `p` or `?` for the half of the day."""
    if not 0 < len(tokens) < 10 or (len(tokens) == 1 and tokens[0].kind == "number"):
        return None
    text = joined(tokens).lower().replace("{", "").replace("}", "")
    match = _TIME.fullmatch(_NAMED_TIMES.get(text, text))
    if match is None or int(match[1]) > 24 or int(match[2] or 0) > 59:
        return None
    hour, half = int(match[1]), match[3] or (match[4] and ("a" if "morning" in match[4] else "p"))
    if not half and "clock" not in text:
        is_clock = hour > 12 or match[1][0] == "0" or ":0" in text
        if ":" not in text or not (question.wants(Kind.TIME_OF_DAY) or (is_clock and not question.wants(Kind.RATIO))):
            return None
    if not half and (hour > 12 or hour == 0):
        half = "p" if 12 < hour < 24 else "a"
    return call("time", integer(hour % 12 * 60 + int(match[2] or 0)), Symbol(half or "?"))


def _is_unit_letter(tokens: list[Token], index: int, question: Question) -> bool:
    """Whether the m of "5 m" is metres rather than a variable."""
    token, before, rest = tokens[index], tokens[:index], tokens[index:]
    if before[-1].kind == "sign" and before[-1].text not in ("}", ")", "°"):
        return False
    if token.upright and not before[-1].upright:
        return True
    if not all(part.kind in ("word", "number") or is_unit(part.text) or part.text in _UNIT_SIGNS for part in rest):
        return False
    if any(
        part.kind == "number" and rest[place - 1].text not in ("^", "{") and joined(rest[place - 2 : place]) != "{-"
        for place, part in enumerate(rest)
    ):
        return False
    if "°" in joined(before[-2:]):
        return True
    is_apart = token.spaced or read_unit(token.text) in question.units
    if not is_apart or token.text in question.variables or (before[-1].text == ")" and len(rest) == 1):
        return False
    start = max((place + 1 for place, part in enumerate(before) if part.text in ("=", "~")), default=0)
    try:
        return not variables(parse_tokens(before[start:]))
    except ParseError:
        return False


def _compound(first: Node, rest: list[Token]) -> Node:
    """A quantity in two units, such as 2 hours 30 minutes, in the first of them."""
    split = next(index for index, token in enumerate(rest) if token.kind == "number")
    larger = None if rest[split - 1].text in "(-/*" else read_unit(joined(rest[:split], " "))
    smaller = read_unit(joined(rest[split + 1 :], " "))
    if not (larger and smaller and larger.dimension == smaller.dimension and smaller.size < larger.size):
        raise ParseError("there is a further number after the value")
    if any(token.kind == "number" for token in rest[split + 1 :]) or not all(map(_may_be_in_a_unit, rest)):
        raise ParseError("it is more than one quantity")
    share = smaller.size / larger.size
    extra = call("div", call("mul", parse_tokens([rest[split]]), integer(share.numerator)), integer(share.denominator))
    return call("quantity", call("add", first, extra), Symbol(rest[0].text))
