"""The stages as Prefect tasks, in mathmark's flows and in a user's own."""

import json
import logging
import runpy
import time

import pytest
from prefect import flow, get_client, get_run_logger

import mathmark
from mathmark.flows import streaming
from mathmark.flows.hosting.session import prefect_session, talking_to
from mathmark.flows.runs import finish, open_experiment
from mathmark.stages import score, shards
from mathmark.tasks.invoke import invoke
from mathmark.tasks.prepare import prepare
from support.walkthrough import walkthrough
from support.workspace import MODEL, doubler, prefect_api, wait_until


def test_a_users_task_between_two_stages_stops_the_calls_and_the_run_goes_on_later(workspace, monkeypatch):
    monkeypatch.setattr(shards, "MAX_ROWS", 4)
    with walkthrough(workspace, "prefect"), prefect_session():
        checked_evaluation, bank = runpy.run_path("checked.py")["checked_evaluation"], workspace.bank(12)
        workspace.server.answer = lambda request: doubler(request) + " <|im_start|>"
        with pytest.raises(ValueError, match="control token"):
            checked_evaluation(MODEL, bank)
        assert workspace.rows("SELECT status, count(*) FROM runs JOIN responses USING (run_id) GROUP BY 1") == [
            ("incomplete", 4)
        ]
        assert mathmark.resume().complete
        workspace.server.answer = doubler
        summary = checked_evaluation("openai/mended", bank)
    assert summary.complete and summary.leaderboard[0]["accuracy"] == 0.75 and summary.report.exists()


def test_a_loop_that_is_left_early_cannot_finish_its_run(workspace):
    @flow
    def impatient():
        with open_experiment(model=MODEL, dataset=workspace.bank(2)) as run, streaming.ScoringQueue(run) as scoring:
            for _ in streaming.streamed(run, invoke(run, prepare(run, run.sources))):
                break
            return finish(run, scoring)

    with prefect_session(), pytest.raises(mathmark.MathmarkError, match="mathmark resume"):
        impatient()
    assert workspace.value("SELECT status FROM runs") == "incomplete"


def test_a_host_flow_keeps_its_log_and_gets_a_subflow_without_secrets(workspace, monkeypatch):
    secrets = {"extra": {"user_token": "hush-hush-hush"}, "system": "Be brief. " * 100}

    @flow
    def host():
        summary = workspace.evaluate(2, name="inner", **secrets)
        get_run_logger().error("Still heard.")
        return summary

    class Console(logging.Handler):
        __module__ = "prefect.logging.handlers"
        emit = staticmethod(lambda record: heard.append(record.getMessage()))

    heard = []
    monkeypatch.setattr(logging.getLogger(), "handlers", [Console()])
    workspace.evaluate(2)
    assert not heard
    with talking_to(*prefect_api().values()), get_client(sync_client=True) as client:
        run_id = host().run_id
        [inner] = [each for each in client.read_flow_runs() if each.name == f"inner ({run_id})"]
    assert "Still heard." in heard and inner.parent_task_run_id
    shown = json.dumps(inner.parameters)
    assert MODEL in shown and "user_token" in shown and "hush" not in shown and len(shown) < 1500


def test_calls_wait_for_scoring_and_its_error_ends_the_flow(workspace, monkeypatch):
    monkeypatch.setattr(shards, "MAX_ROWS", 1)
    monkeypatch.setattr(streaming, "_QUEUED_SHARDS", 0)
    monkeypatch.setattr("mathmark.stages.workers.local_cores", lambda: 2)

    def stuck(run, shard, grading):
        wait_until(lambda: len(run.store.names("responses")) >= 3)
        time.sleep(1)
        raise OSError(f"no room after {len(run.store.names('responses'))} shards")

    monkeypatch.setattr(score, "score", stuck)
    with pytest.raises(OSError, match="after 3 shards"):
        workspace.evaluate(20)


def test_step_checks_can_be_left_out_and_added_later(workspace):
    workspace.cli("run", "--model", MODEL, "--dataset", workspace.bank(5), "--samples", 2, "--no-step-checks")
    assert workspace.rows("SELECT status, accuracy FROM runs JOIN leaderboard USING (run_id)") == [("complete", 0.8)]
    assert not workspace.rows("FROM step_checks") and not workspace.rows("FROM false_working")
    workspace.cli("regrade", "--step-checks")
    assert workspace.rows("SELECT checked, not_checked, with_false_calculation FROM false_working") == [(2, 8, 2)]
