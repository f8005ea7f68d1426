import json

import pytest

from mathmark.errors import InputError
from mathmark.files.cells import read_count, read_number, read_verdict
from mathmark.files.columns import FileTable
from mathmark.files.resolver import Resolver

ALIASES = {"question": ("problem",), "reference": ("correct answer", "answer"), "marks": ()}


def match_columns(headers, chosen):
    return Resolver("f", headers, [], ALIASES).resolve(chosen, (), ())


def test_headers_match_in_any_spelling_and_by_rank():
    headers = ["PROBLEM ", "Answer", "Correct_Answer", "Marks (0-5)"]
    assert match_columns(headers, {}) == {
        "question": "PROBLEM ",
        "reference": "Correct_Answer",
        "marks": "Marks (0-5)",
    }


def test_the_users_choice_wins_and_can_leave_a_field_out():
    chosen = {"Answer": "problem", "marks": ""}
    assert match_columns(["Problem", "answer", "marks"], chosen) == {"reference": "Problem"}


@pytest.mark.parametrize(
    ("chosen", "message"),
    [({"refrence": "a"}, "fields are question, reference"), ({"marks": "b"}, "no such column. It has: 'a'")],
)
def test_a_mistaken_choice_lists_what_exists(chosen, message):
    with pytest.raises(InputError, match=message):
        match_columns(["a"], chosen)


def test_json_keys_may_change_case_or_appear_late(tmp_path):
    rows = [{"problem": "a"}] * 1500 + [{"Problem": "b", "marks": 2}]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert list(FileTable.read(tmp_path / "a.jsonl", ALIASES))[-1].fields == {"question": "b", "marks": "2"}


@pytest.mark.parametrize(
    ("read", "cells", "value"),
    [
        (read_verdict, ["TRUE", "1", "1.0", " yes", "Y", "Correct", "WAHR"], True),
        (read_verdict, ["False", "0", "no", "wrong", "falsch"], False),
        (read_verdict, ["", " ", "N/A"], None),
        (read_number, ["-2.5", "-2,5", "−2.5", "－２．５", " -25e-1 "], -2.5),
        (read_number, ["", "NaN"], None),
        (read_count, ["1200", "1200.0", "1,200", "1.200", "1 200"], 1200),
    ],
)
def test_cells_in_their_usual_spellings(read, cells, value):
    assert {read(cell) for cell in cells} == {value}


@pytest.mark.parametrize(
    ("read", "cell"),
    [(read_verdict, "0.5"), (read_number, "inf"), (read_number, "1,2,3"), (read_count, "-1")],
)
def test_unreadable_cells_are_refused(read, cell):
    with pytest.raises(InputError, match=cell):
        read(cell)
