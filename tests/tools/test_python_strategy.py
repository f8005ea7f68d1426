"""Whole runs with Python, through the real SDKs and bubblewrap."""

import re
import shutil
import time

import pytest

from mathmark.experiment.options import experiment_from
from mathmark.flows.launch import rebuild
from mathmark.home import Home
from mathmark.models.sending import stream
from mathmark.prompts.strategies import Strategy
from mathmark.stages import invoke
from mathmark.stages.asking import Failures
from mathmark.stages.lifecycle import open_run
from mathmark.stages.prepare import prepare
from mathmark.tools import runner
from mathmark.tools.runner import ToolRunner
from mathmark.tools.sandbox.check import check_sandbox
from mathmark.tools.sandbox.interpreter import Interpreter
from support.loopback import Says
from support.workspace import MODEL, number_in


def programmer(request):
    """Sets a variable and prints something new each time; doubles it; reports that. In blocks, it invents outputs."""
    turn = sum(message["role"] == "assistant" for message in request.messages)
    if turn == 2:
        return "So it is \\boxed{" + re.search(r"\d+", request.messages[-1]["content"])[0] + "}."
    code = [f"import os\nn = {number_in(request)}\nprint(os.urandom(8).hex())", "2 * n"][turn]
    if request.has_tools:
        return Says("I compute.", tool_calls=[("python", {"code": code})])
    return f"I compute.\n```python\n{code}\n```\nOutput:\n```output\n-1\n```\nSo it is \\boxed{{-1}}."


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
def test_python_is_run_once_then_replayed_and_repaired_from_the_cache(workspace, monkeypatch):
    monkeypatch.setattr(invoke, "MAX_TOOL_BACKLOG", 1)
    workspace.server.answer = programmer
    settings = {"model": [MODEL, "gemini/gemini-4-hydrogen"], "strategy": ["python", "python-fenced"]}
    first = workspace.evaluate(2, **settings)
    assert workspace.rows("SELECT outcome, count(*) FROM results GROUP BY ALL") == [("correct", 8)]
    texts = "SELECT response FROM responses WHERE run_id = ? ORDER BY response_id"
    transcripts = workspace.rows(texts, first.run_id)
    assert all(text.count("# Output:") == 2 and "-1" not in text for (text,) in transcripts)
    [protocol] = [run["protocol"] for run in workspace.json("runs")]
    assert protocol["strategies"]["python"]["sandbox"] == "bubblewrap"
    assert "SymPy" in protocol["sandboxes"]["bubblewrap"]

    monkeypatch.delattr(Interpreter, "start")
    again = workspace.evaluate(2, **settings)
    assert workspace.rows(texts, again.run_id) == transcripts
    check_sandbox.cache_clear()
    for file in (workspace.home / "warehouse" / "responses" / f"run_id={again.run_id}").iterdir():
        file.unlink()
    assert rebuild(Home(workspace.home), again.run_id).complete
    assert workspace.rows(texts, again.run_id) == transcripts
    assert [run["protocol"] for run in workspace.json("runs")] == [protocol] * 2
    assert len(workspace.server.requests) == 8 * 3


@pytest.mark.parametrize("batch", [False, True])
def test_slow_tools_hold_back_new_conversations_and_split_no_batch_job(workspace, monkeypatch, batch):
    waiting, add = [], ToolRunner.add
    monkeypatch.setattr(ToolRunner, "add", lambda tools, *turn: (add(tools, *turn), waiting.append(tools.backlog)))
    monkeypatch.setattr(runner, "run_tool", lambda call: time.sleep(0.1) or "2")
    monkeypatch.setattr(runner, "THREADS", 4)
    monkeypatch.setattr(stream, "AHEAD", 8)
    monkeypatch.setattr(stream, "REFILL", 2)
    monkeypatch.setattr(stream, "GATHER_S", 0)
    monkeypatch.setattr(invoke, "MAX_TOOL_BACKLOG", 100 if batch else 4)
    workspace.server.answer = lambda request: Says(tool_calls=[("evaluate", {})]) if len(request.messages) < 2 else "2"
    options = {"model": MODEL, "dataset": workspace.bank(8 if batch else 60), "strategy": "tools", "concurrency": 2}
    with open_run(Home(workspace.home), experiment_from(None, options | {"batch": batch}), None) as run:
        shards = list(invoke.first_attempts(run, prepare(run, run.sources), Failures()))
        replies = run.store.rows(shards, ["response"])
        assert [row["response"] for row in replies] == ["2"] * (8 if batch else 60)
    assert len(workspace.server.batches.jobs) == 2 if batch else max(waiting) < 30


def test_without_a_sandbox_nothing_is_sent(workspace, monkeypatch):
    check_sandbox.cache_clear()
    monkeypatch.setenv("PATH", str(workspace.folder))
    command = ["run", "--model", MODEL, "--dataset", workspace.bank(2), "--strategy", "python", "--labeller", MODEL]
    assert "apt install bubblewrap" in workspace.cli(*command, code=2).output
    assert "docker is not installed" in workspace.cli(*command, "--sandbox", "docker:maths", code=2).output
    assert not workspace.server.requests


@pytest.mark.parametrize("name", ["none", "", "docker", "docker:--privileged", "command:", "command:'a"])
def test_there_is_no_name_for_no_sandbox(name):
    with pytest.raises(ValueError, match="sandbox"):
        Strategy.model_validate({"name": "python", "sandbox": name})
