"""An accuracy that lacks replies is never ranked or shown as a whole one: it has the range that it could end in."""

import csv
import io
import json

import pytest
from click.testing import CliRunner

import mathmark
from mathmark.cli.app import cli
from mathmark.home import Home
from mathmark.report.export import report_items, table_text, write_item
from mathmark.stages.summary import write_outputs
from mathmark.warehouse.runs import FAILED_IN_FILE, REPORTING, WHOLE_RUN, find_run, list_runs
from support.warehouse import add_run, marked, plan

SAID = "is partial: it has 190 of 440 expected replies"
RANGE = "50.0% to 100.0% (partial)"


def replies(model, pattern, dataset="sums", **shared):
    """A character for each problem: 1 is right, 0 wrong, and x a failed call."""
    return [
        {"problem": n, "problem_id": f"{dataset}{n}", "stem_id": f"{dataset}{n}", "model": model, "dataset": dataset}
        | {"outcome": {"1": "correct", "0": "wrong", "x": "call_failed"}[mark], "subject": "AB"[n >= 50]}
        | shared
        for n, mark in enumerate(pattern)
    ]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = Home.at(tmp_path_factory.mktemp("partial"))
    steady = replies("steady", "11110" * 20)
    for name, pending in {"reporting": REPORTING, "judging": "judging"}.items():
        add_run(home, steady, name=name, status="incomplete", pending=[pending])
    imported = {"kind": "import", "status": "incomplete"}
    add_run(home, replies("steady", "11110" * 19 + "1111x"), name="hole", pending=[FAILED_IN_FILE], **imported)
    add_run(home, replies("steady", "1" * 50 + "x" * 50), name="holes", pending=[FAILED_IN_FILE], **imported)
    add_run(home, replies("steady", "0" * 98 + "xx"), name="collapsed", pending=[FAILED_IN_FILE], **imported)
    add_run(home, replies("steady", "11"), name="reading", pending=[WHOLE_RUN], **imported)
    going = steady + replies("flaky", "1" * 50 + "x" * 50) + replies("slow", "1" * 30)
    going += replies("steady", "1100000000", "few")
    planned = plan(["steady", "flaky", "slow", "last"], ["sums", "few"])
    add_run(home, going, name="going", status="incomplete", pending=[WHOLE_RUN], expected_replies=440, **planned)
    return home


def run(home, line, *more, code=0):
    result = CliRunner().invoke(cli, [*line.split(), *map(str, more)], env={"MATHMARK_HOME": str(home.root)})
    assert result.exit_code == code, result.output
    return result


def figures(row, prefix=""):
    keys = (prefix.rstrip("_") or "accuracy", f"{prefix}could_end_low", f"{prefix}could_end_high")
    return tuple(None if row[key] in (None, "") else round(float(row[key]), 9) for key in keys)


def view(home, name, run_name, rest=""):
    return mathmark.query(f"FROM {name} WHERE run_id = ? {rest}", [find_run(home, run_name).run_id], home=home)


def test_failed_and_unasked_replies_leave_a_range_and_no_rank(home):
    rows = view(home, "leaderboard", "going", "AND dataset = 'sums' ORDER BY accuracy DESC, model")
    assert [(row["model"], row["partial"], row["missing"], row["problems"], figures(row)) for row in rows] == [
        ("steady", False, 0, 100, (0.8, None, None)),
        ("flaky", True, 50, 100, (None, 0.5, 1)),
        ("last", True, 100, 100, (None, 0, 1)),
        ("slow", True, 70, 100, (None, 0.3, 1)),
    ]
    assert [row["ci_low"] for row in rows[1:]] == [None] * 3
    [reading] = view(home, "leaderboard", "reading")
    assert (reading["partial"], reading["missing"], figures(reading)) == (True, None, (None, 0, 1))
    assert {row["run_id"] for row in mathmark.query("FROM leaderboard WHERE partial", home=home)} == {
        each.run_id for each in list_runs(home) if each.is_partial
    }


