"""The flows that make a run, and those that mark a stored run again."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from prefect import flow

from mathmark.experiment.options import experiment_from
from mathmark.experiment.preflight import check_settings
from mathmark.experiment.protocol import scoring_versions
from mathmark.experiment.series import as_one_run
from mathmark.experiment.settings import Experiment, Import, Probe, RunSettings
from mathmark.flows.records import Redacted, logged_in_flow_run, name_flow_run, progress_in_flow_run
from mathmark.flows.streaming import ScoringQueue, streamed
from mathmark.home import Home
from mathmark.stages.context import RunContext
from mathmark.stages.lifecycle import note_correction, note_imported_replies, note_in_protocol, open_run, reopen_run
from mathmark.stages.score import grading_for, record_grading
from mathmark.stages.summary import RunIncomplete, RunSummary
from mathmark.tasks.aggregate import aggregate, group_answers
from mathmark.tasks.ingest import ingest
from mathmark.tasks.invoke import invoke, probe, read_replies
from mathmark.tasks.judge import judge_all
from mathmark.tasks.prepare import prepare
from mathmark.tasks.results import CallsFailed
from mathmark.warehouse.catalog import current_catalog
from mathmark.warehouse.store import TableFile

# The settings were checked when they were made. Prefect stores a failed flow's error, by default as a pickle.
_OPTIONS: dict[str, Any] = {"validate_parameters": False, "persist_result": False, "result_serializer": "json"}


@flow(name="evaluate", **_OPTIONS)
def evaluation_flow(
    settings: Redacted[Experiment],
    home: Home,
    run_id: str | None = None,
    cache_only: bool = False,
    flow_run_id: str | None = None,
) -> RunSummary:
    """Put problems to models, and mark their replies. The parameters are those of `open_run`."""
    opening = open_run(home, settings.value, run_id, cache_only=cache_only, flow_run_id=flow_run_id)
    with _shown_in_prefect(opening) as run, ScoringQueue(run) as scoring:
        problems = prepare(run, ingest(run))
        shards: list[TableFile] = []
        for attempt in range(1 + settings.value.self_correct):
            verdicts, shards = scoring.verdicts(shards), []
            for shard in streamed(run, invoke(run, problems, attempt, verdicts)):
                scoring.submit(shard)
                shards.append(shard)
        return finish(run, scoring)


@flow(name="import", **_OPTIONS)
def import_flow(
    settings: Redacted[Import], home: Home, run_id: str | None = None, cache_only: bool = False
) -> RunSummary:
    """Mark replies that were made elsewhere."""
    opening = open_run(home, settings.value, run_id, cache_only=cache_only)
    with _shown_in_prefect(opening) as run, ScoringQueue(run) as scoring:
        for shard in streamed(run, read_replies(run, ingest(run))):
            scoring.submit(shard)
        note_imported_replies(run, scoring.shards)
        return finish(run, scoring)


def finish(run: RunContext, scoring: ScoringQueue) -> RunSummary:
    """The stages that follow the last reply. Judges wait until now, so that a budget buys every reply first."""
    has_repeats = not isinstance(run.settings, Experiment) or run.settings.has_repeats
    groups = group_answers(run, scoring.verdicts()) if has_repeats else []
    judgements = judge_all(run, scoring.shards)
    return _complete(aggregate(run, [*scoring.results(), *groups, *judgements]))


@flow(name="probe", **_OPTIONS)
def probe_flow(
    settings: Redacted[Probe], home: Home, run_id: str | None = None, cache_only: bool = False
) -> RunSummary:
    """Test whether models have memorised the problems."""
    with _shown_in_prefect(open_run(home, settings.value, run_id, cache_only=cache_only)) as run:
        completions = []
        with suppress(CallsFailed):
            completions = probe(run, prepare(run, ingest(run)))
        return _complete(aggregate(run, completions))


@flow(name="regrade", **_OPTIONS)
def regrade_flow(
    settings: Redacted[RunSettings],
    home: Home,
    run_id: str,
    scorers: Sequence[str],
    correction: dict[str, Any] | None = None,
) -> RunSummary:
    """Score a run again, after correcting a reference if asked. Earlier verdicts show until the new ones are whole."""
    work = [f"regrading with {scorer}" for scorer in scorers]
    with _shown_in_prefect(reopen_run(home, settings.value, run_id, work)) as run:
        if correction is not None:
            note_correction(run, correction)
        gradings, groups = [grading_for(run, scorer, anew=True) for scorer in scorers], []
        with ScoringQueue(run, gradings) as scoring:
            for shard in run.store.files("responses"):
                scoring.submit(shard)
            for grading in gradings:
                verdicts = scoring.verdicts(scorer=grading.scorer)
                record_grading(run, grading)
                if grading.scorer == run.settings.scorers[0]:
                    groups = group_answers(run, verdicts)
            results = scoring.results()
        versions = scoring_versions(run.settings, scorers)
        note_in_protocol(run, versions | {"scorers": run.record.protocol["scorers"] | versions["scorers"]})
        return _complete(aggregate(run, [*results, *groups], work))


@flow(name="judge", **_OPTIONS)
def judge_flow(settings: Redacted[RunSettings], home: Home, run_id: str, renew: bool = False) -> RunSummary:
    """Have a panel of models mark the reasoning of a stored run."""
    work = ["judging"]
    with _shown_in_prefect(reopen_run(home, settings.value, run_id, work)) as run:
        return _complete(aggregate(run, judge_all(run, run.store.files("responses"), renew=renew), work))


def open_experiment(
    experiment: str | Path | None = None, *, home: str | Path | None = None, **options: Any
) -> AbstractContextManager[RunContext]:
    """For a flow of your own: open the run that `mathmark.evaluate` would start or continue with these arguments."""
    settings = as_one_run(experiment_from(experiment, options))
    check_settings(settings)
    return _shown_in_prefect(open_run(Home.at(home), settings, None), rename=False)


@contextmanager
def _shown_in_prefect(opening: AbstractContextManager[RunContext], *, rename: bool = True) -> Iterator[RunContext]:
    with logged_in_flow_run() as log, opening as run, progress_in_flow_run(run, log), ThreadPoolExecutor(1) as aside:
        if rename:
            name_flow_run(run)
        # So that a SQL client can follow the run. If it fails, the first query here will say why.
        aside.submit(current_catalog, run.home)
        yield run


def _complete(summary: RunSummary) -> RunSummary:
    if not summary.complete:
        raise RunIncomplete(summary)
    return summary
