"""Functions as models and as scorers, in whole runs."""

import asyncio
import contextvars
import json
import re
import signal
import threading
from collections import Counter
from types import SimpleNamespace

import pandas as pd
import pytest

import mathmark
from mathmark import callables
from mathmark.callables import HELD
from support.workspace import MODEL, judgement

ROWS = [{"question": f"Double {n}.", "answer": 2 * n} for n in range(1, 5)]


def number(messages):
    return int(re.search(r"Double (\d+)", messages[-1]["content"])[1])


class Policy:
    def __init__(self, factor=2, failing=()):
        self.factor, self.failing, self.asked = factor, set(failing), []
        self.unpicklable = threading.Lock()

    def __call__(self, messages):
        self.asked.append(n := number(messages))
        if n in self.failing:
            raise ValueError("out of memory")
        return rf"\boxed{{{self.factor * n}}}"

    def generate(self, messages):
        return self(messages)


def test_functions_are_called_side_by_side_and_fail_one_call_at_a_time(workspace):
    together = threading.Barrier(4, timeout=60)

    def plain(messages, sample):
        together.wait()
        n = number(messages)
        messages.append({"role": "assistant", "content": "a note of the agent's"})
        return rf"\boxed{{{2 * n + sample}}} STOP \boxed{{0}}"

    async def odd(messages):
        if (n := number(messages)) < 3:
            raise (asyncio.CancelledError, SystemExit)[n - 1]
        return None if n == 3 else {"text": "8"}

    run = mathmark.evaluate(model=[plain, odd], dataset=ROWS, samples=2, stop="STOP", home=workspace.folder / "own")
    assert not run.complete
    found = {(row["model"], row["dataset"], row["sample"], row["outcome"]) for row in run.results.to_pylist()}
    assert found == {("plain", "problems", 0, "correct"), ("plain", "problems", 1, "wrong")} | {
        ("odd", "problems", sample, "call_failed") for sample in (0, 1)
    }
    reasons = " ".join(run.results["reason"].to_pylist())
    for told in ("CancelledError", "SystemExit (test_functions.py, line", "no text", "a dict"):
        assert told in reasons
    assert "agent's" not in json.dumps(mathmark.query("SELECT request FROM responses", home=run.home))


def test_only_the_same_object_continues_a_run_and_only_a_revision_shares_replies(workspace):
    policy = Policy(failing=[2])
    first = mathmark.evaluate(model=policy.generate, dataset=ROWS)
    assert "raised ValueError: out of memory" in first.note
    assert "Python function" in _without_held(lambda: workspace.cli("resume", code=2).output)

    other = mathmark.evaluate(model=Policy(factor=3).generate, dataset=ROWS)
    assert other.run_id != first.run_id and other.leaderboard[0]["accuracy"] == 0

    policy.failing.clear()
    again = mathmark.evaluate(model=policy.generate, dataset=pd.DataFrame(ROWS))
    assert (again.run_id, again.complete, sorted(policy.asked)) == (first.run_id, True, [1, 2, 2, 3, 4])
    assert not [held for held in HELD.values() if held.function == policy.generate]

    policy.factor = 3
    assert mathmark.evaluate(model=policy.generate, dataset=ROWS, revision="b").leaderboard[0]["accuracy"] == 0
    unused = Policy()
    assert mathmark.evaluate(model=unused.generate, dataset=ROWS, revision="b").complete and not unused.asked


def _without_held(action):
    """As in another process."""
    kept = dict(HELD)
    HELD.clear()
    try:
        return action()
    finally:
        HELD.update(kept)


def test_a_mended_function_finishes_the_run(workspace):
    run = mathmark.evaluate(model=Policy(failing=[2]), dataset=ROWS, name="mine", scorer=lambda *_: True)
    with pytest.raises(mathmark.InputError, match=r"resume\(RUN, model=function\)"):
        _without_held(lambda: mathmark.resume(run))
    mended = Policy()
    assert mathmark.resume("mine", model=mended).complete and mended.asked == [2]
    with pytest.raises(mathmark.InputError, match="takes no samples"):
        mathmark.regrade("mine", scorer="exact", samples=3)


