"""The flows that prefect.yaml deploys."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from prefect import flow, runtime
from prefect.artifacts import create_markdown_artifact
from prefect.events import emit_event

from mathmark.analysis.baselines import read_baseline
from mathmark.analysis.compare import AverageComparison
from mathmark.analysis.comparing import Asked, NothingToCompare, compare_asked
from mathmark.analysis.gate import Floors, Gate, parse_floors
from mathmark.errors import MathmarkError
from mathmark.experiment.options import experiment_from
from mathmark.experiment.preflight import check_settings
from mathmark.experiment.series import as_one_run
from mathmark.flows.records import Redacted
from mathmark.flows.runs import evaluation_flow
from mathmark.home import Home
from mathmark.warehouse.runs import Run, find_run, list_runs
from mathmark.warehouse.upkeep import retag

logger = logging.getLogger(__name__)

DROP_EVENT = "mathmark.accuracy.dropped"
DOUBT_EVENT = "mathmark.accuracy.in-doubt"
FLOOR_EVENT = "mathmark.accuracy.below-floor"
PASSED_TAG, FAILED_TAG = "gate-passed", "gate-failed"
_REPORTED = ("dataset", "difference", "ci_low", "ci_high", "p_value", "sentence")
_NOTHING_EARLIER = "There is no earlier run to compare with."


@flow(name="watch-drift", persist_result=False)
def watch_drift(
    experiment: str,
    threshold: float = 0.0,
    floors: list[str] | None = None,
    baseline: str | None = None,
    enforce: bool = False,
) -> str:
    """Evaluate with new replies, compare with the last run of the same name that passed, and report a drop.

    Args:
        experiment: An experiment file.
        threshold: The fall in accuracy, as a share from 0 to 1, that is tolerated.
        floors: The least accuracy, each as `compare --floor` takes it: "0.5", "aime24=0.3" or "average=0.6".
        baseline: A file from `compare --save-baseline`, to compare with in place of that run.
        enforce: Fail the flow run where `compare` would not pass its gate.
    """
    home, least = Home.at(), parse_floors(floors or ())
    saved = read_baseline(Path(baseline)) if baseline else {}
    current = find_run(home, _evaluate(experiment, {"new_replies": True}))
    previous = None if baseline else _last_that_passed(home, current)
    against = previous.run_id if previous else baseline
    gate = _gate(home, against, current.run_id, threshold, least)

    sentences = [f"    {' '.join(each.split())}" for each in (*(gap.sentence for gap in gate.gaps), *gate.doubts)]
    heading = f"Against {'run ' if previous else ''}{against}:"
    create_markdown_artifact("\n".join([heading, "", *sentences]) if sentences else _NOTHING_EARLIER, key="drift")
    for sentence in gate.breaches:
        _announce(FLOOR_EVENT, current, {"sentence": sentence})
    for sentence in gate.doubts:
        _announce(DOUBT_EVENT, current, {"sentence": sentence})
    for gap in gate.gaps:
        if gap.regression or gap.too_few_to_tell:
            part: Any = gap.parts[0] if isinstance(gap, AverageComparison) else gap
            before = saved[part.baseline] if saved else part.baseline
            facts = {"previous_run_id": before.run_id, "model": part.entry.model, "strategy": part.entry.strategy}
            facts |= {name: getattr(gap, name) for name in _REPORTED}
            _announce(DROP_EVENT if gap.regression else DOUBT_EVENT, current, facts)
    try:
        gate.enforce()
    except MathmarkError as failure:
        retag(home, current.run_id, [FAILED_TAG])
        if enforce:
            accept = f"\nTo compare later runs with this one: mathmark tag {current.run_id} {PASSED_TAG}"
            raise type(failure)(f"{failure}{accept if previous else ''}") from None
    else:
        retag(home, current.run_id, [PASSED_TAG])
    return current.run_id


def _gate(home: Home, against: str | None, run_id: str, threshold: float, floors: Floors) -> Gate:
    """As `mathmark compare` has it, except that sharing no problem with the baseline is a doubt."""

    def compared(*names: str, threshold: float | None) -> Gate:
        found = compare_asked(home, Asked(names), logger.warning, threshold=threshold, floors=floors, with_flips=False)
        assert found.gate
        return found.gate

    doubts = []
    if against:
        try:
            return compared(against, run_id, threshold=threshold)
        except NothingToCompare:
            doubts = [f"{against} has no model, data set and problem in common with this run."]
    alone = compared(run_id, threshold=None) if floors else Gate([], [], [], [])
    return replace(alone, doubts=[*alone.doubts, *doubts])


def _last_that_passed(home: Home, run: Run) -> Run | None:
    """Until one has passed, it is the last that did not fail, such as one made by hand."""
    earlier = [
        each
        for each in list_runs(home)
        if each.name == run.name and each.status == "complete" and each.started_at < run.started_at
    ]
    passed = [each for each in earlier if PASSED_TAG in (each.tags or ())]
    return next(iter(passed or [each for each in earlier if FAILED_TAG not in (each.tags or ())]), None)


def _announce(event: str, run: Run, facts: dict[str, Any]) -> None:
    resource = {"prefect.resource.id": f"mathmark.run.{run.run_id}"}
    emit_event(event, resource=resource, payload={"run_id": run.run_id} | facts)


@flow(name="evaluate-on-request", persist_result=False)
def evaluate_on_request(
    experiment: str | None = None,
    models: list[str] | None = None,
    datasets: list[str] | None = None,
    strategies: list[str] | None = None,
    samples: int | None = None,
    limit: int | None = None,
    budget: float | None = None,
    options: dict[str, Any] | None = None,
) -> str:
    """Evaluate as `mathmark run` does.

    Args:
        experiment: An experiment file, over which the other parameters are laid.
        models: Each is PROVIDER/NAME.
        datasets: Named sets or files.
        strategies: Names of built-in prompts.
        samples: Replies for each problem.
        limit: Problems from each data set.
        budget: The most to spend, in US dollars.
        options: Any other flags, such as {"base_url": "http://localhost:8000/v1"}.
    """
    chosen = {"models": models, "datasets": datasets, "strategies": strategies, "samples": samples}
    return _evaluate(experiment, {**chosen, "limit": limit, "budget": budget, **(options or {})})


@flow(name="evaluate-arrival", persist_result=False)
def evaluate_arrival(experiment: str, model: str = "", dataset: str = "", base_url: str = "") -> str:
    """Run an experiment with a new model in place of its models, or a new file in place of its data sets.

    Args:
        experiment: An experiment file.
        model: PROVIDER/NAME.
        dataset: A file of problems.
        base_url: The new model's endpoint.
    """
    return _evaluate(experiment, {"model": model or None, "dataset": dataset or None, "base_url": base_url or None})


def _evaluate(file: str | None, options: dict[str, Any]) -> str:
    experiment = as_one_run(experiment_from(file, options))
    check_settings(experiment)
    # A retry keeps its flow run's id, so it resumes its own run and no other night's.
    # `fn` runs the stages in this flow run, with no subflow.
    return evaluation_flow.fn(Redacted(experiment), Home.at(), flow_run_id=runtime.flow_run.id).run_id
