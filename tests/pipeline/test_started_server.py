import asyncio
import json
import shlex
import socket
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

import mathmark
from mathmark.callables import HELD
from mathmark.experiment.options import experiment_from
from mathmark.experiment.series import each_checkpoint, in_turn
from mathmark.home import Home
from mathmark.models.providers import check_model
from mathmark.models.spec import ModelSpec
from mathmark.models.weight_files import weight_files
from mathmark.warehouse.runs import find_run, save_run
from support.workspace import REPOSITORY, is_running, wait_until

ENGINE = [sys.executable, "-S", str(REPOSITORY / "tests/support/engine.py")]
COMMAND = f"{shlex.join(ENGINE)} {{port}} {{checkpoint}}"


@pytest.fixture
def run(workspace):
    return ["run", "--model", "vllm/policy", "--dataset", workspace.bank(2), "--start-server", COMMAND]


def save(workspace, folder, **weights):
    return Path(workspace.write(f"{folder}/weights.bin", json.dumps(weights))).parent


def starts():
    path = Path("starts.txt")
    return [list(map(int, line.split())) for line in path.read_text().splitlines()] if path.exists() else []


def have_all_ended():
    ids = [each for *processes, _ in starts() for each in processes]
    return not any(is_running(process) for process in psutil.process_iter() if process.pid in ids)


def test_a_glob_of_checkpoints_is_evaluated_in_turn_and_once(workspace, run, caplog, monkeypatch):
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:1")
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("NO_PROXY", "")
    out = "out $(touch pwned)"
    save(workspace, f"{out}/checkpoint-1000", says=2, loads_for=0.5)
    save(workspace, f"{out}/checkpoint-200", dies="loading")
    series = [*run, "--checkpoint", f"{out}/checkpoint-*"]

    assert [row["requests"] for row in workspace.json(*series, "--dry-run")] == [2, 2]
    assert starts() == []

    failed = workspace.cli(*series, code=1)
    assert "ended with exit code 1: CUDA out of memory" in failed.stderr
    assert "Loading with the key [key]\n  CUDA out of memory" in caplog.text
    assert len(starts()) == 2

    save(workspace, f"{out}/checkpoint-200", says=0)
    rows = workspace.json(*series)
    assert [(row["run"], row["accuracy"]) for row in rows] == [("checkpoint-200", 0), ("checkpoint-1000", 0.5)]
    assert len(starts()) == 3
    assert workspace.rows("SELECT step, accuracy FROM checkpoint_scores WHERE accuracy > 0") == [(1000, 0.5)]

    # The same bytes, written again, are the same weights.
    save(workspace, f"{out}/checkpoint-200", says=0)
    assert workspace.json(*series) == rows

    options = {"model": "vllm/policy", "dataset": "doubles.jsonl", "start_server": COMMAND}
    cached = mathmark.evaluate(**options, checkpoint=Path(out, "checkpoint-1000"), scorer="exact")
    assert cached.leaderboard[0]["accuracy"] == 0.5
    assert len(starts()) == 3
    with pytest.raises(mathmark.InputError, match="evaluate_checkpoints"):
        mathmark.evaluate(**options, checkpoint=f"{out}/*")

    save(workspace, f"{out}/checkpoint-200", says=4)
    again = mathmark.evaluate_checkpoints(**options, checkpoint=f"{out}/*")
    assert [each.leaderboard[0]["accuracy"] for each in again] == [0.5, 0.5]
    assert len(starts()) == 4
    wait_until(have_all_ended, 20)
    assert not Path("pwned").exists()


def test_checkpoints_share_one_budget(workspace, run):
    for step in (1, 2):
        save(workspace, f"checkpoint-{step}", says=step)
    # A reply costs $1 and is capped at that.
    series = [*run, "--checkpoint", "checkpoint-*", "--price", "0,200000", "--max-tokens", 5, "--budget", 3.5]
    workspace.cli(*series, code=1)
    spent = workspace.rows("SELECT status, spent_usd FROM runs ORDER BY name")
    assert spent == [("complete", pytest.approx(2)), ("incomplete", pytest.approx(1))]

    # A run that is marked further stays done.
    workspace.cli("regrade", "checkpoint-1", "--scorer", "last-number")
    workspace.cli("judge", "checkpoint-1", "--judge", "openai/judge", "--no-judge-reference", "--price", "0,0")
    # A run that is killed has its spending in the ledger alone.
    save_run(Home.at(), replace(find_run(Home.at(), "checkpoint-2"), spent_usd=None))
    save(workspace, "checkpoint-0", says=0)
    options = {"model": "vllm/policy", "dataset": workspace.bank(2), "start_server": COMMAND, "max_tokens": 5}
    new, done, killed = in_turn(Home.at(), experiment_from(None, options | {"checkpoint": "check*", "budget": 3.5}))
    assert (new.budget, done.status, killed.budget) == (pytest.approx(0.5), "complete", pytest.approx(1.5))


def test_checkpoints_are_scored_by_a_coroutine_on_the_callers_loop(workspace):
    async def scorer(reference, response, question):
        return True

    async def notebook():
        options = {"model": "vllm/policy", "dataset": workspace.bank(1), "start_server": COMMAND, "scorer": scorer}
        return mathmark.evaluate_checkpoints(
            **options, checkpoint=[save(workspace, f"step{n}", says=n) for n in (0, 1)]
        )

    assert [run.leaderboard[0]["accuracy"] for run in asyncio.run(notebook())] == [1, 1]
    assert scorer not in [held.function for held in HELD.values()]


def test_a_server_that_dies_while_answering_shows_its_log(workspace, run):
    failed = workspace.cli(*run, "--checkpoint", save(workspace, "step_5", dies="answering"), code=1)
    assert "ended with exit code 139: Segmentation fault" in failed.stderr
    wait_until(have_all_ended, 20)


