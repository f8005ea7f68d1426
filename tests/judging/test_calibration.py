"""Judges against people's ratings. The figures are worked out again here, by other means."""

import random
import re

import numpy as np
import pytest
from scipy import stats
from statsmodels.api import OLS
from statsmodels.stats.inter_rater import cohens_kappa

from mathmark.analysis.agreement import Rated, agreement
from mathmark.home import Home
from mathmark.judging.panels import Opinion, combined
from mathmark.warehouse.queries import connect, fetch
from support.warehouse import add_run
from support.workspace import judgement, material_of


def rated_rows(problems=30):
    rng = random.Random(0)
    for problem in range(problems):
        leniency = rng.choice([-2, 0, 0, 3])
        for model in ("lab/alpha-2", "lab/beta", "lab/gamma"):
            given, words = rng.choice([0, 1, 6, 7]), rng.randint(5, 50)
            yield {
                "question": f"Prove claim {problem}.",
                "response": "So. " * words,
                "model": model,
                "marks": 7,
                "marks_given": given,
                "judge_marks_alpha-2": min(7, max(0, given + leniency + 3 * ("alpha" in model))),
                "judge_marks_other": min(7, max(0, given + rng.choice([-1, 0, 0, 1]))),
            }


def test_the_figures_agree_with_other_implementations(workspace):
    rows = list(rated_rows())
    path = workspace.write("rated.jsonl", rows)
    first, second = workspace.json("calibrate", path)
    given, judged, other = (
        np.array([row[key] for row in rows]) for key in ("marks_given", "judge_marks_alpha-2", "judge_marks_other")
    )
    table = [[np.sum(((given >= 5) == a) & ((judged >= 5) == b)) for b in (0, 1)] for a in (0, 1)]
    assert (first["judge"], first["false_accepts"], first["false_rejects"]) == ("alpha-2", table[0][1], table[1][0])
    assert first["accuracy"] == pytest.approx(np.trace(table) / len(rows))
    assert first["kappa"] == pytest.approx(cohens_kappa(table).kappa)
    [pair] = [each for each in second["against"] if each["measure"] == "mean_absolute_error"]
    for figure, interval, values in [
        (first["bias"], first["bias_ci"], judged - given),
        (first["mean_absolute_error"], first["mean_absolute_error_ci"], abs(judged - given)),
        (pair["difference"], pair["difference_ci"], abs(other - given) - abs(judged - given)),
    ]:
        by_problem = values.reshape(-1, 3).mean(axis=1)
        assert [figure, *interval] == pytest.approx(
            [values.mean(), *stats.ttest_1samp(by_problem, 0).confidence_interval()]
        )
    lengths = np.array([len(row["response"]) for row in rows])
    groups = {"favours_own": ["alpha" in row["model"] for row in rows], "favours_longer": lengths > np.median(lengths)}
    for name, group in groups.items():
        fit = OLS(judged / 7, np.column_stack([np.ones(len(rows)), given, group])).fit()
        assert first[name] == pytest.approx(fit.params[2])
    assert first["favours_own_ci"][0] > 0 and second["favours_own"] is None and pair["p_value"] < 0.05
    assert abs(first["worst"][0]["people"] - first["worst"][0]["judge"]) == max(abs(judged - given))
    assert "Judges in pairs" in workspace.cli("calibrate", path).stdout


def test_copies_of_a_solution_do_not_narrow_an_interval():
    def figures(copies):
        verdicts = [(n % 2 == 0, n % 2 == 0 or n % 5 == 0) for n in range(40)]
        common = {"model": None, "characters": 1, "out_of": None, "id": ""}
        solutions = [
            Rated(problem=str(n), people=Opinion(None, given), judges={"j": Opinion(None, judged)}, **common)
            for n, (given, judged) in enumerate(verdicts)
        ]
        [row] = agreement(solutions * copies)
        return [*row["accuracy_ci"], *row["kappa_ci"], *row["false_accept_rate_ci"]]

    assert figures(8) == pytest.approx(figures(1))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("question,correct\nProve it.,yes\n", "judge_marks or judge_correct"),
        ("question,judge_correct\nProve it.,yes\n", "needs people's ratings"),
        ("question,correct,judge_correct\nProve it.,perhaps,yes\n", "row 2"),
        ("question,marks,marks_given,judge_marks\nProve it.,7,9,1\n", "row 2: a mark of 9 is not from 0 to 7"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(workspace, text, message):
    assert message in workspace.cli("calibrate", workspace.write("bad.csv", text), code=2).stderr


def test_a_judge_is_asked_and_its_unusable_replies_are_left_out(workspace):
    def answer(request):
        number = int(re.search(r"\d", material_of(request)["question"])[0])
        return "No idea." if number == 3 else judgement(request, 5 if number else 1)

    workspace.server.answer = answer
    rows = [{"question": f"Prove claim {n}.", "response": "So it is.", "correct": n % 2 == 1} for n in range(4)]
    [row] = workspace.json("calibrate", workspace.write("rated.jsonl", rows), "--judge", "openai/judge")
    assert (row["solutions"], row["unusable"], row["false_accepts"], row["false_rejects"]) == (3, 1, 1, 0)
    assert (row["accuracy"], row["kappa"]) == pytest.approx((2 / 3, 0.4))


@pytest.mark.parametrize("rule", ["mean", "median", "vote"])
def test_a_runs_reviews_measure_its_judges_as_the_views_combine_them(workspace, rule, caplog):
    rng = random.Random(1)
    proof = {"marked_by": "judge", "outcome": "ungradable", "marks": 7.0}
    panels = [
        [
            {"judge": name, "mark": rng.randint(3, 5), "rubric_marks": rng.randint(0, 7)}
            for name in ("a", "a #2", "b", "c")
        ]
        for _ in range(20)
    ]
    replies = [proof | {"problem": n, "judgements": panel} for n, panel in enumerate(panels)]
    add_run(Home.at(workspace.home), replies, run_id="r", settings={"panel": rule})
    with connect(Home.at(workspace.home)) as connection:
        stored = fetch(connection, "FROM judgements")
        views = fetch(connection, "SELECT response_id, rubric_marks, proof_passed FROM panel_outcomes")
    for row in views:
        own = [each for each in stored if each["response_id"] == row["response_id"]]
        assert combined(own, rule) == (row["rubric_marks"], row["proof_passed"])
    if rule == "mean":
        assert "review export --audit" in workspace.cli("calibrate", code=2).stderr
        for number in (0, 1):
            workspace.cli("review", "set", f"r{number}", "wrong", "--marks", 1, "--reviewer", "first")
        found = {row["judge"]: row["bias"] for row in workspace.json("calibrate")}
        marks = np.array([[each["rubric_marks"] for each in panel] for panel in panels[:2]]) - 1
        expected = {"a": marks[:, :2], "b": marks[:, 2], "c": marks[:, 3], "panel (mean)": marks}
        assert found == pytest.approx({name: each.mean() for name, each in expected.items()})
        assert "not from an audit's random sample" in caplog.text
