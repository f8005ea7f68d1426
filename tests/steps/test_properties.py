import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mathmark import check_steps
from mathmark.datasets.fresh import generate
from mathmark.reasoning.steps import checker, split_steps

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
    monkeypatch.setattr(checker, "MAX_CHARACTERS", 21)
    assert [finding.step for finding in check_steps(["2 + 2 = 5", "50 + 50 = 100", "3 + 3 = 7"])] == [0]


def test_checking_stops_when_its_time_is_spent(monkeypatch):
    monkeypatch.setattr(checker, "MAX_CPU_SECONDS", -1)
    assert check_steps(["2 + 2 = 5"]) == []


def test_sympy_is_not_loaded():
    script = "import sys, mathmark; assert mathmark.check_steps(['√2 = 3']); assert 'sympy' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
