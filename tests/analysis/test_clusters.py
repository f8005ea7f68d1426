import pytest
from statsmodels.stats.proportion import proportion_confint

import mathmark
from support.warehouse import add_run, marked


def variants(right, dataset="sums", *, named=True):
    """Twenty variants of each of ten templates, of which `right` are always solved and the rest never."""
    replies = marked(
        *["11"] * 20 * right, *["00"] * 20 * (10 - right), dataset=dataset, output_tokens=9, answer_group=0
    )
    return [
        reply
        | {"problem_id": f"{dataset}{reply['problem']}", "cluster": str(reply["problem"] // 20) if named else None}
        for reply in replies
    ]


def test_every_interval_and_test_counts_templates(home):
    run = add_run(home, variants(5)).run_id
    expected = pytest.approx(proportion_confint(5, 10, method="wilson"))
    for view in ("leaderboard", "accuracy_by_level", "scorer_accuracy", "accuracy_by_length"):
        [row] = mathmark.query(f"SELECT ci_low, ci_high FROM {view} WHERE run_id = ?", [run])
        assert tuple(row.values()) == expected
    assert all((row["ci_low"], row["ci_high"]) == expected for row in mathmark.scaling(run).to_pylist())
    [gap] = mathmark.compare(add_run(home, variants(2, named=False)).run_id, run).to_pylist()
    assert gap["p_value"] == pytest.approx(0.25)


def test_benchmarks_made_from_the_same_templates_add_no_certainty(home):
    run = add_run(home, variants(5, "easy") + variants(5, "hard")).run_id
    [row], [seen] = mathmark.table(run).to_pylist(), mathmark.query("FROM suite_scores WHERE run_id = ?", [run])
    assert row["average_ci_low"] == seen["ci_low"] == pytest.approx(row["easy_ci_low"])
    assert "10 of their clusters in common" in row["caveat"]


def test_the_column_is_read_from_replies_that_join_a_data_set(workspace):
    rows = [{"question": f"Double {n}.", "response": str(2 * n + n % 2), "template": n % 2} for n in range(1, 9)]
    run = mathmark.import_replies(rows, model="m", dataset=workspace.bank(8), columns={"cluster": "template"})
    assert (run.leaderboard[0]["ci_low"], run.leaderboard[0]["ci_high"]) == pytest.approx(
        proportion_confint(1, 2, method="wilson")
    )
