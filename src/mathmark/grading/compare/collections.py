"""The shapes that answers with several values take: lists, sets, tuples, vectors and matrices."""

from itertools import product

from mathmark.grading.compare.relations import name_of, stated_values
from mathmark.grading.question import Question
from mathmark.grading.read.indexed import without_dots
from mathmark.maths.tree import (
    Call,
    Group,
    LimitError,
    Matrix,
    Node,
    Relation,
    Symbol,
    arguments,
    call,
    integer,
    map_children,
    substitute,
    walk,
)

_MAX_FREE_SIGNS = 5
_TUPLE_BRACKETS = ("()", "[]", "<>")
_UNIT_VECTORS = (Symbol("i"), Symbol("j"), Symbol("k"))


def members(node: Node, *, linked_signs: bool = False) -> list[Node]:
    """The items of a list or set, with ± and dots written out; anything else is a list of one.

    Two ± in one item give four choices, or two with `linked_signs`.
    """
    match node:
        case Call("set_builder", (Symbol(), Call("and", (Relation(_, ("=",)) as formula, Relation(_, ("in",)))))):
            listed: tuple[Node, ...] = (formula,)
        case Relation((Symbol() | Group() | Call("apply", _), Group("{}", items)), ("=" | "in",)) | Group(
            "{}" | "", items
        ):
            listed = without_dots(items)
        case Relation((Call(_, names), Group("{}", items)), ("=",)) if all(isinstance(each, Symbol) for each in names):
            listed = without_dots(items)
        case _:
            listed = arguments(node, "or", "and") or (node,)
    return [choice for item in listed for choice in _sign_choices(item, linked_signs)]


def is_collection(node: Node) -> bool:
    return members(node) != [node]


def _sign_choices(node: Node, linked: bool) -> list[Node]:
    signs = [part.name for part in walk(node) if isinstance(part, Call) and part.name in ("plus_minus", "minus_plus")]
    if not signs:
        return [node]
    if len(signs) > _MAX_FREE_SIGNS:
        raise LimitError("it has too many ± signs")
    if linked or "minus_plus" in signs:
        choices = [tuple((sign == "plus_minus") == upper for sign in signs) for upper in (True, False)]
    else:
        choices = list(product((True, False), repeat=len(signs)))
    return [_with_signs(node, list(choice)) for choice in choices]


def _with_signs(node: Node, positive: list[bool]) -> Node:
    if inside := arguments(node, "plus_minus", "minus_plus"):
        is_positive = positive.pop(0)
        value = _with_signs(inside[0], positive)
        return value if is_positive else call("neg", value)
    return map_children(node, lambda child: _with_signs(child, positive))


def rows_of(node: Node) -> tuple[tuple[Node, ...], ...] | None:
    """The entries of a matrix, vector or tuple, with any factor multiplied in and any sum carried out."""
    match node:
        case Matrix(rows):
            return rows
        case Group(brackets, items) if brackets in _TUPLE_BRACKETS:
            inner = [item.items for item in items if isinstance(item, Group) and item.brackets == "[]"]
            return tuple(inner) if len(inner) == len(items) else (items,)
        case Call("pow", (inner_node, Symbol("T"))) if found := rows_of(inner_node):
            return tuple(zip(*found, strict=False))
        case Call("mul", factors):
            place, found = next(((k, array) for k, part in enumerate(factors) if (array := rows_of(part))), (0, None))
            scalars = factors[:place] + factors[place + 1 :]
            return found and tuple(tuple(call("mul", *scalars, entry) for entry in row) for row in found)
        case Call("add", terms) if found := rows_of(terms[0]):
            summands = [entries_of(term) or () for term in terms]
            if len(set(map(len, summands))) == 1:
                sums = (Call("add", entries) for entries in zip(*summands, strict=True))
                return tuple(tuple(next(sums) for _ in row) for row in found)
        case Call("div" | "neg" as name, (first, *rest)) if found := rows_of(first):
            return tuple(tuple(call(name, entry, *rest) for entry in row) for row in found)
    return None


def entries_of(node: Node) -> tuple[Node, ...] | None:
    rows = rows_of(node)
    return tuple(entry for row in rows for entry in row) if rows else None


def components(node: Node, size: int) -> tuple[Node, ...] | None:
    """The components of a vector written with i, j and k."""
    if not 2 <= size <= 3 or not set(_UNIT_VECTORS[1:]) & {part for part in walk(node) if isinstance(part, Symbol)}:
        return None
    if size == 2 and _UNIT_VECTORS[2] in walk(node):
        return None
    return tuple(
        substitute(node, {other.name: integer(other == unit) for other in _UNIT_VECTORS})
        for unit in _UNIT_VECTORS[:size]
    )


def as_tuples(items: list[Node], size: int, question: Question) -> list[Node] | None:
    """Regroup "x = 1, y = 2" as (1, 2), in the order in which the question or the alphabet has the names."""
    names = [name_of(item) or "" for item in items]
    order = names[:size]
    if not all(names) or len(items) % size or len(set(order)) != size:
        return None
    alphabetical = sorted(order) if all(len(name) == 1 for name in order) and _are_neighbours(order) else order
    order = next((listed for listed in question.tuples if sorted(listed) == sorted(order)), alphabetical)
    tuples: list[Node] = []
    for start in range(0, len(items), size):
        values = {names[index]: stated_values(items[index])[0] for index in range(start, start + size)}
        if values.keys() != set(order):
            return None
        tuples.append(Group("()", tuple(values[name] for name in order)))
    return tuples


def _are_neighbours(letters: list[str]) -> bool:
    return ord(max(letters)) - ord(min(letters)) == len(letters) - 1
