"""Stated sums, products, powers and determinants of matrices of numbers."""

from mathmark.maths.matrices import holds_matrix, matrix_value, shape
from mathmark.maths.tree import Matrix, arguments
from mathmark.maths.work import spend
from mathmark.reasoning.steps.read.claims import Claim
from mathmark.reasoning.steps.rules.ruling import Refutation, Ruling
from mathmark.reasoning.steps.rules.values import shown


def check(claim: Claim) -> Ruling:
    if "matrix}" not in claim.left.source:
        return None
    left, right = claim.left.tree, claim.right.tree
    if not (left and right and holds_matrix(left)) or claim.left.letters != claim.right.letters:
        return None
    # With a letter in it, only a determinant that is multiplied out is sure to be no equation.
    if claim.left.letters and not (claim.left.letters == {"lambda"} and arguments(left, "det")):
        return None
    point = dict.fromkeys(claim.left.letters, 7.0)
    # Two bare matrices may be a step of row reduction, and decimals may be rounded.
    if (isinstance(left, Matrix) and not claim.is_chained) or "." in claim.left.source + claim.right.source:
        return None
    spend(10 * len(claim.left.source))
    true, stated = matrix_value(left, point), matrix_value(right, point)
    size = shape(true)
    if size != shape(stated):
        return None
    places = [(row, column) for row in range(size[0]) for column in range(size[1])] if size else [None]
    for place in places:
        entry, other = (true[place], stated[place]) if place else (true, stated)
        if abs(entry - other) > 1e-8 * max(abs(entry), 1):
            if claim.solution.setting.moduli or "mod" in claim.solution.setting.lowered:
                return None
            where = f" in row {place[0] + 1}, column {place[1] + 1}" if place else " at λ = 7" if point else ""
            witness = f"The left side has {shown(entry)}{where}, and the right side has {shown(other)}."
            return Refutation("matrix", shown(entry) + where, witness)
    return True
