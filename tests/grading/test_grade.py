import itertools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction

import pytest

from mathmark.errors import InputError
from mathmark.grading import grade, same_answer
from mathmark.grading.tolerance import parse_tolerance


def test_a_verdict_gives_the_answer_and_why():
    verdict = grade(r"\frac{2}{7}", "So the chance is about 0.286.")
    assert (verdict.correct, verdict.extracted) == (True, "0.286")
    assert verdict.reason.endswith("it is the reference correctly rounded.")


@pytest.mark.parametrize("reference", [None, "", "  ", "$$", r"\boxed{}", float("nan")])
def test_without_a_reference_the_answer_is_still_extracted(reference):
    verdict = grade(reference, r"\boxed{4}")
    assert (verdict.outcome, verdict.extracted) == ("ungradable", "4")


@pytest.mark.parametrize(
    ("reference", "answer"),
    [(0, "0"), (18.0, "18"), (0.25, "1/4"), (1e-7, "10^{-7}"), (Fraction(1, 3), "2/6"), (Decimal("1.50"), "1.5")],
)
def test_a_reference_may_be_a_number(reference, answer):
    assert grade(reference, answer).correct


@pytest.mark.parametrize("response", [None, "", " \n", "<think>4", r"I will use \boxed{"])
def test_a_reply_may_have_no_answer(response):
    assert grade("4", response).outcome == "no_answer"


@pytest.mark.parametrize(
    ("response", "outcome"),
    [
        ("Adding them gives 4.", "truncated"),
        ("4", "truncated"),
        (r"<think>so \boxed{4}, but", "truncated"),
        (r"so \boxed{4", "truncated"),
        (r"The answer is \boxed{4", "truncated"),
        (r"The answer is $\frac{8}{", "truncated"),
        (r"\boxed{4}. To check, we", "correct"),
        ("The answer is 5. To check, we", "wrong"),
    ],
)
def test_a_cut_off_reply_needs_a_stated_answer(response, outcome):
    assert grade("4", response, cut_off=True).outcome == outcome


@pytest.mark.parametrize(
    ("reference", "answer", "tolerance", "correct"),
    [
        ("200", "201", "1%", True),
        ("200", "203", "1%", False),
        ("2", "2.01", 0.01, True),
        ("2", "2.011", "0.01", False),
        ("(1, 2)", "(1.001, 2)", 0.01, True),
        (r"\pi", "3.14", 0, False),
        (r"\pi", "3.14", None, True),
        (r"\frac13", "1/3", 0, True),
        (r"50\%", r"50.4\%", 0.1, False),
        (r"50\%", r"50.4\%", 0.5, True),
        (r"50^\circ", r"52^\circ", 0.5, False),
        ("0.5", r"50.4\%", 0.001, False),
    ],
)
def test_a_tolerance_replaces_the_rounding_rules(reference, answer, tolerance, correct):
    assert grade(reference, answer, tolerance=tolerance).correct is correct


@pytest.mark.parametrize("text", ["close", "-1", "nan", "inf", "%", "1e999999"])
def test_a_bad_tolerance_is_refused(text):
    with pytest.raises(InputError, match="such as 1%"):
        parse_tolerance(text)


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("0.5", r"\frac12", True),
        ("x = 3", "3", True),
        ("1, 2", "2, 1", True),
        ("(B)", "12", True),
        ("0.333", "1/3", False),
        ("3", "4", False),
        ("9^{9^{9^9}}", "9^{9^{9^8}}", False),
    ],
)
def test_votes_are_counted_symmetrically_and_without_rounding(first, second, same):
    question = "How many? (A) 10 (B) 12"
    assert same_answer(first, second, question) is same_answer(second, first, question) is same


def test_deep_nesting_is_still_compared():
    fraction = r"\frac{1}{" * 400 + "7" + "}" * 400
    assert grade("7", rf"\boxed{{{fraction}}}").outcome == "correct"
    assert grade("8", rf"\boxed{{{fraction}}}").outcome == "wrong"


def test_an_answer_past_the_limit_is_undecided():
    verdict = grade("7", r"\boxed{" + "{" * 20_000 + "7" + "}" * 20_001)
    assert verdict.outcome == "undecided"
    assert "longer than 10,000 characters" in verdict.reason


