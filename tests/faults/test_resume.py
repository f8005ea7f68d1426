"""Each disturbance must end with the tables of an undisturbed run."""

import os
import random
import shutil
import signal
import sqlite3
import time

import duckdb
import psutil
import pytest

import mathmark
from mathmark.errors import MathmarkError
from support.loopback import DAILY_QUOTA, ERROR_UNDER_200, MALFORMED, Drop, Hang, Status
from support.workspace import MODEL, Workspace, doubler, is_running, number_in, tables, wait_until

PROBLEMS, SAMPLES, CONCURRENCY = 20, 2, 4
# Equal samples are judged once.
REQUESTS = PROBLEMS * SAMPLES + PROBLEMS

# Runs in the child: `action` happens once the first file of `table` is written, before it is renamed into place.
AT_PUBLICATION = """
import errno, os, mathmark.warehouse.store as store
write = store.write_file
def interrupted(path, *rows):
    write(path, *rows)
    if path.parent.parent.name == {table!r}:
        {action}
store.write_file = interrupted
"""


def command_in(workspace):
    bank = workspace.bank(PROBLEMS)
    options = ["--samples", SAMPLES, "--judge", "openai/judge", "--concurrency", CONCURRENCY]
    return ["run", "--model", MODEL, "--dataset", bank, *options]


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, Workspace(tmp_path_factory.mktemp("undisturbed"), patch) as workspace:
        workspace.cli(*command_in(workspace))
        assert len(workspace.server.requests) == REQUESTS
        return tables(workspace.home)


@pytest.fixture
def command(workspace):
    return command_in(workspace)


@pytest.mark.parametrize("table", ["problems", "responses", "verdicts", "step_checks", "judgements", "answer_groups"])
def test_kill_in_each_stage(workspace, command, undisturbed, table):
    process = workspace.fork(*command, before=AT_PUBLICATION.format(table=table, action="os.kill(os.getpid(), 9)"))
    assert process.wait(180) == -signal.SIGKILL, process.communicate()
    workspace.cli("resume")
    assert tables(workspace.home) == undisturbed
    assert len(workspace.server.requests) == REQUESTS
    assert not list(workspace.home.rglob("*.tmp"))


def test_a_kill_while_the_views_are_built_leaves_nothing_behind(workspace):
    kill = "import os, mathmark.warehouse.parquet as parquet\n"
    kill += "parquet.write_file = lambda path, *_: (path.touch(), os.kill(os.getpid(), 9))"
    assert workspace.fork("runs", before=kill).wait(180) == -signal.SIGKILL
    assert list(workspace.home.rglob(".schema.*.tmp"))
    workspace.cli("runs")
    assert not list(workspace.home.rglob("*.tmp"))


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=lambda stop: stop.name)
def test_stopping_among_the_calls_repeats_only_those_in_flight(workspace, command, undisturbed, stop):
    server = workspace.server
    server.answer = lambda request: doubler(request) if len(server.requests) <= PROBLEMS else Hang()
    process = workspace.spawn(*command, own_server=True)
    wait_until(lambda: len(server.requests) == PROBLEMS + CONCURRENCY)
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(stop)
    _, errors = process.communicate(timeout=60)
    assert children and wait_until(lambda: not any(map(is_running, children)), 20)
    assert "Traceback" not in errors and (stop == signal.SIGKILL or "mathmark resume" in errors)

    server.answer = doubler
    workspace.cli(*command)
    assert tables(workspace.home) == undisturbed
    assert len(server.requests) == REQUESTS + CONCURRENCY


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(20))
def test_kill_at_a_random_moment(workspace, command, undisturbed, seed):
    workspace.server.latency = 0.05
    process = workspace.spawn(*command)
    wait_until(lambda: (workspace.home / "raw").exists())
    time.sleep(random.Random(seed).uniform(0, 4))
    process.kill()
    process.wait()
    if [run["status"] for run in workspace.json("runs")] != ["complete"]:
        workspace.cli(*command)
    assert tables(workspace.home) == undisturbed
    assert len(workspace.server.requests) <= REQUESTS + CONCURRENCY


def test_passing_faults_lose_nothing(workspace, command, undisturbed):
    faults = [Status(500), Drop(), Drop(midway=True), Hang(), Hang(keep_alive=True), ERROR_UNDER_200, MALFORMED]
    server = workspace.server
    server.answer = lambda request: faults.pop() if faults and len(server.requests) % 5 == 0 else doubler(request)
    workspace.cli(*command, "--timeout", 2)
    assert not faults and tables(workspace.home) == undisturbed


def test_a_daily_quota_stops_the_run_until_it_is_resumed(workspace, monkeypatch):
    options = {"model": "gemini/gemini-4-hydrogen", "concurrency": 1}
    workspace.evaluate(home=workspace.folder / "undisturbed", **options)
    server = workspace.server
    server.answer = lambda request: doubler(request) if len(server.requests) <= 8 + 3 else DAILY_QUOTA
    summary = workspace.evaluate(**options)
    assert (summary.complete, summary.leaderboard[0]["call_failed"], len(server.requests)) == (False, 5, 12)
    server.answer = doubler
    assert mathmark.resume().run_id == summary.run_id
    assert tables(workspace.home) == tables(workspace.folder / "undisturbed")


