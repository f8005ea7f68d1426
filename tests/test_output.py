"""Printing survives any output encoding, and data stays exact."""

import csv
import io
import json
import os
import re
import signal
import threading

import duckdb
import pytest
from click.testing import CliRunner

from mathmark.cli.app import cli
from mathmark.cli.output import print_table
from mathmark.home import Home
from support.warehouse import add_run

TEXT = "Is café ≤ 𝜋 or 五?"
ENCODINGS = ["ascii", "cp1252", "shift_jis"]


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("home"))
    replies = [{"problem": n, "model": m, "correct": m == TEXT, "question": TEXT} for n in (0, 1) for m in (TEXT, "b")]
    add_run(home, replies)

    def run(encoding, *arguments):
        runner = CliRunner(charset=encoding, env={"MATHMARK_HOME": str(home.root)})
        result = runner.invoke(cli, arguments, catch_exceptions=False)
        assert result.exit_code == 0
        return result.stdout_bytes

    return run


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("command", ["results", "compare"])
def test_text_escapes_what_the_encoding_lacks(printed, encoding, command):
    assert TEXT.encode(encoding, "backslashreplace") in printed(encoding, command)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_data_is_exact(printed, encoding):
    query = ["sql", "SELECT DISTINCT question FROM results"]
    for form in ("json", "jsonl"):
        assert json.loads(printed(encoding, *query, "--format", form)) in ([{"question": TEXT}], {"question": TEXT})
    assert TEXT in [row["model"] for row in json.loads(printed(encoding, "leaderboard", "--json"))]
    for command in (query, ["table"], ["export"]):
        table = printed(encoding, *command, "--format", "csv").decode()
        assert any(TEXT in row for row in csv.reader(io.StringIO(table)))


def test_rows_too_wide_for_the_terminal_stand_side_by_side(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "40")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    print_table(["a", "b", "c", "d"], [[f"{column}-of-row-{row}" for column in "abcd"] for row in range(4)])
    lines = [re.findall(r"\w-of-row-\d", line) for line in capsys.readouterr().out.splitlines()]
    assert [line for line in lines if line] == [
        [f"{column}-of-row-{row}" for row in rows] for rows in ((0, 1, 2), (3,)) for column in "abcd"
    ]


def test_ctrl_c_during_a_query_is_a_stop_and_no_traceback(monkeypatch, tmp_path):
    def endless(*_, **__):
        with duckdb.connect() as connection:
            threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
            while True:
                connection.execute("SELECT sum(hash(range)) FROM range(5_000_000)")

    monkeypatch.setenv("MATHMARK_HOME", str(tmp_path))
    monkeypatch.setattr("mathmark.warehouse.catalog.build_views", endless)
    result = CliRunner().invoke(cli, ["view", "--no-browser", "--port", "0"], catch_exceptions=False)
    assert (result.exit_code, result.stderr.splitlines()[-1]) == (1, "Stopped.")
