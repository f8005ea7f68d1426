"""The runs that a report is about, and the warehouse's views cut down to them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

from duckdb import DuckDBPyConnection

from mathmark.analysis.accuracy import LABELS, accuracy_by_each, leaderboard_of, planned_replies, ranking
from mathmark.analysis.audits import audits_of
from mathmark.analysis.caveats import caveats
from mathmark.analysis.entries import Entry, Row, entry_labels, fetch_by_run
from mathmark.analysis.formats import flagged
from mathmark.analysis.marks import Marks, run_marks
from mathmark.home import Home
from mathmark.report.content import Column, number, slug, text
from mathmark.warehouse.layout import run_files
from mathmark.warehouse.redaction import Redaction
from mathmark.warehouse.runs import Run

T = TypeVar("T")

# As many as the palette can tell apart.
MAX_SERIES = 8

_GUESSABLE = ("subject", "problem_type", "tier")
_VARIES = "min({0}) FILTER (marked_by = 'rules') < max({0}) FILTER (marked_by = 'rules') AS {0}_varies"
_GUESSED = "bool_or({0}_source <> 'user') AS {0}_guessed, avg(({0}_source = 'rule')::INT) > 0.5 AS {0}_by_rule"
_PROBLEM_FACTS = f"""
    SELECT
        dataset, count(DISTINCT cluster_id) < count(*) AS has_parts,
        {", ".join([*map(_VARIES.format, LABELS), *map(_GUESSED.format, _GUESSABLE)])}
    FROM current_problems WHERE run_id = $1 GROUP BY dataset
