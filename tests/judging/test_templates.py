"""The user's own prompt for a judge, samples of a judge, and judging without the reference."""

import pytest

from mathmark.datasets.records import Problem
from mathmark.judging.template import JudgeTemplate, unknown_placeholders

JUDGE = "openai/judge"
PROMPT = "Mark \\frac{a}{b} {x} {{ \\1 \\n in \\begin{proof}.\n{problem}|{solution}|{scheme}|{reply}|{marks}\n"


def template(text="{reply}"):
    return JudgeTemplate(file="prompt.txt", text=text)


def test_only_placeholders_are_filled_and_only_once():
    fields = {"problem_id": "1", "stem_id": "1", "source_row": 1, "length_level": 1, "original_question": ""}
    problem = Problem(question="Prove {reply}.", solution="By \\1.", marks=7, **fields)
    assert template(PROMPT).filled(problem, "{solution} \\g<0>") == (
        "Mark \\frac{a}{b} {x} {{ \\1 \\n in \\begin{proof}.\nProve {reply}.|By \\1.|Not given.|{solution} \\g<0>|7\n"
    )
    assert unknown_placeholders(PROMPT + "{guidlines}") == ["{guidlines}"]
    with pytest.raises(ValueError, match="where the solution to be marked goes"):
        template("{problem} {solution} \\begin{proof}")


@pytest.mark.parametrize(
    ("prompt", "reply", "options", "score"),
    [
        ("", "Score: 2\nFine. <points>6 out of 7</points>", {}, 6 / 7),
        ("", "Good.\n**Final score:** 3/4.", {}, 0.75),
        ("", '{"score": 1, "why": "Little."}', {"marks": 4}, 0.25),
        ("Mark it out of 10.", "5", {"marks": 4}, 0.5),
        ("", "Not correct.\nVerdict: Incorrect", {}, 0),
        ("End with \\boxed{correct}.", "\\boxed{\\text{correct}}", {}, 1),
        ("", "Grade [[1]], no, [[4]]", {"pattern": r"\[\[(\d)\]\]", "out_of": 5}, 0.8),
        ("", "Its answer is \\boxed{3}.", {"marks": 7}, "no mark or verdict"),
        ("", "Verdict: correct only in part", {}, "no mark or verdict"),
        ("", "Step 1 is\ncorrect\nbut the rest is not.", {}, "no mark or verdict"),
        ("", "<points>7</points> is claimed. <points>0</points>", {"marks": 7}, "several marks"),
        ("", "Score: 9", {"marks": 7}, "above 7"),
        ("", "Score: 5", {}, "--judge-out-of"),
    ],
)
def test_a_mark_is_read_or_the_reply_is_unusable(prompt, reply, options, score):
    options = {"pattern": None, "out_of": None, "marks": None} | options
    if isinstance(score, str):
        with pytest.raises(ValueError, match=score):
            template(prompt + "{reply}").read(reply, **options)
    else:
        assert template(prompt + "{reply}").read(reply, **options).score == pytest.approx(score)
