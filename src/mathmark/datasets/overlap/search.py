"""Search a training file for several benchmarks' problems, and keep count of what is found."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mathmark.datasets.overlap.matching import Matcher
from mathmark.datasets.overlap.training import QUESTION_NAMES, question_text
from mathmark.datasets.records import Problem
from mathmark.datasets.sources import dataset_name, load_unkept
from mathmark.datasets.specs import DatasetSpec, Selection
from mathmark.files.rows import SourceFile
from mathmark.files.sifting import sift

# Beyond this, pairs are counted and their rows are removed, but they are not listed.
MAX_PAIRS_KEPT = 100_000
_CHARACTERS_KEPT = 1_500
_ROWS_BETWEEN_NEWS = 5000


class Pair(NamedTuple):
    """A row of the training file, and a problem that it holds."""

    row: int
    kind: str
    similarity: float
    dataset: str
    source_row: int
    problem_id: str
    question: str
    training_text: str


def load_benchmarks(sources: Sequence[str]) -> dict[str, list[Problem]]:
    """By name. Those that share one, as gsm8k/test.jsonl and math/test.jsonl do, go by their paths."""
    specs = [DatasetSpec(source=source, strip_diagrams=True) for source in dict.fromkeys(sources)]
    uses = Counter(map(dataset_name, specs))
    return {
        dataset_name(spec) if uses[dataset_name(spec)] == 1 else spec.source: load_unkept(spec, Selection()).problems
        for spec in specs
    }


class Search:
    def __init__(self, benchmarks: Mapping[str, Sequence[Problem]], *, keep_variants: bool) -> None:
        self._benchmarks, self._keep_variants = benchmarks, keep_variants
        self._matcher = Matcher(((name, each), each.full_text) for name, own in benchmarks.items() for each in own)
        self._found: dict[tuple[str, str], set[str]] = defaultdict(set)
        self.pairs: list[Pair] = []
        self.fields: set[str] = set()
        self.rows = self.removed = self.count = self.without_text = 0

    def through(self, train: Path, out: Path | None, on_row: Callable[[int], object]) -> None:
        """`on_row` hears now and then how far the search has come."""

        def keeps(number: int, row: Any) -> bool:
            self.rows += 1
            if self.rows % _ROWS_BETWEEN_NEWS == 0:
                on_row(number)
            removed = self._removes(number, question_text(row, self.fields))
            self.removed += removed
            return not removed

        sift(SourceFile(train, str(train), QUESTION_NAMES), out, keeps)

    def totals(self) -> list[dict[str, Any]]:
        counts = Counter((name, "copy" in kinds) for (name, _), kinds in self._found.items())
        return [
            {"dataset": name, "problems": len(problems), "copied": counts[name, True]}
            | {"only with other numbers": counts[name, False]}
            for name, problems in self._benchmarks.items()
        ]

    def _removes(self, number: int, text: str) -> bool:
        matches = self._matcher.matches(text)
        self.without_text += not text
        self.count += len(matches)
        for match in matches:
            name, problem = match.key
            self._found[name, problem.problem_id].add(match.kind)
            if len(self.pairs) < MAX_PAIRS_KEPT:
                about = (name, problem.source_row, problem.problem_id, problem.full_text)
                self.pairs.append(Pair(number, match.kind, round(match.similarity, 2), *about, text[:_CHARACTERS_KEPT]))
        return any(match.kind == "copy" or not self._keep_variants for match in matches)
