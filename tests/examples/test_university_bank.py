"""Every answer in the example bank, and the facts that its proofs rest on, worked out by computer."""

import csv
import re
from fractions import Fraction
from functools import cache
from pathlib import Path

import pytest
import sympy
from scipy import integrate, optimize, stats

with (Path(__file__).parents[2] / "examples" / "university_bank.csv").open(encoding="utf-8") as file:
    BANK = {row["id"]: row for row in csv.DictReader(file)}

LIFETIMES = [3.1, 7.4, 5.2, 9.8, 4.5]


def repair_integral(power=0, low=0):
    return integrate.quad(lambda x: x**power * x * (4 - x), low, 4)[0]


def lifetime_deviance(scale):
    return -stats.gamma.logpdf(LIFETIMES, 2, scale=scale).sum()


def lifetime_standard_error(step=1e-3):
    best = minimum(lifetime_deviance, 1, 9).x
    before, at, after = (lifetime_deviance(best + k * step) for k in (-1, 0, 1))
    return step / (before - 2 * at + after) ** 0.5


def minimum(function, low, high):
    return optimize.minimize_scalar(function, bounds=(low, high), options={"xatol": 1e-9})


def plan(profit=7, furnace=30):
    return optimize.linprog([-profit, -5], [[3, 1], [1, 2]], [furnace, 25])


def quadratic(x, y):
    return 2 * x**2 + 2 * x * y + 3 * y**2 - 8 * x - 14 * y


def constrained_minimum():
    limit = {"type": "ineq", "fun": lambda p: 1 - sum(p)}
    return optimize.minimize(lambda p: quadratic(*p), [0, 0], constraints=limit).fun


def after_steepest_descent():
    gradient = optimize.approx_fprime([0, 0], lambda p: quadratic(*p))
    return minimum(lambda t: quadratic(*(-t * gradient)), 0, 1).fun


def debt(payment, months):
    owed = 240_000
    for _ in range(months):
        owed += owed * 0.054 / 12 - payment
    return owed


@cache
def payment():
    return optimize.brentq(debt, 1, 10_000, args=(240,))


@cache
def rise_probability():
    return optimize.brentq(lambda q: q * 100 + (1 - q) * 64 - 80 * 1.05, 0, 1)


def option(payoff, american=False, price=80, years=2):
    if years == 0:
        return payoff(price)
    up, down = (option(payoff, american, price * move, years - 1) for move in (1.25, 0.8))
    held = (rise_probability() * up + (1 - rise_probability()) * down) / 1.05
    return max(held, payoff(price)) if american else held


ANSWERS = {
    "waiting-a": lambda: 1 / repair_integral(),
    "waiting-b": lambda: repair_integral(2) / repair_integral() - (repair_integral(1) / repair_integral()) ** 2,
    "waiting-c": lambda: repair_integral(low=3) / repair_integral(low=1),
    "lifetimes-a": lambda: minimum(lifetime_deviance, 1, 9).x,
    "lifetimes-c": lifetime_standard_error,
    "workshop-a": lambda: -plan().fun,
    "workshop-b": lambda: plan().fun - plan(furnace=31).fun,
    "workshop-c": lambda: optimize.bisect(lambda c: plan(profit=c).x[1] - 1, 7, 40, xtol=1e-6),
    "quadratic-b": constrained_minimum,
    "quadratic-c": after_steepest_descent,
    "loan-a": payment,
    "loan-b": lambda: debt(payment(), 96),
    "option-a": rise_probability,
    "option-b": lambda: option(lambda price: max(90 - price, 0), american=True),
}


@pytest.mark.parametrize("name", [name for name, row in BANK.items() if row["type"] != "proof"])
def test_the_answer_is_right_to_its_last_digit(name):
    row = BANK[name]
    stated = float(Fraction(re.sub(r"\\frac\{(\d+)\}\{(\d+)\}", r"\1/\2", row["answer"])))
    places = len(row["answer"].partition(".")[2]) if row["tolerance"] else 5
    assert ANSWERS[name]() == pytest.approx(stated, abs=0.5 * 10**-places)


def test_proofs_have_a_solution_and_a_rubric_but_no_answer():
    proofs = {name for name, row in BANK.items() if row["type"] == "proof"}
    assert proofs == {name for name, row in BANK.items() if not row["answer"]}
    assert proofs == {"lifetimes-b", "quadratic-a", "loan-c", "option-c"}
    assert all(row["solution"] and row["rubric"] and int(row["marks"]) > 0 for row in BANK.values())


def test_the_moments_of_a_lifetime():
    x, theta = sympy.symbols("x theta", positive=True)
    moments = [sympy.integrate(x ** (m + 1) / theta**2 * sympy.exp(-x / theta), (x, 0, sympy.oo)) for m in (1, 2)]
    assert moments == [2 * theta, 6 * theta**2]


def test_the_quadratic_is_strictly_convex_with_one_stationary_point():
    x, y = sympy.symbols("x y")
    f = quadratic(x, y)
    assert sympy.hessian(f, (x, y)).is_positive_definite
    assert sympy.solve([f.diff(x), f.diff(y)]) == {x: 1, y: 2}


def test_repaid_principal_grows_geometrically():
    repaid = [debt(payment(), k) - debt(payment(), k + 1) for k in range(240)]
    assert repaid == pytest.approx([repaid[0] * 1.0045**k for k in range(240)])


@pytest.mark.parametrize("strike", [40, 70, 90, 130])
def test_put_call_parity(strike):
    call, put = option(lambda s: max(s - strike, 0)), option(lambda s: max(strike - s, 0))
    assert call - put == pytest.approx(80 - strike / 1.05**2)
