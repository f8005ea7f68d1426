import json

from support.workspace import material_of

# Two questions of three parts each: a part's reference, its reply, and the verdict with whether it is sure.
PARTS = [
    ("5", r"<think>a</think>\boxed{5}.</think>", "correct", True),
    ("6", r"\boxed{6}", "correct", True),
    ("4", "We could use 3 boxes with 4 apples.", "correct", False),
    ("8", r"\boxed{9}", "wrong", True),
    ("a + b < 0", r"\boxed{\text{their sum is negative}}", "wrong", False),
    ("2", r"<think>\boxed{2}", "no_answer", True),
]
ROWS = [
    {"stem": f"Story {k // 3}.", "question": f"What is item {k}?", "reference": reference, "response": reply}
    for k, (reference, reply, *_) in enumerate(PARTS)
]
VERDICTS = "SELECT outcome, sure FROM results WHERE run_id = ? ORDER BY source_row"


def test_run_import_and_grade_agree_and_say_what_is_unsure(workspace):
    replies = workspace.write("replies.jsonl", ROWS)
    problems = workspace.write("problems.jsonl", [{k: v for k, v in row.items() if k != "response"} for row in ROWS])
    workspace.server.answer = lambda request: next(row["response"] for row in ROWS if row["question"] in str(request))
    [ran] = workspace.json("run", "--model", "openai/solver", "--dataset", problems)
    [imported] = workspace.json("import", replies, "--model", "elsewhere")

    expected = [(outcome, sure) for *_, outcome, sure in PARTS]
    assert workspace.rows(VERDICTS, ran["run_id"]) == workspace.rows(VERDICTS, imported["run_id"]) == expected
    assert [(row["outcome"], row["sure"]) for row in workspace.json("grade", replies)] == expected
    rules = workspace.rows("SELECT rule FROM results WHERE run_id = ? ORDER BY source_row", ran["run_id"])
    assert [rule for (rule,) in rules] == ["value", "value", "finding", "value", "unread", "no-answer"]
    figures = ("accuracy", "ci_low", "ci_high", "unsure", "unsure_correct")
    assert [ran[name] for name in figures] == [imported[name] for name in figures]
    assert (ran["unsure"], ran["unsure_correct"]) == (2, 1)
    graded = workspace.cli("grade", replies).output
    assert f"{100 * ran['ci_low']:.1f} to {100 * ran['ci_high']:.1f}" in graded
    caveat = "2 verdicts are unsure, so a review could move accuracy to between 33.3% and 66.7%."
    assert caveat in " ".join(graded.split())
    queue = workspace.rows("SELECT doubts FROM review_queue WHERE run_id = ?", imported["run_id"])
    assert queue == [("the grader is not sure",)] * 2

    asked = len(workspace.server.requests)
    workspace.server.answer = lambda request: "I would rather not say."
    regrade = (
        "regrade",
        imported["run_id"],
        "--scorer",
        "model-if-undecided",
        "--grader-model",
        "openai/grader",
        "--main",
    )
    printed = " ".join(workspace.cli(*regrade, code=1).output.split())
    assert "incomplete" in printed and "unusable" in printed and caveat in printed
    assert {material_of(request)["reference_answer"] for request in workspace.server.requests[asked:][:2]} == {
        "4",
        "a + b < 0",
    }
    assert "Could move to" in (workspace.home / "runs" / imported["run_id"] / "report.html").read_text(encoding="utf-8")

    workspace.server.answer = lambda request: json.dumps({"final_answer": "x", "reason": "Alike.", "equivalent": True})
    [settled] = workspace.json("resume", imported["run_id"])
    assert (settled["correct"], settled["unsure"]) == (4, 0)
