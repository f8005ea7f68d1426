from pathlib import Path

import click
import pytest

from mathmark.cli.app import cli
from mathmark.cli.overwriting import OUTPUTS
from mathmark.hashing import file_digest
from mathmark.home import Home
from support.warehouse import add_run, marked

REPLIES = "question,answer,response\nWhat is 1 + 1?,2,It is 2.\n"


@pytest.fixture
def replies(workspace):
    workspace.write("replies.csv", REPLIES)
    yield
    assert (workspace.folder / "replies.csv").read_text() == REPLIES


@pytest.mark.parametrize("out", ["replies.csv", "./here/../replies.csv", "soft.csv", "hard.csv", "~/replies.csv"])
def test_no_spelling_of_an_input_is_written_over(workspace, replies, monkeypatch, out):
    monkeypatch.setenv("HOME", str(workspace.folder))
    Path("here").mkdir()
    Path("soft.csv").symlink_to("replies.csv")
    Path("hard.csv").hardlink_to("replies.csv")
    for read, written in (("replies.csv", out), (out, "replies.csv")):
        assert "is an input of this command" in workspace.cli("grade", read, "--out", written, code=2).stderr


@pytest.mark.parametrize(
    "command",
    [
        ["grade", "other.csv", "--dataset", "replies.csv", "--out"],
        ["overlap", "train.csv", "--dataset", "replies.csv", "--out"],
        ["overlap", "train.csv", "--dataset", "replies.csv", "--pairs"],
        ["compare", "replies.csv", "latest", "--save-baseline"],
        ["sql", "FROM 'replies.csv' LIMIT 0", "--out"],
        ["sql", "FROM read_csv('rep*.csv')", "--out"],
    ],
    ids=" ".join,
)
def test_any_parameter_may_name_the_input(workspace, replies, command):
    assert "is an input of this command" in workspace.cli(*command, "replies.csv", code=2).stderr


def test_a_run_s_source_and_the_home_s_files_are_kept_and_an_old_output_is_not(workspace, replies):
    home, sha256 = Home(workspace.home), file_digest(workspace.folder / "replies.csv")
    inputs = {"replies": {"path": f"{sha256}.csv", "sha256": sha256, "origin": "replies.csv"}}
    run = add_run(home, marked("1"), inputs=inputs)
    workspace.write(f"home/raw/{sha256}.csv", REPLIES)
    for command in ("results", "errors", "marks", "export", "table"):
        assert "the run was made from" in workspace.cli(command, "--out", "replies.csv", code=2).stderr
    own = [f"raw/{sha256}.csv", f"runs/{run.run_id}/run.json", "warehouse/runs/run_id=1/new.parquet", "cache.sqlite"]
    for name in own:
        assert "mathmark's own data" in workspace.cli("sql", "SELECT 1", "--out", f"home/{name}", code=2).stderr
    for out in ["results.csv", "results.csv", "home/results.csv", f"home/runs/{run.run_id}/results.csv"]:
        workspace.cli("results", "--out", out)


def test_every_option_that_writes_a_file_is_guarded():
    def options(command):
        yield from (each for each in command.params if isinstance(each, click.Option))
        for inner in getattr(command, "commands", {}).values():
            yield from options(inner)

    writing = [each for each in options(cli) if "--out" in each.opts or (each.help or "").startswith(("Write", "Save"))]
    assert {each.name for each in writing if not each.is_flag} == set(OUTPUTS)
