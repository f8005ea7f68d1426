"""The runs that a report is about, and the warehouse's views cut down to them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from duckdb import DuckDBPyConnection

from mathmark.analysis.accuracy import leaderboard_of, planned_replies, ranking
from mathmark.analysis.audits import audits_of
from mathmark.analysis.caveats import caveats
from mathmark.analysis.entries import Entry, Row, entry_labels, fetch_by_run
from mathmark.analysis.formats import flagged
from mathmark.analysis.marks import Marks, run_marks
from mathmark.analysis.session import has_rows
from mathmark.home import Home
from mathmark.report.charts import Spec
from mathmark.report.content import Column, Figure, number, slug, text
from mathmark.warehouse.redaction import Redaction
from mathmark.warehouse.runs import Run

# As many as the palette can tell apart.
MAX_SERIES = 8


class Source:
    """It asks the warehouse nothing twice."""

    def __init__(
        self, home: Home, connection: DuckDBPyConnection, runs: Sequence[Run], pass_mark: float | None = None
    ) -> None:
        self.home = home
        self.connection = connection
        self.runs = runs
        self.run_ids = [run.run_id for run in runs]
        self.pass_mark = pass_mark
        # Whether accuracy is also split by the labels that rules guessed, which are often wrong.
        self.with_guesses = False
        self.redacted = Redaction(runs, home.root)
        self.caveats = caveats(connection, runs, of_input=False)
        # As the view has them, and then with each entry's `label`.
        self.unlabelled = sorted((row for run in runs for row in leaderboard_of(connection, run)), key=ranking)
        self.entries = [Entry.of(row) for row in self.unlabelled]
        self.labels = self.redacted(entry_labels(self.entries, runs, brief=True))
        self.leaderboard = self.labelled(self.unlabelled)
        self.datasets = list(dict.fromkeys(entry.dataset for entry in self.entries))
        # The entries with several samples of a problem.
        self.repeated = [Entry.of(row) for row in self.leaderboard if planned_replies(row) > row["problems"]]
        # The columns that say which entry a row is about.
        self.who = [
            *([text("Data set", "dataset", "name")] if self.datasets[1:] else []),
            text("Model", "label", "name"),
        ]
        self._fetched: dict[str, list[Row]] = {}

    @cached_property
    def marks(self) -> list[Marks]:
        """Of the runs whose problems carry marks."""
        return [marks for run in self.runs if (marks := run_marks(self.connection, run, self.pass_mark))]

    @cached_property
    def audits(self) -> dict[Entry, Row]:
        return audits_of(self.connection, self.run_ids) if self.has("reviews") else {}

    def has(self, table: str) -> bool:
        return has_rows(self.home, self.runs, table)

    def fetch(self, sql: str, needs: str = "runs") -> list[Row]:
        """The rows of `sql` for every run, whose id is $1. There are none if no run wrote to the table it `needs`."""
        if sql not in self._fetched:
            self._fetched[sql] = fetch_by_run(self.connection, sql, self.run_ids) if self.has(needs) else []
        return list(self._fetched[sql])

    def view(self, name: str, needs: str = "runs") -> list[Row]:
        return self.labelled(self.fetch(f"FROM {name} WHERE run_id = $1 ORDER BY ALL", needs))

    def labelled(self, rows: Sequence[Row]) -> list[Row]:
        """Name each row's entry, and put the rows in the leaderboard's order. Ungraded entries are left out."""
        rank = {entry: position for position, entry in enumerate(self.entries)}
        ordered = sorted((row for row in rows if Entry.of(row) in rank), key=lambda row: rank[Entry.of(row)])
        return [{"label": flagged(self.labels[Entry.of(row)], row), **row} for row in ordered]

    def model_name(self, model: str) -> str:
        """As the labels have it, for a row that is about a model and not about one of its entries."""
        alone = [Entry("", name, "", "") for name in {entry.model for entry in self.entries}]
        return entry_labels(alone, self.runs, brief=True).get(Entry("", model, "", ""), model)

    def filters(self, row: Row, **more: str) -> Row:
        """The reply browser's filters for the replies of this row's entry."""
        return {"dataset": row["dataset"], "model": self.labels[Entry.of(row)], **more}

    def linked(self, column: Column, **filters: str) -> Column:
        """The column, whose first count leads to those of the entry's replies that pass these filters."""
        return replace(column, content=lambda row: replace(column.cell(row), filters=[self.filters(row, **filters)]))

    def outcome_count(self, heading: str, key: str, *, optional: bool = True) -> Column:
        """A count of the leaderboard's. No filter finds the replies that are missing or outside the accuracy."""
        column = number(heading, key, optional=optional)
        among = "first" if key in ("cut_off", "call_failed") else "counted"
        return column if key in ("missing", "ungradable") else self.linked(column, outcome=key, **{among: "1"})

    def by_dataset(self, rows: Sequence[Row]) -> list[tuple[str, list[Row]]]:
        groups = [(dataset, [row for row in rows if row["dataset"] == dataset]) for dataset in self.datasets]
        return [(dataset, group) for dataset, group in groups if group]

    def name(self, what: str, dataset: str, *more: str) -> str:
        return slug(what, *([dataset] if len(self.datasets) > 1 else []), *more)

    def figures(
        self,
        name: str,
        title: str,
        rows: Sequence[Row],
        draw: Callable[[list[Row]], Spec],
        *,
        on_page_from: float = 1,
        **more: Any,
    ) -> list[Figure]:
        """One for each data set, whose name takes the place of {} in the title. With few rows it is only exported."""
        return [
            Figure(self.name(name, dataset), title.format(dataset), draw(group), len(group) >= on_page_from, **more)
            for dataset, group in self.by_dataset(rows)
        ]

    def series(self, rows: Sequence[Row]) -> dict[str, int]:
        """The labels to draw, each with its place in the palette, the same in every chart if it can be."""
        drawn = list(dict.fromkeys(row["label"] for row in rows))[:MAX_SERIES]
        everyone = list(dict.fromkeys(self.labels.values()))
        if len(everyone) > MAX_SERIES or not set(drawn) <= set(everyone):
            everyone = drawn
        return {label: everyone.index(label) for label in drawn}

    def crowding(self, rows: Sequence[Row]) -> str:
        if any(len({row["label"] for row in group}) > MAX_SERIES for _, group in self.by_dataset(rows)):
            return f"A chart shows the {MAX_SERIES} most accurate models; the tables hold them all."
        return ""
