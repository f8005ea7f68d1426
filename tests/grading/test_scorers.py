from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest

from mathmark.errors import InputError
from mathmark.grading.scorers import Case, load_scorer

RULES = ("mathmark", "exact", "sympy", "last-number")


@pytest.mark.parametrize(
    ("reference", "response", "accepted_by"),
    [
        ("12", r"\boxed{12}", RULES),
        (r"\frac{1}{2}", r"\boxed{\dfrac12}", ("mathmark", "exact", "sympy")),
        (r"\frac{3}{4}", r"\boxed{0.75}", ("mathmark", "sympy")),
        ("1200", r"\boxed{1,200}", ("mathmark", "sympy", "last-number")),
        ("1200", "We add.\nThat makes 1200.0 in all.", ("mathmark", "last-number")),
        ("7", "So.\nFinal Answer: The final answer is $7$. I hope it is correct.", RULES),
        ("(1, 2)", r"\boxed{(1, \frac42)}", ("mathmark",)),
        (r"5\text{ cm}", r"\boxed{5\text{ km}}", ("exact", "sympy", "last-number")),
        ("12", r"\boxed{13}", ()),
    ],
)
def test_each_scorer_keeps_its_own_rules(reference, response, accepted_by):
    assert tuple(name for name in RULES if load_scorer(name)(Case(reference, response)).correct) == accepted_by


@pytest.mark.parametrize("name", RULES)
def test_missing_things_have_their_own_outcomes(name):
    scorer = load_scorer(name)
    assert scorer(Case(None, r"\boxed{1}")).outcome == "ungradable"
    assert scorer(Case("1", "")).outcome == "no_answer"
    assert scorer(Case("1", "We start by", cut_off=True)).outcome == "truncated"


@pytest.mark.skipif(not find_spec("math_verify"), reason="an optional extra")
def test_math_verify_works_off_the_main_thread():
    cases = [Case(r"\frac12", r"So $\boxed{0.5}$."), Case(r"\sqrt2", r"\sqrt3")]
    with ThreadPoolExecutor(1) as pool:
        assert [verdict.outcome for verdict in pool.map(load_scorer("math-verify"), cases)] == ["correct", "wrong"]


def write_scorer(path, body):
    path.write_text(f"from mathmark.grading import Verdict\ndef mark(reference, response, question):\n    {body}\n")
    return load_scorer(f"{path}:mark")


@pytest.mark.parametrize(
    ("body", "outcome", "reason"),
    [
        ("return reference in response and question == 'q'", "correct", "accepted"),
        ("return False", "wrong", "refused"),
        ("return Verdict('no_answer', None, 'my reason')", "no_answer", "my reason"),
        ("return 1 / 0", "undecided", "ZeroDivisionError"),
        ("return 'no'", "undecided", "not a bool"),
    ],
)
def test_a_function_in_a_file(tmp_path, body, outcome, reason):
    verdict = write_scorer(tmp_path / "mine.py", body)(Case("1", "1", "q"))
    assert verdict.outcome == outcome
    assert reason in verdict.reason


def test_the_version_follows_the_source(tmp_path):
    bodies = {"a": "return True", "b": "return True", "c": "return False"}
    a, b, c = (write_scorer(tmp_path / f"{name}.py", body).version for name, body in bodies.items())
    assert a == b != c


def test_a_function_in_a_module():
    assert load_scorer("mathmark.grading.grader:grade")(Case("0.5", "1/2")).correct


@pytest.mark.parametrize(
    ("name", "message"),
    [("exakt", "exact, sympy, last-number"), ("absent.py:mark", "could not be loaded"), ("json:loads", "TypeError")],
)
def test_an_unusable_name_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        load_scorer(name)
