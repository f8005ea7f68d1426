"""A problem's own columns, for a scorer that takes them. The warehouse keeps only short ones, so the file is read."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from mathmark.datasets.bundles import open_bundle
from mathmark.datasets.columns.names import REPLY_COLUMNS
from mathmark.datasets.imports.tables import open_replies
from mathmark.datasets.records import Problem
from mathmark.datasets.sources import dataset_name
from mathmark.datasets.specs import DatasetSpec
from mathmark.datasets.tables.loading import open_table
from mathmark.experiment.plan import REPLIES_KEY, dataset_key
from mathmark.experiment.settings import Asking, Import
from mathmark.files.notices import unheard
from mathmark.grading.scorers import Case
from mathmark.papers.formats import is_paper
from mathmark.stages.context import RunContext

Cells = dict[str, Any]
# A row's own column of the same name takes the place of each.
_FIELDS = ("question", "stem", "reference", "solution", "subject", "level", "marks")


def with_own_columns(run: RunContext, cases: Mapping[str, Case], replies: Sequence[dict[str, Any]]) -> dict[str, Case]:
    """`cases` are by the `response_id` of some of the `replies`."""
    datasets = [reply["dataset"] for reply in replies]
    columns = _own_columns(run, datasets, list(run.problems.problems_of(replies)))
    by_id = {reply["response_id"]: own for reply, own in zip(replies, columns, strict=True)}
    return {key: replace(case, columns=by_id[key]) for key, case in cases.items()}


def _own_columns(run: RunContext, datasets: Sequence[str], problems: Sequence[Problem]) -> list[Cells]:
    wanted = defaultdict(set)
    for dataset, problem in zip(datasets, problems, strict=True):
        wanted[dataset].add(problem.source_row)
    rows: dict[tuple[str, int], Cells] = {}
    with unheard():
        for dataset, numbers in wanted.items():
            last = max(numbers)
            for number, cells in _rows(run, dataset):
                if number > last:
                    break
                if number in numbers:
                    rows.setdefault((dataset, number), cells)
    return [
        {field: getattr(problem, field) for field in _FIELDS} | rows.get((dataset, problem.source_row), {})
        for dataset, problem in zip(datasets, problems, strict=True)
    ]


def _rows(run: RunContext, dataset: str) -> Iterator[tuple[int, Cells]]:
    settings = run.settings
    if isinstance(settings, Import) and settings.dataset is None:
        table = open_replies(settings.file, run.sources.raw(REPLIES_KEY).path, has_dataset=False)
        # Several rows share a problem, so what one says about its reply is not the problem's.
        of_reply = {table.columns.get(field) for field in REPLY_COLUMNS}
        for record in table:
            yield record.row.number, {name: cell for name, cell in record.row.cells.items() if name not in of_reply}
        return
    assert isinstance(settings, Asking | Import)
    specs: Sequence[DatasetSpec | None] = settings.datasets if isinstance(settings, Asking) else [settings.dataset]
    spec = next(each for each in specs if each and dataset_name(each) == dataset)
    raw = open_bundle(run.sources.raw(dataset_key(spec)), spec.solutions).source
    if not is_paper(raw.path):
        yield from ((record.row.number, record.row.cells) for record in open_table(raw, spec))