def test_stored_replies_outlive_a_pruned_cache(workspace, command, undisturbed):
    server = workspace.server
    server.answer = lambda request: Status(400) if number_in(request) == 3 else doubler(request)
    workspace.cli(*command, code=1)
    workspace.cli("cache", "prune", "--all")
    server.answer = doubler
    workspace.cli("resume")
    assert tables(workspace.home) == undisturbed
    assert server.statuses[200] == REQUESTS


def test_a_full_disk_is_one_message(workspace, command, undisturbed):
    full = "raise OSError(errno.ENOSPC, 'No space left on device')"
    process = workspace.fork(*command, before=AT_PUBLICATION.format(table="verdicts", action=full))
    _, errors = process.communicate(timeout=180)
    assert process.returncode == 1 and "Make room" in errors and "Traceback" not in errors
    workspace.cli("resume")
    assert tables(workspace.home) == undisturbed
    assert len(workspace.server.requests) == REQUESTS


def test_damaged_and_missing_files_are_named_and_rebuilt_with_no_request(workspace, command, undisturbed):
    workspace.cli(*command)
    assert "intact" in workspace.cli("doctor").stdout

    def file_of(table):
        return next(workspace.home.glob(f"warehouse/{table}/run_id=2*/*.parquet"))

    os.truncate(truncated := file_of("responses"), 100)
    with pytest.raises(MathmarkError, match="doctor --repair") as error:
        mathmark.query("FROM results")
    assert truncated.name in str(error.value)
    with (flipped := file_of("verdicts")).open("r+b") as file:
        file.seek(60)
        file.write(b"\xff" * 8)
    file_of("runs").write_text("junk")
    file_of("judgements").unlink()
    (workspace.home / "warehouse" / "warehouse.duckdb").write_text("junk")
    for record in workspace.home.glob("stages/*/check_steps-*"):
        record.write_text('{"metad')

    found = workspace.cli("doctor", code=1).stdout
    assert str(truncated) in found and str(flipped) in found
    workspace.cli("doctor", "--repair")
    workspace.cli("doctor")
    file_of("problems").unlink()
    assert "files are missing" in workspace.cli("doctor", code=1).stdout
    workspace.cli("doctor", "--repair")
    assert tables(workspace.home) == undisturbed
    assert len(workspace.server.requests) == REQUESTS


def test_a_damaged_cache_is_named_and_the_run_goes_on(workspace, command, undisturbed, caplog):
    workspace.home.mkdir()
    cache = workspace.home / "cache.sqlite"
    cache.write_bytes(b"junk" * 2000)
    assert str(cache) in workspace.cli("doctor", code=1).stdout
    workspace.cli(*command)
    assert str(cache) in caplog.text and tables(workspace.home) == undisturbed
    assert sqlite3.connect(cache).execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_runs_at_once_in_one_home_pay_for_nothing_twice(workspace, command, undisturbed):
    other = ["run", "--model", "openai/other", "--dataset", workspace.bank(PROBLEMS)]
    workspace.server.latency = 0.1
    processes = [workspace.fork(*each) for each in (command, command, other)]
    for process in processes:
        _, errors = process.communicate(timeout=240)
        assert process.returncode == 0, errors
    assert len(workspace.server.requests) == REQUESTS + PROBLEMS
    expected = undisturbed["results"]
    assert tables(workspace.home)["results"][: 2 * len(expected)] == [row for row in expected for _ in range(2)]
    assert workspace.value("SELECT count(*) FROM results") == 2 * len(expected) + PROBLEMS


def test_an_open_sql_session_blocks_nothing_and_sees_the_new_run(workspace, command, undisturbed):
    workspace.cli("runs")
    with duckdb.connect(workspace.home / "warehouse" / "warehouse.duckdb") as session:
        assert workspace.fork(*command).wait(180) == 0
        assert session.sql("SELECT count(*) FROM results").fetchall() == [(PROBLEMS * SAMPLES,)]
    assert tables(workspace.home) == undisturbed


def test_a_moved_home_resumes_without_the_original_file_or_environment(workspace, command, undisturbed, monkeypatch):
    workspace.server.answer = lambda request: Status(401) if request.wants_json else doubler(request)
    workspace.cli(*command, code=1)
    moved = shutil.move(workspace.home, workspace.folder / "it's [moved] a=b")
    (workspace.folder / "doubles.jsonl").unlink()
    monkeypatch.setenv("MATHMARK_HOME", str(moved))
    monkeypatch.setenv("OPENAI_BASE_URL", f"{workspace.server.url}/elsewhere")
    written = {path: path.stat().st_mtime_ns for path in moved.glob("warehouse/verdicts/run_id=2*/*")}
    workspace.server.answer = doubler
    workspace.cli("resume")
    assert tables(moved) == undisturbed
    assert written and all(path.stat().st_mtime_ns == before for path, before in written.items())
    with duckdb.connect(moved / "warehouse" / "warehouse.duckdb", read_only=True) as client:
        assert client.sql("SELECT accuracy FROM leaderboard").fetchall() == [(0.75,)]
