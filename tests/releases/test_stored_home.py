"""A home that a release wrote opens whole, and its work goes on. make_format_N.py says how it was made."""

import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest
from releases.snapshots import assert_whole

from mathmark import query
from mathmark.warehouse.layout import FORMAT_VERSION
from support.workspace import REPOSITORY, material_of

READING = [
    "runs",
    "leaderboard two-providers",
    "results imported",
    "errors unfinished",
    "accuracy two-providers --by subject",
    "scaling two-providers",
    "compare two-providers",
    "report imported",
    "export two-providers",
    "review export two-providers --all --out sheet.csv",
    "cache show",
    "doctor",
]
WRITING = [
    "run --model openai/gpt-6-luna --dataset university_bank.csv",
    "import replies.csv --model elsewhere",
    "regrade imported",
    "judge imported --judge gemini/judge",
    "review set {reply} wrong --reviewer second --run imported",
]
_ON_A_READ_ONLY_HOME = """
import duckdb, gc, json, os, sys
gc.set_threshold(200_000, 20, 20)
from click.testing import CliRunner
from mathmark.cli.app import cli
from releases.snapshots import assert_whole
from support.databases import KeptOpen

duckdb.connect = KeptOpen()
assert_whole(os.environ["MATHMARK_HOME"], json.load(open("record.json"))["contents"])
results = {command: CliRunner().invoke(cli, command, catch_exceptions=False) for command in sys.argv[1:]}
print(json.dumps({command: [result.exit_code, result.output] for command, result in results.items()}))
"""


@pytest.mark.parametrize("stored_format", [2])
@pytest.mark.parametrize("by", ["resume", "the same command"])
def test_format_2_opens_whole_and_its_unfinished_runs_pay_only_for_what_they_lack(workspace, release, server, by):
    def go_on(name, *options, code=0):
        again = [*shlex.split(release["commands"][name]), "--name", name]
        workspace.cli(*(["resume", name] if by == "resume" else again), *options, code=code)

    def replies(name):
        sql = "SELECT response_id, response FROM responses JOIN runs USING (run_id) WHERE name = ? AND error IS NULL"
        return dict(workspace.rows(sql, name))

    assert_whole(workspace.home, release["contents"])
    assert (workspace.home / "warehouse" / "FORMAT").read_text() == f"{FORMAT_VERSION}\n"
    assert sum(row["replies"] for row in workspace.json("cache", "show")) == sum(release["answered"].values())
    assert "FAULT" not in workspace.cli("doctor", "--all").stdout
    assert unpaid(workspace, repeated(release, "two-providers")) == [0, 0, 0]

    server.models = {"policy": None, "gpt-6-luna": None}
    go_on("budgeted", "--budget", "0.3", code=1)
    assert server.requests == []
    # The killed run's replies are in the cache alone.
    for name, expected, options in [("limited", 8, []), ("budgeted", 12, ["--budget", "5"]), ("killed", 12, [])]:
        before, sent = replies(name), len(server.requests)
        go_on(name, *options)
        after = replies(name)
        assert len(server.requests) - sent == expected - release["answered"][name]
        assert len(after) == expected and before.items() <= after.items()
        assert sum(reply != r"So \boxed{1}." for reply in after.values()) == release["answered"][name]
    assert workspace.rows("SELECT DISTINCT status FROM runs") == [("complete",)]


@pytest.mark.parametrize("stored_format", [2])
def test_a_pack_of_format_2_is_unpacked_whole(workspace, release):
    shutil.rmtree(workspace.home)
    workspace.cli("unpack", "runs.zip")
    packed = {row["run_id"] for row in release["contents"]["runs"] if row["name"] in ("two-providers", "imported")}
    tables = {name: [row for row in rows if row["run_id"] in packed] for name, rows in release["contents"].items()}
    assert {run_id for (run_id,) in workspace.rows("SELECT run_id FROM runs")} == packed
    assert_whole(workspace.home, {name: rows for name, rows in tables.items() if name != "runs"})


def repeated(release, name):
    """The releases' --limit took the first rows."""
    return [*shlex.split(release["commands"][name]), "--no-shuffle"]


def unpaid(workspace, command):
    return [row["requests"] - row["cached"] for row in workspace.json(*command, "--dry-run")]


