import csv
import io
import json
from importlib.resources import files

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from click.testing import CliRunner

import mathmark
from mathmark.cli.table import table
from mathmark.errors import InputError
from mathmark.report.export import report_items
from support.warehouse import add_run, marked


def scored(model, dataset, right, of, samples=1, **shared):
    replies = marked(*["1" * samples] * right, *["0" * samples] * (of - right), model=model, dataset=dataset, **shared)
    return [reply | {"problem_id": f"{dataset}-{reply['problem']}"} for reply in replies]


def printed(*arguments):
    return CliRunner().invoke(table, arguments, catch_exceptions=False)


def test_runs_join_into_rows_and_a_row_with_a_gap_has_no_average(home):
    aime = add_run(home, scored("a_1", "aime", 2, 10, 4) + scored("b", "aime", 5, 10, 4)).run_id
    big = add_run(home, scored("a_1", "m500", 40, 50, strategy="few-shot")).run_id
    a, b = csv.DictReader(io.StringIO(printed(aime, big, "--format", "csv").stdout))
    assert [float(a[key]) for key in ("aime", "m500", "average")] == pytest.approx([0.2, 0.8, 0.5])
    assert 0.3 < float(a["average_ci_low"]) < 0.5 < float(a["average_ci_high"]) < 0.7
    assert (b["m500"], b["average"]) == ("", "")
    for form in ("text", "markdown", "latex"):
        text = printed(aime, big, "--format", form).output
        assert "b has no average" in text and "aime (avg@4)" in text and "few-shot on m500" in text
    assert r"a\_1" in text
    with pytest.raises(InputError, match="They have aime, m500"):
        printed(aime, big, "--dataset", "amc")


def test_the_view_agrees_with_the_table_and_says_what_it_lacks(home):
    replies = scored("a", "x", 0, 5) + scored("a", "y", 0, 30, 2) + scored("b", "x", 4, 5)
    run = add_run(home, replies).run_id
    a, b = mathmark.query("FROM suite_scores WHERE run_id = ? ORDER BY model", [run])
    assert (a["datasets"], a["accuracy"], a["ci_low"], a["missing_datasets"], a["partial"]) == (2, 0, 0, [], False)
    assert a["ci_high"] > 0.15
    assert (b["missing_datasets"], b["accuracy"], b["ci_low"], b["ci_high"]) == (["y"], None, None, None)
    assert json.loads(printed(run, "--json").stdout)[0]["average_ci_high"] == pytest.approx(a["ci_high"])


def test_a_benchmark_given_twice_adds_no_certainty(home):
    run = add_run(home, [r for name in "xy" for r in marked(*"1" * 20, *"0" * 20, dataset=name)]).run_id
    [row] = mathmark.table(run).to_pylist()
    [seen] = mathmark.query("FROM suite_scores WHERE run_id = ?", [run])
    assert row["average_ci_low"] == seen["ci_low"] == pytest.approx(row["x_ci_low"])
    worse = add_run(home, [r for name in "xy" for r in marked(*"1" * 16, *"0" * 24, dataset=name)]).run_id
    rows = mathmark.compare(run, worse).to_pylist()
    assert [row["dataset"] for row in rows] == ["x", "y"] and "benchmarks share problems" in rows[0]["caveat"]


def test_unlike_columns_and_shared_problems_are_named(home):
    twice = marked("1", "0", model="a", dataset="whole") + marked("1", model="a", dataset="part")
    run = add_run(home, twice + marked("1", model="b", dataset="whole")).run_id
    text = printed(run).stderr
    assert "On whole the rows differ in number of problems (1 to 2)" in text
    assert "part and whole have 1 of their problems in common" in text
    assert "the rows differ in number of problems" in printed(run, "--format", "csv").stdout


def test_the_doubts_about_several_runs_inputs_are_one_sentence(home):
    runs = [add_run(home, marked("1"), tables={"input_warnings": [{"message": "Dates."}]}).run_id for _ in range(3)]
    said = printed(*runs).stderr
    assert said.count("Reading the input") == 1 and "of 3 runs gave 3 warnings; their reports" in said


def test_checkpoints_are_rows_of_their_own_and_points_of_a_curve(home):
    runs = []
    for step, right in ((200, 8), (0, 2), (1000, 9)):
        model = {"name": "vllm/a~b", "step": step, "revision": f"r{step}", "tags": ["grpo"]}
        replies = scored("vllm/a~b", "x", right, 10) + scored("vllm/a~b", "y", 5, 10)
        runs.append(add_run(home, replies, protocol={"models": {"vllm/a~b": model}}).run_id)
    rows = json.loads(printed("--model-tag", "grpo", "--json").stdout)
    assert [(row["model"], row["x"]) for row in rows] == [
        (f"vllm/a~b (step {step})", share) for step, share in ((0, 0.2), (200, 0.8), (1000, 0.9))
    ]
    sql = "SELECT step, revision, accuracy FROM checkpoint_scores WHERE 'grpo' IN tags AND dataset = 'x' ORDER BY 1"
    assert [tuple(row.values()) for row in mathmark.query(sql)][1] == (200, "r200", 0.8)
    figures = {item.name: item.spec for item in report_items(home, runs) if hasattr(item, "spec")}
    points = figures["training-average"]["data"]["values"]
    assert [(point["at"], point["value"]) for point in points] == [(0, 0.35), (200, 0.65), (1000, 0.7)]
    assert {"training-x", "training-y"} < figures.keys()


