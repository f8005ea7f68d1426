"""Look up a run's problems by key, with their text kept in Arrow until it is needed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any

from mathmark.datasets.records import Problem
from mathmark.warehouse.store import RunStore

PROBLEM_COLUMNS = tuple(field.name for field in fields(Problem))


class ProblemIndex:
    def __init__(self, store: RunStore, columns: Sequence[str]) -> None:
        self._tables = []
        self._places: dict[str, dict[str, tuple[int, int]]] = defaultdict(dict)
        for number, part in enumerate(store.parts("problems")):
            self._tables.append(store.read(part, columns))
            keys = store.read(part, ["dataset", "problem_id"]).to_pydict()
            for row, (dataset, problem_id) in enumerate(zip(*keys.values(), strict=True)):
                self._places[dataset][problem_id] = (number, row)

    def problems_of(self, replies: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
        """The problem that each reply answers."""
        places = [self._places[reply["dataset"]][reply["problem_id"]] for reply in replies]
        rows_by_table = defaultdict(list)
        for number, row in set(places):
            rows_by_table[number].append(row)
        found = {
            (number, row): problem
            for number, rows in rows_by_table.items()
            for row, problem in zip(rows, self._tables[number].take(rows).to_pylist(), strict=True)
        }
        return [found[place] for place in places]
