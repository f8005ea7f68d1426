"""Conversations with Python: what is run, what is kept, and what the graders are shown."""

import json
import shutil
import sqlite3
import threading
from contextlib import closing
from datetime import UTC, datetime

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mathmark import grade
from mathmark.models.cache.tool_results import ToolResults
from mathmark.models.cache.upkeep import ReplyFilter, delete_replies
from mathmark.models.records import Failure, Message, ModelCall, Reply, ToolCall
from mathmark.models.spec import ModelSpec
from mathmark.reasoning.steps import CHECKER_VERSION
from mathmark.stages.marking import check_responses
from mathmark.tools import runner
from mathmark.tools.calculator import TOOLS
from mathmark.tools.conversation import Conversation
from mathmark.tools.python import PYTHON, as_written, code_of, first_block
from mathmark.tools.runner import ToolRunner
from mathmark.tools.sandbox import sessions
from mathmark.tools.sandbox.commands import Sandbox
from mathmark.tools.sandbox.sessions import Interpreters, Session
from support.workspace import is_running, wait_until

needs_bubblewrap = pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
MODEL = ModelSpec(name="openai/solver")
UNREPEATABLE = "import os; token = os.urandom(8).hex(); token"


def reply(text, finish="stop", calls=()):
    unknown = dict.fromkeys(["reasoning", "answered_by", "latency_s", "cost_usd"])
    unknown |= dict.fromkeys(["input_tokens", "output_tokens", "reasoning_tokens"])
    made = datetime(2026, 1, 1, tzinfo=UTC)
    return Reply(text=text, finish_reason=finish, tool_calls=calls, request=text, created_at=made, **unknown)


def conversation(seed="seed", max_turns=8, tools=(), **limits):
    return Conversation(
        ModelCall(MODEL, (Message("user", "?"),), tools=tools), max_turns, Session(Sandbox(**limits), seed)
    )


def begin(tools, talk, code):
    assert talk.hear(reply(f"```python\n{code}\n```"))
    tools.add(None, talk)


def finish(tools):
    [(_, talk)] = tools.take(180)
    return talk.failure or talk.tool_log[-1]["result"]


def output_of(tools, talk, code):
    begin(tools, talk, code)
    return finish(tools)


@pytest.mark.parametrize("has_python", [True, False])
def test_a_conversation_that_outgrows_the_context_is_cut_off(has_python):
    full = Failure("context_full", "The prompt is too long.")
    unbegun = conversation()
    assert (unbegun.hear(full), unbegun.failure) == (False, full)
    correction = Conversation(
        ModelCall(MODEL, (Message("user", "?"), Message("assistant", "7"), Message("user", "No."))), 1
    )
    assert (correction.hear(full), correction.failure, correction.reply.finish_reason) == (False, None, "length")
    talk = conversation() if has_python else Conversation(ModelCall(MODEL, (Message("user", "?"),), tools=TOOLS), 8)
    assert talk.hear(reply("Let me see.\n```python\n6 * 7\n```", calls=(ToolCall("a", "calculate", "{}"),)))
    talk.answer(["42"])
    assert not talk.hear(full)
    assert (talk.failure, talk.reply.finish_reason, talk.reply.text.count("Let me see.")) == (None, "length", 1)


def sandboxes():
    return [child for child in psutil.Process().children() if is_running(child) and child.name() == "bwrap"]


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache.sqlite"


