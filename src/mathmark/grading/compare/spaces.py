"""Vectors up to scale and lists up to span, where the question leaves that free; and lines and planes by parameters."""

from itertools import combinations

from mathmark.grading.compare.collections import components, entries_of, members
from mathmark.grading.compare.context import Context, Result, accept, refuse
from mathmark.grading.compare.linear import (
    NOISE,
    Flat,
    Vector,
    dot,
    flat_of,
    minus,
    norm,
    orthonormal,
    same_flat,
    sample_points,
    sampled,
)
from mathmark.grading.compare.probes import Point
from mathmark.grading.compare.relations import name_of, stated
from mathmark.grading.patterns import lazy
from mathmark.grading.wanted import Form, Freedom, Kind
from mathmark.maths.tree import (
    Call,
    Group,
    Matrix,
    Node,
    Number,
    Symbol,
    arguments,
    call,
    map_children,
    variables,
    walk,
)

_PARAMETER = lazy(r"(?:[a-dkprstuvCK]|lambda|mu|alpha|beta|gamma)(?:_\w)?")
_FUNCTION_VARIABLES = frozenset("xt")


def same_direction(reference: Node, answer: Node, context: Context) -> Result | None:
    """Whether one vector is a multiple of the other that the question allows."""
    question = context.question
    if not any(entries_of(node) or components(node, 3) for node in (reference, answer)):
        return None
    if not question.wants(Freedom.SCALE):
        return None
    wanted, given = _vector(reference, answer), _vector(answer, reference)
    noise = _noise(reference, answer)
    if not wanted or not given or len(wanted) != len(given) or not _is_thin(reference) or not _is_thin(answer):
        return None
    if not norm(given):
        return refuse("the zero vector has no direction")
    if not norm(wanted) or len(orthonormal([wanted, given], noise)) != 1:
        return None
    size = 1 if question.wants(Form.UNIT_LENGTH) else norm(wanted) if question.wants(Form.GIVEN_LENGTH) else norm(given)
    if abs(norm(given) - size) > noise * size:
        return refuse("it has the right direction, but not the length asked for")
    return accept("it is a multiple of the reference, and the question leaves the scale free")


def same_space(reference: Node, answer: Node, context: Context) -> Result | None:
    """Bases, spans, and sets of vectors given with parameters."""
    question = context.question
    wants_basis = question.wants(Freedom.BASIS)
    shapes = [_generators(_with_multiples(node)) for node in (reference, answer)]
    is_about_vectors = any(map(entries_of, shapes[0][0]))
    if not (wants_basis or is_about_vectors or shapes[0][1]):
        return None
    names = frozenset().union(*(variables(item) for items, _ in shapes for item in items))
    # Polynomials and functions are vectors too, but then x is no parameter.
    inputs = names & _FUNCTION_VARIABLES if not is_about_vectors else frozenset()
    wanted, given = (_flat(items, sample_points(inputs), context) for items, _ in shapes)
    if wanted is None or given is None:
        return None
    are_lists = [not is_span and not any(variables(item) - inputs for item in items) for items, is_span in shapes]
    noise = _noise(reference, answer)
    if question.wants(Form.EIGENBASIS) or not same_flat(wanted, given, noise):
        return None
    if wants_basis or (all(are_lists) and question.wants(Kind.EIGENSPACE)):
        return _is_basis(given, noise, context)
    if not any(are_lists):
        return accept("it is the same set of vectors")
    if are_lists[0] and not are_lists[1] and question.wants(Kind.SUBSPACE):
        return accept("it is the span of the reference")
    is_scale_free = question.wants(Freedom.SCALE) and not question.wants(Form.UNIT_LENGTH, Form.GIVEN_LENGTH)
    if len(given.directions) == 1 and is_scale_free:
        is_one_asked = are_lists[0] or not question.wants(Form.ALL)
        return accept("it has the direction of the reference") if is_one_asked else None
    return None if all(are_lists) else refuse("", "one lists vectors, and the other gives their span")


def _is_basis(given: Flat, noise: float, context: Context) -> Result | None:
    vectors, question = given.directions, context.question
    if len(orthonormal(vectors, noise)) < len(vectors):
        return refuse("its vectors are not independent")
    if question.wants(Form.ORTHOGONAL):
        if question.wants(Form.OWN_INNER_PRODUCT):
            return refuse("it is another basis", "it may be orthogonal in the question's inner product")
        if any(abs(dot(a, b)) > noise * norm(a) * norm(b) for a, b in combinations(vectors, 2)):
            return refuse("its vectors are not orthogonal")
    if question.wants(Form.UNIT_LENGTH) and any(abs(norm(vector) - 1) > noise for vector in vectors):
        return refuse("its vectors are not of unit length")
    return accept("it is another basis of the same space")


def _generators(node: Node) -> tuple[list[Node], bool]:
    """The vectors that an answer lists, and whether it takes their span."""
    node = stated(node)
    if spanned := arguments(node, "span"):
        return [item for part in spanned for item in members(part)], True
    if builder := arguments(node, "set_builder"):
        return [builder[0]], False
    items = members(node)
    names = [name_of(item) or "" for item in items]
    values = [stated(item) for item in items]
    if len(items) > 1 and all(names) and not any(map(entries_of, values)) and any(map(variables, values)):
        # x = 1 + t, y = 2t is one vector.
        by_name = dict(zip(names, values, strict=True))
        return [Group("()", tuple(by_name[name] for name in sorted(by_name)))], False
    return values, False


def _flat(items: list[Node], points: list[Point], context: Context) -> Flat | None:
    rows = [entries_of(item) or (item,) for item in items]
    parameters = sorted(frozenset().union(*map(variables, items)) - points[0].keys())
    if not rows or len(set(map(len, rows))) > 1 or (len(rows[0]) == 1 and not points[0]):
        return None
    if parameters:
        question = context.question
        is_asked = question.wants(Kind.SUBSPACE, Kind.PARAMETRIC, Freedom.SCALE)
        own = [name for name in parameters if name.partition("_")[0] not in question.variables or name[0] in "txyz"]
        are_free = own == parameters and (is_asked or (not question.is_known and all(map(_PARAMETER.fullmatch, own))))
        is_free = are_free and len(rows) == 1 and not question.wants(Kind.WHOLE_NUMBERS)
        return flat_of(rows[0], parameters, points) if is_free else None
    vectors = [vector for row in rows if (vector := sampled(row, points))]
    return Flat(minus(vectors[0], vectors[0]), vectors) if len(vectors) == len(rows) else None


def _with_multiples(node: Node) -> Node:
    """t(1, 2) as a multiple of a vector, and not as the value of a function."""
    match node:
        case Call("apply", (Symbol(name) as factor, *entries)) if len(entries) > 1 and _PARAMETER.fullmatch(name):
            return call("mul", factor, Group("()", tuple(entries)))
    return map_children(node, _with_multiples)


def _vector(node: Node, other: Node) -> Vector | None:
    entries = entries_of(node) or components(node, len(entries_of(other) or "ijk"))
    return sampled(entries, [{}]) if entries else None


def _is_thin(node: Node) -> bool:
    return not any(isinstance(part, Matrix) and len(part.rows) > 1 < len(part.rows[0]) for part in walk(node))


def _noise(*nodes: Node) -> float:
    """Entries with three decimals or more may have been rounded."""
    places = [part.places for node in nodes for part in walk(node) if isinstance(part, Number) and part.places]
    return max(NOISE, 1.5 * 10.0 ** -min(30, max(places))) if places and max(places) > 2 else NOISE
