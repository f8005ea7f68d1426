import math
import random

import pytest

from mathmark.grading import grade
from mathmark.maths.numeric import numeric_value
from mathmark.maths.parser import parse
from support.mutations import LETTERS, QUESTION, formula, mutations, respellings

# No change to one of these leaves it right.
ANSWERS = r"""
-\frac{3\sqrt{7}}{14}
2.45 \times 10^{-3} \text{ MeV}
\frac{m g L^2}{3k}\cos(\omega t - \theta)
(t - 2)u(t - 2) - u(t - 5)
\nabla^2 \phi + k^2 \phi
(-\infty, 1] \cup (3, 7)
\begin{pmatrix} 1 & -2 \\ 3 & a \end{pmatrix}
\frac{1}{t - 2}, t > 2
\frac{dv}{dt} + \hat{L}\dot{\theta}
(3, \text{DNE})
12.5\%
"""
ADDITIONS = (
    r"# \text{ zorp}",
    r"\text{zorp } #",
    r"# \text{ (917)}",
    r"# \text{ with } 917",
    r"# \text{ if } w = 917",
    r"# \text{ or maybe } 917",
    r"#, w > 917",
    r"917 \Rightarrow #",
)


def mark(reference, answer):
    return grade(reference, rf"So \[ \boxed{{{answer}}} \]", QUESTION)


def is_sure_match(reference, answer):
    verdict = mark(reference, answer)
    return verdict.correct and verdict.sure


@pytest.mark.parametrize("reference", ANSWERS.strip().splitlines())
def test_a_changed_answer_is_no_sure_match(reference):
    assert [copy for copy in mutations(reference) if is_sure_match(reference, copy)] == []


@pytest.mark.parametrize("reference", ANSWERS.strip().splitlines())
def test_a_respelled_answer_is_no_sure_refusal(reference):
    verdicts = {copy: mark(reference, copy) for copy in respellings(reference)}
    assert [copy for copy, verdict in verdicts.items() if verdict.sure and not verdict.correct] == []


@pytest.mark.parametrize("reference", ANSWERS.strip().splitlines())
def test_nothing_that_is_added_to_either_side_passes_unseen(reference):
    copies = [addition.replace("#", reference) for addition in ADDITIONS]
    assert [copy for copy in copies if is_sure_match(reference, copy) or is_sure_match(copy, reference)] == []


@pytest.mark.parametrize("seed", range(12))
def test_a_random_formula_matches_its_respellings_and_only_equal_mutations(seed):
    draws = random.Random(seed)
    text, value = formula(draws)
    assert [copy for copy in respellings(text) if not mark(text, copy)] == []
    point = {letter: draws.randrange(100, 300) / 128 for letter in LETTERS}
    bindings = {letter.lstrip("\\"): number for letter, number in point.items()}
    for copy in draws.sample(list(mutations(text)), 12):
        if is_sure_match(text, copy):
            assert math.isclose(numeric_value(parse(copy), bindings), value(point), abs_tol=1e-9), copy
