"""Read a whole answer: set its remarks aside and divide it into parts."""

from itertools import groupby

from mathmark.grading.patterns import lazy
from mathmark.grading.question import Question
from mathmark.grading.read.asides import Aside, AsideRole, ParsedAnswer
from mathmark.grading.read.indexed import split_index
from mathmark.grading.read.letters import as_products, with_implied_subscripts, with_unit_words, with_units_of_time
from mathmark.grading.read.notations import in_usual_notation
from mathmark.grading.read.parts import PartReader, outside_brackets
from mathmark.grading.read.remarks import (
    QUALIFIERS,
    has_repeated_condition,
    is_condition,
    without_declaration,
    without_quantifier,
    without_remarks,
)
from mathmark.grading.verbal import in_symbols
from mathmark.grading.wanted import Kind
from mathmark.maths.tokens import Token, tokenize
from mathmark.maths.tree import Call, Group, Node, Relation, Symbol, arguments, call, map_children, substitute
from mathmark.maths.units import is_unit

_SEPARATORS = frozenset({",", ";", "and", "or", "\\\\"})
_EIGENPAIR_LINKS = ("with", "for", ":", "->", "=>")
_LAYOUT = lazy(r"begin (?:aligned|align\*?|gather(?:ed)?|cases|split|equation\*?)")
_LETTER_AND_DIGIT = lazy(r"[^\W\d_]\d")
_CONTINUES_A_LINE = ("=", "~", "+", "*")

_MAX_FORMULAS = 8


def _tokens(text: str, question: Question) -> list[Token]:
    """The answer's tokens, in symbols, without the punctuation and braces around it."""
    tokens = with_unit_words(trimmed(tokenize(in_usual_notation(text.strip(), question))))
    if any(token.kind == "word" or token.text in ("t", "d", "sec", "min") for token in tokens):
        tokens = with_units_of_time(in_symbols(tokens))
    return trimmed(with_implied_subscripts(tokens) if _LETTER_AND_DIGIT.search(text) else tokens)


def read(
    text: str, question: Question, tokens: list[Token] | None = None, *, unit_letters: bool = True
) -> ParsedAnswer:
    """`tokens` replace the text's own. Without `unit_letters`, the m of "5 m" is a variable."""
    asides: list[Aside] = []
    tokens = _tokens(text, question) if tokens is None else tokens
    if any(token.kind == "word" and not token.upright for token in tokens):
        tokens = as_products(tokens, question.variables if unit_letters else None)
    node = _answer(tokens, PartReader(question, asides, unit_letters))
    return ParsedAnswer(text, tokens, _braces_as_brackets(node) if r"\{" in text else node, asides, text)


def _answer(tokens: list[Token], reader: PartReader) -> Node:
    """One node, or a bare Group of them; parts joined by "and" or "or" are only listed."""
    question, asides = reader.question, reader.asides
    if piecewise := _piecewise(tokens, reader):
        return piecewise
    tokens = _without_layout(tokens)
    if len(tokens) > 8 and question.wants(Kind.EIGENPAIRS):
        tokens = [Token("sign", ",") if token.text in _EIGENPAIR_LINKS else token for token in tokens]
    tokens = without_quantifier(tokens, asides)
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
        if tokens[index].text.lower() in separators:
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


def formulas_among_words(tokens: list[Token]) -> list[list[Token]]:
    """The stretches between words, each with its unit."""

    def is_prose(neighbours: tuple[Token, Token, Token]) -> bool:
        earlier, before, token = neighbours
        if before.text == "_" or (earlier.text, before.text) == ("_", "{"):
            return False
        is_article = token.upright and token.kind == "letter" and not is_unit(token.text)
        return is_article or (
            token.kind == "word" and not (is_unit(token.text) and before.kind != "word" and token.text != "in")
        )

    start = Token("word", "")
    triples = zip([start, start, *tokens], [start, *tokens], tokens, strict=False)
    runs = (_balanced(trimmed([token for *_, token in run])) for prose, run in groupby(triples, is_prose) if not prose)
    return [run for run in runs if any(token.kind != "sign" for token in run)][:_MAX_FORMULAS]


def _balanced(run: list[Token]) -> list[Token]:
    texts = [token.text for token in run]
    if texts[-1:] == ["("] or (texts[-1:] == [")"] and texts.count(")") > texts.count("(")):
        return trimmed(run[:-1])
    return run[1:] if texts[:1] == ["("] and texts.count("(") > texts.count(")") else run


def _braces_as_brackets(node: Node, is_operand: bool = False) -> Node:
    """Braces around a sum that is multiplied, or is a function's argument, make no set."""
    match node:
        case Group("{}", (Call() as inside,)) if is_operand:
            node = inside
    has_operands = bool(arguments(node, "mul", "div", "pow", "exp", "ln", "sin", "cos"))
    return map_children(node, lambda child: _braces_as_brackets(child, has_operands))
