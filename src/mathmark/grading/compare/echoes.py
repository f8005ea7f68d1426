"""An answer that hands the question's own expression back has its value, and earns nothing."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from mathmark.grading.compare.choices import options_in
from mathmark.grading.compare.collections import entries_of, members
from mathmark.grading.compare.context import Context
from mathmark.grading.compare.probes import equal_values
from mathmark.grading.compare.relations import is_equality, name_of, stated_values
from mathmark.grading.compare.shapes import Shapes, shape_of
from mathmark.grading.question import Question
from mathmark.grading.read.verbal import in_symbols
from mathmark.grading.wanted import Kind
from mathmark.maths.cursor import depth_change
from mathmark.maths.parser import parse_tokens
from mathmark.maths.spellings import words
from mathmark.maths.tokens import Token, tokenize
from mathmark.maths.tree import (
    Group,
    LimitError,
    Node,
    Number,
    ParseError,
    Relation,
    Symbol,
    arguments,
    children,
    variables,
    walk,
)
from mathmark.maths.work import spend

_REWRITING = words(
    "simplify factor factorise factorize expand rationalise rationalize reduce convert write rewrite express round "
    "decompose"
)
_TASKS = _REWRITING | words("evaluate compute calculate find determine what work multiply add subtract divide")
_TASK_REACH = 9
_FORMULA_EDGE = re.compile(r"(?<!\\)\$+|\\[()\[\]]|\n|\\(?:begin|end)\{(?:align|equation|gather)\w*\*?\}")
_PART_LABEL = re.compile(r"(?:^|(?<=\s))\(?(?:[a-h]|i{1,3}|iv)\)(?=\s)|^\W*\d+[.)](?=\s)")
_OPERAND = r"\$?(\d[\d.,]*\d|\d)\$?"
_IN_WORDS = [
    (re.compile(pattern, re.IGNORECASE), formula)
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


def repeats_question(reference: Node, answer: Node, context: Context) -> bool:
    """Whether a part of the answer is one of the question's formulas, reordered, bracketed or padded."""
    question = context.question
    if not question.is_known or question.wants(Kind.CHOICE):
        return False
    if isinstance(answer, Number) and (reference == answer or _REWRITING.isdisjoint(question.words)):
        return False
    wanted = Shapes(reference)
    if not isinstance(answer, Number) and all(wanted.hold(value) for value in _values(answer)):
        return False
    names = variables(answer)
    formulas = [
        formula.node
        for formula in formulas_in(question)
        if variables(formula.node) <= names and (_is_task(formula, reference) or isinstance(formula.node, Relation))
    ]
    formulas = [formula for formula in formulas if not wanted.hold(formula)]
    return any(_repeats(item, formula) for item in members(answer)[:20] for formula in formulas)


def _values(answer: Node) -> list[Node]:
    return [stated_values(item)[0] if name_of(item) else item for item in members(answer)]


def asks_for_value_of(reference: Node, context: Context) -> bool:
    """Whether the whole task is to work out a formula that the question gives."""
    formulas = (each.node for each in formulas_in(context.question) if each.verbs and size(each.node) > size(reference))
    return any(not variables(node) and equal_values(reference, node) for node in formulas)


def size(node: Node) -> int:
    return sum(not arguments(part, "neg") for part in walk(node))


def _is_task(formula: QuestionFormula, reference: Node) -> bool:
    """As against a given that happens to equal the answer, as the 1/2 of a fair coin may."""
    if isinstance(formula.node, Symbol) or formula.node == Group("{}", ()):
        return False
    if all(isinstance(part, Number) for part in children(formula.node)) and size(formula.node) <= size(reference):
        return not _REWRITING.isdisjoint(formula.verbs)
    return bool(formula.verbs) or size(formula.node) > size(reference) + 2


def _repeats(item: Node, formula: Node) -> bool:
    if isinstance(formula, Relation):
        is_solved = isinstance(item, Relation) and any(map(_is_subject, item.sides))
        sides = Counter(map(shape_of, item.sides)) if isinstance(item, Relation) else None
        return not is_solved and bool(variables(item)) and sides == Counter(map(shape_of, formula.sides))
    sides_given = item.sides if isinstance(item, Relation) and is_equality(item) else (item,)
    sides_given = sides_given[::-1] if _is_subject(sides_given[-1]) else sides_given
    values = [(arguments(side, "quantity") or (side,))[0] for side in sides_given]
    if not Shapes(values[-1]).hold(formula) or not _has_value_of(values[-1], formula):
        return False
    # In 391 = 17 × 23 the work has been done.
    return all(Shapes(value).hold(formula) for value in values[:-1] if equal_values(value, values[-1]))


def _is_subject(side: Node) -> bool:
    return bool(variables(side) and isinstance(side, Symbol)) or bool(arguments(side, "apply"))


def _has_value_of(value: Node, formula: Node) -> bool:
    return shape_of(value) == shape_of(formula) or (not entries_of(value) and equal_values(value, formula))


def formulas_in(question: Question) -> list[QuestionFormula]:
    text = question.english
    for option in options_in(text).values():
        text = text.replace(option, " ") if len(option) > 2 else text
    for pattern, formula in _IN_WORDS:
        text = pattern.sub(formula, text)
    # Dollars are also money, and delimiters may cut a formula, so it is read both across them and between them.
    text = _PART_LABEL.sub(" ; ", text)
    pieces = [tokenize(piece[:9_000]) for piece in _FORMULA_EDGE.split(text)]
    spend(sum(map(len, pieces)) * 3)
    apart = [token for piece in pieces for token in (*piece, _BREAK)]
    across = in_symbols([token for token in apart if token is not _BREAK])
    return list(dict.fromkeys([*_formulas(apart), *_formulas(across)]))


def _formulas(tokens: list[Token]) -> Iterator[QuestionFormula]:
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
            yield from (QuestionFormula(node, verbs) for node in _parsed(run))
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
    return [node, *node.sides] if isinstance(node, Relation) and is_equality(node) else [node]
