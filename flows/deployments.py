"""The flows that prefect.yaml deploys."""

from pathlib import Path
from typing import Any

from prefect import flow, runtime
from prefect.artifacts import create_markdown_artifact
from prefect.events import emit_event

from mathmark.analysis import gate
from mathmark.analysis.averages import compare_averages
from mathmark.analysis.baselines import read_baseline
from mathmark.analysis.compare import compare_pairs, compare_runs
from mathmark.analysis.entries import list_entries
from mathmark.analysis.pairing import pairs_between
from mathmark.errors import MathmarkError
from mathmark.experiment.preflight import check_settings
from mathmark.flows.launch import calls_under_way, experiment_from
from mathmark.flows.runs import to_its_report
from mathmark.home import Home
from mathmark.stages.lifecycle import open_run
from mathmark.warehouse.queries import connect
from mathmark.warehouse.runs import Run, find_run, list_runs
from mathmark.warehouse.upkeep import retag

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
    home, least = Home.at(), gate.parse_floors(floors or ())
    saved = read_baseline(Path(baseline)) if baseline else {}
    current = find_run(home, _evaluate(experiment, {"new_replies": True}))
    previous = None if saved else _last_that_passed(home, current)
    comparisons = compare_runs(home, previous.run_id, current.run_id, threshold=threshold) if previous else []
    with connect(home) as connection:
        entries = list_entries(connection, [current.run_id])
        breaches = gate.below_floors(connection, [current], entries, least) if least else []
        if saved:
            pairs = pairs_between([list(saved), entries])
            comparisons = compare_pairs(connection, [current], pairs, threshold=threshold, saved=saved)
    averages = compare_averages(comparisons, [previous, current] if previous else [current])
    gaps, untested = [*comparisons, *averages], gate.untested(saved, comparisons)
    if previous and not comparisons:
        untested.append(f"Run {previous.run_id} has no model, data set and problem in common with this one.")

    against = f"Against run {previous.run_id}:" if previous else f"Against {baseline}:"
    sentences = [f"    {' '.join(each.split())}" for each in (*(gap.sentence for gap in gaps), *untested)]
    create_markdown_artifact("\n".join([against, "", *sentences]) if sentences else _NOTHING_EARLIER, key="drift")
    for sentence in breaches:
        _announce(FLOOR_EVENT, current, {"sentence": sentence})
    for sentence in untested:
        _announce(DOUBT_EVENT, current, {"sentence": sentence})
    for gap, part in [*((c, c) for c in comparisons), *((a, a.parts[0]) for a in averages)]:
        if gap.regression or gap.too_few_to_tell:
            before = saved[part.baseline] if saved else part.baseline
            facts = {"previous_run_id": before.run_id, "model": part.entry.model, "strategy": part.entry.strategy}
            facts |= {name: getattr(gap, name) for name in _REPORTED}
            _announce(DROP_EVENT if gap.regression else DOUBT_EVENT, current, facts)
    try:
        gate.Gate(gaps, breaches, [], untested).enforce()
    except MathmarkError as failure:
        retag(home, current.run_id, [FAILED_TAG])
        if enforce:
            accept = f"\nTo compare later runs with this one: mathmark tag {current.run_id} {PASSED_TAG}"
            raise type(failure)(f"{failure}{accept if previous else ''}") from None
    else:
        retag(home, current.run_id, [PASSED_TAG])
    return current.run_id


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
    experiment = experiment_from(file, options)
    check_settings(experiment)
    # A retry keeps its flow run's id, so it resumes its own run and no other night's.
    with open_run(Home.at(), experiment, None, occasion=runtime.flow_run.id) as run, calls_under_way(run) as feed:
        return to_its_report("evaluate", run, feed).run_id
