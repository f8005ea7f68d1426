"""Score shards while later ones are still being made, in flat memory."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from contextvars import copy_context
from queue import SimpleQueue
from typing import Any, Self

from prefect.futures import PrefectFuture, wait
from prefect.utilities.annotations import opaque

from mathmark.experiment.settings import MODEL_SCORERS
from mathmark.stages import marking
from mathmark.stages.context import RunContext
from mathmark.stages.score import Grading, current_gradings
from mathmark.tasks.check_steps import check_steps
from mathmark.tasks.results import CallsFailed
from mathmark.tasks.score import score
from mathmark.warehouse.store import TableFile

# The calls wait when this many shards do, beyond those that the workers have.
_QUEUED_SHARDS = 2
# A shard that waits for a grader model uses no core; in batch mode it may wait for a day.
_SHARDS_AT_A_MODEL = 8
_SHARDS_IN_BATCH_JOBS = 64

_Future = PrefectFuture[list[TableFile]]


def streamed(run: RunContext, shards: Iterator[TableFile]) -> Iterator[TableFile]:
    """The shards that a task yields. Failed calls end them quietly, and leaving the loop early stops the task.

    The task runs in a context of its own. Otherwise every task that the loop starts would join its transaction,
    and be cached only if and when it succeeds.
    """
    context = copy_context()
    try:
        while shard := context.run(next, shards, None):
            yield shard
    except CallsFailed:
        pass
    except GeneratorExit:
        run.abandon()
        # The abandoned task ends by raising, and the reason why the loop was left matters more.
        with suppress(Exception):
            context.run(next, shards)
        raise


class ScoringQueue:
    """Submits `score` and `check_steps` for each shard. An error in one is raised in the flow, and stops the rest."""

    def __init__(self, run: RunContext, gradings: Sequence[Grading] | None = None) -> None:
        self.shards: list[TableFile] = []
        self._run, self._gradings = run, gradings or current_gradings(run)
        self._at_once = run.workers.count + _QUEUED_SHARDS
        if any(each.scorer in MODEL_SCORERS for each in self._gradings):
            self._at_once = max(self._at_once, _SHARDS_IN_BATCH_JOBS if run.settings.batch else _SHARDS_AT_A_MODEL)
        # A run that has begun its checks finishes them, so that no figure rests on some of the shards.
        self._checks_steps = run.settings.step_checks or bool(run.store.names("step_checks"))
        self._scores: dict[tuple[TableFile, str], _Future] = {}
        self._checks: list[_Future] = []
        self._ended: SimpleQueue[_Future] = SimpleQueue()
        self._results: dict[_Future, list[TableFile]] = {}
        run.workers.get_ready(run.record.expected_replies or 0, marking.__name__)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        """No task is left working on the run."""
        if error_type:
            self._run.abandon()
        wait([*self._scores.values(), *self._checks])

    def submit(self, shard: TableFile) -> None:
        """Waits while scoring is behind. Step checks cost more and may fall behind, since their shards are on disk."""
        self.shards.append(shard)
        # Given the bare shard, Prefect would draw these tasks folded inside the one that is still yielding.
        given: Any = opaque(shard)
        for grading in self._gradings:
            self._collect(list(self._scores.values()), leaving=self._at_once - 1)
            self._scores[shard, grading.scorer] = future = score.submit(self._run, given, grading)
            future.add_done_callback(self._ended.put)
        if self._checks_steps:
            self._checks.append(check_steps.submit(self._run, given))
            self._checks[-1].add_done_callback(self._ended.put)

    def verdicts(self, shards: Sequence[TableFile] | None = None, scorer: str | None = None) -> list[TableFile]:
        """Waits until these shards are scored. By default they are all, and the scorer is the main one."""
        scorer = scorer or self._run.settings.scorers[0]
        futures = [self._scores[shard, scorer] for shard in (self.shards if shards is None else shards)]
        return [file for file in self._collect(futures) if file.table == "verdicts"]

    def results(self) -> list[TableFile]:
        """Waits for every task, and gives all that they published."""
        return self._collect([*self._scores.values(), *self._checks])

    def _collect(self, futures: Sequence[_Future], leaving: int = 0) -> list[TableFile]:
        """The results of these futures, once all but `leaving` have ended."""
        self._run.stop_if_abandoned()
        while not self._ended.empty() or sum(each not in self._results for each in futures) > leaving:
            future = self._ended.get()
            try:
                self._results[future] = future.result()
            except CallsFailed as failed:
                self._results[future] = failed.files
        return [file for each in futures for file in self._results.get(each, ())]
