"""Ask models with progress shown, and account for the calls that failed."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from mathmark.analysis.formats import counted
from mathmark.experiment.checkpoints import ServedModels, served_now
from mathmark.experiment.settings import RunSettings
from mathmark.home import Home
from mathmark.models.cache.origin import ANY_WEIGHTS, SHARED
from mathmark.models.costs.ledger import Ledger
from mathmark.models.gateway import Gateway
from mathmark.models.records import Failure, ModelCall, Reply
from mathmark.stages.progress import Progress
from mathmark.warehouse.layout import require_writable
from mathmark.warehouse.queries import connect, fetch
from mathmark.warehouse.runs import new_run_id


def gateway_for(
    home: Home, settings: RunSettings, run_id: str, served: ServedModels | None = None, *, cache_only: bool = False
) -> Gateway:
    """Without `served`, the models' servers are asked what they hold."""
    return Gateway(
        home.cache,
        run_id=run_id,
        ledger=_ledger(home, run_id),
        budget_usd=settings.budget,
        batch=settings.batch,
        cache_scope=run_id if settings.new_replies else ANY_WEIGHTS if settings.reuse_replies else SHARED,
        served=served_now(settings.all_models()) if served is None else served,
        cache_only=cache_only,
    )


def _ledger(home: Home, run_id: str) -> Ledger:
    """A run that has none yet, as one from a pack or an earlier release, begins with what its tables show."""
    ledger = Ledger(home.ledger(run_id))
    if ledger.is_new and (home.runs / run_id).exists():
        with connect(home) as connection:
            (row,) = fetch(connection, "SELECT sum(spent_usd) AS spent FROM costs WHERE run_id = ?", [run_id])
        ledger.include(row["spent"] or 0.0)
    return ledger


class Asker(NamedTuple):
    gateway: Gateway
    progress: Progress

    def ask(self, calls: Sequence[ModelCall], doing: str) -> list[Reply | Failure]:
        for title, count in Counter(call.model.title for call in calls).items():
            self.progress.expect(f"{doing} {title}", count)

        def count_reply(call: ModelCall, result: Reply | Failure) -> None:
            if isinstance(result, Reply):
                self.progress.advance(f"{doing} {call.model.title}", cached=result.cached)

        return self.gateway.ask(calls, count_reply)


@contextmanager
def outside_a_run(home: Home, settings: RunSettings) -> Iterator[Asker]:
    """For a command that makes no run, and has a run's cache, budget and progress."""
    require_writable(home)
    with gateway_for(home, settings, new_run_id()) as gateway, Progress(gateway.tokens_received).shown() as progress:
        yield Asker(gateway, progress)


class Failures:
    """Calls that got no usable reply, counted by model and kind."""

    def __init__(self, failed: Iterable[tuple[str, Failure | None]] = ()) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()
        self._messages: dict[tuple[str, str], str] = {}
        for model, failure in failed:
            self.add(model, failure)

    def __bool__(self) -> bool:
        return bool(self._counts)

    def add(self, model: str, failure: Failure | None) -> None:
        if failure:
            self._counts[model, failure.kind] += 1
            self._messages[model, failure.kind] = failure.message

    @classmethod
    def total(cls, tallies: Iterable["Failures"]) -> "Failures":
        total = cls()
        for tally in tallies:
            total._counts += tally._counts
            total._messages |= tally._messages
        return total

    def lines(self) -> list[str]:
        return [
            f"{counted(count, 'call')} to {key[0]} failed. {self._messages[key]}" for key, count in self._counts.items()
        ]


def auxiliary_rows(role: str, model: str, about: str, replies: Iterable[Reply]) -> list[dict[str, Any]]:
    kept = ("request", "answered_by", "input_tokens", "output_tokens", "cost_usd", "cached", "created_at")
    return [
        {"role": role, "model": model, "about": about, "reply": reply.text}
        | {name: getattr(reply, name) for name in kept}
        for reply in replies
    ]