def test_a_run_of_functions_is_judged_further_from_the_command_line(workspace):
    def own(messages):
        return judgement(SimpleNamespace(messages=messages))

    run = mathmark.evaluate(model=Policy(), judge=own, dataset=ROWS)
    judged = "SELECT judge, count(*) FROM judgements WHERE status = 'judged' GROUP BY ALL ORDER BY ALL"
    workspace.cli("judge", "--judge", MODEL, "--budget", 0, code=1)
    workspace.cli("resume", "--budget", 10)
    assert workspace.rows(judged) == [(MODEL, 4), ("own", 4)]

    assert "judge=function" in workspace.cli("judge", "--judge-samples", 2, code=1).stderr
    assert workspace.rows(judged) == [(MODEL, 4), (f"{MODEL} #2", 4), ("own", 4)]
    assert mathmark.resume(run, judge=own, price=(0, 0)).complete


def test_a_coroutine_can_use_what_is_bound_to_the_callers_running_loop(workspace):
    async def notebook():
        inbox = asyncio.Queue()

        async def serve():
            while True:
                n, reply = await inbox.get()
                reply.set_result(rf"\boxed{{{2 * n}}}")

        async def ask(messages):
            await inbox.put((number(messages), reply := loop.create_future()))
            return await reply

        loop, server = asyncio.get_running_loop(), asyncio.create_task(serve())
        await asyncio.sleep(0)
        loop.call_soon(int)
        # A kernel's queued cells share the context of the one that is running.
        next_cell = loop.create_task(asyncio.sleep(0, "ran"), context=cells)
        run = mathmark.evaluate(model=lambda messages: ask(messages), dataset=ROWS, timeout=60)
        after = await ask([{"content": "Double 9."}])
        server.cancel()
        return run.leaderboard[0]["correct"], after, await asyncio.wait_for(next_cell, 60)

    cells = contextvars.copy_context()
    with asyncio.Runner() as runner:
        assert runner.run(notebook(), context=cells) == (4, r"\boxed{18}", "ran")


def test_ctrl_c_in_a_notebook_stops_the_calls_and_leaves_a_run_to_resume(workspace):
    asked, cancelled = [], []

    async def solve(messages):
        asked.append(n := number(messages))
        if len(asked) == 3:
            signal.raise_signal(signal.SIGINT)
            try:
                await asyncio.sleep(600)
            finally:
                cancelled.append(n)
        return rf"\boxed{{{2 * n}}}"

    async def notebook():
        with pytest.raises(KeyboardInterrupt):
            mathmark.evaluate(model=solve, dataset=ROWS, concurrency=1)
        assert len(asked) == 3 and cancelled == asked[2:]
        return mathmark.resume()

    assert asyncio.run(notebook()).leaderboard[0]["correct"] == 4 and len(asked) == 5


def test_any_callable_scores_imported_rows_and_sees_their_columns(workspace):
    rows = [
        {"question": f"Name a multiple of {n}.", "answer": n, "rule": {"of": n, "why": "so " * 100}, "response": str(r)}
        for n in range(2, 602)
        for r in (2 * n, 2 * n + 1, 3 * n)
    ]
    run = mathmark.import_replies(rows, model="mine")
    seen, lock = set(), threading.Lock()

    def divides(reference, response, question, problem):
        with lock:
            seen.update(problem)
        return int(response) % int(problem["rule"]["of"]) == 0

    async def never(reference, response, question):
        return False

    run = mathmark.regrade(run, scorer=[divides, never], main=True)
    assert run.results["correct"].to_pylist().count(True) == 1200
    assert "rule" in seen and "response" not in seen
    accuracies = dict(workspace.rows("SELECT split_part(scorer, '#', 1), accuracy FROM scorer_accuracy"))
    assert accuracies == {"mathmark": 0, "python:divides": pytest.approx(2 / 3), "python:never": 0}


def test_a_function_of_the_wrong_shape_is_refused_before_any_run(workspace):
    with pytest.raises(mathmark.InputError, match="must take `messages`"):
        mathmark.evaluate(model=lambda prompt, temperature: "1", dataset=ROWS)
    with pytest.raises(mathmark.InputError, match="reference, response, question"):
        mathmark.evaluate(model=Policy(), dataset=ROWS, scorer=lambda response: True)
    assert not list(workspace.home.glob("runs/*"))


def test_a_script_started_again_names_its_objects_as_before(monkeypatch):
    def names(*arguments):
        monkeypatch.setattr(callables, "_objects_seen", Counter())
        monkeypatch.setattr("sys.argv", ["sweep.py", *arguments])
        return [callables.unique_name("python/policy", Policy(factor)) for factor in (2, 3)]

    assert names("a") == names("a")
    assert len({*names("a"), *names("b")}) == 4
