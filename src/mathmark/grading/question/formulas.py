"""The mathematics in a question, with the verbs that say what to do with it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mathmark.grading.patterns import lazy
from mathmark.grading.verbal import in_symbols
from mathmark.maths.cursor import depth_change
from mathmark.maths.parser import parse_tokens
from mathmark.maths.spellings import words
from mathmark.maths.tokens import Token, tokenize
from mathmark.maths.tree import LimitError, Node, ParseError, Relation

REWRITING = words(
    "simplify factor factorise factorize expand rationalise rationalize reduce convert write rewrite express round "
    "decompose"
)
_TASKS = REWRITING | words("evaluate compute calculate find determine what work multiply add subtract divide")
_TASK_REACH = 9
_FORMULA_EDGE = lazy(r"(?<!\\)\$+|\\[()\[\]]|\n|\\(?:begin|end)\{(?:align|equation|gather)\w*\*?\}")
_PART_LABEL = lazy(r"(?:^|(?<=\s))\(?(?:[a-h]|i{1,3}|iv)\)(?=\s)|^\W*\d+[.)](?=\s)")
_OPERAND = r"\$?(\d[\d.,]*\d|\d)\$?"
_IN_WORDS = [
    (lazy(pattern, re.IGNORECASE), formula)
    for pattern, formula in (
        (r"(?<=\d) x (?=\d)", " * "),
        (r"(?<=%)\$? of \$?(?=\d)", " * "),
        (rf"\b(product of|multiply) {_OPERAND} (?:and|by) {_OPERAND}", r"\1 \2 * \3"),
        (rf"\b(sum of|add) {_OPERAND} (?:and|to) {_OPERAND}", r"\1 \2 + \3"),
        (rf"\b(divide) {_OPERAND} by {_OPERAND}", r"\1 \2 / \3"),
    )
]
_BREAK = Token("sign", "the edge")


class QuestionFormula(NamedTuple):
    """A piece of mathematics in the question, with the verbs that lead up to it."""

    node: Node
    verbs: frozenset[str]


def formulas_in(text: str) -> list[QuestionFormula]:
    for pattern, formula in _IN_WORDS:
        text = pattern.sub(formula, text)
    # Dollars are also money, and delimiters may cut a formula, so it is read both across them and between them.
    text = _PART_LABEL.sub(" ; ", text)
    pieces = [tokenize(piece[:9_000]) for piece in _FORMULA_EDGE.split(text)]
    apart = [token for piece in pieces for token in (*piece, _BREAK)]
    across = in_symbols([token for token in apart if token is not _BREAK])
    runs = dict.fromkeys([*_runs(apart), *_runs(across)])
    return [QuestionFormula(node, verbs) for run, verbs in runs for node in _parsed(list(run))]


def _runs(tokens: list[Token]) -> Iterator[tuple[tuple[Token, ...], frozenset[str]]]:
    run: list[Token] = []
    lead: list[str] = []
    depth, is_wordless = 0, not any(token.kind == "word" for token in tokens)
    for token in (*tokens, Token("sign", "?")):
        if token.kind != "word" and token is not _BREAK and token.text != "?" and (depth or token.text not in ".,:;"):
            run.append(token)
            depth = max(0, depth + depth_change(token))
            continue
        if len(run) > 1 or (run and run[0].kind == "number"):
            # A formula that stands alone, or before "= ?", is a task with no verb.
            is_asked = run[-1].text == "=" or is_wordless
            verbs = _TASKS.intersection(lead[-_TASK_REACH:]) | (words("evaluate") if is_asked else frozenset())
            yield tuple(run), verbs
        run, depth = [], 0
        if token.kind == "word":
            lead.append(token.text.lower())
        elif token.text in (".", "?") and "following" not in lead:
            lead = []


def _parsed(run: list[Token]) -> list[Node]:
    while run and run[-1].text in ("=", "_", "(", "&", "\\\\"):
        run = run[:-1]
    if [token.text for token in run[-3:]] == ["=", "(", ")"]:
        run = run[:-3]
    try:
        node = parse_tokens(run)
    except (ParseError, LimitError):
        return []
    return [node, *node.sides] if isinstance(node, Relation) and set(node.signs) <= {"=", "~", "=="} else [node]
