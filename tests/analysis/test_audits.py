"""A random sample that people mark, and the figures that it corrects."""

import csv
import json

import numpy as np
import pytest
from click.testing import CliRunner

from mathmark.cli.app import cli
from mathmark.cli.review import review
from mathmark.cli.table import table
from mathmark.errors import InputError
from mathmark.home import Home
from mathmark.stages.summary import write_outputs
from mathmark.warehouse.carrying import carry_reviews
from mathmark.warehouse.packs import pack, unpack
from mathmark.warehouse.queries import query
from mathmark.warehouse.review_sheet import export_audit
from mathmark.warehouse.reviews import Review, record_reviews
from mathmark.warehouse.store import RunStore
from support.audits import audit, clustered, judged
from support.warehouse import add_run, marked


@pytest.mark.parametrize(
    ("problems", "samples", "truth", "out_of", "judge", "widest"),
    [
        (40, 6, 0.4, 1, "lenient", 0.97),
        (60, 4, 0.4, 7, "harsh", 0.95),
        (40, 6, 0.5, 1, "useless", 1.04),
        (240, 1, 0.02, 1, "useless", 1.05),
        (240, 1, 0.9, 1, "good", 0.9),
    ],
)
def test_fifty_reviews_cover_the_truth_and_lose_nothing_to_the_sample_alone(
    problems, samples, truth, out_of, judge, widest
):
    rng = np.random.default_rng(0)
    trial, problem, scores = clustered(rng, 600, problems, samples, truth, out_of)
    found = audit(trial, problem, scores, judged(rng, problem, scores, judge), 50, truth)
    assert found["coverage"] >= 0.93 and abs(found["bias"]) < 0.01 and found["against_sample"] < widest


def test_the_reviews_that_are_advised_halve_the_interval():
    rng = np.random.default_rng(0)
    trial, problem, scores = clustered(rng, 40, 3000, 1, 0.4)
    replies = trial, problem, scores, judged(rng, problem, scores, "lenient")
    first = audit(*replies, 60, 0.4)
    assert audit(*replies, 60 + first["reviews_to_halve"], 0.4)["width"] / first["width"] == pytest.approx(
        0.5, abs=0.05
    )


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("MATHMARK_HOME", str(tmp_path / "home"))
    return Home.at()


def proofs(count, **more):
    """The judge gives each 6 of 7."""
    proof = {"marked_by": "judge", "outcome": "ungradable", "reference": None, "marks": 7.0}
    judgement = {"mark": 5, "rubric_marks": 6.0, "comment": "GIVEAWAY"}
    return [proof | {"problem": problem, "judgements": [judgement], **more} for problem in range(count)]


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def drawn(home, run, size, seed=0):
    out = home.root / "drawn.csv"
    out.unlink(missing_ok=True)
    export_audit(home, run, out, size, seed=seed, dataset=None, model=None)
    return [row["response_id"] for row in rows_of(out)]


def give(home, run, ids, correct=True, reviewer="a", settles=False, **more):
    record_reviews(home, [Review(run, each, reviewer, correct, None, "here", **more) for each in ids], settles=settles)


def figures(home, run):
    [row] = query("FROM audited_scores WHERE run_id = ?", [run], home=home)
    return row


def test_a_blind_sheet_corrects_a_lenient_judge(home, tmp_path):
    run = add_run(home, [*proofs(40, reason="GIVEAWAY", extracted="GIVEAWAY"), *proofs(40, model="other")])
    sheet = tmp_path / "audit.csv"

    def command(*words):
        return CliRunner().invoke(review, list(map(str, words)), catch_exceptions=False).stderr

    assert "2 judged figures with no audit" in CliRunner().invoke(table).stderr
    command("export", "--audit", 20, "--out", sheet)
    rows = rows_of(sheet)
    assert sorted(row["model"] for row in rows) == ["model"] * 10 + ["other"] * 10
    assert "GIVEAWAY" not in sheet.read_text() and not {"marks_so_far", "outcome", "doubts"} & set(rows[0])
    with sheet.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row | ({"marks": 3.5} if row["model"] == "model" else {"verdict": "correct"}) for row in rows)
    said = command("import", sheet, "--reviewer", "a")
    assert "An audit of 10 replies puts model on sums (cot) at 50.0%" in said and "the machine gives 85.7%" in said
    summary = map(json.loads, (home.runs / run.run_id / "summary.jsonl").read_text().splitlines())
    # To call a proof right, with its marks hidden, is to give it all of them.
    assert {row["model"]: row["audited"] for row in summary} == {"model": 0.5, "other": 1}
    shown = CliRunner().invoke(table, ["--json"])
    assert {row["model"]: row["sums_audited"] for row in json.loads(shown.stdout)} == {"model": 0.5, "other": 1}
    assert "halve the interval" in shown.stderr and "no audit" not in shown.stderr
    assert "By the machine" in (home.runs / run.run_id / "report.html").read_text()
    give(home, run.run_id, [rows[0]["response_id"]], reviewer="b", settles=True, marks=1.0)
    assert query("SELECT sum(audited) AS audited FROM audited_scores", home=home) == [{"audited": 20}]
    with pytest.raises(InputError, match="no reply of that model"):
        command("export", "--audit", 5, "--model", "nobody", "--out", tmp_path / "none.csv")


