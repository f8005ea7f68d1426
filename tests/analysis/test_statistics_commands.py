import json
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner
from statsmodels.stats.proportion import proportion_confint

from mathmark.cli.statistics import accuracy, scaling
from mathmark.errors import InputError, MathmarkError
from mathmark.schemas.vocabulary import NOT_GRADED, OUTCOMES
from mathmark.warehouse.queries import query
from support.warehouse import add_run, marked, varied_replies


def printed(command, *arguments):
    return CliRunner().invoke(command, arguments, catch_exceptions=False)


def rows_of(command, *arguments):
    return json.loads(printed(command, *arguments, "--json").stdout)


def curve(run, *arguments):
    return {(row["method"], row["k"]): row["accuracy"] for row in rows_of(scaling, run.run_id, *arguments)}


@pytest.fixture(scope="module")
def labelled(shared_home):
    algebra = {"subject": "Algebra", "level": 1}
    replies = [
        {"problem": 0, "correct": True, **algebra},
        {"problem": 1, "outcome": "truncated", **algebra},
        {"problem": 1, "correct": True, "attempt": 1, **algebra},
        {"problem": 2, "correct": True, "subject": "Algebra", "level": 2},
        {"problem": 4, "outcome": "ungradable", **algebra},
        {"problem": 5, "correct": True, "marked_by": "judge", **algebra},
        {"problem": 6, "correct": False},
    ]
    return add_run(shared_home, replies)


def test_accuracy_counts_graded_first_attempts_only(home, labelled):
    rows = rows_of(accuracy, labelled.run_id, "--by", "subject", "--by", "level")
    counts = [(row["subject"], row["level"], row["correct"], row["graded"]) for row in rows]
    assert counts == [("Algebra", 1, 1, 2), ("Algebra", 2, 1, 1), (None, None, 0, 1)]
    assert (rows[0]["ci_low"], rows[0]["ci_high"]) == pytest.approx(proportion_confint(1, 2, method="wilson"))
    view = "SELECT * FROM accuracy_by_subject_level WHERE run_id = ? ORDER BY subject, level"
    assert query(view, [labelled.run_id], home=home) == rows


def test_accuracy_splits_by_a_kept_column(home):
    kept = [json.dumps({"meta.Year": year, "model": "x", "it's/a": "y"}) for year in ("10", "9", "9")]
    run = add_run(home, [{"problem": n, "correct": n > 0, "other_columns": kept[n]} for n in range(3)])
    rows = rows_of(accuracy, run.run_id, "--by", "year", "--by", "model", "--by", "it's/a")
    assert [(row["year"], row["correct"], row["graded"]) for row in rows] == [("9", 2, 2), ("10", 0, 1)]
    assert (rows[0]["model"], rows[0]["model (column)"], rows[0]["it's/a"]) == ("model", "x", "y")
    assert "meta.Year" in str(CliRunner().invoke(accuracy, [run.run_id, "--by", "month"]).exception)


def test_accuracy_prints_a_table(home, labelled):
    lines = [line.split() for line in printed(accuracy, labelled.run_id, "--by", "Subject").stdout.splitlines()]
    assert ["model", "sums", "cot", "Algebra", "3", "2/3", "66.7%", "20.8", "to", "93.9"] in lines


def test_pass_at_one_and_unsplit_accuracy_are_the_leaderboard(home):
    replies = [reply | {"stem_id": f"s{reply['problem'] // 3}"} for reply in varied_replies({"m": 0.6}, 30, 4)]
    run = add_run(home, replies)
    [board] = query("SELECT * FROM leaderboard WHERE run_id = ?", [run.run_id], home=home)
    rows = rows_of(accuracy, run.run_id) + rows_of(scaling, run.run_id, "-k", "1")
    assert len(rows) == 9
    for row in rows:
        for key in ("problems", "accuracy", "ci_low", "ci_high"):
            assert row[key] == pytest.approx(board[key])


@pytest.fixture(scope="module")
def sampled(shared_home):
    """One problem on which the rules disagree, and one that is always right."""
    samples = [
        (True, 0, 0.9, [0.5, 0.5, 0.5], 5),
        (False, 1, 0.5, [1.0, 1.0, 0.4], 2),
        (False, 1, 0.5, [0.1], 2),
    ]
    replies = [
        {
            "problem": 0,
            "sample": sample,
            "correct": right,
            "answer_group": answer,
            "reward": reward,
            "step_scores": steps,
            "judgements": [{"mark": mark}],
            "other_verdicts": {"imported": "wrong"},
        }
        for sample, (right, answer, reward, steps, mark) in enumerate(samples)
    ]
    easy = [r | {"problem": 1, "answer_group": 0, "other_verdicts": {"imported": "correct"}} for r in marked("111")]
    return add_run(shared_home, replies + easy)


def test_each_method_uses_its_own_score(home, sampled):
    result = printed(scaling, sampled.run_id, "--k", "3", "--json")
    assert {row["method"]: row["accuracy"] for row in json.loads(result.stdout)} == {
        "pass": 1,
        "majority": 0.5,
        "best-reward": 1,
        "weighted-reward": 0.5,
        "best-judge": 1,
        "weighted-judge": 1,
        "step-product": 0.5,
        "step-minimum": 1,
    }
    assert curve(sampled, "--k", "3", "--method", "weighted-checker") == {("weighted-checker", 3): 0.5}
    assert "guided by the reference" in result.stderr


