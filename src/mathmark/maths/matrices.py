"""The value in floats of a tree that holds matrices."""

from functools import reduce
from typing import Any

import mpmath

from mathmark.maths.floats import Point, compiled, real
from mathmark.maths.tree import Call, Matrix, Node, NoValueError, Symbol, walk

MAX_SIZE = 8
_MAX_POWER = 64


def is_matrix(value: Any) -> bool:
    return isinstance(value, mpmath.fp.matrix)


def holds_matrix(node: Node) -> bool:
    return any(isinstance(part, Matrix) for part in walk(node))


def matrix_value(node: Node, point: Point) -> Any:
    """A number or a matrix; one of `floats.UNDEFINED` is raised for shapes that do not fit."""
    if not holds_matrix(node):
        return compiled(node)(point)
    match node:
        case Matrix(rows) if max(len(rows), len(rows[0])) <= MAX_SIZE:
            return mpmath.fp.matrix([[compiled(entry)(point) for entry in row] for row in rows])
        case Call("pow", (base, Symbol("T"))):
            return _matrix(base, point).T
        case Call("pow", (base, exponent)):
            matrix, power = _matrix(base, point), real(compiled(exponent)(point))
            is_invertible = abs(_determinant(matrix)) > 1e-9
            if abs(power) <= _MAX_POWER and power.is_integer() and (power >= 0 or is_invertible):
                return matrix ** int(power)
        case Call("det", (inner,)):
            return _determinant(_matrix(inner, point))
        case Call("neg", (inner,)):
            return -matrix_value(inner, point)
        case Call("div", (top, bottom)) if not is_matrix(divisor := matrix_value(bottom, point)):
            return matrix_value(top, point) / divisor
        case Call("add", terms):
            first, *others = (matrix_value(term, point) for term in terms)
            if all(shape(other) == shape(first) for other in others):
                return sum(others, first)
        case Call("mul", factors):
            return reduce(_product, (matrix_value(factor, point) for factor in factors))
    raise NoValueError("it is not an operation on matrices")


def _matrix(node: Node, point: Point) -> Any:
    if not is_matrix(value := matrix_value(node, point)):
        raise NoValueError("it is not a matrix")
    return value


def _determinant(matrix: Any) -> Any:
    if matrix.rows != matrix.cols or matrix.rows == 1:
        raise NoValueError("it is not square")
    return mpmath.fp.det(matrix)


def _product(first: Any, second: Any) -> Any:
    if is_matrix(first) and is_matrix(second) and first.cols != second.rows:
        raise NoValueError("the shapes do not fit")
    return first * second


def shape(value: Any) -> tuple[int, int] | None:
    return (value.rows, value.cols) if is_matrix(value) else None
