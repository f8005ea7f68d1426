"""Read a whole answer: set its remarks aside and divide it into parts."""

import re
from itertools import permutations

from mathmark.grading.question import Question
from mathmark.grading.read.asides import Aside, AsideRole, ParsedAnswer
from mathmark.grading.read.indexed import split_index
from mathmark.grading.read.letters import as_products, with_implied_subscripts, with_named_functions, with_unit_words
from mathmark.grading.read.notations import in_usual_notation
from mathmark.grading.read.parts import PartReader, joined, outside_brackets
from mathmark.grading.read.remarks import (
    QUALIFIERS,
    has_repeated_condition,
    is_condition,
    without_declaration,
    without_quantifier,
    without_remarks,
)
from mathmark.grading.read.verbal import in_symbols
from mathmark.grading.wanted import Kind
from mathmark.maths.tokens import Token, tokenize
from mathmark.maths.tree import Call, Group, Node, Relation, Symbol, arguments, call, map_children, substitute

_SEPARATORS = frozenset({",", ";", "and", "or", "\\\\"})
_EIGENPAIR_LINKS = ("with", "for", ":", "->", "=>")
_LAYOUT = re.compile(r"begin (?:aligned|align\*?|gather(?:ed)?|cases|split|equation\*?)")
_LETTER_AND_DIGIT = re.compile(r"[^\W\d_]\d")
_AND_PERMUTATIONS = re.compile(r" (\( )?(?:and|up to|with) (?:all |any )?(?:its |their |the )?permutations?(?(1) \))$")
_CONTINUES_A_LINE = ("=", "~", "+", "*")

_UNENDING = re.compile(r"[-+*,]|\d*\.\d+")


def answer_tokens(text: str, *, thousands: bool = True) -> list[Token]:
    """The answer's tokens, in symbols, without the punctuation and braces around it."""
    tokens = with_unit_words(trimmed(tokenize(in_usual_notation(text.strip()), thousands=thousands)))
    if any(token.kind == "word" or token.text in ("t", "d", "sec", "min") for token in tokens):
        tokens = with_named_functions(in_symbols(tokens))
    return trimmed(with_implied_subscripts(tokens) if _LETTER_AND_DIGIT.search(text) else tokens)


def read(text: str, tokens: list[Token], question: Question, *, unit_letters: bool = True) -> ParsedAnswer:
    """Without `unit_letters`, the m of "5 m" is a variable."""
    asides: list[Aside] = []
    if any(token.kind == "word" and not token.upright for token in tokens):
        tokens = as_products(tokens, question.variables if unit_letters else None)
    node = _answer(tokens, PartReader(question, asides, unit_letters))
    return ParsedAnswer(text, tokens, _braces_as_brackets(node) if r"\{" in text else node, asides)


def read_answer(tokens: list[Token], question: Question) -> Node:
    return read("", tokens, question).node


def _answer(tokens: list[Token], reader: PartReader) -> Node:
    """One node, or a bare Group of them; parts joined by "and" or "or" are only listed."""
    question, asides = reader.question, reader.asides
    if piecewise := _piecewise(tokens, reader):
        return piecewise
    tokens = _without_layout(tokens)
    if len(tokens) > 8 and question.wants(Kind.EIGENPAIRS):
        tokens = [Token("sign", ",") if token.text in _EIGENPAIR_LINKS else token for token in tokens]
    tokens = without_quantifier(tokens, asides)
    if permuted := _with_permutations(tokens, reader):
        return permuted
    if indexed := split_index(tokens):
        formula, index, values = indexed
        node = _answer(trimmed(formula), reader)
        items = node.items if isinstance(node, Group) and not node.brackets else (node,)
        return Group("", tuple(dict.fromkeys(substitute(item, {index: value}) for value in values for item in items)))
    tokens = without_declaration(tokens, asides)
    # Each line, and each of several alternatives, may have a remark of its own.
    lines = split(tokens, "\\\\", "or") if has_repeated_condition(tokens) else split(tokens, "\\\\")
    lines = [without_remarks(trimmed(line), asides) for line in lines]
    parts: list[list[Token]] = []
    for part in filter(None, (trimmed(part) for line in lines for part in split(line, *_SEPARATORS))):
        if parts and is_condition(part, parts[0], question):
            asides.append(Aside(AsideRole.CONDITION, part))
        else:
            parts.append(part)
    nodes = tuple(map(reader.read, parts))
    if len(nodes) == 1:
        return nodes[0]
    if not nodes:
        return call("text", Symbol(""))
    has_or = any(tokens[index].text == "or" for index in outside_brackets(tokens)) or any(
        token.text == "or" for token in lines[-1]
    )
    return call("or", *nodes) if has_or else Group("", nodes)


