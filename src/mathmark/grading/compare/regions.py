"""Sets of real numbers, however written: intervals, inequalities, unions and set-builders."""

from dataclasses import replace
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from mathmark.grading.compare.context import DIFFERENT, Context, Result, accept, refuse
from mathmark.grading.compare.probes import Point, points, real_value
from mathmark.grading.read.parts import UNNAMED
from mathmark.grading.wanted import Freedom, Kind
from mathmark.maths.spellings import GREEK_NAMES
from mathmark.maths.tree import INFINITY, Call, Group, Node, Number, Relation, Symbol, arguments, call, variables, walk
from mathmark.maths.work import spend

_FLIPPED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!="}
_BRACKETS = ("()", "[]", "(]", "[)")
_REALS = Symbol("Reals")
_ORDERING_DIGITS = 30


class End(NamedTuple):
    position: Fraction | float
    closed: bool
    node: Node


Region = list[tuple[End, End]]
_LOWEST, _HIGHEST = End(float("-inf"), False, call("neg", INFINITY)), End(float("inf"), False, INFINITY)
_EVERYTHING: Region = [(_LOWEST, _HIGHEST)]


class _NotARegionError(Exception):
    pass


def describes_region(node: Node) -> bool:
    """Whether the node can only be a set of numbers; (1, 2) alone could be a point."""
    match node:
        case Relation(_, signs):
            return not {"=", "~", "=="}.issuperset(signs) or describes_region(node.sides[-1])
        case Group("", items) | Call("or" | "and", items):
            return any(map(describes_region, items))
        case Group(brackets, items):
            return brackets in ("(]", "[)") or (brackets in _BRACKETS and len(items) == 2 and INFINITY in walk(node))
    return node == _REALS or bool(arguments(node, "union", "intersection", "without", "set_builder"))


def same_region(reference: Node, answer: Node, context: Context) -> Result | None:
    """None when either is not a set of real numbers."""
    point = points(call("add", reference, answer))[0][0]
    are_whole = context.question.wants(Kind.ALL_INTEGERS)
    readers = _Reader(point, are_whole), _Reader(point, are_whole)
    try:
        wanted, given = readers[0].region(reference), readers[1].region(answer)
    except _NotARegionError:
        return None
    names = readers[0].subjects | readers[1].subjects
    if any(len(reader.subjects) > 1 for reader in readers):
        return None
    if len(names) > 1 and variables(reference) == variables(answer):
        # The same two letters with the other as subject, as in a < b and b > a.
        return None
    if len(names) > 1 and not _may_be_renamed(names, readers[0].subjects, context):
        return refuse(
            "it is about another variable",
            "" if names <= context.question.variables | set("xyz") else "the letter may be its own",
        )
    result = _same_pieces(wanted, given, context) if len(wanted) == len(given) else DIFFERENT
    if result or not are_whole:
        return result
    # Two sets can first differ only beside one of their ends.
    ends = [round(end.position) for piece in wanted + given for end in piece if isinstance(end.position, Fraction)]
    tried = {end + step for end in (1, *ends) for step in (-1, 0, 1)}
    tried = {n for n in tried if n > 0 or not context.question.wants(Kind.POSITIVE_INTEGERS)}
    spend(len(tried) * len(ends))
    first, second = ({n for n in tried if _holds(region, n)} for region in (wanted, given))
    return Result(bool(first) and first == second and len(point) < 2, "", "the two may hold the same whole numbers")


def _holds(region: Region, value: int) -> bool:
    return any((low.position, not low.closed) <= (value, False) < high[:2] for low, high in region)


def _same_pieces(wanted: Region, given: Region, context: Context) -> Result:
    ends = [pair for first, second in zip(wanted, given, strict=True) for pair in zip(first, second, strict=True)]
    if context.question.wants(Kind.ERROR_INTERVAL) and not context.tolerance:
        # The rounding that such a question speaks of is not the answer's.
        context = replace(context, rounding=False)
    result = context.in_order((first.node for first, _ in ends), (second.node for _, second in ends))
    if result and not context.tolerance and any(map(_is_shifted, wanted, given)):
        return refuse("an end is out by much of the interval's width", "the ends may be rounded")
    if not result or all(first.closed == second.closed for first, second in ends):
        return result
    if context.question.wants(Freedom.ENDS):
        return accept("an interval of monotonicity may include its ends or not", result.doubt)
    if context.question.wants(Kind.ESTIMATED_INTERVAL):
        return accept("a confidence interval may include its ends or not", result.doubt)
    return refuse("it differs in whether an end is included")


def _is_shifted(wanted: tuple[End, End], given: tuple[End, End]) -> bool:
    if len(finite := [end.position for end in (*wanted, *given) if isinstance(end.position, Fraction)]) < 4:
        return False
    low, high, start, stop = finite
    return 0 < high - low < 3 * max(abs(start - low), abs(stop - high))


def _may_be_renamed(names: set[str], subjects: set[str], context: Context) -> bool:
    """A letter that the question never uses is the writer's own name for its one unknown."""
    question = context.question
    if any(len(name) > 1 and name not in GREEK_NAMES for name in names):
        return True
    return question.is_known and not names <= set("xyz") and question.variables.isdisjoint(subjects)


