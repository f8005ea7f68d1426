"""The other things that a writer may have meant by one side of a calculation."""

import re
from collections.abc import Callable, Iterator

from mathmark.maths.tree import Call, Node, Number, Numeral, Symbol, arguments, call, integer, map_children, walk
from mathmark.reasoning.steps.read.sides import Side, tree_of
from mathmark.reasoning.steps.rules.values import operations

TRIGONOMETRY = frozenset({"sin", "cos", "tan", "cot", "sec", "csc"})
INVERSES = frozenset(f"a{name}" for name in TRIGONOMETRY)
_NUMBER = r"\d[\d,.]*+"
_TIMES = r"(?:[*×·]|\\times|\\cdot)"
# Spellings that people bracket differently from the parser.
_REGROUPINGS = (
    (re.compile(rf"(?<![\d.^])((?:\d++ )?{_NUMBER}/{_NUMBER})"), r"(\1)"),  # 3 / 1/2
    (re.compile(rf"/ ?({_NUMBER} ?(?:\([^()]*\)|π|\\?pi|(?:√|\\?sqrt) ?(?:\d+|[({{]\d+[)}}])))"), r"/(\1)"),  # 1/2π
    (re.compile(rf"/ ?({_NUMBER} ?{_TIMES} ?10(?:\^[({{]?[-−–]?\d+[)}}]?|[⁻⁰-⁹¹²³]+))"), r"/(\1)"),  # 6 / 2 x 10^3
    (re.compile(r"^([^/]+)/([^/]+)$"), r"(\1)/(\2)"),  # 3 + 5 / 2 x 2, as one fraction
    (re.compile(r"(\d) ?(\\[dt]?frac)"), r"\1*\2"),  # a product, not a mixed number
    (re.compile(r"(?<![\d.])(\d+)(?:-| ?\()(\d+/\d+)(?:(?<=\(\d/\d)\))?"), r"(\1+\2)"),  # 2-1/2, 2(1/2)
    (re.compile(rf"(?<=\+ )\(({_NUMBER})\)"), r"(-\1)"),  # an accountant's loss
    (re.compile(r"! *$"), ""),  # an exclamation
    (re.compile(r"(?<=[\d%]) +\([^()]*\)"), ""),  # a remark: 12 (3 x 4)
)
_OPERATOR = re.compile(rf"(?<=[\d)}}%]) *(?:[-+−–/÷]|\\div|{_TIMES})")


def _rewritten(node: Node, rule: Callable[[Call], Node]) -> Node:
    node = map_children(node, lambda child: _rewritten(child, rule))
    return rule(node) if isinstance(node, Call) else node


def without(node: Node, name: str) -> Node:
    """The tree with every percent or degree mark, say, left out."""
    return _rewritten(node, lambda part: part.args[0] if part.name == name else part)


def _in_degrees(part: Call) -> Node:
    if part.name in TRIGONOMETRY:
        return call(part.name, call("degrees", without(part.args[0], "degrees")))
    return call("div", part, call("degrees", integer(1))) if part.name in INVERSES else part


def meanings(node: Node) -> list[Node]:
    """The tree under each convention for angles, logarithms and plus-minus, the likeliest first."""
    names = operations(node)
    found = [node]
    if names & (TRIGONOMETRY | INVERSES):
        in_radians = Symbol("pi") in walk(node) or bool(names & {"degrees", "ln", "root"})
        found.insert(1 if in_radians or names & INVERSES else 0, _rewritten(node, _in_degrees))
    elif "degrees" in names:
        found.insert(0, without(node, "degrees"))
    if "log" in names:
        found = [_with_log_base(option, base) for base in (integer(10), Symbol("e"), integer(2)) for option in found]
    if names & {"plus_minus", "minus_plus"}:
        found = [_with_sign(option, kept) for kept in ("plus_minus", "minus_plus") for option in found]
    return found


def _with_log_base(node: Node, base: Node) -> Node:
    return _rewritten(node, lambda part: call("log", *(*part.args, base)[:2]) if part.name == "log" else part)


def _with_sign(node: Node, kept: str) -> Node:
    signs = ("plus_minus", "minus_plus")
    return _rewritten(without(node, kept), lambda part: call("neg", *part.args) if part.name in signs else part)


def in_base(node: Node, base: int) -> Node:
    if isinstance(node, Number) and node.places is None and node.value.denominator == 1:
        return Numeral(str(node.value), base)
    return map_children(node, lambda child: in_base(child, base))


def with_surcharges(node: Node) -> Node:
    """80 + 25% as a till reads it: 80 and a quarter of 80."""

    def rule(part: Call) -> Node:
        if part.name != "add":
            return part
        total = part.args[0]
        for term in part.args[1:]:
            is_share = arguments((arguments(term, "neg") or (term,))[0], "percent")
            total = call("mul", total, call("add", integer(1), term)) if is_share else call("add", total, term)
        return total

    return _rewritten(node, rule)


def _trees(*sources: str) -> Iterator[Node]:
    return filter(None, map(tree_of, sources))


def regrouped(side: Side) -> Iterator[Node]:
    return _trees(*(pattern.sub(new, side.source) for pattern, new in _REGROUPINGS if pattern.search(side.source)))


def beginnings(side: Side) -> Iterator[Node]:
    """A running chain carries on from its result: 3 + 4 = 7 x 2 = 14."""
    cuts = [sign for sign in _OPERATOR.finditer(side.source) if tree_of(side.source[: sign.start()])][:2]
    is_fraction = cuts and cuts[0][0] == "/"
    return _trees(*(side.source[: cut.start()] for cut in cuts[: 2 if is_fraction else 1]))


def endings(side: Side) -> Iterator[Node]:
    """A dash may be a bullet, in a list that has lost its line ends."""
    rests = [side.source[dash.end() :] for dash in re.finditer("(?:^| )[-–] ", side.source)][:4]
    return _trees(*(sign + rest for rest in rests if _OPERATOR.search(rest) for sign in ("", "-")))
