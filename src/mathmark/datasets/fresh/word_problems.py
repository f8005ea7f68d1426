"""School word problems."""

from fractions import Fraction

from mathmark.datasets.fresh.drafts import Dice, FreshProblem
from mathmark.datasets.fresh.notation import chain, number, over, times

STOCKS = (
    ("shop", "apples"),
    ("shop", "candles"),
    ("bakery", "rolls"),
    ("bakery", "muffins"),
    ("farm", "sheep"),
    ("farm", "hens"),
    ("bookshop", "maps"),
    ("flower stall", "roses"),
)


def stock_left(dice: Dice) -> FreshProblem:
    place, things = dice.pick(STOCKS)
    start, added = dice.between(10, 50), dice.between(2, 20)
    sold = dice.between(2, start - 2)
    left = start - sold
    return FreshProblem(
        f"A {place} has {start} {things}. It sells {sold} of them and then gets {added} more. "
        f"How many {things} does it have now?",
        [
            f"After the sale it has {chain(f'{start} - {sold}', left)} {things}.",
            f"Then it has {chain(f'{left} + {added}', left + added)} {things}.",
        ],
        left + added,
    )


def change_due(dice: Dice) -> FreshProblem:
    first, second = dice.distinct(2, ("notebooks", "folders", "brushes", "rulers", "posters", "calendars"))
    m, n = dice.several(2, 2, 12)
    p, q = dice.distinct(2, range(2, 16))
    cost = m * p + n * q
    paid = (cost // 50 + 1) * 50
    return FreshProblem(
        f"A teacher buys {m} {first} at {p} dollars each and {n} {second} at {q} dollars each, "
        f"and hands over {paid} dollars. How many dollars does the teacher get back?",
        [
            f"The goods cost {chain(f'{times(m, p)} + {times(n, q)}', cost)} dollars.",
            f"The change in dollars is {chain(f'{paid} - {cost}', paid - cost)}.",
        ],
        paid - cost,
    )


def price_before_changes(dice: Dice) -> FreshProblem | None:
    thing = dice.pick(("bicycle", "sofa", "camera", "piano", "telescope", "canoe"))
    price = 20 * dice.between(5, 200)
    rise, cut = (5 * step for step in dice.distinct(2, range(1, 13)))
    coupon = dice.between(5, 35)
    up, down = Fraction(100 + rise, 100), Fraction(100 - cut, 100)
    sale = price * up * down
    if sale.denominator != 1:
        return None
    return FreshProblem(
        f"A shop raises the price of a {thing} by {rise}%, and later cuts the new price by {cut}%. "
        f"A customer then uses a voucher worth {coupon} dollars and pays the remaining {sale - coupon} dollars. "
        "What was the original price, in dollars?",
        [
            f"Before the voucher the price was {chain(f'{sale - coupon} + {coupon}', sale)} dollars.",
            f"The two changes multiply the price by {chain(times(up, down), up * down)}.",
            rf"The original price was ${sale} \div {number(up * down)} = {price}$ dollars.",
        ],
        price,
    )


def filling_a_tank(dice: Dice) -> FreshProblem | None:
    first, second, drain = dice.distinct(3, range(4, 41))
    alone = dice.between(2, first - 1)
    rate = Fraction(1, first) + Fraction(1, second) - Fraction(1, drain)
    if rate <= 0:
        return None
    left = 1 - Fraction(alone, first)
    hours = alone + left / rate
    return FreshProblem(
        f"One pipe fills a tank in {first} hours, a second fills it in {second} hours, and a drain empties the "
        f"full tank in {drain} hours. The tank starts empty, and the first pipe runs alone for {alone} hours. "
        "Then the second pipe and the drain are opened as well. How many hours after the start is the tank "
        "full? Give an exact value.",
        [
            f"The first pipe leaves {chain(f'1 - {over(alone, first)}', left)} of the tank to fill.",
            "With all three open, the share filled in an hour is "
            f"{chain(f'{over(1, first)} + {over(1, second)} - {over(1, drain)}', rate)}.",
            rf"The time in hours is ${alone} + {number(left)} \div {number(rate)} = {number(hours)}$.",
        ],
        hours,
    )


def second_meeting(dice: Dice) -> FreshProblem | None:
    road = dice.between(20, 120)
    slow, fast = sorted(dice.distinct(2, range(10, 31)))
    slow_rest, fast_rest = (5 * step for step in dice.distinct(2, range(1, 13)))
    slow_leaves = Fraction(road, slow) + Fraction(slow_rest, 60)
    fast_leaves = Fraction(road, fast) + Fraction(fast_rest, 60)
    time = (road + slow * slow_leaves + fast * fast_leaves) / (slow + fast)
    if time <= max(slow_leaves, fast_leaves):
        return None
    distance = fast * (time - fast_leaves)
    return FreshProblem(
        f"Towns A and B are {road} km apart. A cyclist leaves A for B at {slow} km/h, and at the same moment "
        f"a second leaves B for A at {fast} km/h. On arriving, the first rests for {slow_rest} minutes and the "
        f"second for {fast_rest} minutes, and each then rides home at the same speed as before. How many "
        "kilometres from A do they meet for the second time? Give an exact value.",
        [
            f"The first starts home after {chain(f'{over(road, slow)} + {over(slow_rest, 60)}', slow_leaves)} hours.",
            f"The second does so after {chain(f'{over(road, fast)} + {over(fast_rest, 60)}', fast_leaves)} hours.",
            f"They meet at the time $t$ when "
            f"${slow}(t - {number(slow_leaves)}) + {fast}(t - {number(fast_leaves)})"
            f" = {road}$, so $t = {number(time)}$, which is after both have set off.",
            "The second has then ridden "
            f"{chain(f'{fast}({number(time)} - {number(fast_leaves)})', distance)} km from A.",
        ],
        distance,
    )


FAMILIES = (stock_left, change_due, price_before_changes, filling_a_tank, second_meeting)