@pytest.mark.parametrize(
    ("text", "finish", "code"),
    [
        ("So:\n```python\nprint(1)\n```\n```output\n7\n```\nIt is \\boxed{7}.", "stop", "print(1)"),
        ("```Py\r\nprint(1)\r\n```\r\nThis prints 7, and 7 and", "length", "print(1)"),
        ("1. Run\n   ```python\n   if 1:\n       print(1)\n   ```\n", "stop", "if 1:\n    print(1)"),
        ("```python\nprint(1)```", "stop", "print(1)"),
        ("```python\nprint(1)\n", "stop", "print(1)"),
        ("<think>```python\nprint(0)\n```</think>```python\nprint(1)\n```", "stop", "print(1)"),
        ("```python\nprint(1", "length", None),
        ("```python\nprint(1)\n```", "refusal", None),
        ("It printed\n```output\n7\n```\nso \\boxed{7}.", "stop", None),
    ],
)
def test_the_first_whole_block_is_run_and_what_follows_it_is_dropped(text, finish, code):
    talk = conversation()
    assert talk.hear(reply(text, finish)) == bool(code)
    if code:
        assert list(map(code_of, talk.wanted)) == [code]
        talk.answer(["1"])
        _, said, answered = talk.next_call.messages
        assert said.content.endswith(f"```python\n{code}\n```") and "7" not in said.content
        assert answered == Message("user", "```output\n1\n```")
    else:
        assert (talk.reply.text, talk.reply.finish_reason) == (text, finish)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.sampled_from(["`", "```", "\n", "x", "```python\n", "é"])).map("".join))
def test_code_survives_being_written_as_a_block(middle):
    call = ToolCall("", "python", json.dumps({"code": f"a{middle}b"}, ensure_ascii=False))
    assert first_block(f"Text\n{as_written(call)}\nmore", is_whole=False) == ("Text\n", call)


def test_an_answer_made_up_after_the_last_turns_code_is_not_graded():
    talk = conversation(max_turns=2)
    talk.hear(reply("```python\nprint(1)\n```"))
    talk.answer(["The answer is \\boxed{7}\n```\n</think>\nThe answer is \\boxed{7}"])
    assert "no tool calls left" in talk.next_call.messages[-1].content
    assert not talk.hear(reply("```python\nprint(2)\n```\n```output\n7\n```\nSo \\boxed{7}."))
    assert talk.reply.finish_reason == "tool_calls" and "print(2)" in talk.reply.text
    assert grade("7", talk.reply.text, cut_off=True).outcome == "truncated"


def test_every_turns_prose_is_checked_but_neither_code_nor_output():
    talk = conversation(tools=(PYTHON,))
    code = "print(f'{7 // 2}')\n\n# 7 / 2 = 3\nn = 2^3 == 1"
    calls = (ToolCall("1", "python", json.dumps({"code": code})),)
    talk.hear(reply("First, 7 + 8 = 16. I guess \\boxed{41}.", "tool_calls", calls))
    talk.answer(["2 + 2 = 5"])
    talk.hear(reply("So it is \\boxed{42}."))
    assert f"```python\n{code}\n# Output:\n# 2 + 2 = 5\n```" in talk.reply.text
    [(*_, audit)] = check_responses(CHECKER_VERSION, [("", talk.reply.text)])
    assert [finding.claim for finding in audit.findings] == ["7 + 8 = 16"]
    assert grade("42", talk.reply.text).correct and not grade("41", talk.reply.text).correct


def test_turns_of_different_conversations_run_at_once(cache, monkeypatch):
    together = threading.Barrier(3, timeout=120)
    monkeypatch.setattr(runner, "run_tool", lambda call: str(together.wait()))
    talks = [Conversation(ModelCall(MODEL, (), tools=TOOLS), 8) for _ in range(3)]
    with ToolRunner(cache) as tools:
        for talk in talks:
            talk.hear(reply("", "tool_calls", (ToolCall("1", "evaluate", "{}"),)))
            tools.add(None, talk)
        while tools.backlog:
            tools.take(1)
    assert sorted(talk.tool_log[0]["result"] for talk in talks) == ["0", "1", "2"]


def test_bad_calls_are_explained_to_the_model(cache):
    talk = conversation(tools=(PYTHON,))
    calls = [("shell", "{}"), ("python", "print(1)"), ("python", json.dumps({"code": "1" * 100_001}))]
    talk.hear(reply("", "tool_calls", tuple(ToolCall("1", *call) for call in calls)))
    with ToolRunner(cache) as tools:
        tools.add(None, talk)
        finish(tools)
    for row, cause in zip(talk.tool_log, ["no tool", "JSON object", "longer than"], strict=True):
        assert row["result"].startswith("Error") and cause in row["result"]