"""


class Source:
    """Each answer is kept in `known`. Another source for the same runs, as they were, can start from that."""

    def __init__(
        self,
        home: Home,
        connection: DuckDBPyConnection,
        runs: Sequence[Run],
        pass_mark: float | None = None,
        known: dict[str, Any] | None = None,
    ) -> None:
        self.home = home
        self.connection = connection
        self.runs = runs
        self.run_ids = [run.run_id for run in runs]
        self.pass_mark = pass_mark
        # Whether accuracy is also split by the labels that rules guessed, which are often wrong.
        self.with_guesses = False
        self._known = {} if known is None else known
        self.caveats = self._once("caveats", lambda: caveats(connection, runs, of_input=False))
        rows = self._once("leaderboard", lambda: [row for run in runs for row in leaderboard_of(connection, run)])
        rows = sorted(rows, key=ranking)
        self.entries = [Entry.of(row) for row in rows]
        self.labels = Redaction(runs)(entry_labels(self.entries, runs, brief=True))
        self.datasets = list(dict.fromkeys(entry.dataset for entry in self.entries))
        self.leaderboard = self.labelled(rows)

    def _once(self, key: str, find: Callable[[], T]) -> T:
        if key not in self._known:
            self._known[key] = find()
        found: T = self._known[key]
        return found

    @property
    def marks(self) -> dict[str, Marks]:
        """By id, for the runs whose problems carry marks."""
        found = ((run.run_id, run_marks(self.connection, run)) for run in self.runs)
        return self._once("marks", lambda: {run_id: marks for run_id, marks in found if marks})

    @property
    def audits(self) -> dict[Entry, Row]:
        return self._once("audits", lambda: audits_of(self.connection, self.run_ids) if self.has("reviews") else {})

    @property
    def costs(self) -> list[Row]:
        return self.fetch("FROM costs WHERE run_id = $1 ORDER BY role <> 'solver', role, model")

    @property
    def by_scorer(self) -> list[Row]:
        """Each scorer's accuracy, if a run has several."""
        sql = "SELECT run_id FROM gradings WHERE run_id = $1 GROUP BY 1 HAVING count(DISTINCT scorer) > 1"
        return [row for row in self.view("scorer_accuracy") if row["graded"]] if self.fetch(sql) else []

    def fetch(self, sql: str) -> list[Row]:
        """The rows of `sql` for every run, whose id is $1."""
        return list(self._once(sql, lambda: fetch_by_run(self.connection, sql, self.run_ids)))

    def view(self, name: str) -> list[Row]:
        return self.labelled(self.fetch(f"SELECT * FROM {name} WHERE run_id = $1 ORDER BY ALL"))

    def labelled(self, rows: Sequence[Row]) -> list[Row]:
        """Name each row's entry, and put the rows in the leaderboard's order. Ungraded entries are left out."""
        rank = {entry: position for position, entry in enumerate(self.entries)}
        ordered = sorted((row for row in rows if Entry.of(row) in rank), key=lambda row: rank[Entry.of(row)])
        return [{"label": flagged(self.labels[Entry.of(row)], row), **row} for row in ordered]

    def has(self, table: str) -> bool:
        """Whether any run wrote to this table; if none did, the views over it are not worth a query."""
        return any(run_files(self.home, table, run.run_id) for run in self.runs)

    @cached_property
    def repeated(self) -> list[Entry]:
        """The entries with several samples of a problem."""
        return [Entry.of(row) for row in self.leaderboard if planned_replies(row) > row["problems"]]

    @cached_property
    def is_clustered(self) -> bool:
        """Whether replies come in groups: the samples of a problem, or the parts of a question."""
        return bool(self.repeated) or any(row["has_parts"] for row in self._problem_facts)

    def model_name(self, model: str) -> str:
        """As the labels have it, for a row that is about a model and not about one of its entries."""
        alone = [Entry("", name, "", "") for name in {entry.model for entry in self.entries}]
        return entry_labels(alone, self.runs, brief=True).get(Entry("", model, "", ""), model)

    @cached_property
    def varied_labels(self) -> dict[str, set[str]]:
        """For each data set, the labels that take more than one value."""
        varied: dict[str, set[str]] = {dataset: set() for dataset in self.datasets}
        for row in self._problem_facts:
            trusted = (label for label in LABELS if self.with_guesses or not row.get(f"{label}_by_rule"))
            varied.setdefault(row["dataset"], set()).update(label for label in trusted if row[f"{label}_varies"])
        return varied

    @property
    def heat_map_levels(self) -> dict[str, str]:
        """For each data set with subjects, the label to set against them: its levels, or else its lengths."""
        return {
            dataset: "level" if "level" in labels else "length_level"
            for dataset, labels in self.varied_labels.items()
            if "subject" in labels and {"level", "length_level"} & labels
        }

    @cached_property
    def accuracy(self) -> dict[tuple[str, ...], list[Row]]:
        """By each label that varies, and by the heat maps' pairs of labels."""
        splits: list[tuple[str, ...]] = [("subject", level) for level in set(self.heat_map_levels.values())]
        splits += [(label,) for label in set().union(*self.varied_labels.values())]
        found = accuracy_by_each(self.connection, self.run_ids, splits)
        return {split: self.labelled(rows) for split, rows in found.items()}

    def is_guessed(self, label: str, dataset: str) -> bool:
        """Whether rules or a model gave some problem this label, which its data set did not."""
        return any(row.get(f"{label}_guessed") for row in self._problem_facts if row["dataset"] == dataset)

    @property
    def _problem_facts(self) -> list[Row]:
        return self.fetch(_PROBLEM_FACTS)

    @property
    def who(self) -> list[Column]:
        """The columns that say which entry a row is about."""
        return ([text("Data set", "dataset", "name")] if len(self.datasets) > 1 else []) + [
            text("Model", "label", "name")
        ]

    def filters(self, row: Row, **more: str) -> Row:
        """The reply browser's filters for the replies of this row's entry."""
        return {"dataset": row["dataset"], "model": self.labels[Entry.of(row)], **more}

    def linked(self, column: Column, **filters: str) -> Column:
        """The column, whose first count leads to those of the entry's replies that pass these filters."""
        return replace(column, cell=lambda row: replace(column.cell(row), filters=[self.filters(row, **filters)]))

    def outcome_count(self, heading: str, key: str) -> Column:
        """A count of the leaderboard's. No filter finds the replies that are missing or outside the accuracy."""
        column, among = number(heading, key), "first" if key in ("cut_off", "call_failed") else "counted"
        return column if key in ("missing", "ungradable") else self.linked(column, outcome=key, **{among: "1"})

    def by_dataset(self, rows: Sequence[Row]) -> list[tuple[str, list[Row]]]:
        groups = [(dataset, [row for row in rows if row["dataset"] == dataset]) for dataset in self.datasets]
        return [(dataset, group) for dataset, group in groups if group]

    def name(self, what: str, dataset: str, *more: str) -> str:
        return slug(what, *([dataset] if len(self.datasets) > 1 else []), *more)

    def series(self, rows: Sequence[Row]) -> dict[str, int]:
        """The labels to draw, each with its place in the palette, the same in every chart if it can be."""
        drawn = list(dict.fromkeys(row["label"] for row in rows))[:MAX_SERIES]
        everyone = list(dict.fromkeys(self.labels.values()))
        if len(everyone) > MAX_SERIES or not set(drawn) <= set(everyone):
            everyone = drawn
        return {label: everyone.index(label) for label in drawn}

    def crowding(self, rows: Sequence[Row]) -> list[str]:
        if any(len({row["label"] for row in group}) > MAX_SERIES for _, group in self.by_dataset(rows)):
            return [f"A chart shows the {MAX_SERIES} most accurate models; the tables hold them all."]
        return []
