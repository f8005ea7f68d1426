"""What a stage is handed, and what it hands back."""

import threading
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field

from mathmark.experiment.plan import Sources
from mathmark.experiment.settings import RunSettings
from mathmark.home import Home
from mathmark.models.gateway import Cancelled, Gateway
from mathmark.stages.asking import Asker, Failures
from mathmark.stages.progress import Progress
from mathmark.stages.workers import Workers
from mathmark.warehouse.problem_index import ProblemIndex
from mathmark.warehouse.runs import Run
from mathmark.warehouse.store import RunStore, TableFile

# Is given the run, for a caller that makes it on another thread and may have to abandon it.
ON_OPEN: ContextVar[Callable[["RunContext"], object] | None] = ContextVar("on_open", default=None)


class RunContext:
    """The run that a stage belongs to, and the shared means of doing work. Stages use it from several threads."""

    def __init__(
        self,
        home: Home,
        record: Run,
        settings: RunSettings,
        gateway: Gateway,
        workers: Workers,
        progress: Progress,
        cache_only: bool = False,
    ) -> None:
        self.home = home
        self.record = record
        self.run_id = record.run_id
        self.settings = settings
        self.sources = Sources(home, record.inputs)
        self.store = RunStore(home, record.run_id)
        self.problems = ProblemIndex(self.store)
        self.gateway = gateway
        self.workers = workers
        self.progress = progress
        self.ask = Asker(gateway, progress).ask
        # No model is called, and no code of a model's is run.
        self.cache_only = cache_only
        # Why the run cannot be complete, as told by its stages.
        self.failures: list[Failures] = []
        # Step checks may fall far behind, and only the shards that hold one of these are in memory.
        self.shards_being_checked = threading.Semaphore(workers.count)
        self._abandoned = False
        if on_open := ON_OPEN.get():
            on_open(self)

    def abandon(self) -> None:
        """Make the stages on other threads stop waiting for models and workers."""
        self._abandoned = True
        self.gateway.cancel()
        self.workers.close()

    def stop_if_abandoned(self) -> None:
        if self._abandoned:
            raise Cancelled


@dataclass(frozen=True)
class Output:
    files: list[TableFile]
    # A stage with any is not finished, so it runs again on resume.
    failures: Failures = field(default_factory=Failures)

    def of(self, table: str) -> list[TableFile]:
        return [file for file in self.files if file.table == table]
