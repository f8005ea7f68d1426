"""What a run would send, cost and take, worked out with no call to any model."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import islice, product
from typing import Any

from mathmark.datasets.problems import require_fit
from mathmark.datasets.records import Problem, ProblemSet
from mathmark.datasets.selection import select
from mathmark.datasets.sources import dataset_name
from mathmark.errors import InputError
from mathmark.experiment.checkpoints import last_served
from mathmark.experiment.plan import Plan, PlannedSample, Sources, fetch_sources, later_parts
from mathmark.experiment.settings import Experiment
from mathmark.experiment.stored import continued_run
from mathmark.home import Home
from mathmark.judging.judge import EarlierPart
from mathmark.judging.model_labels import label_inquiry, open_labels
from mathmark.judging.model_scorer import equivalence_inquiry
from mathmark.judging.panels import Submission, inquiry_about
from mathmark.judging.settings import MAX_JUDGE_SAMPLES
from mathmark.judging.structured import SAMPLE_STRIDE
from mathmark.models.gateway import Gateway
from mathmark.models.records import Failure, ModelCall, Reply
from mathmark.models.spec import ModelSpec
from mathmark.prompts.images import images_of
from mathmark.stages.asking import gateway_for
from mathmark.stages.marking import case_of, steps_of
from mathmark.stages.paper_reader import PaperReader
from mathmark.warehouse.runs import new_run_id

logger = logging.getLogger(__name__)

# Stands in for a reply that is not cached yet, at a usual length.
_USUAL_STEP = "A step of the solution, with a sentence of reasoning and a line of working after it. " * 2
_USUAL_REPLY = "\n\n".join([_USUAL_STEP] * 8)
_REPLIES_AT_ONCE = 200

# A question, and its reply's text if the cache has all of it.
_Solved = tuple[PlannedSample, str | None]


def estimate_run(home: Home, experiment: Experiment) -> list[dict[str, Any]]:
    """A row for each role and model, for first attempts and first turns."""
    sources = fetch_sources(home, experiment)
    run_id, experiment = continued_run(home, experiment, sources, None, {})

    def asked() -> Iterator[PlannedSample]:
        return (question for model in plan.models for question in plan.questions(model))

    with gateway_for(home, experiment, run_id or new_run_id(), last_served(home, experiment, run_id)) as gateway:
        problems, to_read = _problems(gateway, experiment, sources)
        plan = Plan(experiment, sources, problems)
        calls: dict[str, Iterable[ModelCall]] = {"reader": to_read, "solver": (question.call() for question in asked())}
        if experiment.judges:
            calls["judge"] = _judge_calls(home, gateway, experiment, problems, _solved(gateway, asked()))
        if "model" in experiment.scorers and experiment.grader_model:
            calls["scorer"] = _scorer_calls(experiment.grader_model, _solved(gateway, asked()))
        if labeller := experiment.labeller:
            unlabelled = (each for chosen in problems.values() for each in chosen if open_labels(each))
            calls["labeller"] = (label_inquiry(labeller, each).call for each in unlabelled)
        return [{"role": role, **asdict(each)} for role in calls for each in gateway.estimate(calls[role])]


class _NotRead(Exception):
    """The reader's answer is not in the cache."""


def _problems(
    gateway: Gateway, experiment: Experiment, sources: Sources
) -> tuple[dict[str, list[Problem]], list[ModelCall]]:
    """With the reader's calls. Until it has read a paper, the rules' reading stands in, whatever its doubts."""
    problems: dict[str, list[Problem]] = {}
    to_read: list[ModelCall] = []

    def from_cache(calls: Sequence[ModelCall]) -> list[Reply | Failure]:
        to_read.extend(calls)
        if not all(replies := gateway.from_cache(calls)):
            raise _NotRead
        return list(filter(None, replies))

    for dataset in experiment.datasets:
        try:
            loaded = sources.problems(dataset, PaperReader(experiment.reader, from_cache))
        except _NotRead:
            logger.warning("The reader has yet to read %s, so only what the rules find is counted.", dataset.source)
            loaded = ProblemSet([], [])
            with suppress(InputError):
                loaded = replace(sources.problems(dataset), refusal=None)
        chosen = loaded.problems and select(loaded.problems, experiment.selection_of(dataset))
        require_fit(dataset.source, loaded, chosen)
        problems[dataset_name(dataset)] = chosen
    return problems, to_read


def _solved(gateway: Gateway, asked: Iterator[PlannedSample]) -> Iterator[_Solved]:
    while some := list(islice(asked, _REPLIES_AT_ONCE)):
        for question, reply in zip(some, gateway.from_cache([each.call() for each in some]), strict=True):
            # With tools, the first turn is not what will be marked.
            is_whole = reply and not (reply.tool_calls or question.prompter.strategy.python)
            yield question, reply.text if reply and is_whole else None


def _judge_calls(
    home: Home,
    gateway: Gateway,
    experiment: Experiment,
    problems: Mapping[str, Sequence[Problem]],
    solved: Iterable[_Solved],
) -> Iterator[ModelCall]:
    later = {dataset: later_parts(chosen) for dataset, chosen in problems.items()}
    for number, (question, text) in enumerate(solved):
        problem = question.problem
        if not (steps := steps_of(_USUAL_REPLY if text is None else text)):
            continue
        _, parts = later[question.dataset].get(problem.problem_id, (0, ()))
        written = _solved(gateway, (replace(question, problem=part, earlier=()) for part in parts))
        earlier = [EarlierPart.of(each.problem, _USUAL_REPLY if said is None else said) for each, said in written]
        solution = Submission(problem, text or _USUAL_REPLY, steps, images_of(problem, home.raw), earlier)
        for judge, sample in product(experiment.judges, range(experiment.judge_samples)):
            call = inquiry_about(solution, judge, experiment, sample).call
            yield _standing_in(call, number) if text is None else call


def _scorer_calls(grader: ModelSpec, solved: Iterable[_Solved]) -> Iterator[ModelCall]:
    for number, (question, text) in enumerate(solved):
        if question.problem.reference:
            call = equivalence_inquiry(grader, case_of(question.problem, _USUAL_REPLY if text is None else text)).call
            yield _standing_in(call, number) if text is None else call


def _standing_in(call: ModelCall, number: int) -> ModelCall:
    """Stand-ins are numbered apart, or they would count as one request."""
    return replace(call, sample=call.sample + number * MAX_JUDGE_SAMPLES * SAMPLE_STRIDE)