@pytest.mark.parametrize(
    ("reference", "answer"),
    [
        ("['85']", "85"),
        (["85"], "85"),
        (r"['$\\frac{1}{2}$']", "0.5"),
        ('["2", "3"]', "3, 2"),
        ("270 (g)", "270"),
        ("12 (m/s)", r"12 \text{ m/s}"),
        ("4 (cm^2)", "4"),
        ("[1, 0]", "[True, False]"),
        ("0.30000000000000004", "0.3"),
        ("0.6666666666666666", "2/3"),
        (1.1 * 3, "3.3"),
        ("She has 9 * 2 = <<9*2=18>>18 dollars.\n#### 18", "18"),
        ("She has 9 * 2 = 18.\nA: 18", "18"),
        (r"Halving 7 gives $x = \boxed{\frac72}$, as claimed.", "3.5"),
        (r"The roots are $\boxed{2}$ and $\boxed{-3}$.", "-3, 2"),
        (r"\forall x \in \mathbb{R}: f(x) = 2x", "2x"),
        (r"For all $x, y > 0$, $f(x, y) = xy$", "f(x, y) = yx"),
    ],
)
def test_a_reference_is_read_as_files_hold_it(reference, answer):
    verdict = grade(reference, rf"\boxed{{{answer}}}")
    assert verdict.correct and verdict.sure
    assert grade(reference, r"\boxed{9}").outcome == "wrong"


@pytest.mark.parametrize(
    ("reference", "reply", "question", "outcome", "sure"),
    [
        ("4", r"\boxed{4}", None, "correct", True),
        ("4", r"\boxed{5}", None, "wrong", True),
        ("4", "So she has 4 apples.", None, "correct", True),
        ("4", r"\boxed{\text{does not exist}}", None, "wrong", True),
        ("4", "I do not know.", None, "no_answer", True),
        ("Mia", r"\boxed{Tom}", "Who wins, Mia or Tom?", "wrong", True),
        ("4", "We could use 3 boxes with 4 apples.", None, "correct", False),
        ("3", "We could use 3 boxes with 4 apples.", None, "wrong", False),
        ("4", r"\boxed{\clubsuit \star 2}", None, "wrong", False),
        ("a + b < 0", r"\boxed{\text{their sum is negative}}", None, "wrong", False),
        ("n = 2k for k odd", r"\boxed{n = 2k}", None, "correct", False),
        (r"First $\boxed{2}$. Therefore the total is $\boxed{6}$.", r"\boxed{6}", None, "correct", False),
        ("7", r"\boxed{11}", "Give an example of a prime above 5.", "undecided", False),
        ("7", r"\boxed{7}", "Give an example of a prime above 5.", "correct", True),
        ("e.g. 7", r"\boxed{11}", None, "undecided", False),
        ("7", r"\boxed{11}", "Find the smallest prime above 5, and give an example of a multiple.", "wrong", True),
        ("7", r"\boxed{11}", "How many? Give a whole number (for example, 3).", "wrong", True),
    ],
)
def test_a_verdict_says_whether_it_is_sure(reference, reply, question, outcome, sure):
    verdict = grade(reference, reply, question)
    assert (verdict.outcome, verdict.sure, bool(verdict)) == (outcome, sure, outcome == "correct")
    assert ("not sure" in verdict.reason) == (not sure and outcome != "undecided")


@pytest.mark.parametrize(
    "answer",
    [r"\sum_{i=1}^n \min\{n+1-i, 2i-1\}", "e^{10^{400}}", r"\exp(\exp(\exp(99)))", r"1.5e^{-2^{2000}}x", "1/0"],
)
@pytest.mark.parametrize("other", ["n^2", "0.25", r"\sum_{k=1}^n k", "[0, 1)"])
def test_awkward_mathematics_is_no_fault(answer, other):
    for verdict in (grade(other, rf"\boxed{{{answer}}}"), grade(answer, rf"\boxed{{{other}}}")):
        assert not verdict.correct and "Error" not in verdict.reason


def test_a_long_list_is_marked_whatever_the_clock_says(monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr("time.thread_time", lambda: next(ticks) / 50)
    reference = ", ".join(rf"\frac{{\sqrt{{{k}}}}}{{2}}" for k in range(2, 90))
    items = [rf"\sqrt{{{k}/4}}" for k in range(89, 1, -1)]
    assert grade(reference, rf"\boxed{{{', '.join(items)}}}").outcome == "correct"
    assert grade(reference, rf"\boxed{{{', '.join(items[1:])}}}").outcome == "wrong"


def test_threads_get_the_same_verdicts():
    pairs = [("e^{200}", "e^{200}+1"), (r"\sqrt8", r"2\sqrt2"), ("e^{90}", r"\exp(45)^2"), (r"\pi", "3.15")] * 25
    with ThreadPoolExecutor(8) as pool:
        verdicts = list(pool.map(lambda pair: grade(*pair).correct, pairs))
    assert verdicts == [False, True, True, False] * 25


def test_ordinary_grading_loads_no_sympy_and_starts_no_process():
    script = (
        "import sys, psutil; from mathmark.grading import grade;"
        "assert grade('sin(2x)', '2 sin(x) cos(x)').correct and not grade('9^9^9^9', '3').correct;"
        "assert 'sympy' not in sys.modules and not psutil.Process().children()"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
