import json
import zipfile
from datetime import datetime, time

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mathmark.errors import InputError
from mathmark.files import rows as limits
from mathmark.files.reading import read_rows

EXPECTED = ("question", "answer")
CLEAN = [{"question": "Half of 1, please?", "answer": "0.5"}, {"question": "Two\nlines", "answer": "007"}]


def read(path, **options):
    return [row.cells for row in read_rows(path, expected=EXPECTED, **options)]


def saved(folder, name, text, encoding="utf-8"):
    path = folder / name
    path.write_bytes(text.encode(encoding))
    return path


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


@pytest.mark.parametrize(
    "text",
    [
        'question,answer\n"Half of 1, please?",0.5\n"Two\nlines",007\n',
        '\ufeffquestion,answer\r\n"Half of 1, please?",0.5\r\n"Two\nlines",007',
        'question,answer\r"Half of 1, please?",0.5\r"Two\nlines",007\r',
        'question;answer\nHalf of 1, please?;0,5\n"Two\nlines";007\n',
        'sep=;\nquestion;answer\nHalf of 1, please?;0,5\n"Two\nlines";007\n',
        'question\tanswer\nHalf of 1, please?\t0.5\n"Two\nlines"\t007\n',
        'Quiz 3, "spring", draft,\n\nAuthor,Ann\nquestion,answer\n"Half of 1, please?",0.5\n,\n"Two\nlines",007\n',
        'question, answer\n"Half of 1, please?", "0.5"\n"Two\nlines", 007\n',
        'question,answer\n"Half of 1, please?",0.5,,\n"Two\nlines",007,\n',
    ],
)
def test_csv_as_people_save_it_gives_the_clean_rows(tmp_path, text):
    assert read(saved(tmp_path, "bank.csv", text)) == CLEAN


@pytest.mark.parametrize("suffix", [".json", ".jsonl"])
@pytest.mark.parametrize(
    "text",
    [
        json.dumps(CLEAN, indent=1),
        "\n\n".join(map(json.dumps, CLEAN)),
        json.dumps({"runs": [{"seed": 1}], "data": {"rows": CLEAN}}, indent=1),
        json.dumps({name: [row[name] for row in CLEAN] for name in EXPECTED}, indent=1),
        json.dumps({name: dict(enumerate(row[name] for row in CLEAN)) for name in EXPECTED}, indent=1),
    ],
)
def test_json_in_any_usual_shape(tmp_path, text, suffix):
    assert read(saved(tmp_path, f"bank{suffix}", text)) == CLEAN


def test_rows_are_numbered_as_their_author_sees_them(tmp_path):
    table = saved(tmp_path, "a.csv", 'Title\n\nquestion,answer\n"a\nb",1\n\nc,2\n')
    lines = saved(tmp_path, "a.jsonl", '{"question": "a"}\n\n{"question": "c"}\n')
    assert [row.number for row in read_rows(table, expected=EXPECTED)] == [4, 6]
    assert [row.number for row in read_rows(lines)] == [1, 3]


def test_json_values_keep_their_spelling(tmp_path):
    text = '{"a": 1.10, "b": 1e5, "c": true, "d": null, "e": NaN, "f": [2.50], "g": "\\ud83d"}'
    assert read(saved(tmp_path, "a.jsonl", text)) == [
        {"a": "1.10", "b": "1e5", "c": "true", "d": "", "e": "", "f": ["2.50"], "g": "?"}
    ]


def test_parquet_values_become_text(tmp_path):
    columns = {"a": pa.array([0.1], pa.float32()), "b": [1e-7], "c": [7], "d": [None], "e": [[1, 2]]}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet") == [{"a": "0.1", "b": "0.0000001", "c": "7", "d": "", "e": [1, 2]}]