def test_a_reply_with_no_verdict_yet_is_missing(tmp_path):
    home = Home.at(tmp_path)
    late = {"response_id": "late", "model": "model", "dataset": "sums", "strategy": "cot", "problem_id": "p0"}
    late |= {"sample": 1, "attempt": 0, "response": "1", "cached": False}
    going = {"status": "incomplete", "pending": [WHOLE_RUN], "tables": {"responses": [late]}}
    add_run(home, marked("1"), **going, **plan(samples=2))
    [row] = mathmark.query("FROM leaderboard", home=home)
    assert (row["missing"], figures(row)) == (1, (None, 0.5, 1))


def test_the_other_views_have_the_range_or_say_so(home):
    by_subject = view(home, "accuracy_by_subject", "going", "AND model = 'flaky' AND dataset = 'sums' ORDER BY subject")
    assert list(map(figures, by_subject)) == [(1, None, None), (None, 0, 1)]
    averages = {row["model"]: figures(row) for row in view(home, "suite_scores", "going")}
    assert (averages["steady"], averages["flaky"]) == ((0.5, None, None), (None, 0.25, 1))
    assert figures(view(home, "checkpoint_scores", "holes")[0]) == (None, 0.5, 1)
    for name in ("scorer_accuracy", "false_working", "scot_scores", "answering_style"):
        assert {row["model"] for row in view(home, name, "going") if row["partial"]} == {"flaky", "slow"}


@pytest.mark.parametrize("command", ["leaderboard", "accuracy", "scaling", "table"])
def test_commands_print_the_range(home, command):
    result = run(home, f"{command} going")
    assert SAID in result.stderr and RANGE in result.stdout
    assert "100.0%" not in result.stdout.replace("to 100.0% (partial)", "")
    result = run(home, f"{command} judging --json")
    assert "partial" not in result.stderr and "is incomplete" in result.stderr
    assert {row["partial"] for row in json.loads(result.stdout)} == {False}


def test_the_summary_and_the_table_in_files(home):
    summary = write_outputs(home, find_run(home, "going"))
    lines = [json.loads(line) for line in (summary.folder / "summary.jsonl").read_text().splitlines()]
    ranked = [(row["model"], figures(row)) for row in lines if row["dataset"] == "sums"]
    assert ranked[:2] == [("steady", (0.8, None, None)), ("flaky", (None, 0.5, 1))]
    assert SAID in summary.report.read_text()
    steady, flaky, *_ = csv.DictReader(io.StringIO(run(home, "table going --format csv").stdout))
    assert (figures(flaky, "sums_"), figures(flaky, "average_")) == ((None, 0.5, 1), (None, 0.25, 1))
    assert figures(steady, "average_") == (0.5, None, None) and SAID in flaky["caveat"]
    assert RANGE in run(home, "table going --format markdown --no-intervals").stdout


def test_pass_at_k_has_a_range_that_holds_every_ending(tmp_path):
    def curve(last):
        ending = {"problem": 0, "sample": 3} | ({"outcome": "call_failed"} if last == "x" else {"correct": last == "1"})
        run = add_run(Home.at(tmp_path), [*marked("100", "0000"), ending])
        return mathmark.scaling(run, method="pass", home=tmp_path).to_pylist()

    for partial, wrong, right in zip(*map(curve, "x01"), strict=True):
        assert partial["accuracy"] is None
        assert partial["could_end_low"] <= wrong["accuracy"] <= right["accuracy"] <= partial["could_end_high"] + 1e-12
        assert partial["k"] > 1 or figures(partial) == (None, wrong["accuracy"], right["accuracy"])


def test_a_gap_is_real_only_if_it_holds_however_the_missing_replies_end(home):
    [gap] = json.loads(run(home, "compare reporting holes --json").stdout)
    assert (gap["difference"], gap["significant"], gap["partial"]) == (None, False, True)
    assert (gap["could_end_low"], gap["could_end_high"], gap["problems"]) == (-0.3, 0.2, 100)
    assert "could end -80.0 to -78.0 points" in run(home, "compare reporting collapsed").stdout


