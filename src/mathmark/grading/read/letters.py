"""Letters that can be read in two ways: as a function or a factor, and as a word or a product."""

from collections.abc import Collection, Iterator

from mathmark.maths.cursor import depth_change
from mathmark.maths.spellings import words
from mathmark.maths.tokens import Token
from mathmark.maths.tree import CONSTANTS, ORDERS
from mathmark.maths.units import is_unit

TIMES = Token("sign", "*")
_IMPLIED = Token("sign", "_")
_NEVER_PRODUCTS = words("and or if for is of where with when not")
_MAX_PRODUCT = 5


def _uses(tokens: list[Token]) -> Iterator[tuple[str, int | None]]:
    """Each letter, with the place of the bracket that follows it and its subscript, if one does."""
    index = 0
    while index < len(tokens):
        token, index = tokens[index], index + 1
        if token.kind != "letter" or token.text in CONSTANTS or token.text in ORDERS:
            continue
        while index + 1 < len(tokens) and tokens[index].text == "_":
            depth, index = depth_change(tokens[index + 1]), index + 2
            while depth > 0 and index < len(tokens):
                depth, index = depth + depth_change(tokens[index]), index + 1
        yield token.text, index if index < len(tokens) and tokens[index].text == "(" else None


def called_and_bare(*sides: list[Token]) -> tuple[set[str], set[str]]:
    """The letters that stand before a bracket somewhere, and those that somewhere do not."""
    has_bracket = any(token.text == "(" for tokens in sides for token in tokens)
    uses = [use for tokens in sides for use in _uses(tokens)] if has_bracket else []
    return {name for name, bracket in uses if bracket}, {name for name, bracket in uses if not bracket}


def before_brackets(tokens: list[Token], names: Collection[str], link: Token) -> list[Token]:
    """With these letters as functions, if `link` is APPLIED_TO, or as factors, if it is TIMES."""
    places = {bracket for name, bracket in _uses(tokens) if name in names} if names else set()
    return [each for index, token in enumerate(tokens) for each in ((link, token) if index in places else (token,))]


def with_implied_subscripts(tokens: list[Token]) -> list[Token]:
    """With v0 as v_0. The 5C2 of a count and the y3 of \\frac y3 stay as they are."""
    changed = tokens[:1]
    for before, letter, token, after in zip([TIMES, *tokens], tokens, tokens[1:], [*tokens[2:], TIMES], strict=False):
        is_index = token.kind == "number" and not token.spaced and token.text.isdigit() and len(token.text) < 3
        is_name = letter.kind == "letter" and letter.text not in CONSTANTS and before.text not in ("frac", "_", "^")
        is_count = before.kind == "number" and letter.text in "CPR"
        changed += [_IMPLIED, token] if is_index and is_name and not is_count and after.text != "_" else [token]
    return changed


def without_implied_subscripts(tokens: list[Token]) -> list[Token]:
    return [token for token in tokens if token is not _IMPLIED]


def as_products(tokens: list[Token], letters: Collection[str] | None = None) -> list[Token]:
    """With mg as m times g. Given `letters`, only units that are made of them change."""
    changed: list[Token] = []
    for token, after in zip(tokens, [*tokens[1:], TIMES], strict=False):
        is_short = token.kind == "word" and not token.upright and len(token.text) <= _MAX_PRODUCT
        is_bound = after.text in ("(", "_") and not after.spaced
        if letters is not None:
            is_short = is_short and len(token.text) < 4 and is_unit(token.text)
            is_short = is_short and (is_bound or set(token.text) <= set(letters))
        if is_short and token.text.isascii() and token.text not in _NEVER_PRODUCTS:
            changed += [Token("letter", letter) for letter in token.text] + ([TIMES] if after.text == "(" else [])
        else:
            changed.append(token)
    return changed


def with_unit_words(tokens: list[Token]) -> list[Token]:
    """With the closing letters of "5 mA" as one word."""
    start = len(tokens)
    while start > 1 and tokens[start - 1].kind == "letter" and (start == len(tokens) or not tokens[start].spaced):
        start -= 1
    word = "".join(token.text for token in tokens[start:])
    is_apart = len(tokens) - start > 1 and tokens[start].spaced and tokens[start - 1].text[-1] in "}0123456789"
    return [*tokens[:start], Token("word", word, True)] if is_apart and word != "kT" and is_unit(word) else tokens


def with_units_of_time(tokens: list[Token]) -> list[Token]:
    """With the sec and min of "m/sec" as units, and not as functions."""
    changed = list(tokens)
    for index, (token, after) in enumerate(zip(tokens, [*tokens[1:], TIMES], strict=False)):
        if token.text in ("sec", "min") and index and tokens[index - 1].text not in "_{=":
            is_squared = after.text == "^" and token.upright and tokens[-1].kind != "letter"
            changed[index] = token._replace(kind="word") if is_squared or after.text in "/*),." else token
    return changed


def with_whole_denominators(tokens: list[Token], *, after_numbers: bool = True) -> list[Token]:
    """With h/2m as h/(2m). Without `after_numbers`, 1/2x stays a half of x."""
    changed, index = list(tokens), 0 if any(token.text == "/" for token in tokens) else len(tokens)
    while (index := index + 1) < len(changed) - 2:
        is_fraction = changed[index - 1].kind == changed[index + 1].kind == "number"
        if changed[index].text != "/" or (is_fraction and not after_numbers):
            continue
        end, depth, factors = index + 1, 0, 0
        for token, before in zip(changed[index + 1 :], changed[index:], strict=False):
            in_script = before.text in ("^", "_", "sqrt") or token.text in ("^", "_")
            is_factor = (token.kind in ("number", "letter") and not token.upright) or token.text in ("(", "sqrt")
            if depth == 0 and not in_script and (not is_factor or (token.spaced and factors and is_unit(token.text))):
                break
            factors += depth == 0 and not in_script
            end, depth = end + 1, depth + depth_change(token)
        if factors > 1:
            changed[index + 1 : end] = [Token("sign", "{"), *changed[index + 1 : end], Token("sign", "}")]
    return changed
