"""Look up a run's problems by key, with their text kept in Arrow until it is needed."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from typing import Any

from mathmark.datasets.records import Problem
from mathmark.warehouse.references import corrections
from mathmark.warehouse.store import RunStore, TableFile

PROBLEM_COLUMNS = tuple(field.name for field in fields(Problem))
# A place is one number, since a million tuples take 60 MB more.
_ROWS_A_FILE = 1 << 32


class ProblemIndex:
    """Takes in the files that an import publishes while it is in use. References are as people have corrected them."""

    def __init__(self, store: RunStore) -> None:
        self._store = store
        self._tables: dict[str, Any] = {}
        self._places: dict[str, dict[str, int]] = defaultdict(dict)
        self._corrections: dict[tuple[str, str], dict[str, Any]] = {}
        self._lock = threading.Lock()

    def problems_of(self, replies: Iterable[Mapping[str, Any]]) -> list[Problem]:
        """The problem that each reply answers."""
        keys = [(reply["dataset"], reply["problem_id"]) for reply in replies]
        with self._lock:
            if not all(problem_id in self._places[dataset] for dataset, problem_id in keys):
                self._read_new_files()
            places = [self._places[dataset][problem_id] for dataset, problem_id in keys]
            tables = list(self._tables.values())
        by_table = defaultdict(list)
        for place in set(places):
            by_table[place // _ROWS_A_FILE].append(place)
        found = {
            place: Problem(**row)
            for number, own in by_table.items()
            for place, row in zip(own, tables[number].take([p % _ROWS_A_FILE for p in own]).to_pylist(), strict=True)
        }
        for key, place in zip(keys, places, strict=True):
            if row := self._corrections.get(key):
                found[place] = replace(found[place], reference=row["reference"], marked_by=row["marked_by"])
        return [found[place] for place in places]

    def forget(self) -> None:
        with self._lock:
            self._tables.clear()
            self._places.clear()

    def _read_new_files(self) -> None:
        self._corrections = corrections(self._store)
        for name in self._store.names("problems"):
            if name not in self._tables:
                table = self._store.read(TableFile("problems", name, ""), ["dataset", *PROBLEM_COLUMNS])
                keys = zip(table["dataset"].to_pylist(), table["problem_id"].to_pylist(), strict=True)
                for place, (dataset, problem_id) in enumerate(keys, len(self._tables) * _ROWS_A_FILE):
                    self._places[dataset][problem_id] = place
                self._tables[name] = table.drop_columns("dataset")