@pytest.fixture(scope="module")
def with_findings(shared_home):
    """Two wrong samples agree and have a finding; a judge is unsure of the third, which is right."""
    finding = {"step": 0, "claim": "1 + 1 = 3", "true_value": "2"}
    wrong = {"correct": False, "answer_group": 1, "findings": [finding], "response": "1 + 1 = 3\n\nSo 3."}
    wrong["judgements"] = [{"mark": 5, "step_verdicts": ["wrong", "right"]}]
    right = {"correct": True, "answer_group": 0, "judgements": [{"mark": 1, "step_verdicts": ["unclear"]}]}
    replies = [reply | {"problem": 0, "sample": n, "reward": -n} for n, reply in enumerate([wrong, wrong, right])]
    return add_run(shared_home, replies)


def test_the_checker_and_a_judges_steps_outvote_a_wrong_majority(home, with_findings):
    figures = curve(with_findings, "--k", "3")
    assert {name for (name, _), accuracy in figures.items() if accuracy == 1} == {
        "pass",
        "best-checker",
        "weighted-checker",
        "step-product-judge",
        "step-minimum-judge",
    }
    assert figures["majority", 3] == figures["best-reward", 3] == 0


@pytest.mark.parametrize(
    ("source", "methods"),
    [
        ("def score(question, steps): return 1 / len(steps) if '0 + 1' in question else 0", {"best-reward"}),
        ("def score(question, response): return -len(response)", {"best-reward"}),
        ("def score(question, steps): return [0.1 if '=' in s else 0.9 for s in steps]", {"step-product"}),
    ],
)
def test_the_users_function_takes_the_place_of_imported_scores(home, with_findings, tmp_path, source, methods):
    (tmp_path / "mine.py").write_text(source)
    figures = curve(with_findings, "--k", "3", "--reward", f"{tmp_path / 'mine.py'}:score")
    offered = {name: accuracy for (name, _), accuracy in figures.items() if name in ("best-reward", "step-product")}
    assert offered == dict.fromkeys(methods, 1)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def score(steps): return 1", "could not be loaded"),
        ("def score(question, steps): return 'good'", "returned 'good' for reply r0"),
        ("def score(question, steps): return float('nan')", "a finite number"),
        ("def score(question, steps): raise OSError('no server')", "raised OSError on reply r0: no server"),
    ],
)
def test_a_faulty_reward_function_is_named(home, with_findings, tmp_path, source, message):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(MathmarkError, match=message):
        curve(with_findings, "--reward", f"{tmp_path / 'mine.py'}:score")


def test_another_scorers_verdicts_can_be_used(home, sampled):
    assert curve(sampled, "--scorer", "imported", "--method", "pass") == {("pass", k): 0.5 for k in (1, 2, 3)}


def test_a_reference_given_later_counts_for_another_scorer_too(home):
    replies = [
        {"problem": 0, "correct": True, "other_verdicts": {"exact": "correct"}},
        {
            "problem": 1,
            "problem_id": "late",
            "correct": True,
            "marked_by": "judge",
            "other_verdicts": {"exact": "wrong"},
        },
    ]
    correction = {"dataset": "set", "problem_id": "late", "label": "2", "reference": "7", "marked_by": "rules"}
    correction |= {"reviewer": "marker-1", "undoes": False, "corrected_at": datetime.now(UTC)}
    run = add_run(
        home, [reply | {"dataset": "set"} for reply in replies], tables={"reference_corrections": [correction]}
    )
    assert curve(run, "--scorer", "exact") == {("pass", 1): 0.5}


def test_stored_and_unstored_replies_have_one_denominator(home):
    rows = query("SELECT outcome FROM unnest(?) AS each (outcome) WHERE NOT is_graded(outcome)", [OUTCOMES], home=home)
    assert tuple(row["outcome"] for row in rows) == NOT_GRADED


def test_signed_rewards_are_log_odds_and_missing_ones_come_last(home):
    samples = [(True, 0, -1.0), (True, 0, -1.0), (False, 1, -0.5), (False, 2, None), (False, 3, float("inf"))]
    replies = [
        {"problem": 0, "sample": sample, "correct": right, "answer_group": answer, "reward": reward}
        for sample, (right, answer, reward) in enumerate(samples)
    ]
    figures = curve(add_run(home, replies), "-k", "5")
    assert (figures["weighted-reward", 5], figures["best-reward", 5]) == (1, 0)


def test_a_problem_with_too_few_samples_leaves_a_range_at_that_k(home):
    rows = rows_of(scaling, add_run(home, marked("10", "1000", "0000")).run_id)
    assert [row["accuracy"] for row in rows] == pytest.approx([0.25, 0.5, None, None])
    assert [rows[3][key] for key in ("problems", "could_end_low", "could_end_high")] == pytest.approx([3, 1 / 3, 2 / 3])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-k", "2"], "k = 2 needs"),
        (["--method", "best-reward"], "best-reward needs"),
        (["--scorer", "exact"], "only by mathmark"),
        (["--model", "other"], "Choose from model"),
    ],
)
def test_what_a_run_cannot_give_is_explained(home, labelled, arguments, message):
    with pytest.raises(InputError, match=message):
        printed(scaling, labelled.run_id, *arguments)
