"""A program that follows the last release's manual keeps working. make_format_2.py recorded its examples."""

import json
import re
import shlex
from pathlib import Path

import click
import pytest

from mathmark import query
from mathmark.cli.app import cli
from mathmark.experiment.options import experiment_from
from mathmark.experiment.preflight import check_settings
from mathmark.home import Home
from support.warehouse import filled_run

MANUAL = json.loads((Path(__file__).parent / "manual.json").read_text())


@pytest.fixture
def stored_format():
    """For the folder `examples`, as the release had it."""
    return 2


def test_its_commands_and_experiment_files_are_accepted(workspace, release):
    for line in "".join(MANUAL["sh"].values()).replace("\\\n", " ").splitlines():
        words = [word for word in shlex.split(line, comments=True) if not re.match(r"[A-Z_]+=\.\.\.", word)]
        if words[:1] == ["mathmark"]:
            command, arguments = cli, words[1:]
            while isinstance(command, click.Group):
                command = command.commands[arguments.pop(0)]
            command.make_context(command.name, arguments)
    for code in [*MANUAL["toml"].values(), *map(Path.read_text, Path("examples").glob("*.toml"))]:
        path = workspace.write("example.toml", code)
        check_settings(experiment_from(path, {} if "datasets" in code else {"dataset": "fresh"}))


@pytest.mark.parametrize("name", MANUAL["python"])
def test_its_python_runs(workspace, name):
    workspace.server.answer = lambda request: r"\boxed{1}"
    exec(MANUAL["python"][name], {})


def test_its_queries_give_rows_and_the_columns_that_it_names_are_there(tmp_path):
    filled_run(home := Home(tmp_path), name="nightly")
    assert [name for name, sql in MANUAL["sql"].items() if not query(sql, home=home)] == []
    rows = query("SELECT table_name, column_name FROM duckdb_columns()", home=home)
    named = {(view, column) for view, columns in MANUAL["columns"].items() for column in columns.split()}
    assert named - {tuple(row.values()) for row in rows} == set()
    assert MANUAL["columns"].keys() - {row["table_name"] for row in rows} == set()