def test_only_a_plain_decimal_comma_is_converted(tmp_path, caplog):
    answers = ["-2,75", "0,125", "1,000", "1, 2", "(1,2)", "1/2", "3-4", "1.250"]
    path = saved(tmp_path, "a.csv", "question;answer\n" + "".join(f"q;{answer}\n" for answer in answers))
    assert [row["answer"] for row in read(path)] == ["-2.75", "0.125", "1.000", *answers[3:-1], "1250"]
    assert "read with decimal commas" in caplog.text


def test_a_semicolon_file_with_decimal_points_keeps_its_commas(tmp_path):
    path = saved(tmp_path, "a.csv", "question;answer\nroots;1,2\nhalf;0.5\n")
    assert [row["answer"] for row in read(path)] == ["1,2", "0.5"]


def test_commas_in_a_one_column_file_are_text(tmp_path):
    path = saved(tmp_path, "a.csv", 'question\nAdd 1, 2; then 3\n"Add 4, 5"\n')
    assert read(path) == [{"question": "Add 1, 2; then 3"}, {"question": "Add 4, 5"}]


def test_another_encoding_is_named_not_guessed(tmp_path):
    path = saved(tmp_path, "a.csv", "question,answer\ncafé,1\n", "cp1252")
    with pytest.raises(InputError, match="--encoding"):
        read(path)
    with pytest.raises(InputError, match="not a text encoding"):
        read(path, encoding="hex")
    assert read(path, encoding="cp1252") == [{"question": "café", "answer": "1"}]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "question,answer\nbig,1,000\n", "row 2: it has 3 cells"),
        ("a.csv", 'question,answer\na,1\n"b,2\nc,3\n', "row 3: a cell opens with a quotation mark"),
        ("a.csv", "question,answer,answer\na,1,2\n", "two columns are called 'answer'"),
        ("a.jsonl", '{"question": "a"}\n{"question": "\\pi"}\n', "line 2 .* backslash twice"),
        ("a.jsonl", '{"question": "a"}\n3\n', "row 2: a row must be an object"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", '{"test": [{"question": "a"}], "train": [{"question": "b"}]}', "Choose one with --sheet"),
        ("a.xlsx", "question,answer", "not a readable xlsx"),
        ("a.parquet", "question,answer", "not a readable Parquet"),
        ("a.xls", "", "Save it as one of"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_files_name_their_fault(tmp_path, name, text, message):
    with pytest.raises(InputError, match=f"^mine.*{message}"):
        read(saved(tmp_path, name, text), shown_as="mine")


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(InputError, match="Check the path"):
        read(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="not a file"):
        read(tmp_path)


@pytest.mark.parametrize(("name", "row"), [("a.csv", "question,answer\nq,%s"), ("a.jsonl", '{"answer": "%s"}')])
def test_an_oversized_cell_is_refused(tmp_path, name, row):
    assert len(read(saved(tmp_path, name, row % ("9" * limits.MAX_CELL_CHARACTERS)))) == 1
    with pytest.raises(InputError, match="over the limit of 5,000,000"):
        read(saved(tmp_path, name, row % ("9" * (limits.MAX_CELL_CHARACTERS + 1))))


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "a.csv").open("wb") as stream:
        stream.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="the limit is"):
        read(tmp_path / "a.csv")


def test_the_sheet_and_header_are_found_by_their_columns(tmp_path):
    bank = [["Quiz"], [], ["question", "answer"], ["Half of 1, please?", 0.5], [], ["Two\nlines", "007"]]
    assert read(workbook(tmp_path, Notes=[["Read me", "first"]], Bank=bank)) == CLEAN


def test_two_likely_sheets_need_a_choice(tmp_path):
    path = workbook(tmp_path, May=[EXPECTED, ["a", 1]], June=[EXPECTED, ["b", 2]])
    with pytest.raises(InputError, match="'May', 'June'"):
        read(path)
    with pytest.raises(InputError, match="no sheet 'July'"):
        read(path, sheet="July")
    assert read(path, sheet="june") == [{"question": "b", "answer": "2"}]