def test_format_1_opens_whole_and_is_resumed_repeated_regraded_and_reported(workspace, release, server, caplog):
    def judged(name):
        columns = "response_id, judge_version, step_validity, rubric_marks"
        return workspace.rows(
            f"SELECT {columns} FROM judgements JOIN runs USING (run_id) WHERE name = ? ORDER BY 1", name
        )

    def figures(name):
        rows = workspace.json("leaderboard", name)
        return [[row[key] for key in ("model", "accuracy", "graded", "output_tokens", "partial")] for row in rows]

    assert_whole(workspace.home, release["contents"])
    assert (workspace.home / "warehouse" / "FORMAT").read_text() == f"{FORMAT_VERSION}\n"
    assert "FAULT" not in workspace.cli("doctor").stdout

    replies = "SELECT response_id, response FROM responses JOIN runs USING (run_id) WHERE name = 'unfinished'"
    before = dict(workspace.rows(replies))
    workspace.cli("resume")
    after = dict(workspace.rows(replies))
    assert len(server.requests) == list(before.values()).count(None) == 2
    assert after == {key: reply or r"So \boxed{1}." for key, reply in before.items()}

    assert unpaid(workspace, repeated(release, "two-providers"))[:2] == [0, 0]
    workspace.cli(*repeated(release, "unfinished"), "--name", "unfinished-again")
    assert figures("unfinished-again") == figures("unfinished")

    stored = judged("two-providers")
    workspace.cli("judge", "two-providers", "--judge", "gemini/judge")
    assert (len(server.requests), judged("two-providers")) == (2, stored)
    assert " --renew" in caplog.text
    assert "An earlier version's prompt marked" in workspace.cli("marks", "two-providers").stderr
    workspace.cli("judge", "two-providers", "--renew")
    assert len(server.requests) > 2
    for material in map(material_of, server.requests[2:]):
        assert "earlier_parts" in material or {"rubric", "marks_available"} <= material.keys()
    assert "earlier version" not in workspace.cli("marks", "two-providers").stderr
    workspace.cli(*repeated(release, "two-providers"), "--name", "again")
    assert figures("again") == figures("two-providers")
    assert all(request.wants_json for request in server.requests[2:])

    reviewed = figures("imported")
    workspace.cli("regrade", "imported", "--scorer", "exact", "--scorer", "mathmark")
    assert figures("imported") == reviewed
    assert workspace.value("SELECT count(*) FROM results WHERE overridden") == 1
    assert workspace.value("SELECT count(*) FROM current_verdicts WHERE scorer = 'exact'") == 6
    workspace.cli("report", "two-providers", "--out", "report.html")
    assert "gemini-4-hydrogen" in (workspace.folder / "report.html").read_text()
    assert workspace.rows("SELECT DISTINCT status FROM runs") == [("complete",)]
    assert "FAULT" not in workspace.cli("doctor").stdout


def read_only(home):
    """What to put before a command so that it cannot write there. Permissions do not stop root."""
    if os.geteuid():
        subprocess.run(["chmod", "-R", "a-w", home], check=True)
        return []
    prefix = ["unshare", "--mount", "sh", "-c", 'mount --bind -o ro "$0" "$0" && exec "$@"', home]
    if subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("root needs a mount namespace to make a folder read-only")
    return prefix


@pytest.mark.parametrize("upgraded", [False, True])
def test_a_moved_read_only_home_is_read_and_says_why_it_takes_no_work(workspace, release, server, upgraded):
    # The two differ only in how the views are built, so the costly commands are tried on one.
    reading = [*READING[:2], *READING[-2:]] if upgraded else READING
    if upgraded:
        query("FROM runs")
    home = workspace.home.rename(workspace.folder / "it's [moved]")
    writing = [command.format(reply=release["contents"]["reviews"][0]["response_id"]) for command in WRITING]
    addresses = {"OPENAI_BASE_URL": server.openai_url, "GOOGLE_GEMINI_BASE_URL": server.gemini_url}
    paths = os.pathsep.join(filter(None, [str(REPOSITORY / "tests"), os.environ.get("PYTHONPATH")]))
    done = subprocess.run(
        [*read_only(home), sys.executable, "-c", _ON_A_READ_ONLY_HOME, *reading, *writing],
        env=os.environ | addresses | {"MATHMARK_HOME": str(home), "PYTHONPATH": paths},
        capture_output=True,
        text=True,
    )
    subprocess.run(["chmod", "-R", "u+w", home], check=True)
    assert done.returncode == 0, done.stderr
    results = json.loads(done.stdout)
    assert {command: results[command][1] for command in reading if results[command][0]} == {}
    assert (workspace.folder / "report.html").exists() != upgraded
    assert "openai/gpt-6-luna" in results["cache show"][1]
    for command in writing:
        assert results[command][0] == 1 and "is read-only, and this command has to write" in results[command][1]
    assert server.requests == []