def test_the_server_wants_its_key_and_ends_with_a_killed_run(workspace, run):
    process = workspace.fork(*run, "--checkpoint", save(workspace, "step_5", says=2, answers_in=600))
    [[*_, port]] = wait_until(starts)

    def status():
        try:
            return urllib.request.urlopen(f"http://127.0.0.1:{port}/v1/models").status
        except urllib.error.URLError as error:
            return getattr(error, "code", None)

    assert wait_until(status) == 401
    process.kill()
    wait_until(have_all_ended, 20)

    save(workspace, "step_5", says=4)
    assert "began with other weights" in workspace.cli("resume", code=2).stderr


def test_a_server_that_the_user_started_is_waited_for_unless_all_is_cached(workspace):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    save(workspace, "policy", says=2, loads_for=1)
    options = {"model": "vllm/policy", "base_url": f"http://127.0.0.1:{port}/v1", "revision": "1", "retries": 1}
    late = threading.Timer(1, subprocess.run, [[*ENGINE, str(port), "policy"]])
    late.start()
    try:
        first = workspace.evaluate(2, **options)
    finally:
        for process in wait_until(starts)[0][:2]:
            psutil.Process(process).kill()
        late.join()
    assert first.complete
    assert workspace.value("SELECT protocol->>'$.weights.\"vllm/policy\"' FROM runs") == "policy"
    assert workspace.evaluate(2, **options).complete


@pytest.mark.parametrize(
    ("series", "warning"),
    [
        ({"out/checkpoint-500": ("checkpoint-500", 500)}, ""),
        ({"seed-1/global_step_200/actor/huggingface": ("seed-1-global_step_200", 200)}, ""),
        ({"Qwen2.5-7B-step20k.gguf": ("Qwen2.5-7B-step20k.gguf", 20_000)}, ""),
        ({"out/300": ("300", 300), "iter_0001500": ("iter_0001500", 1500)}, ""),
        ({"a/ckpt-5": ("a-ckpt-5", 5), "b/ckpt-5": ("b-ckpt-5", 5)}, ""),
        ({"v2-upd_900/hf": ("v2-upd_900", 900), "v2-upd_2k/hf": ("v2-upd_2k", 2000)}, "is taken as the step"),
        ({"e=0-loss=2.5": ("e=0-loss=2.5", 0), "e=1-loss=1.7": ("e=1-loss=1.7", 1)}, "0 for e=0"),
        ({"s1/t5": ("s1-t5", 5), "s2/t5": ("s2-t5", 5), "s1/t9": ("t9", 9)}, "is taken as the step"),
        ({"ep1-batch50": ("ep1-batch50", None), "ep2-batch99": ("ep2-batch99", None)}, "No step"),
        ({"Qwen2.5-14B": ("Qwen2.5-14B", None), "Qwen2.5-7B": ("Qwen2.5-7B", None)}, "No step"),
        ({"Llama-3-8B": ("Llama-3-8B", None), "phi-4": ("phi-4", None)}, "No step"),
        ({"seed-1/last": ("seed-1-last", None), "seed-2/last": ("seed-2-last", None)}, "No step"),
        ({"ckpt-7b": ("ckpt-7b", None)}, "No step"),
    ],
)
def test_the_step_is_read_from_the_name_and_a_guess_is_told(tmp_path, caplog, series, warning):
    paths = [tmp_path / "runs" / "mine" / each for each in series]
    for path in paths:
        path.mkdir(parents=True)
    options = {"model": "vllm/m", "dataset": "fresh", "start_server": COMMAND, "checkpoint": paths}
    found = [(each.name, each.models[0].step) for each in each_checkpoint(experiment_from(None, options))]
    assert sorted(found) == sorted(series.values())
    assert warning in caplog.text if warning else not caplog.text


def test_weights_are_the_files_that_a_server_loads(workspace):
    names = ["hf/model.safetensors", "hf/config.json", "hf/optimizer.pt", "hf/eval.log", "serve.py", "code/serve.py"]
    for name in [*names, "m-00001-of-00002.gguf", "m-00002-of-00002.gguf", "other-00002-of-00002.gguf"]:
        workspace.write(name, "x")

    def files(command):
        return list(map(str, weight_files(ModelSpec(name="vllm/m", start_server=command))))

    assert files("python serve.py code --model=hf --port {port}") == ["hf/config.json", "hf/model.safetensors"]
    for name in ("tuned/model-optimized.safetensors", "tuned/rank_0_optim_states.pt", "tuned/optim_world_size_8.pt"):
        workspace.write(name, "x")
    assert files("vllm serve tuned") == ["tuned/model-optimized.safetensors"]
    assert files("llama-server -m m-00001-of-00002.gguf") == ["m-00001-of-00002.gguf", "m-00002-of-00002.gguf"]
    assert files("vllm serve Qwen/Qwen3-8B --port {port} " + "x" * 5000) == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"start_server": "serve"}, "needs {port}"),
        ({"start_server": "serve '{port}"}, "No closing quotation"),
        ({"start_server": "serve {port} {checkpoint}"}, "go together"),
        ({"checkpoint": "out"}, "go together"),
        ({"start_server": "serve {port} --api-key hunter2"}, "write {key}"),
        ({"start_server": "serve {port}", "base_url": "http://127.0.0.1:1"}, "--base-url"),
        ({"start_server": "serve {port}", "name": "gemini/m"}, "vllm/NAME"),
    ],
)
def test_a_command_that_cannot_work_is_refused(settings, message):
    with pytest.raises(mathmark.InputError, match=message):
        check_model(ModelSpec(**{"name": "vllm/m"} | settings))
