"""Geometry."""

from fractions import Fraction

from mathmark.datasets.fresh.drafts import Dice, FreshProblem
from mathmark.datasets.fresh.notation import chain, listed, number, over, point, times, total

UNITS = ("centimetres", "metres", "inches", "feet")


def rectangle(dice: Dice) -> FreshProblem:
    unit, width = dice.pick(UNITS), dice.between(2, 15)
    length = width + dice.between(1, 20)
    given = f"A rectangle is {length} {unit} long and {width} {unit} wide."
    if dice.between(0, 1):
        area = length * width
        working = f"The area is {chain(times(length, width), area)} square {unit}."
        return FreshProblem(f"{given} What is its area in square {unit}?", [working], area)
    perimeter = 2 * (length + width)
    working = f"The perimeter is {chain(f'2({length} + {width})', perimeter)} {unit}."
    return FreshProblem(f"{given} What is its perimeter in {unit}?", [working], perimeter)


def isosceles_trapezoid(dice: Dice) -> FreshProblem:
    *legs, slant = dice.pick(((3, 4, 5), (5, 12, 13), (8, 15, 17), (7, 24, 25), (20, 21, 29)))
    scale, short = dice.between(1, 5), dice.between(2, 60)
    overhang, height = (scale * leg for leg in dice.distinct(2, legs))
    long, side = short + 2 * overhang, scale * slant
    area = (short + overhang) * height
    root = rf"\sqrt{{{side}^2 - {overhang}^2}}"
    return FreshProblem(
        f"An isosceles trapezoid has parallel sides of lengths {short} and {long}, and its other two sides "
        f"have length {side}. Find its area.",
        [
            f"The longer side sticks out by {chain(over(f'{long} - {short}', 2), overhang)} at each end.",
            f"The height is {chain(root, height)}.",
            f"The area is {chain(over(f'{height}({short} + {long})', 2), area)}.",
        ],
        area,
    )


def quadrilateral_area(dice: Dice) -> FreshProblem:
    # One vertex in each quadrant, in order, so that the sides never cross.
    corners = [(x * dice.between(1, 9), y * dice.between(1, 9)) for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1))]
    crosses = [x * v - u * y for (x, y), (u, v) in zip(corners, corners[1:] + corners[:1], strict=True)]
    area = Fraction(sum(crosses), 2)
    return FreshProblem(
        f"The vertices of a quadrilateral are, in order, {listed([f'${point(c)}$' for c in corners])}. Find its area.",
        [
            f"The shoelace formula has the terms $x_i y_{{i+1}} - x_{{i+1}} y_i$, which are {listed(crosses)}.",
            f"The area is {chain(over(total(crosses), 2), area)}.",
        ],
        area,
    )


def _scalene_sides(dice: Dice) -> tuple[int, int, int] | None:
    a, b, c = dice.distinct(3, range(4, 31))
    return (a, b, c) if 2 * max(a, b, c) < a + b + c else None


def angle_bisector(dice: Dice) -> FreshProblem | None:
    if not (sides := _scalene_sides(dice)):
        return None
    a, b, c = sides
    near, far = Fraction(a * c, b + c), Fraction(a * b, b + c)
    result = b * c - near * far
    product = chain("AD^2", r"AB \cdot AC - BD \cdot DC", f"{times(c, b)} - {times(near, far)}", result)
    return FreshProblem(
        f"In triangle $ABC$, $AB = {c}$, $AC = {b}$ and $BC = {a}$. The bisector of angle $A$ meets $BC$ at $D$. "
        "Find the exact value of $AD^2$.",
        [
            f"The bisector divides $BC$ in the ratio of $AB$ to $AC$, so $BD = {number(near)}$ and "
            f"$DC = {number(far)}$.",
            f"By Stewart's theorem, {product}.",
        ],
        result,
    )


def incentre_to_circumcentre(dice: Dice) -> FreshProblem | None:
    if not (sides := _scalene_sides(dice)):
        return None
    a, b, c = sorted(sides)
    perimeter, product = a + b + c, a * b * c
    factors = (perimeter, b + c - a, a + c - b, a + b - c)
    heron = factors[0] * factors[1] * factors[2] * factors[3]
    radius_squared, twice_radii = Fraction(product**2, heron), Fraction(product, perimeter)
    result = radius_squared - twice_radii
    return FreshProblem(
        f"A triangle has sides of lengths {listed((a, b, c))}. Find the exact value of the square of the "
        "distance between the centres of its inscribed and circumscribed circles.",
        [
            f"By Heron's formula, its area $K$ has {chain('16K^2', times(*factors), heron)}.",
            f"The circumradius has "
            f"{chain('R^2', over('(abc)^2', '16K^2'), over(f'{product}^2', heron), radius_squared)}.",
            f"With the inradius $r$, {chain('2Rr', over('abc', 'a + b + c'), over(product, perimeter), twice_radii)}.",
            "By Euler's theorem the square of the distance is "
            f"{chain('R^2 - 2Rr', f'{number(radius_squared)} - {number(twice_radii)}', result)}.",
        ],
        result,
    )


FAMILIES = (rectangle, isosceles_trapezoid, quadrilateral_area, angle_bisector, incentre_to_circumcentre)
