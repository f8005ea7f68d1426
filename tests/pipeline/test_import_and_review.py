import json
import sys
import types

import openpyxl
import pytest

from support.workspace import material_of

REPLIES = """question,reference,response,correct,reward
Half of 1?,\\frac{1}{2},\\boxed{0.5},false,0.9
Double 2?,4,\\boxed{4},true,0.8
Double 3?,6,=7,false,0.1
Double 4?,8,\\boxed{9},false,0.2
"""


@pytest.fixture
def imported(workspace):
    [row] = workspace.json("import", workspace.write("replies.csv", REPLIES), "--model", "elsewhere")
    assert (row["model"], row["dataset"], row["accuracy"], row["cost_usd"]) == ("elsewhere", "replies", 0.5, None)
    return workspace


def test_a_regrade_calls_no_model_and_keeps_old_verdicts(imported):
    mine = imported.write("mine.py", "def generous(reference, response, question):\n    return True\n")
    imported.cli("regrade", "--scorer", "exact", "--scorer", "mine.py:generous")
    assert dict(imported.rows("SELECT scorer, accuracy FROM scorer_accuracy")) == {
        "mathmark": 0.5,
        "imported": 0.25,
        "exact": 0.5,
        f"{mine}:generous": 1,
    }
    assert imported.value("SELECT count(*) FROM scorer_disagreements") == 3
    [row] = imported.json("regrade", "--scorer", "mine.py:generous", "--main")
    assert row["accuracy"] == 1
    assert imported.rows("SELECT count(*), (SELECT count(*) FROM results) FROM verdicts") == [(20, 4)]
    assert imported.value("SELECT max(reward) FROM results") == 0.9
    assert not imported.server.requests


def test_a_model_scorer_grades_every_row_or_only_the_undecided(imported):
    imported.server.answer = lambda request: json.dumps(
        {"final_answer": "x", "reason": "Alike.", "equivalent": material_of(request)["reference_answer"] != "8"}
    )
    imported.cli("regrade", "--scorer", "model-if-undecided", "--grader-model", "openai/grader")
    assert not imported.server.requests
    imported.cli("regrade", "--scorer", "model")
    assert len(imported.server.requests) == 4
    assert imported.rows("SELECT accuracy FROM scorer_accuracy WHERE scorer LIKE 'model%' ORDER BY scorer") == [
        (0.75,),
        (0.5,),
    ]


def test_a_function_from_a_notebook_can_score(workspace, monkeypatch):
    notebook = types.ModuleType("__main__")
    exec("def never(reference, response, question):\n    return False", notebook.__dict__)
    monkeypatch.setitem(sys.modules, "__main__", notebook)
    assert workspace.evaluate(2, scorer=notebook.never).leaderboard[0]["wrong"] == 2


def test_reviews_override_survive_a_regrade_and_conflict_until_settled(imported):
    imported.cli("review", "export", "--out", "review.xlsx")
    assert "exists" in imported.cli("review", "export", "--out", "review.xlsx", code=2).stderr
    book = openpyxl.load_workbook("review.xlsx")
    header, *rows = book.active.iter_rows()
    cells = [{name.value: cell for name, cell in zip(header, row, strict=True)} for row in rows]
    assert [row["doubts"].value for row in cells] == ["scorers disagree", *["a sample of errors"] * 2]
    assert (cells[1]["response"].value, cells[1]["response"].data_type) == ("=7", "s")

    cells[1]["verdict"].value = "perhaps"
    book.save("review.xlsx")
    assert "row 3" in imported.cli("review", "import", "review.xlsx", "--reviewer", "first", code=2).stderr
    cells[1]["verdict"].value = " Correct"
    book.save("review.xlsx")
    imported.cli("review", "import", "review.xlsx", "--reviewer", "first")
    imported.cli("regrade")
    reply = cells[1]["response_id"].value
    state = "SELECT outcome, scorer_outcome, (SELECT accuracy FROM leaderboard) FROM results WHERE response_id = ?"
    assert imported.rows(state, reply) == [("correct", "wrong", 0.75)]

    imported.cli("review", "set", reply, "correct", "--reviewer", "SECOND")
    imported.cli("review", "set", reply, "wrong", "--reviewer", "second")
    assert [row["reviewer"] for row in imported.json("review", "conflicts")] == ["first", "second"]
    assert imported.rows(state, reply) == [("wrong", "wrong", 0.5)]
    imported.cli("review", "set", reply, "correct", "--reviewer", "third", "--settle")
    assert imported.json("review", "conflicts") == []
    assert imported.rows(state, reply) == [("correct", "wrong", 0.75)]
    assert imported.value("SELECT count(*) FROM reviews") == 4
    imported.cli("review", "set", "r0", "wrong", "--reviewer", "first", code=2)


def test_replies_join_a_data_set_and_must_name_their_model(workspace):
    replies = workspace.write("numbered.csv", "Question Number;AI answer\n2;4\n1;3\n3;6\n")
    command = ["import", replies, "--dataset", workspace.bank(3)]
    assert "--model" in workspace.cli(*command, code=2).stderr
    workspace.cli(*command, "--model", "elsewhere")
    assert workspace.rows("SELECT question FROM errors") == [("Double 1.",)]
    assert workspace.rows("SELECT reply_row FROM results ORDER BY source_row") == [(3,), (2,), (4,)]
    assert len(workspace.json("runs")) == 1


def test_a_file_with_a_failed_call_is_incomplete_and_not_resumed(workspace):
    replies = workspace.write("replies.csv", "question,reference,response,error\nA?,1,1,\nB?,2,,timeout\n")
    assert "resume" not in workspace.cli("import", replies, "--model", "elsewhere", code=1).stderr
    assert workspace.rows("SELECT accuracy, could_end_low, call_failed FROM leaderboard") == [(None, 0.5, 1)]
    workspace.cli("resume", code=2)


def test_votes_are_grouped_with_the_stem_in_view(workspace):
    asked = "Give each answer as a percentage.,What is 3 of 5?,60%"
    rows = "".join(f"{asked},\\boxed{{{answer}}}\n" for answer in ["50"] * 3 + ["60\\%", "60"] * 2)
    workspace.cli("import", workspace.write("votes.csv", f"stem,question,reference,response\n{rows}"), "--model", "m")
    assert [row["accuracy"] for row in workspace.json("scaling", "-k", "7", "--method", "majority")] == [1]
    assert workspace.value("SELECT expected_replies FROM runs") == 7


def test_grading_a_file_needs_no_warehouse(workspace):
    replies = workspace.write("replies.csv", REPLIES)
    assert "50.0% (15.0 to 85.0)" in workspace.cli("grade", replies).stdout
    assert [row["correct"] for row in workspace.json("grade", replies, "--tolerance", "1")] == [True] * 4
    own = workspace.write("own.py", "def of_row(reference, response, question, problem): return True")
    assert "mathmark import" in workspace.cli("grade", replies, "--scorer", f"{own}:of_row", code=2).stderr
    assert not workspace.home.exists()
