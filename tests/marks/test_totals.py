"""Totals, spreads and carried reviews, on runs written straight into a warehouse."""

import json

import pytest
from click.testing import CliRunner

from mathmark import query
from mathmark.cli.app import cli
from mathmark.datasets.specs import FileSpec
from mathmark.errors import InputError
from mathmark.home import Home
from mathmark.warehouse.carrying import carry_reviews
from mathmark.warehouse.review_sheet import read_sheet
from mathmark.warehouse.reviews import Review, record_reviews
from mathmark.warehouse.runs import WHOLE_RUN
from support.warehouse import add_run, plan


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("MATHMARK_HOME", str(tmp_path))
    return Home.at()


def part(number, label, marks, outcomes, **more):
    names = {"1": "correct", "0": "wrong", "x": "call_failed"}
    shared = {"problem": number, "source_id": label, "stem_id": label[0], "marks": marks, **more}
    return [shared | {"sample": sample, "outcome": names[each]} for sample, each in enumerate(outcomes)]


def test_the_total_stays_true_when_calls_fail_or_replies_are_missing(home):
    replies = [*part(0, "1a", 2.0, "110"), *part(1, "1b", 4.0, "01x"), *part(2, "2", 6.0, "11")]
    replies += [*part(0, "1a", 2.0, "1", model="slow", sure=False), *part(3, "3", None, "000")]
    replies += part(4, "0", None, "111", bonus_marks=5.0)
    add_run(home, replies, status="incomplete", pending=[WHOLE_RUN], **plan(["model", "slow"], samples=3))
    result = CliRunner().invoke(cli, ["marks", "--pass-mark", "75%", "--json"])
    model, slow = json.loads(result.stdout)
    figures = ["marks_awarded", "marks_open", "marks_available", "whole_samples", "marks_low", "marks_high"]
    assert [model[key] for key in figures] == pytest.approx([20 / 3, 10 / 3, 12, 2, 8, 12])
    assert [slow[key] for key in figures[:3]] == pytest.approx([2 / 3, 34 / 3, 12])
    assert (model["result"], model["samples"], model["samples_passed"], model["partial"]) == ("open", 3, 1, True)
    lines = [(line["question"], line["part"], line["marks_low"], line["marks_high"]) for line in model["questions"]]
    assert lines == [("1", None, 2, 6), ("1", "1a", 0, 2), ("1", "1b", 0, 4), ("2", None, 6, 6), ("0", None, 5, 5)]
    assert "not sure of 1 of those, worth 2 marks" in result.stderr
    assert model["questions"][-1]["bonus"] and "leave out 1 bonus problem" in result.stderr
    assert "These marks are partial" in result.stderr and "1 problem with no marks" in result.stderr
    assert "6.67/12, 3.33 open" in CliRunner().invoke(cli, ["marks", "--pass-mark", "90"]).stdout
    assert "write 40" in CliRunner().invoke(cli, ["marks", "--pass-mark", "0.4"]).stderr


def test_each_sitting_counts_its_own_best_questions(home):
    def optional(number, label, marks, outcomes):
        return part(number, label, marks, outcomes, question_label=label[0], choice_group="best 2", choice_count=2)

    replies = [*part(0, "1", 5.0, "110"), *optional(1, "2a", 4.0, "101"), *optional(2, "2b", 6.0, "100")]
    replies += [*optional(3, "3", 10.0, "110"), *optional(4, "4", 10.0, "01x")]
    add_run(home, replies, **plan(samples=4))
    sittings = query("SELECT marks_awarded, marks_lost FROM sample_marks ORDER BY sample")
    assert [tuple(row.values()) for row in sittings] == [(25, 0), (25, 0), (4, 11)]
    [paper] = json.loads(CliRunner().invoke(cli, ["marks", "--pass-mark", "60", "--json"]).stdout)
    figures = ["marks_awarded", "marks_open", "marks_available", "marks_low", "samples_passed", "samples_failed"]
    assert [paper[key] for key in figures] == [54 / 4, 35 / 4, 25, 25, 2, 1]
    assert paper["result"] == "open" and "counts only its best 2" in paper["caveat"]


def test_a_paper_in_a_suite_is_marked_over_its_own_number_of_samples(home):
    replies = [*part(0, "1", 6.0, "1", dataset="a/once"), *part(0, "1", 6.0, "11", dataset="six")]
    planned = plan(samples=3)
    planned["protocol"] |= {"datasets": {"a/once": {"samples": 1}, "six": {"samples": 6}, "usual": {}}}
    add_run(home, [*replies, *part(0, "1", 6.0, "110", dataset="usual")], **planned)
    rows = query("SELECT marks_awarded, marks_open FROM paper_marks ORDER BY dataset")
    assert [tuple(row.values()) for row in rows] == [(6, 0), (2, 4), (4, 0)]


def test_a_saved_baseline_says_what_people_changed(home, tmp_path):
    run_id = add_run(home, part(0, "1", 6.0, "10")).run_id
    record_reviews(home, [Review(run_id, "r1", "first", True, None, "here")], settles=False)
    CliRunner().invoke(cli, ["compare", run_id, "--save-baseline", file := str(tmp_path / "saved.json")])
    other = add_run(home, part(0, "1", 6.0, "10")).run_id
    assert "people changed 1 verdict" in CliRunner().invoke(cli, ["compare", file, other]).stderr


def test_a_review_is_carried_only_to_the_identical_reply_to_the_same_problem(home):
    proof = {"problem": 3, "marked_by": "judge", "outcome": "ungradable", "marks": 10.0}
    replies = [{"problem": number, "correct": False, "marks": 4.0} for number in range(3)]
    first = add_run(home, [*replies, proof | {"judgements": [{"mark": 3, "rubric_marks": 6.0}]}]).run_id
    changed = [
        proof,
        replies[0] | {"model": "renamed"},
        replies[1] | {"response": "Other."},
        replies[2] | {"reference": "9"},
    ]
    second = add_run(home, changed).run_id
    reviews = [Review(first, f"r{n}", "first", n < 3, None, "", marks=3 if n < 3 else None) for n in range(4)]
    record_reviews(home, reviews, settles=False)
    assert carry_reviews(home, first, second) == {
        "carried": 2,
        "no reply there is identical": 1,
        "the reference, scheme or marks differ": 1,
    }
    marks = query("SELECT marks_awarded FROM reply_marks WHERE run_id = ? ORDER BY response_id", [second])
    assert [row["marks_awarded"] for row in marks] == [6, 3, 0, 0]
    assert "carried" not in carry_reviews(home, first, second)


@pytest.mark.parametrize(
    ("verdict", "marks", "expected"),
    [
        ("", "2,5", (None, 2.5, False)),
        ("Wrong", "3 / 4", (False, 3, False)),
        ("", "0", (None, 0, False)),
        ("correct", "1 mark", (True, 1, False)),
        ("Undo", "", (None, None, True)),
        ("", "1/2", "row 2: the marks '1/2' are not a number from 0 to 4"),
        ("", "most", "row 2: the marks 'most'"),
        ("3", "", "part marks go under marks"),
        ("", "", "has no verdicts"),
    ],
)
def test_marks_in_a_sheet(tmp_path, verdict, marks, expected):
    path = tmp_path / "sheet.csv"
    path.write_text(f"verdict;marks;marks_so_far;out_of;run_id;response_id\n{verdict};{marks};1;4;run;r1\n")
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            read_sheet(FileSpec(source=str(path)), "first")
    else:
        [review] = read_sheet(FileSpec(source=str(path)), "first")
        assert (review.correct, review.marks, review.undo) == expected
