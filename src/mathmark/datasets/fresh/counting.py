"""Counting and probability."""

from fractions import Fraction
from math import comb

from mathmark.datasets.fresh.drafts import Dice, FreshProblem
from mathmark.datasets.fresh.notation import chain, choose, combination, listed, over, point, times

PAIRINGS = (
    ("A cafe offers", "soups", "salads", "soup", "salad"),
    ("A kiosk sells", "drinks", "snacks", "drink", "snack"),
    ("A wardrobe holds", "shirts", "hats", "shirt", "hat"),
    ("A shop sells", "cards", "envelopes", "card", "envelope"),
    ("A school offers", "languages", "sports", "language", "sport"),
    ("A florist stocks", "vases", "ribbons", "vase", "ribbon"),
    ("A library displays", "novels", "atlases", "novel", "atlas"),
    ("A showroom has", "desks", "chairs", "desk", "chair"),
)


def one_of_each(dice: Dice) -> FreshProblem:
    opening, firsts, seconds, first, second = dice.pick(PAIRINGS)
    m, n = dice.several(2, 2, 20)
    return FreshProblem(
        f"{opening} {m} different {firsts} and {n} different {seconds}. "
        f"In how many ways can you choose one {first} and one {second}?",
        [f"Each {first} goes with each {second}, which makes {chain(times(m, n), m * n)} choices."],
        m * n,
    )


def committee(dice: Dice) -> FreshProblem:
    first, second = dice.distinct(2, ("teachers", "students", "parents", "doctors", "nurses", "engineers"))
    m, n = dice.several(2, 5, 14)
    j, k = dice.several(2, 2, 4)
    result = comb(m, j) * comb(n, k)
    return FreshProblem(
        f"A committee of {j} {first} and {k} {second} is chosen from {m} {first} and {n} {second}. "
        "How many different committees are possible?",
        [
            f"The {first} can be chosen in {chain(choose(m, j), comb(m, j))} ways.",
            f"The {second} can be chosen in {chain(choose(n, k), comb(n, k))} ways.",
            f"That makes {chain(times(comb(m, j), comb(n, k)), result)} committees.",
        ],
        result,
    )


def same_colour(dice: Dice) -> FreshProblem:
    counts, drawn = dice.several(3, 4, 16), dice.between(2, 4)
    marbles = listed([f"{n} {colour}" for n, colour in zip(counts, ("red", "green", "blue"), strict=True)])
    alike, draws = sum(comb(n, drawn) for n in counts), comb(sum(counts), drawn)
    return FreshProblem(
        f"A bag holds {marbles} marbles. If {drawn} are drawn at random without replacement, what is the "
        "probability that they all have the same colour? Give a fraction in lowest terms.",
        [
            f"There are {chain(choose(sum(counts), drawn), draws)} equally likely draws.",
            f"Of these, {chain(' + '.join(choose(n, drawn) for n in counts), alike)} have one colour.",
            f"The probability is {chain(over(alike, draws), Fraction(alike, draws))}.",
        ],
        Fraction(alike, draws),
    )


def paths_avoiding_points(dice: Dice) -> FreshProblem:
    width, height = dice.several(2, 5, 10)
    xs, ys = sorted(dice.distinct(2, range(1, width))), sorted(dice.distinct(2, range(1, height)))
    near, far = zip(xs, ys, strict=True)

    def paths(*stops: tuple[int, int]) -> tuple[int, str]:
        count, factors = 1, ""
        for (x, y), (u, v) in zip([(0, 0), *stops], [*stops, (width, height)], strict=True):
            count *= comb(u - x + v - y, u - x)
            factors += choose(u - x + v - y, u - x)
        return count, chain(factors, count)

    every, first, second, both = paths(), paths(near), paths(far), paths(near, far)
    result = every[0] - first[0] - second[0] + both[0]
    return FreshProblem(
        f"A path from $(0, 0)$ to ${point((width, height))}$ is made of unit steps to the right or up. "
        f"How many such paths pass through neither ${point(near)}$ nor ${point(far)}$?",
        [
            f"There are {every[1]} paths in all.",
            f"Of these, {first[1]} pass through the first point, {second[1]} through the second, "
            f"and {both[1]} through both.",
            f"That leaves {chain(f'{every[0]} - {first[0]} - {second[0]} + {both[0]}', result)}.",
        ],
        result,
    )


def bounded_shares(dice: Dice) -> FreshProblem:
    boxes, least, width = dice.between(4, 7), dice.between(1, 6), dice.between(4, 12)
    spare = dice.between(2 * width, boxes * (width - 1) - 3)
    coins = spare + boxes * least
    terms = [((-1) ** j * comb(boxes, j), spare - j * width + boxes - 1) for j in range(spare // width + 1)]
    result = sum(weight * comb(top, boxes - 1) for weight, top in terms)
    formula = combination((weight, choose(top, boxes - 1)) for weight, top in terms)
    return FreshProblem(
        f"In how many ways can {coins} identical coins be put into {boxes} labelled boxes so that every box "
        f"holds at least {least} and at most {least + width - 1} of them?",
        [
            f"Put {least} in each box, which leaves {chain(f'{coins} - {times(boxes, least)}', spare)} to place, "
            f"at most {width - 1} to a box.",
            f"Inclusion and exclusion over the boxes that get {width} or more gives {chain(formula, result)}.",
        ],
        result,
    )


FAMILIES = (one_of_each, committee, same_colour, paths_avoiding_points, bounded_shares)