@pytest.mark.parametrize(
    ("line", "code", "said"),
    [
        ("reporting steady@going --threshold 0.02", 1, "cannot pass"),
        ("reporting hole --threshold 0.02 --floor 0.8", 0, "passed"),
        ("reporting holes --threshold 0.02", 3, "could end -30.0 to +20.0"),
        ("reporting collapsed --threshold 0.02", 1, "However they turn out"),
        ("holes --floor 0.9", 3, "could take to 50.0%"),
        ("collapsed --floor 0.1", 1, "has 0.0% to 2.0% on sums, below the floor"),
    ],
)
def test_the_gate_passes_only_what_missing_replies_cannot_change(home, line, code, said):
    assert said in run(home, f"compare {line}", code=code).stderr


def test_the_list_of_runs_counts_the_replies(home):
    result = run(home, "runs")
    assert "190 of 440 expected replies" in result.stdout
    assert [row["replies_so_far"] for row in json.loads(run(home, "runs --json").stdout)][::6] == [190, None]


def test_a_run_that_lacks_only_its_report_is_whole(home, tmp_path):
    run(home, "report reporting --out", tmp_path / "whole.html")
    page = (tmp_path / "whole.html").read_text().partition("<script")[0]
    assert "incomplete" not in page and "partial" not in page and ">complete<" in page


def test_every_export_carries_it(home, tmp_path):
    items = report_items(home, ["going"])
    assert all(SAID in item.caveat for item in items)
    tables = {item.name: item for item in items if hasattr(item, "rows")}
    assert RANGE in table_text(tables["leaderboard"], "markdown")
    assert r"50.0\% to 100.0\%" in table_text(tables["leaderboard"], "latex")
    assert "flaky (partial)" in table_text(tables["style"], "markdown")
    [chart] = [item for item in items if item.name == "leaderboard-sums"]
    points = [(each["series"], each["value"], each["low"], each["high"]) for each in chart.spec["data"]["values"]]
    assert points[0][:2] == ("steady", 0.8) and points[1] == ("flaky", None, 0.5, 1)
    write_item(chart, "svg", tmp_path / "figure.svg", titled=False)
    drawing = (tmp_path / "figure.svg").read_text()
    assert "is partial" in drawing and drawing.count('stroke-dasharray="2,5"') == 3


def test_a_partial_run_displaces_no_point_of_a_curve(tmp_path):
    home, runs = Home.at(tmp_path), []
    for step, pattern in ((1, "1000"), (2, "1100"), (2, "11xx"), (3, "111x")):
        runs.append(add_run(home, replies("m", pattern), protocol={"models": {"m": {"step": step}}}).run_id)
    [table] = [item for item in report_items(home, runs) if item.name == "training" and hasattr(item, "rows")]
    assert list(map(figures, table.rows)) == [(0.25, None, None), (0.5, None, None), (None, 0.75, 1)]


def test_doubts_about_the_input_and_the_verdicts_go_with_the_figures(tmp_path):
    home = Home.at(tmp_path)
    aside = {"source": "sums", "source_row": 9, "reason": "no question", "content": "{}"}
    tables = {"input_warnings": [{"message": "A column looks like dates."}], "rejected_rows": [aside]}
    add_run(home, [each | {"sure": each["problem"] > 0} for each in replies("m", "1110")], tables=tables)
    said = run(home, "table --format csv").stdout
    assert "gave 1 warning and set 1 row aside" in said and "m on sums within 50.0% to 75.0%" in said
    assert all("gave 1 warning" in item.caveat for item in report_items(home, []))
    assert "could take to 50.0%" in run(home, "compare latest --floor 0.7", code=3).stderr
    run(home, "compare latest --floor 0.5")
