import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mathmark import check_steps
from mathmark.datasets.fresh import generate
from mathmark.maths.floats import float_value
from mathmark.reasoning.steps import check_working, split_steps
from mathmark.reasoning.steps.read import claims
from mathmark.reasoning.steps.read.sides import Side

FRAGMENTS = r"""
    0 1 2 17 3.5 0.33 1,000 1/2 ½ 10_2 ² = = = ≈ \equiv + - * / ^ ! % ° ( ) { } | $ $$ \( \) \[ \] \\ & , . :
    << >> \frac \sqrt \text{ \pmod mod \pi \pm \sin \log \gcd i e x of hours cents million per remainder equals
""".split()  # noqa: SIM905
SEEDED = settings(derandomize=True, max_examples=300, deadline=None)


@SEEDED
@given(st.lists(st.lists(st.sampled_from([*FRAGMENTS, " ", " ", "\n"]) | st.characters()).map("".join)))
def test_any_text_gives_findings_that_stand_in_their_steps(steps):
    for finding in check_steps(steps):
        assert finding.claim
        assert finding.claim in steps[finding.step]


@SEEDED
@given(
    st.tuples(*[st.integers(2, 9999)] * 3),
    st.sampled_from(["*", " x ", " × ", r" \times ", r" \cdot "]),
    st.sampled_from(["So {}.", r"\({}\)", "${}$", "\\[\n{}\n\\]", "- Total = {} pens", "**{}**"]),
    st.sampled_from(["{}", "{:,}"]),
)
def test_a_right_result_passes_and_a_changed_one_is_found(numbers, times, frame, spelling):
    a, b, c = numbers
    left = f"{spelling.format(c)} + {spelling.format(a)}{times}{spelling.format(b)}"
    right, wrong = (frame.format(f"{left} = {spelling.format(a * b + c + slip)}") for slip in (0, 1))
    assert check_steps([right]) == []
    assert [finding.true_value for finding in check_steps([wrong])] == [str(a * b + c)]


@SEEDED
@given(
    st.sampled_from(["{}", "-{} + {}", "{}-{}", "{}*{}", "{} × {}", r"-{} \cdot {}", "{}/{}", r"\frac{{{}}}{{{}}}"]),
    st.tuples(*[st.sampled_from(["1", "7", "0.1", "12.50", "999999999999999", "0.000000000000001"])] * 2),
)
def test_the_short_way_to_a_plain_sides_value_agrees_with_its_tree(shape, numbers):
    side = Side(shape.format(*numbers), is_delimited=True)
    assert side.value == float_value(side.tree)


def test_an_imaginary_root_is_shown_without_noise():
    [finding] = check_steps(["We have $x^4 - 16 = 0$.", "Solving, $x = 3$."])
    assert sorted(finding.true_value.split(" or ")) == ["x = -2", "x = -2i", "x = 2", "x = 2i"]


def test_generated_solutions_pass_until_a_result_is_changed():
    result = re.compile(r"(\$[-+\d ]+(?:\\cdot [-+\d ]+)* [-+] \d+ = )(\d+)\$")
    changed = 0
    for row in generate(400):
        assert check_steps(split_steps(row["solution"])) == []
        spoilt, count = result.subn(lambda match: f"{match[1]}{int(match[2]) + 1}$", row["solution"])
        assert len(check_steps(split_steps(spoilt))) == count
        changed += count
    assert changed > 50


@pytest.mark.parametrize(
    "hostile",
    [
        "9^9^9^9 = 1",
        "(10^9)! = 1",
        "1/0 = 1",
        "(" * 150 + "1" + ")" * 150 + " = x",
        "9" * 50_000 + " + 1 = 3",
        "1+" * 20_000 + "1 = 2",
        "\\(" * 20_000,
        "__import__('os').getpid() = 1",
    ],
    ids=lambda text: text[:12],
)
def test_what_cannot_be_worked_out_is_passed_over(hostile):
    assert [finding.step for finding in check_steps([hostile, "2 + 2 = 5"])] == [1]


