"""What Prefect's records show of a run: its parameters, name, log and progress."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from typing import Any, Generic, TypeVar, cast
from uuid import UUID

from prefect.artifacts import create_progress_artifact, update_progress_artifact
from prefect.context import FlowRunContext
from prefect.logging.handlers import APILogHandler

from mathmark.experiment.settings import RunSettings
from mathmark.stages.context import RunContext
from mathmark.warehouse.redaction import without_secrets

AnySettings = TypeVar("AnySettings", bound=RunSettings)

# Prefect's API refuses large parameters.
_LONGEST_TEXT = 200


class Redacted(Generic[AnySettings]):
    """Settings as a flow's parameter. Prefect records `dict(self)`, which leaves out their secrets."""

    # Without `vars`, Prefect has no other way in.
    __slots__ = ("value",)

    def __init__(self, value: AnySettings) -> None:
        self.value = value

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        return iter(_shortened(without_secrets(self.value.model_dump(mode="json", exclude_defaults=True))).items())


def _shortened(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _shortened(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_shortened, value))
    return f"{value[:_LONGEST_TEXT]}…" if isinstance(value, str) and len(value) > _LONGEST_TEXT else value


def name_flow_run(run: RunContext) -> None:
    context = FlowRunContext.get()
    assert context and context.flow_run
    context.flow_run.name = f"{run.record.name} ({run.run_id})" if run.record.name else run.run_id
    context.client.set_flow_run_name(context.flow_run.id, context.flow_run.name)


class _FlowRunLog(APILogHandler):
    """Sends records to this flow run, also from the threads that Prefect knows nothing of, such as the gateway's."""

    def __init__(self) -> None:
        super().__init__()
        self._context, self._flow_run = copy_context(), _current_flow_run()

    def emit(self, record: logging.LogRecord) -> None:
        if (flow_run := _current_flow_run()) is None:
            self._context.copy().run(super().emit, record)
        elif flow_run == self._flow_run:
            super().emit(record)

    def note(self, text: str) -> None:
        """For what the terminal shows in its own way."""
        self.handle(logging.LogRecord("mathmark", logging.INFO, __file__, 0, text, None, None))


def _current_flow_run() -> UUID | None:
    context = FlowRunContext.get()
    return context.flow_run.id if context and context.flow_run else None


@contextmanager
def logged_in_flow_run() -> Iterator[_FlowRunLog]:
    logger = logging.getLogger("mathmark")
    logger.addHandler(log := _FlowRunLog())
    try:
        yield log
    finally:
        logger.removeHandler(log)


@contextmanager
def progress_in_flow_run(run: RunContext, log: _FlowRunLog) -> Iterator[None]:
    artifact = cast(UUID, create_progress_artifact(0, key="progress", description=f"Run {run.run_id}"))
    context = copy_context()

    def report() -> None:
        if line := run.progress.line():
            log.note(line)
        # A server that has gone is reported once, when the flow ends.
        with suppress(Exception):
            context.copy().run(update_progress_artifact, artifact, run.progress.percent())

    run.progress.on_report = report
    try:
        yield
    finally:
        run.progress.on_report = lambda: None
        report()