@needs_bubblewrap
def test_a_resumed_conversation_gets_its_variables_back(cache):
    first = "import random; x = random.random(); x"
    with ToolRunner(cache) as tools:
        drawn = output_of(tools, conversation(), first)
    with ToolRunner(cache) as tools:
        talk = conversation()
        assert output_of(tools, talk, first) == drawn and not sandboxes()
        assert output_of(tools, talk, "x") == drawn
        tools.release(talk)
        assert not sandboxes()


@needs_bubblewrap
def test_results_that_cannot_be_repeated_are_replayed_and_a_repair_runs_no_code(cache, monkeypatch):
    with ToolRunner(cache) as tools:
        token = output_of(tools, conversation(), UNREPEATABLE)
    monkeypatch.delattr(Interpreters, "run")
    with ToolRunner(cache, cache_only=True) as tools:
        talk = conversation()
        assert output_of(tools, talk, UNREPEATABLE) == token
        assert output_of(tools, talk, "token").kind == "not_cached"
        with closing(sqlite3.connect(cache)) as db, db:
            db.execute("UPDATE tool_results SET output = 'altered'")
        assert output_of(tools, conversation(), UNREPEATABLE).kind == "not_cached"


@needs_bubblewrap
def test_overlapping_runs_agree_and_the_later_one_warns_of_its_variables(cache, monkeypatch):
    both_ran, settle = threading.Barrier(2, timeout=120), ToolResults.settle
    talks = [conversation(), conversation()]
    with ToolRunner(cache) as one, ToolRunner(cache) as other:
        with monkeypatch.context() as patch:
            patch.setattr(ToolResults, "settle", lambda *given: (both_ran.wait(), settle(*given))[1])
            begin(one, talks[0], UNREPEATABLE)
            begin(other, talks[1], UNREPEATABLE)
            token = finish(one)
            assert finish(other) == token
        later = {output_of(one, talks[0], "token"), output_of(other, talks[1], "token # again")}
    assert token in later and "variables may differ" in (later - {token}).pop()


@needs_bubblewrap
def test_variables_outlast_a_stopped_call_and_a_lack_of_room(cache, monkeypatch):
    monkeypatch.setattr(sessions, "MAX_IDLE", 2)
    talks = [conversation(seed=str(number)) for number in range(4)]
    with ToolRunner(cache) as tools:
        for number, talk in enumerate(talks):
            assert output_of(tools, talk, f"x = {number}") == "(The code printed nothing.)"
        assert len(sandboxes()) == 2
        assert "was stopped" in output_of(tools, talks[3], "x = 9; import os; os._exit(1)")
        assert [output_of(tools, talk, "x") for talk in talks] == list("0123")
        for outer in sandboxes():
            below = outer.children(recursive=True)
            outer.kill()
            wait_until(lambda below=below: not any(map(is_running, below)))
        assert output_of(tools, talks[3], "x + 1") == "4"
    assert not sandboxes()


@needs_bubblewrap
def test_neither_a_broken_sandbox_nor_a_stopped_run_leaves_a_result(cache):
    with ToolRunner(cache) as tools:
        assert output_of(tools, conversation(name="command:false"), "1").kind == "sandbox"
        begin(tools, conversation(seconds=600), "import time; time.sleep(600)")
        wait_until(lambda: [outer for outer in sandboxes() if len(outer.children(recursive=True)) == 3])
    with closing(sqlite3.connect(cache)) as db:
        assert not sandboxes() and not db.execute("SELECT * FROM tool_results").fetchall()


def test_results_survive_a_rebuild_and_are_pruned_with_their_replies(cache):
    with closing(ToolResults(cache)) as results:
        for model in ("openai/one", "openai/other"):
            results.settle(model, model, datetime.now(UTC), ("42", False))
        results.rebuild("a test")
        delete_replies(cache, ReplyFilter("openai/one", datetime.now(UTC)), [])
        assert (results.get("openai/one"), results.get("openai/other")) == (None, ("42", False))
