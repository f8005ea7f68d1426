"""The flows that make a run, and the one that marks a stored run again."""

from collections.abc import Sequence
from typing import Any

from prefect import flow

from mathmark.home import Home
from mathmark.pipeline.experiment import SETTINGS_BY_KIND, Experiment, Import, Probe
from mathmark.pipeline.summary import RunIncomplete, RunSummary
from mathmark.tasks.aggregate import group_answers, publish_results
from mathmark.tasks.context import RunContext
from mathmark.tasks.import_replies import import_replies
from mathmark.tasks.invoke import invoke
from mathmark.tasks.judge import judge_all
from mathmark.tasks.lifecycle import open_run, record_end, record_replies, reopen_run
from mathmark.tasks.prepare import prepare
from mathmark.tasks.probe import probe
from mathmark.tasks.score import check_steps, score
from mathmark.warehouse.store import Part


def run_evaluation(home: Home, experiment: Experiment, run_id: str | None, **how: Any) -> RunSummary:
    with open_run(home, experiment, run_id, **how) as run:
        problems = prepare(run).of("problems")
        responses: list[Part] = []
        verdicts: list[Part] = []
        for attempt in range(experiment.self_correct + 1):
            replies = invoke(run, problems, attempt, responses, verdicts).of("responses")
            responses = [*responses, *replies]
            if attempt < experiment.self_correct:
                verdicts = score(run, replies, experiment.scorers[0])
        record_replies(run)
        _mark(run, responses)
        return _finish(run)


@flow(name="evaluate", persist_result=False)
def evaluation_flow(home: str, settings: Experiment, run_id: str | None = None, cache_only: bool = False) -> RunSummary:
    return run_evaluation(Home.at(home), settings, run_id, cache_only=cache_only)


@flow(name="import", persist_result=False)
def import_flow(home: str, settings: Import, run_id: str | None = None, cache_only: bool = False) -> RunSummary:
    with open_run(Home.at(home), settings, run_id, cache_only=cache_only) as run:
        responses = import_replies(run).of("responses")
        record_replies(run)
        _mark(run, responses)
        return _finish(run)


@flow(name="probe", persist_result=False)
def probe_flow(home: str, settings: Probe, run_id: str | None = None, cache_only: bool = False) -> RunSummary:
    with open_run(Home.at(home), settings, run_id, cache_only=cache_only) as run:
        probe(run, prepare(run).of("problems"))
        record_replies(run)
        return _finish(run)


@flow(name="remark", persist_result=False)
def remark_flow(home: str, kind: str, settings: dict[str, Any], run_id: str, regrade: list[str]) -> RunSummary:
    """Mark stored replies with the scorers and judges in `settings`. Those in `regrade` grade them anew."""
    with reopen_run(Home.at(home), SETTINGS_BY_KIND[kind].model_validate(settings), run_id) as run:
        _mark(run, run.store.parts("responses"), regrade)
        return _finish(run)


FLOWS: dict[str, Any] = {"evaluation": evaluation_flow, "import": import_flow, "probe": probe_flow}


def _mark(run: RunContext, responses: Sequence[Part], regrade: Sequence[str] = ()) -> None:
    verdicts = [score(run, responses, scorer, anew=scorer in regrade) for scorer in run.settings.scorers]
    for part in responses:
        check_steps(run, part)
    judge_all(run, responses)
    group_answers(run, verdicts[0])


def _finish(run: RunContext) -> RunSummary:
    record_end(run)
    summary = publish_results(run)
    if not summary.complete:
        raise RunIncomplete(summary)
    return summary