def test_thinking_is_counted_and_caps_cut_the_longer_replies(home):
    thought = {"response": "It is 5.", "reasoning": "so  then\n\n" * 500, "reasoning_tokens": 1200, "model": "beside"}
    inline = {"response": "<think>a b c d</think> It is 5.", "words": 3, "model": "inline"}
    lengths = [(100, True), (128, True), (129, False), (600, True), (None, True)]
    replies = [{"problem": n, "correct": ok, "output_tokens": size} | thought for n, (size, ok) in enumerate(lengths)]
    run = add_run(home, [*replies, {"problem": 0, "correct": True} | inline]).run_id

    def rows(columns, view):
        return [
            tuple(row.values())
            for row in mathmark.query(f"SELECT {columns} FROM {view} WHERE run_id = ? ORDER BY 1", [run])
        ]

    assert rows("model, words, thinking_words, answer_words, reasoning_tokens", "answering_style") == [
        ("beside", 1003, 1000, 3, 1200),
        ("inline", 7, 4, 3, None),
    ]
    assert rows("up_to_tokens, graded, accuracy", "accuracy_by_length") == [(128, 2, 1), (256, 1, 0), (1024, 1, 1)]
    assert rows("cap, over_cap, accuracy", "accuracy_under_caps") == [
        (64, 4, 0), (128, 2, 0.5), (256, 1, 0.5), (512, 1, 0.5), (600, 0, 0.75)
    ]  # fmt: skip
    [caps] = [item for item in report_items(home, [run]) if item.name == "caps" and hasattr(item, "method")]
    assert "assume that the model would have written the same" in caps.method and "left out: 2." in caps.caveat


# Each benchmark is (problems, samples, true accuracy).
DESIGNS = {
    "usual": [(30, 32, 0.4), (30, 32, 0.3), (500, 1, 0.85), (40, 8, 0.7)],
    "tiny": [(4, 1, 0.8), (5, 1, 0.5)],
    "tiny, sampled": [(4, 16, 0.8), (6, 8, 0.3)],
    "near none": [(30, 16, 0.02), (30, 16, 0.01), (15, 1, 0.03)],
    "near all": [(10, 1, 0.97), (30, 4, 0.99), (200, 1, 0.98)],
    "many small": [(10, 1, 0.05)] * 8,
    "both ends": [(30, 8, 0.02), (300, 1, 0.98)],
    "lopsided": [(5, 1, 0.1), (300, 1, 0.6), (300, 1, 0.5)],
}


@pytest.mark.parametrize("design", DESIGNS)
def test_the_interval_of_the_average_covers_the_truth(design):
    rng, trials, parts = np.random.default_rng(0), 2000, []
    for number, (problems, samples, truth) in enumerate(DESIGNS[design]):
        # Most problems are nearly always or nearly never solved, as on real benchmarks.
        hits = rng.binomial(samples, rng.beta(truth, 1 - truth, trials * problems))
        suite = np.repeat(np.arange(trials), problems)
        parts.append(
            pa.table({"suite": suite, "dataset": 0 * suite + number, "hits": hits, "tries": 0 * hits + samples})
        )
    with duckdb.connect(config={"threads": 1}) as connection:
        views = files("mathmark.schemas") / "views"
        connection.execute((views / "00_intervals.sql").read_text())
        connection.execute((views / "32_suites.sql").read_text().partition("CREATE VIEW")[0])
        connection.register("drawn", pa.concat_tables(parts))
        connection.execute(
            """CREATE TABLE cells AS SELECT suite, dataset, count(*) AS problems, share(hits, tries) AS accuracy,
            share_low(hits, tries) AS ci_low, share_high(hits, tries) AS ci_high, false AS partial,
            NULL::DOUBLE AS could_end_low, NULL::DOUBLE AS could_end_high, false AS share_problems
            FROM drawn GROUP BY suite, dataset"""
        )
        [(coverage,)] = connection.execute(
            "SELECT avg((? BETWEEN ci_low AND ci_high)::INT) FROM suite_average('cells')",
            [float(np.mean([truth for *_, truth in DESIGNS[design]]))],
        ).fetchall()
    print(design, coverage)
    assert coverage > 0.93
    assert design != "usual" or coverage < 0.975
