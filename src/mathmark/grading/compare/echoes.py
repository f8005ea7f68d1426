"""An answer that hands the question's own expression back has its value, and earns nothing."""

from collections import Counter

from mathmark.grading.compare.collections import entries_of, members
from mathmark.grading.compare.context import Context
from mathmark.grading.compare.probes import equal_values
from mathmark.grading.compare.relations import is_equality, name_of, stated_values, without_unit
from mathmark.grading.compare.shapes import holds_formula, shape_of
from mathmark.grading.question.formulas import REWRITING, QuestionFormula
from mathmark.grading.wanted import Kind
from mathmark.maths.tree import Group, Node, Number, Relation, Symbol, arguments, children, variables, walk


def repeats_question(reference: Node, answer: Node, context: Context) -> bool:
    """Whether a part of the answer is one of the question's formulas, reordered, bracketed or padded."""
    question = context.question
    if not question.is_known or question.wants(Kind.CHOICE):
        return False
    if isinstance(answer, Number) and (reference == answer or REWRITING.isdisjoint(question.words)):
        return False
    wanted = shape_of(reference)
    values = [value for value in _values(answer) if value not in walk(reference)]
    if not isinstance(answer, Number) and all(holds_formula(wanted, value) for value in values):
        return False
    names = variables(answer)
    formulas = [
        formula.node
        for formula in question.formulas
        if variables(formula.node) <= names and (_is_task(formula, reference) or isinstance(formula.node, Relation))
    ]
    formulas = [formula for formula in formulas if not holds_formula(wanted, formula)]
    return any(_repeats(item, formula, reference) for item in members(answer)[:20] for formula in formulas)


def _values(answer: Node) -> list[Node]:
    return [stated_values(item)[0] if name_of(item) else item for item in members(answer)]


def asks_for_value_of(reference: Node, context: Context) -> bool:
    """Whether the whole task is to work out a formula that the question gives."""
    formulas = (each.node for each in context.question.formulas if each.verbs and size(each.node) > size(reference))
    return any(not variables(node) and equal_values(reference, node) for node in formulas)


def size(node: Node) -> int:
    return sum(not arguments(part, "neg") for part in walk(node))


def _is_task(formula: QuestionFormula, reference: Node) -> bool:
    """As against a given that happens to equal the answer, as the 1/2 of a fair coin may."""
    if isinstance(formula.node, Symbol) or formula.node == Group("{}", ()):
        return False
    if all(isinstance(part, Number) for part in children(formula.node)) and size(formula.node) <= size(reference):
        return not REWRITING.isdisjoint(formula.verbs)
    return bool(formula.verbs) or size(formula.node) > size(reference) + 2


def _repeats(item: Node, formula: Node, reference: Node) -> bool:
    if isinstance(formula, Relation):
        is_solved = isinstance(item, Relation) and any(map(_is_subject, item.sides))
        sides = Counter(map(shape_of, item.sides)) if isinstance(item, Relation) else None
        return not is_solved and bool(variables(item)) and sides == Counter(map(shape_of, formula.sides))
    sides_given = item.sides if isinstance(item, Relation) and is_equality(item) else (item,)
    sides_given = sides_given[::-1] if _is_subject(sides_given[-1]) and sides_given[-1] != reference else sides_given
    values = [without_unit(side) for side in sides_given]
    if not holds_formula(shape_of(values[-1]), formula) or not _has_value_of(values[-1], formula):
        return False
    # In 391 = 17 × 23 the work has been done.
    return all(holds_formula(shape_of(value), formula) for value in values[:-1] if equal_values(value, values[-1]))


def _is_subject(side: Node) -> bool:
    return bool(variables(side) and isinstance(side, Symbol)) or bool(arguments(side, "apply"))


def _has_value_of(value: Node, formula: Node) -> bool:
    return shape_of(value) == shape_of(formula) or (not entries_of(value) and equal_values(value, formula))