def test_compare_gives_the_audit_and_a_floor_that_it_misses_is_not_passed(home):
    run = add_run(home, proofs(20)).run_id
    assert CliRunner().invoke(cli, ["compare", run, "--floor", "0.8"]).exit_code == 0
    give(home, run, drawn(home, run, 4), marks=3.5, audit_seed=0)
    held = CliRunner().invoke(cli, ["compare", run, "--floor", "0.7"])
    assert held.exit_code == 3 and "which an audit puts at 50.0%, below the floor" in held.stderr
    assert f"An audit of 4 replies puts model on sums in run {run} at 50.0%" in held.stderr


def test_an_audit_of_final_answers_is_not_offered_for_the_mean_mark(home):
    answers = [reply | {"problem": 10 + reply["problem"]} for reply in marked(*"1010", marks=2.0)]
    run = add_run(home, [*proofs(4), *answers]).run_id
    give(home, run, drawn(home, run, 3), audit_seed=0)
    assert "An audit of 3 replies" in CliRunner().invoke(table).stderr
    shown = CliRunner().invoke(table, ["--marks", "--json"])
    assert "sums_audited" not in shown.stdout and "--audit" not in shown.stderr
    assert "An audit does not cover them" in shown.stderr


def test_only_the_sample_counts_and_what_is_open_in_it_widens_the_interval(home, tmp_path):
    record = add_run(home, marked(*"10" * 30, marks=2.0))
    run = record.run_id
    first = drawn(home, run, 20)
    assert drawn(home, run, 30)[:20] == first != drawn(home, run, 20, seed=1)

    give(home, run, [f"r{number}" for number in range(1, 60, 2)])
    chosen = figures(home, run)
    assert (chosen["audited"], chosen["machine"], chosen["estimate"], chosen["ci_low"]) == (0, 0.5, None, None)
    assert drawn(home, run, 20) == first
    with pytest.raises(InputError, match="right or wrong"):
        give(home, run, first[:1], None, marks=1.0, audit_seed=0)

    give(home, run, first[:12], audit_seed=0)
    stopped = figures(home, run)
    assert (stopped["audited"], stopped["left_open"], stopped["machine"], stopped["estimate"]) == (12, 0, 0.5, 1)
    assert stopped["ci_low"] == pytest.approx(12 / (12 + 1.96**2), abs=1e-4)
    assert drawn(home, run, 8) == first[12:]

    give(home, run, first[-1:], audit_seed=0)
    skipped = figures(home, run)
    assert (skipped["audited"], skipped["left_open"]) == (13, 7) and skipped["ci_low"] < 0.55
    give(home, run, first[-1:], None, undo=True)
    assert figures(home, run) == stopped

    give(home, run, first[:1], False, "b", audit_seed=0)
    assert (figures(home, run)["audited"], figures(home, run)["left_open"]) == (11, 1)
    give(home, run, first[:1], settles=True)
    assert figures(home, run) == stopped

    pack(home, [record], tmp_path / "run.zip")
    unpack(Home.at(tmp_path / "other"), tmp_path / "run.zip", write_outputs)
    assert figures(Home.at(tmp_path / "other"), run) == stopped
    twin = add_run(home, marked(*"10" * 30, marks=2.0)).run_id
    assert carry_reviews(home, run, twin)["carried"] and figures(home, twin)["audited"] == 0

    store = RunStore(home, run)
    store.publish("verdicts", "mathmark", [row | {"outcome": "wrong"} for row in store.stored("verdicts")])
    assert figures(home, run) == stopped | {"machine": 0}


def test_marks_keep_the_note_and_decide_a_proof_at_either_end(home):
    run = add_run(home, proofs(1, judgements=[])).run_id
    record_reviews(home, [Review(run, "r0", "a", None, "A gap.", "here", 5.0)], settles=False)
    for marks, correct in ((7.0, True), (6.0, False), (7.0, True), (0.0, False)):
        give(home, run, ["r0"], None, marks=marks)
        assert query("SELECT correct, note FROM overrides", home=home) == [{"correct": correct, "note": "A gap."}]


def test_an_audit_gives_no_cell_to_a_figure_that_lacks_replies(home):
    run = add_run(home, [*marked(*"1010"), {"problem": 4, "outcome": "call_failed"}]).run_id
    give(home, run, drawn(home, run, 2), audit_seed=0)
    shown = CliRunner().invoke(table, ["--json"])
    [row] = json.loads(shown.stdout)
    assert row["partial"] and "sums_audited" not in row and "(partial) at 100.0%" in shown.stderr