def test_text_past_the_length_limit_is_not_checked(monkeypatch):
    monkeypatch.setattr(claims, "MAX_CHARACTERS", 21)
    findings, is_partial = check_working(["2 + 2 = 5", "50 + 50 = 100", "3 + 3 = 7"])
    assert ([finding.step for finding in findings], is_partial) == ([0], True)


def test_a_dense_reply_gives_the_same_findings_every_time_and_says_that_it_is_partly_checked():
    steps = [rf"Expanding, $(x+{n})^2 = x^2+{n * n + 1}$, and ${n} \cdot 3 = {3 * n + 1}$." for n in range(1, 3000)]
    first, again = check_working(steps), check_working(steps)
    assert first == again
    assert first.is_partial
    assert [(finding.step, finding.kind) for finding in first.findings[:2]] == [(0, "identity"), (0, "calculation")]
    assert not check_working(steps[:5]).is_partial


def test_a_slip_at_the_end_of_a_long_reply_is_found_if_the_rest_is_plain():
    steps = [f"Then we add the next term, so {n} + 3 = {n + 3}." for n in range(2000)]
    assert [finding.step for finding in check_steps([*steps, "2 + 2 = 5"])] == [2000]


@SEEDED
@given(st.lists(st.integers(-9, 9).filter(bool), min_size=2, max_size=2), st.integers(1, 9))
def test_a_right_derivation_passes_and_a_changed_line_is_the_first_finding(roots, slip):
    def solution(product):
        a, b = roots
        return [
            f"We solve $x^2 {-a - b:+}x = {-a * b}$.",
            f"Rearranging, $x^2 {-a - b:+}x {product:+} = 0$.",
            f"Factoring, $(x {-a:+})(x {-b:+}) = 0$.",
            f"So $x = {a}$ or $x = {b}$.",
        ]

    assert check_steps(solution(roots[0] * roots[1])) == []
    if roots[0] * roots[1] + slip:
        assert check_steps(solution(roots[0] * roots[1] + slip))[0].step == 1


ALGEBRA = r"""
    x y n f(x) f(2) f'(x) P(n) A 0 1 2 -3 0.5 10^{400} x^2 (x+1) (1,2) = = = = < \le + - / ^ $ $ $ \[ \] \\ , . so or
    Expanding, Substituting into Solve \pm \sqrt{x} \ln \sin \log e^x |x| n! \frac{1}{x} \int dx \int_0^1 \sum_{k=1}^n
    \lim_{x\to0} \frac{d}{dx} [x]_0^1 \boxed{2} \begin{pmatrix}1&2\\2&4\end{pmatrix} ^{-1} is prime divides i
    Differentiate The derivative of integral limit as \to Find \partial f_x y' dy/dx \cdots [[1,2],[3,4]] eigenvalues
    \cup [1,2) > Its determinant answer gives du
""".split()  # noqa: SIM905
TEXTS = st.lists(st.sampled_from(ALGEBRA), max_size=25).map(" ".join)


@SEEDED
@given(TEXTS, st.lists(TEXTS, max_size=3))
def test_any_algebra_gives_findings_that_stand_in_their_steps(question, steps):
    for finding in check_steps(steps, question):
        assert finding.claim
        assert finding.claim in steps[finding.step]


def test_the_rules_load_on_first_use_without_sympy_and_no_random_number_is_drawn():
    script = """
import random, sys, mathmark, mathmark.reasoning.steps
assert "mathmark.reasoning.steps.rules" not in sys.modules
state = random.getstate()
assert len(mathmark.check_steps(["√2 = 3", "The derivative of $x^3$ is $2x^2$."])) == 2
assert "sympy" not in sys.modules and random.getstate() == state
"""
    subprocess.run([sys.executable, "-c", script], check=True)
