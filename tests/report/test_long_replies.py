"""Reading a run whose replies are larger than the memory that DuckDB is given."""

import csv
import json
import re

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from mathmark.analysis.session import analysis_session
from mathmark.cli.reading import errors
from mathmark.home import Home
from mathmark.warehouse import queries
from mathmark.warehouse.integrity import damaged_files
from mathmark.warehouse.layout import run_files
from mathmark.warehouse.review_sheet import export_sheet
from mathmark.warehouse.runs import list_runs
from support.warehouse import add_run

REPLIES = 600


def text(problem):
    return f"Start {problem}. " + "Let me think again. " * 6000 + f"The answer is {problem}."


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    home = Home.at(tmp_path_factory.mktemp("long"))
    replies = [{"problem": n, "correct": n % 100 > 0, "response": text(n)} for n in reversed(range(REPLIES))]
    return home, add_run(home, [*replies, {"problem": REPLIES, "outcome": "call_failed"}]).run_id


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setitem(queries._CONFIG, "memory_limit", "64MB")
    monkeypatch.setitem(queries._CONFIG, "threads", 1)
    monkeypatch.setattr(queries, "_MORE_MEMORY", ())


def test_the_report_shows_the_end_of_every_reply(stored, little_memory, tmp_path, report_on):
    home, run_id = stored
    page = report_on(home, [run_id], tmp_path / "report.html").read_text(encoding="utf-8")
    assert sorted(map(int, re.findall(r'The answer is (\d+)\."', page))) == list(range(REPLIES))


def test_errors_gives_each_row_its_own_whole_text_in_order(stored, little_memory, monkeypatch, tmp_path):
    monkeypatch.setenv("MATHMARK_HOME", str(stored[0].root))
    CliRunner().invoke(errors, ["--out", str(tmp_path / "errors.jsonl")], catch_exceptions=False)
    found = [json.loads(line)["response"] for line in (tmp_path / "errors.jsonl").read_text().splitlines()]
    assert found == [*map(text, range(0, REPLIES, 100)), None]


def test_a_review_sheet_has_the_whole_text(stored, tmp_path):
    choices = {"errors": 3, "proofs": 0, "seed": 0, "everything": False, "caveat": None}
    assert export_sheet(*stored, tmp_path / "sheet.csv", **choices) == 3
    with (tmp_path / "sheet.csv").open(encoding="utf-8-sig") as file:
        assert [row["response"] == text(int(row["reference"]) - 1) for row in csv.DictReader(file)] == [True] * 3


def test_a_user_can_look_at_a_few_replies(stored, little_memory):
    rows = queries.query("SELECT response FROM results WHERE NOT correct LIMIT 5", home=stored[0])
    assert [row["response"][:5] for row in rows] == ["Start"] * 5


def test_an_upgrade_cuts_up_a_single_row_group_and_doctor_still_checks_across_the_pieces(tmp_path):
    home = Home.at(tmp_path)
    run = add_run(home, [{"problem": n, "correct": True, "response": text(n)} for n in range(100)])
    [path] = run_files(home, "responses", run.run_id)
    rows = pq.read_table(path, partitioning=None)
    pq.write_table(rows, path)
    (home.warehouse / "FORMAT").write_text("1\n")
    assert queries.query("SELECT count(*) AS n FROM results", home=home) == [{"n": 100}]
    assert pq.read_metadata(path).num_row_groups > 2
    assert pq.read_table(path, partitioning=None).equals(rows)
    assert not list(damaged_files(home))
    pq.write_table(rows.take([*range(100), 0]), path)
    assert list(damaged_files(home)) == [path]


def test_a_sort_spills_outside_the_home(stored, little_memory):
    with queries.connect(stored[0]) as connection:
        connection.execute("CREATE TEMP TABLE large AS SELECT md5(range::TEXT) FROM range(1500000) ORDER BY 1")
        spilled = [row["path"] for row in queries.fetch(connection, "FROM duckdb_temporary_files()")]
    assert spilled and not any(str(stored[0].root) in path for path in spilled)


def test_statistics_cannot_mistake_a_missing_text_for_an_empty_one(stored):
    with (
        analysis_session(stored[0], list_runs(stored[0])) as connection,
        pytest.raises(Exception, match="left out of this copy"),
    ):
        connection.execute("SELECT count(response) FROM results").fetchall()
