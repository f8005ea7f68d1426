"""The one path to models: cache, claim, budget, limiter, retry, provider."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self

from mathmark.models.cache.origin import SHARED, Origins
from mathmark.models.costs.budget import Budget
from mathmark.models.costs.estimate import Tally
from mathmark.models.costs.ledger import Ledger
from mathmark.models.providers import check_model
from mathmark.models.records import Estimate, Failure, ModelCall, Reply
from mathmark.models.sending.hub import Hub, Routes
from mathmark.models.sending.loop_thread import Cancelled
from mathmark.models.sending.stream import ReplyStream, Tag
from mathmark.models.weights import Served

__all__ = ["Cancelled", "Gateway", "ReplyStream"]

OnResult = Callable[[ModelCall, Reply | Failure], None]


class Gateway:
    """Answers a run's calls, from any threads. Limits, and the news that a model has stopped, last as long as it does.

    `cache_scope` and `served` decide whose replies are reused: see `Origins`. With `cache_only` nothing is sent, and a
    call that is not in the cache fails with the kind `not_cached`.
    """

    def __init__(
        self,
        cache_path: Path,
        *,
        run_id: str,
        ledger: Ledger | None = None,
        budget_usd: float | None = None,
        batch: bool = False,
        cache_scope: str = SHARED,
        served: Mapping[str, Served] | None = None,
        cache_only: bool = False,
    ) -> None:
        origins = Origins(run_id, cache_scope, served or {})
        self._hub = Hub(cache_path, run_id, origins, Budget(budget_usd, ledger or Ledger(None)), batch)
        self._cache_only = cache_only

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def spent_usd(self) -> float:
        """What the run has spent at known prices, here and earlier, with an estimate for unanswered requests."""
        return self._hub.budget.ledger.spent_usd

    def tokens_received(self) -> dict[str, int]:
        """The output tokens that have really come in, by model title, those of unfinished replies included."""
        return dict(self._hub.traffic.tokens)

    def stream(self, lanes: Sequence[Iterable[tuple[Tag, ModelCall]]]) -> ReplyStream[Tag]:
        """Results as they complete. Each lane, one for each model, is read only a window ahead of them."""
        return self._stream(lanes, self._cache_only)

    def ask(self, calls: Sequence[ModelCall], on_result: OnResult | None = None) -> list[Reply | Failure]:
        """A reply or a failure for each call, in order. `on_result` sees each once, as it completes."""
        return self._collect(calls, on_result, self._cache_only)

    def from_cache(self, calls: Sequence[ModelCall]) -> list[Reply | None]:
        """What `ask` would give without sending anything: each call's cached reply, or None."""
        return [result if isinstance(result, Reply) else None for result in self._collect(calls, None, True)]

    def estimate(self, calls: Iterable[ModelCall]) -> list[Estimate]:
        """What `ask` would take, for each model and token cap. Sends nothing, needs no key and reads no reply."""
        hub, routes = self._hub, Routes(self._hub)
        tallies: dict[tuple[str, int | None], Tally] = {}
        seen: set[str] = set()
        for call in calls:
            route, line = routes[call.model], (call.model.title, call.model.max_tokens)
            if line not in tallies:
                check_model(call.model, batch=hub.batch)
                tallies[line] = Tally(route.target, route.channel.history, hub.batch)
            key = route.keys.of(call)
            anywhere = [key, *(keys.of(call) for keys in route.keys.at_replicas)]
            is_cached = key in seen or any(hub.cache.has(each, route.origin) for each in anywhere)
            tallies[line].add(call, is_sent=not is_cached)
            seen.add(key)
        return [tally.estimate() for tally in tallies.values()]

    def cancel(self) -> None:
        """From any thread: make `ask` and every stream raise Cancelled, now and from now on."""
        self._hub.cancel()

    def close(self) -> None:
        self._hub.close()

    def _stream(self, lanes: Sequence[Iterable[tuple[Tag, ModelCall]]], cache_only: bool) -> ReplyStream[Tag]:
        if self._hub.cancelled:
            raise Cancelled
        return ReplyStream(self._hub, lanes, cache_only=cache_only)

    def _collect(
        self, calls: Sequence[ModelCall], on_result: OnResult | None, cache_only: bool
    ) -> list[Reply | Failure]:
        lanes: dict[str, list[tuple[int, ModelCall]]] = defaultdict(list)
        for position, call in enumerate(calls):
            lanes[call.model.title].append((position, call))
        results: dict[int, Reply | Failure] = {}
        with self._stream(list(lanes.values()), cache_only) as stream:
            while not stream.finished:
                for position, result in stream.take():
                    results[position] = result
                    if on_result:
                        on_result(calls[position], result)
        return [results[position] for position in range(len(calls))]