def _union(regions: list[Region]) -> Region:
    merged: Region = []
    pieces = [piece for region in regions for piece in region]
    for low, high in sorted(pieces, key=lambda piece: (piece[0].position, not piece[0].closed)):
        last = merged[-1][1] if merged else None
        if last and (low.position < last.position or (low.position == last.position and (low.closed or last.closed))):
            merged[-1] = merged[-1][0], max(last, high, key=lambda end: end[:2])
        else:
            merged.append((low, high))
    return merged


def _between(low: End, high: End) -> Region:
    is_point = low.position == high.position and low.closed and high.closed
    return [(low, high)] if low.position < high.position or is_point else []


def _complement(region: Region) -> Region:
    ends = [
        end._replace(closed=not end.closed and isinstance(end.position, Fraction)) for piece in region for end in piece
    ]
    edges = [_LOWEST, *ends, _HIGHEST]
    return [piece for low, high in zip(edges[::2], edges[1::2], strict=True) for piece in _between(low, high)]


def _intersection(first: Region, second: Region) -> Region:
    return _complement(_union([_complement(first), _complement(second)]))


class _Reader:
    """Ends with parameters are ordered at one probe `point`. `subjects` are the variables described."""

    def __init__(self, point: Point, takes_numbers: bool) -> None:
        self.point, self.takes_numbers = point, takes_numbers
        self.subjects: set[str] = set()

    def region(self, node: Node) -> Region:
        spend(5)
        match node:
            case Symbol("Reals"):
                return _EVERYTHING
            case Group("{}", items):
                return _union([self.single(item) for item in items])
            case Group(brackets, (low, high)) if brackets in _BRACKETS:
                return self.interval(self.end(low, brackets[0] == "["), self.end(high, brackets[1] == "]"))
            case Call("union" | "or", items):
                return _union([self.region(item) for item in items])
            case Call("intersection" | "and", items):
                return reduce(_intersection, map(self.region, items))
            case Call("without", (whole, removed)) | Call("add", (whole, Call("neg", (removed,)))):
                is_set = describes_region(removed) or isinstance(removed, Group)
                return _intersection(
                    self.region(whole), _complement(self.region(removed) if is_set else self.single(removed))
                )
            case Call("set_builder", (Symbol(name) | Relation((Symbol(name), Symbol("Reals")), ("in",)), condition)):
                outer = set(self.subjects)
                region = self.region(condition)
                self.subjects = outer if self.subjects - outer <= {name} else self.subjects | {name}
                return region
            case Group("", items):
                return self.listed(items)
            case Relation():
                return self.relation(node)
            case Number() if self.takes_numbers:
                return self.single(node)
        raise _NotARegionError

    def listed(self, items: tuple[Node, ...]) -> Region:
        """Conditions in a list hold together, unless they can't; intervals in a list are a union."""
        regions = [self.region(item) for item in items]
        common = reduce(_intersection, regions) if any(isinstance(item, Relation) for item in items) else []
        return common or _union(regions)

    def interval(self, low: End, high: End) -> Region:
        if low.position >= high.position:
            raise _NotARegionError
        return [(low, high)]

    def single(self, node: Node) -> Region:
        end = self.end(node, True)
        return _between(end, end)

    def end(self, node: Node, closed: bool) -> End:
        if node in (_LOWEST.node, _HIGHEST.node):
            return _HIGHEST if node == INFINITY else _LOWEST
        value = real_value(node, self.point)
        if value is None:
            raise _NotARegionError
        return End(round(value, _ORDERING_DIGITS), closed, node)

    def relation(self, node: Relation) -> Region:
        match node:
            case Relation((Symbol(name), members), (("in" | "notin" | "=") as sign,)) if sign != "=" or (
                describes_region(members) or isinstance(members, Group)
            ):
                self.subjects |= {name} if sign != "=" else set()
                return _complement(self.region(members)) if sign == "notin" else self.region(members)
            case Relation((left, right), (sign,)) if sign in _FLIPPED:
                on_left = bool(variables(left)) and not (isinstance(right, Symbol) and right.name == "x")
                return self.bound(left, sign, right) if on_left else self.bound(right, _FLIPPED[sign], left)
            case Relation((low, middle, high), (first, second)) if first[0] == second[0] and first[0] in "<>":
                if not (isinstance(low, Symbol) and isinstance(high, Symbol) and variables(low) and variables(high)):
                    return _intersection(self.bound(middle, _FLIPPED[first], low), self.bound(middle, second, high))
        raise _NotARegionError

    def bound(self, subject: Node, sign: str, limit: Node) -> Region:
        match subject:
            case Call("abs", (Symbol() as inner,)) if sign[0] in "<>":
                halves = [
                    self.bound(inner, sign, limit),
                    self.bound(inner, _FLIPPED[sign], call("neg", limit)),
                ]
                return _intersection(*halves) if sign[0] == "<" else _union(halves)
            case Symbol(name) | Call("apply", (Symbol(name), Symbol())) if name not in variables(limit):
                self.subjects |= {name} - {UNNAMED}
            case _:
                raise _NotARegionError
        if sign in ("=", "!="):
            limits = arguments(limit, "plus_minus")
            found = _union([self.single(item) for item in ((*limits, call("neg", *limits)) if limits else (limit,))])
            return found if sign == "=" else _complement(found)
        end = self.end(limit, "=" in sign)
        return _between(_LOWEST, end) if sign[0] == "<" else _between(end, _HIGHEST)