def test_xlsx_numbers_read_as_they_were_typed(tmp_path):
    typed = [(0.07, "0%"), (7, "000"), (1 / 3, "# ?/?"), (0.1 + 0.2, "General"), (1e-7, "General")]
    book = openpyxl.Workbook()
    book.active.append(EXPECTED)
    for number, (value, number_format) in enumerate(typed, 2):
        book.active.cell(number, 2, value).number_format = number_format
    book.save(tmp_path / "a.xlsx")
    assert [row["answer"] for row in read(tmp_path / "a.xlsx")] == ["7%", "007", "1/3", "0.3", "0.0000001"]


def test_xlsx_cells_that_became_dates_are_reported(tmp_path, caplog):
    rows = [EXPECTED, ["a", datetime(2026, 1, 2)], ["b", time(3, 4)], ["c", "#NAME?"], ["d", 4]]
    damage = [row.damaged for row in read_rows(workbook(tmp_path, Bank=rows), expected=EXPECTED)]
    assert damage == [{"answer": "a date"}, {"answer": "a time"}, {"answer": "an error"}, None]
    assert "row 2: '2026-01-02': the spreadsheet turned 'answer' into a date" in caplog.text


def test_spreadsheet_errors_are_reported_in_csv_too(tmp_path):
    rows = read_rows(saved(tmp_path, "a.csv", "question,answer\nItem #1,#NAME?\nItem #2,4\n"))
    assert [row.damaged for row in rows] == [{"answer": "an error"}, None]


def test_a_zip_that_is_no_workbook(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as archive:
        archive.writestr("notes.txt", "hello")
    with pytest.raises(InputError, match="not a readable xlsx"):
        read(tmp_path / "a.xlsx")


@pytest.mark.parametrize("question", ["Solve\n\\[ x = 1 \\]\n", "Halve 2, 4"])
def test_a_cell_that_runs_into_the_next_ones_quote_ends_there(tmp_path, caplog, question):
    text = f'id,question,answer,topic\n"1","{question},"$1, 2$",sets\n2,"Two\nlines",3,sums\n'
    first, second = read(saved(tmp_path, "a.csv", text))
    assert first == {"id": "1", "question": question, "answer": "$1, 2$", "topic": "sets"}
    assert second["question"] == "Two\nlines"
    assert "row 2: a cell lacked its closing quotation mark" in caplog.text


def test_an_open_quote_never_swallows_a_row(tmp_path):
    with pytest.raises(InputError, match="row 2: a cell opens with a quotation mark"):
        read(saved(tmp_path, "a.csv", 'id,question,answer\n1,"One,1\n2,Two,"2, 3"\n'))


def test_thousands_of_columns_are_refused_unless_they_are_empty(tmp_path):
    names = ",".join(f"c{number}" for number in range(20_000))
    for name, text in [
        ("a.csv", f"question,answer,{names}\nq,1,{names}\n"),
        ("b.csv", ",".join(["1"] * 20_000)),
        ("a.jsonl", json.dumps(dict.fromkeys(names.split(","), 1))),
    ]:
        with pytest.raises(InputError, match=r"20,00\d columns, and the limit is 2,000"):
            read(saved(tmp_path, name, text))
    padding = "," * 16_382
    assert read(saved(tmp_path, "a.csv", f"question,answer{padding}\nq,1{padding}\n")) == [
        {"question": "q", "answer": "1"}
    ]


def test_text_in_a_workbook_that_may_be_a_decimal_is_named(tmp_path, caplog):
    book = openpyxl.Workbook()
    for row in (["question", "answer"], ["a", "2,5"], ["b", "1,200"], ["c", 2.5]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert [row["answer"] for row in read(tmp_path / "a.xlsx")] == ["2,5", "1,200", "2.5"]
    assert "row 2: '2,5': the cell holds text, which is read as a list" in caplog.text
