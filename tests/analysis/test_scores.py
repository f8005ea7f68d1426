"""A reply's score from 0 to 1: mean marks of proofs, and unsure verdicts that a judge settles."""

import pytest

from mathmark.analysis.baselines import read_baseline, save_baseline
from mathmark.analysis.compare import compare_pairs
from mathmark.analysis.entries import Entry
from mathmark.analysis.gate import check_floors
from mathmark.analysis.scaling import scaling_curves
from mathmark.analysis.suites import table_of_runs
from mathmark.errors import InputError
from mathmark.home import Home
from mathmark.warehouse.queries import connect, fetch
from support.warehouse import add_run

UNUSABLE = {"status": "unjudged"}
BLANK = UNUSABLE | {"comment": "The reply shows no working or answer."}


@pytest.fixture
def home(tmp_path):
    return Home.at(tmp_path)


def proof(problem, *opinions, **fields):
    judgements = [
        {"judge": f"judge-{n}"}
        | (each if isinstance(each, dict) else {"mark": 1 + 4 * each // 7, "rubric_marks": each})
        for n, each in enumerate(opinions)
    ]
    kind = {"marked_by": "judge", "outcome": "ungradable", "marks": 7.0}
    return {"problem": problem, "judgements": judgements} | kind | fields


def test_mean_marks_go_where_accuracy_goes(home, tmp_path):
    marks = {"weak": [0, 1, 1, 6] * 3, "strong": [1, 6, 7, 7] * 3}
    replies = [proof(n, mark, model=model) for model, each in marks.items() for n, mark in enumerate(each)]
    run = add_run(home, replies, run_id="a")
    table = table_of_runs(home, ["a"], [], [])
    cells = {row.suite.label: row.cells["sums"] for row in table.rows}
    assert [cells[model]["accuracy"] for model in marks] == pytest.approx([8 / 28, 21 / 28])
    assert all(cell["ci_low"] < cell["accuracy"] < cell["ci_high"] for cell in cells.values())
    assert "mean share of each problem's marks" in table.warnings[0]
    weak, strong = (Entry("a", model, "sums", "cot") for model in marks)
    with connect(home) as connection:
        [gap] = compare_pairs(connection, [run], [(weak, strong)], with_flips=True)
        assert (gap.difference, gap.p_value) == pytest.approx((13 / 28, 2 / 2**12))
        save_baseline(connection, [run], [strong], tmp_path / "base.json")
        saved = read_baseline(tmp_path / "base.json")
        [same] = compare_pairs(connection, [run], [(*saved, strong)], saved=saved)
        assert (same.difference, same.gained, same.lost) == (0, 0, 0)
        [breach], _ = check_floors(connection, [run], list(cells.values()), {None: 0.5})
        assert "weak has 28.6%" in breach
        assert fetch(connection, "SELECT max(accuracy) AS best FROM suite_scores") == [{"best": pytest.approx(0.75)}]


def test_a_slight_change_in_marks_is_no_flip(home):
    marks = {"a": [3, 1], "b": [4, 6]}
    run = add_run(home, [proof(n, mark, model=model) for model in marks for n, mark in enumerate(marks[model])])
    with connect(home) as connection:
        [gap] = compare_pairs(
            connection, [run], [[Entry(run.run_id, m, "sums", "cot") for m in marks]], with_flips=True
        )
    assert [flip["kind"] for flip in gap.flips] == ["within noise", "gained"]


def test_the_best_of_k_marks_is_the_curve_of_proofs(home):
    add_run(home, [proof(0, mark, sample=n) for n, mark in enumerate([0, 1, 6])], run_id="a")
    with connect(home) as connection:
        rows = scaling_curves(connection, Entry("a", "model", "sums", "cot"), methods=["pass"])
    assert [row["accuracy"] for row in rows] == pytest.approx([7 / 21, 13 / 21, 18 / 21])


def test_proofs_are_open_until_judged_and_an_unusable_judgement_is_no_zero(home):
    add_run(home, [proof(0), proof(1, 7)], run_id="open")
    with pytest.raises(InputError, match="mathmark judge open --judge"):
        table_of_runs(home, ["open"], [], [])
    add_run(home, [proof(0, 7), proof(1, 7), proof(2, UNUSABLE), proof(3, BLANK)], run_id="judged")
    table = table_of_runs(home, ["judged"], [], [])
    assert table.rows[0].cells["sums"]["accuracy"] == pytest.approx(2 / 3)
    assert any("within 50.0% to 75.0%" in warning for warning in table.warnings)


@pytest.mark.parametrize(("panel", "mark"), [("mean", 3.75), ("median", 3.5), ("vote", 1)])
def test_a_panel_combines_its_marks(home, panel, mark):
    add_run(home, [proof(0, 1, 1, 6, 7, UNUSABLE)], run_id="a", settings={"panel": panel})
    with connect(home) as connection:
        [row] = fetch(connection, "SELECT score, marks_awarded FROM results JOIN reply_marks USING (response_id)")
    assert (7 * row["score"], row["marks_awarded"]) == pytest.approx((mark, mark))


def test_a_judge_settles_only_what_the_grader_is_unsure_of(home):
    cases = [
        ("wrong", False, [{"mark": 5}], ("correct", "judge", True)),
        ("correct", False, [{"mark": 2}], ("wrong", "judge", True)),
        ("undecided", False, [{"mark": 4}], ("correct", "judge", True)),
        ("no_answer", False, [{"mark": 1}], ("no_answer", "judge", True)),
        ("wrong", True, [{"mark": 5}], ("wrong", "grader", True)),
        ("correct", False, [UNUSABLE], ("correct", "grader", False)),
        ("wrong", False, [{"mark": 5}, {"mark": 1, "judge": "other"}], ("wrong", "grader", False)),
        ("wrong", False, [{"mark": 5, "saw_reference": False}], ("wrong", "grader", False)),
    ]
    replies = [{"problem": n, "outcome": c[0], "sure": c[1], "judgements": c[2]} for n, c in enumerate(cases)]
    add_run(home, replies, run_id="a")
    with connect(home) as connection:
        rows = connection.execute("SELECT outcome, decided_by, sure FROM results ORDER BY source_row").fetchall()
        assert rows == [case[3] for case in cases]
        assert connection.execute("SELECT accuracy, unsure FROM leaderboard").fetchall() == [(3 / 8, 3)]


def test_a_paper_can_be_taken_by_its_marks(home):
    slip = {"problem": 1, "correct": False, "marks": 4.0, "judgements": [{"mark": 2, "rubric_marks": 3}]}
    add_run(home, [proof(0, 7), slip, {"problem": 2, "correct": True}], run_id="a")
    tables = [table_of_runs(home, ["a"], [], [], marks=marks) for marks in (False, True)]
    assert [table.rows[0].cells["sums"]["accuracy"] for table in tables] == pytest.approx([1 / 2, 2.75 / 3])
