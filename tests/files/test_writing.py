import csv
import io
import json
from datetime import UTC, datetime

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mathmark.errors import InputError
from mathmark.files.reading import read_rows
from mathmark.files.writing import write_csv, write_rows

SUFFIXES = [".csv", ".tsv", ".xlsx", ".jsonl", ".json"]
AWKWARD = [
    "=1+1",
    "+x",
    "-x",
    "@a",
    "'=1",
    "''-5",
    " =1",
    "\t=1",
    "\r",
    "a\r\nb",
    "-5",
    "007",
    "1/2",
    "1,000",
]
AWKWARD += ["a\x02\x00b", "_x0002_", "_x005F_", "#N/A", "0,5", " pad ", '"q"', "a;b|c", "", "😀", "\uffff"]


def round_trip(path, texts):
    write_rows(path, ["n", "text"], enumerate(texts))
    return [row.cells["text"] for row in read_rows(path, expected=["n", "text"])]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_awkward_and_long_text_comes_back_unchanged(tmp_path, suffix):
    texts = [*AWKWARD, "=" + "x" * 70_000, "😀\x01" * 20_000]
    assert round_trip(tmp_path / f"out{suffix}", texts) == texts


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.lists(st.text() | st.text("'=-+@ \t\r\n\",;_x05F"), min_size=1, max_size=20))
def test_any_text_comes_back_unchanged(tmp_path_factory, suffix, texts):
    assert round_trip(tmp_path_factory.mktemp("out") / f"out{suffix}", texts) == texts


def test_csv_cells_cannot_start_a_formula_but_numbers_stay_numbers():
    stream = io.StringIO()
    write_csv(stream, ["=head"], [["=1+1"], ["-2+3"], ["@x"], ["\t=1"], [-5], ["-0.5"]])
    cells = [cell for (cell,) in csv.reader(io.StringIO(stream.getvalue()))]
    assert cells == ["'=head", "'=1+1", "'-2+3", "'@x", "'\t=1", "-5", "-0.5"]


def test_xlsx_cells_keep_their_types_and_fit(tmp_path):
    write_rows(tmp_path / "a.xlsx", list("abcdef"), [["=1+1", -5, 0.25, True, 10**20, "😀" * 20_000]])
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active[2]
    assert [(cell.value, cell.data_type) for cell in cells[:5]] == [
        *[("=1+1", "s"), (-5, "n"), (0.25, "n"), (True, "b"), (str(10**20), "s")]
    ]
    assert [len(cell.value) for cell in cells[5:]] == [10_000, 10_000]


def test_other_values_are_written_plainly(tmp_path):
    row = [datetime(2026, 1, 2, 3, 4, tzinfo=UTC), [0.5, "é"], None, float("nan")]
    write_rows(tmp_path / "a.json", list("abcd"), [row])
    write_rows(tmp_path / "a.xlsx", list("abcd"), [row])
    moment = "2026-01-02T03:04:00+00:00"
    assert json.loads((tmp_path / "a.json").read_bytes()) == [{"a": moment, "b": [0.5, "é"], "c": None, "d": None}]
    assert next(read_rows(tmp_path / "a.xlsx")).cells == {"a": moment, "b": '[0.5, "é"]', "c": "", "d": ""}


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def failing():
        yield ["new"]
        raise RuntimeError

    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(RuntimeError):
        write_rows(tmp_path / "a.csv", ["a"], failing())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_unknown_suffix_lists_the_formats(tmp_path):
    with pytest.raises(InputError, match=r"\.jsonl"):
        write_rows(tmp_path / "a.doc", ["a"], [])
