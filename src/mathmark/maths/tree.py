"""The immutable tree that the parser builds. Nothing in it has been evaluated or simplified."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction


class ParseError(ValueError):
    """The text is not mathematics that the parser reads."""


class NoValueError(ValueError):
    """The tree has no value of the kind asked for, such as 1/0, a set, or a variable left unbound."""


class LimitError(ValueError):
    """The text is too long or too deeply nested, or a value too large, to be worked out directly."""


class DepthError(LimitError):
    """The nesting is deeper than this interpreter's stack allows."""

    def __init__(self) -> None:
        super().__init__("it is nested too deeply")


@dataclass(frozen=True, slots=True)
class Number:
    """A literal, never negative. `places` counts the decimals written; it is None for 3 and for 0.(3)."""

    value: Fraction
    places: int | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Numeral:
    """Digits with a base subscript, such as 113_7."""

    digits: str
    base: int


@dataclass(frozen=True, slots=True)
class Symbol:
    """A variable (`x`, `a_1`, `theta`), one of CONSTANTS, a named set (`Reals`) or the ellipsis `...`."""

    name: str


@dataclass(frozen=True, slots=True)
class Call:
    """An operation on `args`.

    Arithmetic: `add` and `mul` (any number of arguments), `neg`, `div`, `pow`, `root` (radicand, index),
    `mod`, `ratio`, `percent`, `degrees`, `plus_minus`, `minus_plus`. So a - b is add(a, neg(b)), a mixed
    number is an `add`, and 2e5 is mul(2, pow(10, 5)).
    Functions: `abs`, `floor`, `ceil`, `factorial`, `double_factorial`, `binom`, `perm`, `conjugate`,
    `log` (argument, then the base if one is written) and the other values of `tokens.FUNCTIONS`.
    `apply` (name, arguments...) is an unknown function such as f(x). `sum`, `prod` and `integral` take term, variable,
    first and last; `limit` takes term, variable, point and side (1 from above, -1 from below, or 0); `derivative`
    takes term, variable and order; `antiderivative` takes term and variable. ORDERS are O(...) and o(...), and `span`
    takes vectors. Special functions are `gamma` and `special.SPECIAL_FUNCTIONS`, with any order first.
    Sets and logic: `union`, `intersection`, `without`, `set_builder` (head, condition), `and`, `or`.
    """

    name: str
    args: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class Relation:
    """A chain such as 1 < x <= 2. Signs: = != < <= > >= ~ (approximately) == (congruent) in notin."""

    sides: tuple["Node", ...]
    signs: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Group:
    """Items between commas. `brackets` is "" (a bare list), "{}" (a set), "<>", "()", "[]", "(]" or "[)"."""

    brackets: str
    items: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class Matrix:
    rows: tuple[tuple["Node", ...], ...]


Node = Number | Numeral | Symbol | Call | Relation | Group | Matrix

CONSTANTS = frozenset({"pi", "e", "i", "infinity"})
INFINITY = Symbol("infinity")
ORDERS = {"O": "big_o", "o": "little_o"}
# In these calls the second argument is a variable that has a meaning only inside the first.
BINDERS = frozenset({"sum", "prod", "integral", "limit"})


def call(name: str, *args: Node) -> Call:
    return Call(name, args)


def integer(value: int) -> Node:
    return Number(Fraction(value)) if value >= 0 else call("neg", Number(Fraction(-value)))


def arguments(node: Node, *names: str) -> tuple[Node, ...]:
    """The arguments of a call with one of these names; empty for any other node."""
    return node.args if isinstance(node, Call) and node.name in names else ()


def children(node: Node) -> tuple[Node, ...]:
    if isinstance(node, Call):
        return node.args
    if isinstance(node, Relation):
        return node.sides
    if isinstance(node, Group):
        return node.items
    if isinstance(node, Matrix):
        return tuple(entry for row in node.rows for entry in row)
    return ()


def map_children(node: Node, change: Callable[[Node], Node]) -> Node:
    """A copy of the node with `change` applied to each child, in reading order."""
    if isinstance(node, Call):
        return Call(node.name, tuple(map(change, node.args)))
    if isinstance(node, Relation):
        return Relation(tuple(map(change, node.sides)), node.signs)
    if isinstance(node, Group):
        return Group(node.brackets, tuple(map(change, node.items)))
    if isinstance(node, Matrix):
        return Matrix(tuple(tuple(map(change, row)) for row in node.rows))
    return node


def walk(node: Node) -> Iterator[Node]:
    """The node and everything under it, in reading order."""
    pending = [node]
    while pending:
        current = pending.pop()
        yield current
        if type(current) is Call:
            pending += current.args[::-1]
        elif type(current) is not Symbol and type(current) is not Number:
            pending += children(current)[::-1]


def holds(node: Node, *names: str) -> bool:
    """Whether there is a call with one of these names anywhere in the node."""
    return any(isinstance(part, Call) and part.name in names for part in walk(node))


def variables(node: Node) -> frozenset[str]:
    """The names that need a value: not constants, names of unknown functions or the variables of BINDERS."""
    names: set[str] = set()
    pending = [(node, CONSTANTS)]
    functions: set[str] = set()
    while pending:
        part, bound = pending.pop()
        if type(part) is Symbol:
            if part.name not in bound and part.name not in functions:
                names.add(part.name)
            continue
        if type(part) is Call and part.name != "apply" and part.name not in BINDERS:
            pending += [(child, bound) for child in part.args[::-1] if type(child) is not Number]
            continue
        match part:
            case Call("apply", (Symbol(name), *inputs)):
                functions.add(name)
                pending += [(child, bound) for child in inputs]
            case Call(name, (term, Symbol(variable), *rest)) if name in BINDERS:
                pending += [(term, bound | {variable}), *((child, bound) for child in rest)]
            case _:
                pending += [(child, bound) for child in reversed(children(part))]
    return frozenset(names)


def substitute(node: Node, values: dict[str, Node]) -> Node:
    match node:
        case Symbol(name):
            return values.get(name, node)
        case Call(name, (term, Symbol(variable) as bound, *rest)) if name in BINDERS and variable in values:
            inner = {other: value for other, value in values.items() if other != variable}
            return call(name, substitute(term, inner), bound, *(substitute(child, values) for child in rest))
    return map_children(node, lambda child: substitute(child, values))