def _with_permutations(tokens: list[Token], reader: PartReader) -> Node | None:
    """Every order of the tuples in "(1, 2, 2) and its permutations"."""
    text = joined(tokens, " ") if tokens and tokens[-1].text in ("permutations", "permutation", ")") else ""
    if not (ending := _AND_PERMUTATIONS.search(text)):
        return None
    node = _answer(trimmed(tokens[: -len(ending[0].split())]), reader)
    node = node.sides[-1] if isinstance(node, Relation) and node.signs in (("=",), ("in",)) else node
    items = node.items if isinstance(node, Group) and node.brackets in ("", "{}") else (node,)
    tuples = [item.items for item in items if isinstance(item, Group) and item.brackets == "()" and len(item.items) < 5]
    orders = dict.fromkeys(Group("()", order) for entries in tuples for order in permutations(entries))
    return Group("", tuple(orders)) if len(tuples) == len(items) else call("text", Symbol(text))


def _braces_as_brackets(node: Node) -> Node:
    """Braces around a sum that is multiplied, or is a function's argument, make no set."""
    node = map_children(node, _braces_as_brackets)
    if not arguments(node, "mul", "div", "pow", "exp", "ln", "sin", "cos"):
        return node
    return map_children(node, _unbraced)


def _unbraced(node: Node) -> Node:
    match node:
        case Group("{}", (Call() as inside,)):
            return inside
    return node


def _piecewise(tokens: list[Token], reader: PartReader) -> Node | None:
    """A definition by cases, as the call `cases` on pairs of value and condition."""
    texts = [token.text for token in tokens]
    if "begin cases" not in texts or texts[-1] != "end":
        return None
    start = texts.index("begin cases")
    cases = []
    for row in filter(None, split(tokens[start + 1 : -1], "\\\\")):
        cells = [[token for token in cell if token.text not in QUALIFIERS] for cell in split(row, "&")]
        if len(cells) != 2 or not all(cells) or cells[1][0].text == "=":
            return None
        cases.append(Group("()", tuple(_answer(trimmed(cell), reader) for cell in cells)))
    if start and texts[start - 1] == "=":
        return Relation((reader.read(tokens[: start - 1]), call("cases", *cases)), ("=",))
    return None if start else call("cases", *cases)


def split(tokens: list[Token], *separators: str) -> list[list[Token]]:
    parts, start = [], 0
    for index in outside_brackets(tokens):
        if tokens[index].text.lower() in separators and not _joins_units(tokens, index):
            parts.append(tokens[start:index])
            start = index + 1
    return [*parts, tokens[start:]]


def trimmed(tokens: list[Token]) -> list[Token]:
    start, end = 0, len(tokens)
    while start < end and tokens[end - 1].text in (".", ",", ";", "\\\\", "\\"):
        end -= 1
    while start < end and tokens[start].text in (",", ":", "=>"):
        start += 1
    tokens = tokens[start:end]
    if len(tokens) > 1 and tokens[-1].text == "..." and not _UNENDING.fullmatch(tokens[-2].text):
        tokens = tokens[:-1]
    if len(tokens) > 2 and tokens[0].text == "{" and len(outside_brackets(tokens)) == 1 and tokens[-1].text == "}":
        is_set_builder = any(token.text in ("|", ":") for token in tokens[2:5])
        return tokens if is_set_builder else tokens[1:-1]
    return tokens


def _without_layout(tokens: list[Token]) -> list[Token]:
    """Lines of equations set in an environment are a list like any other."""
    if len(tokens) > 1 and tokens[0].text == r"\{" and tokens[1].text == "begin array":
        tokens = [Token("sign", "begin cases"), *tokens[2:]]
    if not tokens or tokens[-1].text != "end":
        return tokens
    is_table = tokens[0].text == "begin array" and (
        all(token.text != "&" for token in tokens) or any(token.kind == "word" or token.text == "=" for token in tokens)
    )
    if not (is_table or _LAYOUT.fullmatch(tokens[0].text)):
        return tokens
    inside = tokens[1:-1]
    top = set(outside_brackets(inside))
    inside = [token for index, token in enumerate(inside) if token.text != "&" or index not in top]
    following = [token.text for token in inside[1:]] + [""]
    return [
        token
        for token, after in zip(inside, following, strict=False)
        if token.text != "\\\\" or after not in _CONTINUES_A_LINE
    ]


def _joins_units(tokens: list[Token], index: int) -> bool:
    """The "and" of "2 hours and 30 minutes"."""
    if tokens[index].text != "and" or not 0 < index < len(tokens) - 2:
        return False
    before, after = tokens[index - 1].text.rstrip("s"), tokens[index + 2].text.rstrip("s")
    return (before, after) in {
        ("hour", "minute"),
        ("minute", "second"),
        ("feet", "inche"),
        ("dollar", "cent"),
    }
