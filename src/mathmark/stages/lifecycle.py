"""Open a run, new or unfinished, and record how it ended."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from mathmark.errors import InputError
from mathmark.experiment import checkpoints
from mathmark.experiment.plan import Sources, fetch_sources
from mathmark.experiment.protocol import describe_protocol, fingerprint, marking_models, settings_to_store
from mathmark.experiment.settings import RunSettings
from mathmark.experiment.stored import continued_run
from mathmark.hashing import digest
from mathmark.home import Home
from mathmark.judging.settings import JudgeSettings
from mathmark.stages.asking import Failures, gateway_for
from mathmark.stages.cluster import Cluster
from mathmark.stages.context import RunContext
from mathmark.stages.progress import Progress
from mathmark.stages.servers import wait_for_servers
from mathmark.stages.workers import LocalWorkers
from mathmark.warehouse.layout import run_folder
from mathmark.warehouse.locks import exclusive
from mathmark.warehouse.references import record_correction, with_corrections
from mathmark.warehouse.removal import remove_files
from mathmark.warehouse.runs import FAILED_IN_FILE, REPORTING, WHOLE_RUN, Run, find_run, save_run
from mathmark.warehouse.store import RunStore, TableFile

logger = logging.getLogger(__name__)


@contextmanager
def open_run(
    home: Home,
    settings: RunSettings,
    run_id: str | None,
    *,
    flow_run_id: str | None = None,
    cache_only: bool = False,
) -> Iterator[RunContext]:
    """Continue `run_id`, or the unfinished run with these settings, or else start a new one.

    A run with a `flow_run_id` is continued only by that flow run. With `cache_only`, no model is called.
    """
    if not cache_only:
        wait_for_servers(home, settings)
    now = {} if cache_only else checkpoints.served_now(settings.all_models())
    with ExitStack() as stack:
        if run_id is None:
            sources = fetch_sources(home, settings)
            identity = fingerprint(settings, sources, flow_run_id)
            # The same command started twice on the same weights waits here, and does not begin a run beside the first.
            stack.enter_context(exclusive(home, digest([identity, [each.weights for each in now.values()]], 16)))
            run_id, continued = continued_run(home, settings, sources, flow_run_id, now)
            if continued != settings:
                settings, now = continued, checkpoints.served_now(continued.all_models())
        if run_id is None:
            record = Run(
                name=settings.name,
                kind=settings.kind,
                scorer=settings.scorers[0],
                occasion=flow_run_id,
                fingerprint=identity,
                settings={},
                inputs=dict(sources.files),
            )
            stack.enter_context(exclusive(home, record.run_id))
        else:
            stack.enter_context(exclusive(home, run_id))
            record = find_run(home, run_id)
            checkpoints.require_same_weights(record, settings, now)
        logger.info("%s run %s", "Continuing" if run_id else "Starting", record.run_id)
        # A repair starts no sandbox, so it cannot ask again what they hold.
        kept = {name: value for name, value in record.protocol.items() if name == "sandboxes"}
        served = checkpoints.served_in(record, settings, now)
        kept |= checkpoints.weights_protocol(record, settings, served)
        if record.kind == "import" and "models" in record.protocol:
            kept["models"] = record.protocol["models"]
        protocol = describe_protocol(settings, Sources(home, record.inputs)) | kept
        record = replace(record, pending=[WHOLE_RUN], protocol=protocol)
        if run_id is None:
            checkpoints.warn_of_same_weights(home, record)
        try:
            yield stack.enter_context(_working_on(home, record, settings, served, cache_only))
        except InputError:
            _discard_if_empty(home, record, is_new=run_id is None)
            raise


@contextmanager
def reopen_run(home: Home, settings: RunSettings, run_id: str, work: Sequence[str]) -> Iterator[RunContext]:
    """Open a stored run for some further `work`, which is pending until `record_work_done` says that it is done."""
    with exclusive(home, run_id):
        record = find_run(home, run_id)
        pending = list(dict.fromkeys([*record.pending, *work]))
        # The addresses in a pack are its sender's, and this work may not be one that the user trusted with them.
        now = checkpoints.served_now(RunSettings.all_models(settings), ask=not record.unpacked)
        served = checkpoints.served_in(record, settings, now)
        kept = {key: value for key, value in record.protocol.items() if key not in JudgeSettings.model_fields}
        protocol = kept | marking_models(settings) | checkpoints.weights_protocol(record, settings, served)
        with _working_on(home, replace(record, pending=pending, protocol=protocol), settings, served) as run:
            yield run


def note_in_protocol(run: RunContext, facts: dict[str, Any]) -> None:
    run.record = replace(run.record, protocol=run.record.protocol | facts)


def note_correction(run: RunContext, correction: dict[str, Any]) -> None:
    """The run is open, and so unfinished until its verdicts follow the new reference."""
    record_correction(run.store, correction)
    _save(run, protocol=with_corrections(run.record.protocol, run.store))


def note_expected_replies(run: RunContext, count: int) -> None:
    if run.record.expected_replies != count:
        _save(run, expected_replies=count)


def note_imported_steps(run: RunContext, steps: Mapping[str, int | None]) -> None:
    """By title, the training step that the file gives each model. Saved at once, since a resume may skip the file."""
    shared = run.record.protocol.get("checkpoint", {})
    ordered = sorted(steps.items(), key=lambda item: (item[1] or 0, item[0]))
    models = {title: ({} if step is None else {"step": step}) | shared for title, step in ordered}
    if models != run.record.protocol.get("models"):
        _save(run, protocol=run.record.protocol | {"models": models})


def note_imported_replies(run: RunContext, shards: Sequence[TableFile]) -> None:
    """How many there are is known only once the file is read to its end."""
    errors = [run.store.read(shard, ["error"])["error"] for shard in shards]
    note_expected_replies(run, sum(map(len, errors)))
    if any(each.drop_null() for each in errors):
        run.record = replace(run.record, pending=[*run.record.pending, FAILED_IN_FILE])


def record_work_done(run: RunContext, work: Sequence[str]) -> None:
    """The figures are now as whole as they will get. Only the report is left, and `record_end` follows it."""
    failures = Failures.total(run.failures)
    pending = [each for each in run.record.pending if each != REPORTING and (failures or each not in work)]
    note = "\n".join(failures.lines()) or f"Still unfinished: {', '.join(pending or [REPORTING])}."
    finished_at = None if pending else run.record.finished_at or datetime.now(UTC)
    _save(run, pending=[*pending, REPORTING], note=note, finished_at=finished_at, scorer=run.settings.scorers[0])


def record_end(run: RunContext) -> None:
    pending = [each for each in run.record.pending if each != REPORTING]
    status, note = ("incomplete", run.record.note) if pending else ("complete", None)
    _save(run, status=status, pending=pending, note=note)


def _save(run: RunContext, **changes: Any) -> None:
    run.record = replace(run.record, **changes)
    save_run(run.home, run.record)


@contextmanager
def _working_on(
    home: Home, record: Run, settings: RunSettings, served: checkpoints.ServedModels, cache_only: bool = False
) -> Iterator[RunContext]:
    record = replace(
        record,
        status="incomplete",
        note="It stopped before its end.",
        settings=settings_to_store(settings),
        protocol=with_corrections(record.protocol, RunStore(home, record.run_id)),
        fingerprint=fingerprint(settings, Sources(home, record.inputs), record.occasion),
    )
    with (
        gateway_for(home, settings, record.run_id, served, cache_only=cache_only) as gateway,
        closing(Cluster(settings.scheduler) if settings.scheduler else LocalWorkers()) as workers,
    ):
        RunStore(home, record.run_id).keep_only("metrics", "", [])
        save_run(home, record)
        for folder in [*home.warehouse.glob(f"*/run_id={record.run_id}"), home.runs / record.run_id]:
            for leftover in folder.glob(".*.tmp"):
                leftover.unlink(missing_ok=True)
        with Progress(gateway.tokens_received).shown() as progress:
            yield RunContext(home, record, settings, gateway, workers, progress, cache_only)


def _discard_if_empty(home: Home, record: Run, *, is_new: bool) -> None:
    """Bad input leaves no run behind, unless the run holds replies that its source file does not."""
    if is_new and (record.kind == "import" or not run_folder(home, "responses", record.run_id).exists()):
        remove_files(home, record.run_id)
