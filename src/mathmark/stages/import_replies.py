"""Import: take the place of prepare and invoke for replies that were made elsewhere."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from mathmark.datasets.imports import read_replies
from mathmark.datasets.records import ImportedReply, ProblemSet, RejectedRow
from mathmark.datasets.sources import dataset_name
from mathmark.datasets.specs import DatasetSpec
from mathmark.errors import InputError
from mathmark.experiment.plan import REPLIES_KEY, ReplyKey, Sources
from mathmark.experiment.settings import Import
from mathmark.files.notices import recorded_warnings, unheard
from mathmark.files.resolver import NoSuchColumn
from mathmark.stages.context import Output, RunContext
from mathmark.stages.lifecycle import note_imported_steps
from mathmark.stages.prepare import keep_corrected_references, paper_rows, problem_row
from mathmark.stages.score import Grading, record_grading
from mathmark.stages.shards import MAX_ROWS, ResponseRow, publish_shard, response_row
from mathmark.warehouse.store import TableFile

# A file is always cut at the same places, so reading it again replaces each shard with its equal.
SHARD_CHARACTERS = 50_000_000

_OWN_VERDICTS = Grading("imported", "as in the file", "imported")


def import_replies(run: RunContext, sources: Sources) -> Generator[TableFile, None, None]:
    """Yields each shard as soon as it is published."""
    with recorded_warnings() as messages:
        yield from _publish_replies(run, sources)
    if messages:
        run.store.publish("input_warnings", "import", [{"message": text} for text in messages])


def _publish_replies(run: RunContext, sources: Sources) -> Iterator[TableFile]:
    settings = run.settings
    assert isinstance(settings, Import)
    dataset = dataset_name(settings.dataset or DatasetSpec(source=settings.file.source))
    known, replies = _read(settings, sources)
    files = []
    seen: set[str] = set()
    named: set[str | None] = set()
    steps: dict[str, int | None] = {}
    for number, batch in enumerate(_bounded_batches(replies)):
        run.progress.expect("reading", len(batch))
        named |= {reply.answered_by for reply in batch if isinstance(reply, ImportedReply)}
        _check_model_names(named, settings)
        steps = _steps_of(batch, settings, steps)
        if any(step is not None for step in steps.values()):
            note_imported_steps(run, steps)
        name = f"import-{number:04}"
        stored, tables = _sorted_out(batch, settings, dataset, seen)
        keep_corrected_references(run, name, tables.get("problems", []))
        files += [run.store.publish(table, name, rows) for table, rows in tables.items()]
        run.progress.advance("reading", len(batch))
        if stored:
            files.append(publish_shard(run.store, name, stored))
            yield files[-1]
    output = Output(files)
    if not output.of("responses"):
        first = run.store.rows(output.of("rejected_rows")[:1])[:1]
        cause = "".join(f" Row {row['source_row']}: {row['reason']}" for row in first)
        raise InputError(f"{settings.file.source} has no reply that can be imported.{cause}")
    for table, rows in paper_rows(dataset, known, seen).items() if known else ():
        run.store.publish(table, "import", rows)
    if output.of("verdicts"):
        record_grading(run, _OWN_VERDICTS)


def _read(settings: Import, sources: Sources) -> tuple[ProblemSet | None, Iterator[ImportedReply | RejectedRow]]:
    file, dataset = settings.file, settings.dataset
    known = sources.problems(dataset) if dataset else None
    read = partial(read_replies, join=settings.join, copy=sources.raw(REPLIES_KEY).path, for_run=True)
    try:
        return known, read(file, known)
    except NoSuchColumn:
        # --column is for the file of replies, but the column of clusters may well be the data set's alone.
        others = dict(file.columns)
        if not (dataset and (header := others.pop("cluster", None))):
            raise
        with unheard():
            known = sources.problems(dataset.model_copy(update={"columns": dataset.columns | {"cluster": header}}))
        if not any(problem.cluster for problem in known.problems):
            raise
        return known, read(file.model_copy(update={"columns": others}), known)


def _check_model_names(named: set[str | None], settings: Import) -> None:
    if settings.model and len(named) > 1:
        models = ", ".join(sorted(name or "(none)" for name in named))
        raise InputError(f"{settings.file.source} has replies of several models ({models}). Leave out --model.")
    if not settings.model and None in named:
        raise InputError(f"{settings.file.source} does not say which model replied. Name it with --model NAME.")


def _steps_of(
    batch: Iterable[ImportedReply | RejectedRow], settings: Import, known: Mapping[str, int | None]
) -> dict[str, int | None]:
    steps = dict(known)
    for reply in batch:
        if isinstance(reply, RejectedRow):
            continue
        if reply.in_file_of_several_steps and settings.step is not None:
            raise InputError(f"{settings.file.source} has replies of several training steps. Leave out --step.")
        if steps.get(title := reply.title(settings.model) or "") is None:
            steps[title] = reply.step
    return steps


def _bounded_batches(
    replies: Iterable[ImportedReply | RejectedRow],
) -> Iterator[list[ImportedReply | RejectedRow]]:
    batch, characters = [], 0
    for reply in replies:
        batch.append(reply)
        if isinstance(reply, ImportedReply):
            characters += len(reply.text) + len(reply.reasoning or "")
        if len(batch) == MAX_ROWS or characters > SHARD_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _sorted_out(
    batch: list[ImportedReply | RejectedRow], settings: Import, dataset: str, seen: set[str]
) -> tuple[list[ResponseRow], dict[str, list[dict[str, Any]]]]:
    """The replies, and the rows that go to other tables."""
    stored = []
    tables: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for reply in batch:
        if isinstance(reply, RejectedRow):
            tables["rejected_rows"].append({"source": settings.file.source, **asdict(reply)})
            continue
        if reply.problem.problem_id not in seen:
            seen.add(reply.problem.problem_id)
            tables["problems"].append(
                problem_row(dataset, reply.problem) | {"tolerance": reply.problem.tolerance or settings.tolerance}
            )
        model = reply.title(settings.model) or ""
        key = ReplyKey(model, dataset, settings.strategy, reply.problem.problem_id, reply.sample, 0)
        unknown = {"request": None, "created_at": None}
        failed = {"response": None, "finish_reason": "failed", "error": reply.error} if reply.error else {}
        scores = {"reward": reply.reward, "step_scores": reply.step_scores}
        stored.append(response_row(key, reply, spent_usd=0, reply_row=reply.row, **unknown, **failed, **scores))
        if reply.correct is not None:
            tables["verdicts"].append(
                {
                    "grading_id": _OWN_VERDICTS.grading_id,
                    "response_id": key.response_id,
                    "outcome": "correct" if reply.correct else "wrong",
                    "reason": "The imported file's own verdict.",
                }
            )
    return stored, tables
