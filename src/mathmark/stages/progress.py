"""Show progress on standard error: bars on a terminal, occasional lines in a log."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Self, TypeVar

from rich import progress as bars
from rich.console import Console

Result = TypeVar("Result")

REPORT_EVERY_S = 10


class Progress:
    """Safe to use from any thread. `tokens` tells how many output tokens each model has sent so far."""

    def __init__(self, tokens: Callable[[], Mapping[str, int]]) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self._bars = bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.MofNCompleteColumn(),
            bars.TimeRemainingColumn(elapsed_when_finished=True),
            bars.TextColumn("{task.fields[remark]}", markup=False),
            console=self._console,
            disable=not (self._console.is_terminal or (self._console.is_jupyter and find_spec("ipywidgets"))),
            refresh_per_second=2,
        )
        self._tokens = tokens
        self._lock = threading.Lock()
        self._ids: dict[str, bars.TaskID] = {}
        self._totals: Counter[str] = Counter()
        self._cached: Counter[str] = Counter()
        self._began: dict[str, float] = {}
        self._ended: dict[str, float] = {}
        self._readings: deque[tuple[float, Mapping[str, int]]] = deque([(time.monotonic(), {})], REPORT_EVERY_S + 1)
        self._last_line = ""
        # Called now and then, on a thread of its own.
        self.on_report: Callable[[], object] = lambda: None

    def expect(self, label: str, count: int) -> None:
        """Add work to the bar with this label."""
        if not count:
            return
        with self._lock:
            if label not in self._ids:
                self._ids[label] = self._bars.add_task(label, total=count, remark="")
                self._began[label] = time.monotonic()
            self._totals[label] += count
            self._bars.update(self._ids[label], total=self._totals[label])

    def advance(self, label: str, count: int = 1, *, cached: bool = False) -> None:
        with self._lock:
            if label in self._ids:
                self._cached[label] += count * cached
                self._ended[label] = time.monotonic()
                self._bars.advance(self._ids[label], count)

    def tracked(self, label: str, count: int, pieces: Iterable[Sequence[Result]]) -> Iterator[Result]:
        self.expect(label, count)
        for piece in pieces:
            self.advance(label, len(piece))
            yield from piece

    def tokens_a_second(self) -> dict[str, float]:
        """For each model that sent any, from its first request to its last reply."""
        rates = {}
        for model, tokens in self._tokens().items():
            labels = [label for label in self._ended if _is_about(label, model)]
            if tokens and labels:
                seconds = max(map(self._ended.__getitem__, labels)) - min(map(self._began.__getitem__, labels))
                rates[model] = tokens / max(seconds, 1e-3)
        return rates

    def percent(self) -> float:
        total = self._totals.total()
        return 100 * sum(task.completed for task in self._bars.tasks) / total if total else 100

    def line(self) -> str:
        return ", ".join(
            f"{task.description} {task.completed:.0f}/{task.total}" + (f" ({remark})" if remark else "")
            for task in self._bars.tasks
            for remark in [task.fields["remark"]]
        )

    @contextmanager
    def shown(self) -> Iterator[Self]:
        stopped = threading.Event()
        threading.Thread(target=self._watch, args=[stopped], daemon=True).start()
        try:
            with self._bars:
                try:
                    yield self
                finally:
                    stopped.set()
                    self._remark({})
        finally:
            self._print_line()

    def _watch(self, stopped: threading.Event) -> None:
        seconds = 0
        while not stopped.wait(1):
            self._readings.append((time.monotonic(), dict(self._tokens())))
            (then, before), (now, after) = self._readings[0], self._readings[-1]
            self._remark({model: (after[model] - before.get(model, 0)) / (now - then) for model in after})
            seconds += 1
            if seconds % REPORT_EVERY_S == 0:
                self._print_line()
                self.on_report()

    def _remark(self, rates: Mapping[str, float]) -> None:
        for task in self._bars.tasks:
            label = task.description
            rate = sum(rate for model, rate in rates.items() if _is_about(label, model))
            remarks = [
                f"{rate:,.0f} tokens/s" if rate > 0 and task.completed < (task.total or 0) else "",
                f"{self._cached[label]:,} from the cache" if self._cached[label] else "",
            ]
            self._bars.update(task.id, remark=", ".join(filter(None, remarks)))

    def _print_line(self) -> None:
        if self._bars.disable and (line := self.line()) != self._last_line:
            self._last_line = line
            self._console.print(line)


def _is_about(label: str, model: str) -> bool:
    return label.endswith(f" {model}")
