import pytest

from mathmark.maths.algebra import AlgebraError, differentiate, evaluate, integrate, simplify, solve
from mathmark.maths.floats import compiled
from mathmark.maths.parser import parse
from mathmark.maths.tree import NoValueError
from mathmark.maths.zeros import VARIABLE, zeros


@pytest.mark.parametrize(
    ("operation", "args", "result"),
    [
        (evaluate, ["17 * 23"], "391"),
        (evaluate, [r"\frac{1}{8}"], "1/8 ≈ 0.125"),
        (evaluate, ["sqrt(8)"], "2*sqrt(2) ≈ 2.82842712474619"),
        (evaluate, ["2**100 % 7"], "2"),
        (evaluate, [r"\sin 30^\circ + \binom{5}{2}"], "21/2 ≈ 10.5"),
        (evaluate, ["[1, 2; 3, 4]^2"], "[7, 10; 15, 22]"),
        (simplify, ["(x^2 - 1)/(x - 1)"], "x + 1"),
        (solve, ["x^2 - 5x + 6 = 0"], "x = 2; x = 3"),
        (solve, [["x + y = 3", "x - y = 1"], ["x", "y"]], "x = 2, y = 1"),
        (solve, ["ax + b", "x"], "x = -b/a"),
        (solve, ["x^2 >= 4"], "x in (-oo, -2] ∪ [2, oo)"),
        (solve, ["x = x + 1"], "no solution"),
        (differentiate, ["x^3 + ln(x)", "x"], "3*x^2 + 1/x"),
        (integrate, ["2x", "x"], "x^2 + C"),
        (integrate, ["2x", "x", 0, "3"], "9"),
    ],
)
def test_results(operation, args, result):
    assert operation(*args) == result


@pytest.mark.parametrize(
    ("operation", "args", "message"),
    [
        (evaluate, ["1/0"], "division by zero"),
        (evaluate, ["x + 1"], "has the variables x"),
        (evaluate, ["9^9^9^9"], "too large"),
        (evaluate, ["2^20000"], "result is longer"),
        (evaluate, ["1+" * 2000], "input is longer"),
        (evaluate, ["__import__('os').getpid()"], "not code"),
        (solve, ["x = 1", "y"], "must appear"),
        (differentiate, ["x", "2"], "not a variable"),
        (integrate, ["x", "x", "0"], "both limits"),
    ],
)
def test_errors_say_what_to_change(operation, args, message):
    with pytest.raises(AlgebraError, match=message):
        operation(*args)


@pytest.mark.parametrize(("text", "point"), [("x + y", {"x": 1.0}), ("x!", {"x": 1j}), (r"\sin x", {"x": VARIABLE})])
def test_a_compiled_function_says_that_it_has_no_value(text, point):
    with pytest.raises(NoValueError):
        compiled(parse(text))(point)


def test_a_programming_error_is_not_taken_for_a_missing_value():
    with pytest.raises(TypeError):
        zeros(lambda x: len(x))
