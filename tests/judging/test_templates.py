"""The user's own prompt for a judge, samples of a judge, and judging without the reference."""

import pytest

from mathmark.datasets.records import Problem
from mathmark.judging.template import JudgeTemplate, unknown_placeholders
from support.workspace import MODEL, judgement, material_of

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


def test_a_template_is_sent_to_the_letter_sampled_and_kept_with_the_run(workspace):
    marks = iter([0, 6, 7])

    def answer(request):
        if request.model != "judge":
            return "Clear."
        if request.wants_json:
            return judgement(request, rubric_marks=2)
        return "I cannot say." if "3n" in request.prompt else f"<points>{next(marks)} out of 7</points>"

    workspace.server.answer = answer
    bank = workspace.write(
        "bank.csv", "question,solution,marks\nProve 2n is even.,It is twice some n.,7\nProve 3n > n.,,7\n"
    )
    prompt = workspace.write("prompt.txt", PROMPT)
    judging = ["--judge", JUDGE, "--judge-template", prompt, "--judge-samples", 3]
    command = ["run", "--model", MODEL, "--dataset", bank, *judging]
    planned = workspace.cli(*command, "--dry-run").stdout
    assert "prompt.txt (the judges' prompt)" in planned and not workspace.server.requests
    assert "is for a judge" in workspace.cli(*command[:5], *judging[2:], code=2).stderr
    workspace.cli(*command, "--panel", "median")
    sent = [request.messages for request in workspace.server.requests if request.model == "judge"]
    filled = PROMPT.partition("{problem}")[0] + "Prove 2n is even.|It is twice some n.|Not given.|Clear.|7\n"
    assert len(sent) == 3 + 3 * 3 and sent.count([{"role": "user", "content": filled}]) == 3
    assert workspace.rows("SELECT round(7 * score) FROM results ORDER BY source_row") == [(6,), (None,)]
    assert workspace.value("SELECT protocol ->> 'judge_template' FROM runs") == PROMPT
    assert "judged 6/7, accepted" in workspace.cli("results").stdout

    (workspace.folder / "prompt.txt").unlink()
    asked = len(workspace.server.requests)
    workspace.cli("judge", "--panel", "mean")
    assert workspace.value("SELECT accuracy FROM leaderboard") == pytest.approx(13 / 21)
    assert len(workspace.server.requests) == asked

    workspace.cli("judge", "--judge-template", "", "--judge-samples", 1, "--no-judge-reference")
    assert [material_of(request).keys() for request in workspace.server.requests[asked:]] == [
        {"question", "marks_available", "steps"}
    ] * 2
    assert workspace.rows("SELECT rubric_marks, saw_reference FROM judgements") == [(2, False)] * 2
    assert workspace.rows("SELECT protocol ->> 'judge_template', protocol ->> 'judge_reference' FROM runs") == [
        (None, "false")
    ]
