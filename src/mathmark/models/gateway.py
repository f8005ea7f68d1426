"""The one path to models: cache, claim, budget, limiter, retry, provider."""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self

from mathmark.models.apis import open_client
from mathmark.models.cache.claims import Claims
from mathmark.models.cache.keys import CacheKeys
from mathmark.models.cache.origin import SHARED, Origins
from mathmark.models.cache.replies import ResponseCache
from mathmark.models.costs.budget import Budget, warn_of_unanswered
from mathmark.models.costs.estimate import Estimate, Prompt, estimate
from mathmark.models.costs.ledger import Ledger
from mathmark.models.costs.prices import Tariff, require_price
from mathmark.models.costs.sizes import likely_input, most_input
from mathmark.models.pacing.channel import Channel
from mathmark.models.providers import check_model, ignored_settings, missing_key, resolve
from mathmark.models.records import Failure, ModelCall, Reply
from mathmark.models.sending.loop_thread import Cancelled, LoopThread
from mathmark.models.sending.route import Route, Traffic
from mathmark.models.sending.stream import ReplyStream, Tag
from mathmark.models.spec import ModelSpec
from mathmark.models.weights import Served

__all__ = ["Cancelled", "Gateway", "ReplyStream"]

OnResult = Callable[[ModelCall, Reply | Failure], None]

# So that calls which each bring their own copy of a model's settings are not all remembered.
SPECS_REMEMBERED = 256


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
        self._batch, self._cache_only = batch, cache_only
        self._origins = Origins(run_id, cache_scope, served or {})
        self._cache = ResponseCache(cache_path)
        self._claims = Claims(self._cache)
        self._ledger = ledger or Ledger(None)
        self._budget = Budget(budget_usd, self._ledger)
        self._traffic = Traffic()
        self._channels: dict[Hashable, Channel] = {}
        self._routes: dict[str, Route] = {}
        # Each holds its spec, so that no other object can take the id.
        self._routes_by_id: dict[int, tuple[ModelSpec, Route]] = {}
        self._lock = threading.Lock()
        self._has_sent = False
        if cache_path.exists():
            # The cache knows of replies from before there were ledgers, and of jobs that another run collected.
            self._ledger.include(self._cache.spent(run_id))
            if self._cache.is_writable:
                self._claims.sweep()
                self._ledger.include_unanswered(*self._cache.unanswered(run_id))
                self._budget.open_jobs = self._cache.reserved(run_id)
        self._earlier_unanswered = self._ledger.unanswered
        self._loop = LoopThread()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def spent_usd(self) -> float:
        """What the run has spent at known prices, here and earlier, with an estimate for unanswered requests."""
        return self._ledger.spent_usd

    def tokens_received(self) -> dict[str, int]:
        """The output tokens that have really come in, by model title, those of unfinished replies included."""
        return dict(self._traffic.tokens)

    def stream(self, lanes: Sequence[Iterable[tuple[Tag, ModelCall]]], *, cache_only: bool = False) -> ReplyStream[Tag]:
        """Results as they complete. Each lane, one for each model, is read only a window ahead of them."""
        self._loop.require_running()
        connect = None if cache_only or self._cache_only else self._connect
        return ReplyStream(lanes, self._route, connect, self._loop, batch=self._batch)

    def ask(
        self, calls: Sequence[ModelCall], on_result: OnResult | None = None, *, cache_only: bool = False
    ) -> list[Reply | Failure]:
        """A reply or a failure for each call, in order. `on_result` sees each once, as it completes."""
        lanes: dict[str, list[tuple[int, ModelCall]]] = defaultdict(list)
        for position, call in enumerate(calls):
            lanes[call.model.title].append((position, call))
        results: dict[int, Reply | Failure] = {}
        with self.stream(list(lanes.values()), cache_only=cache_only) as stream:
            while not stream.finished:
                for position, result in stream.take():
                    results[position] = result
                    if on_result:
                        on_result(calls[position], result)
        return [results[position] for position in range(len(calls))]

    def from_cache(self, calls: Sequence[ModelCall]) -> list[Reply | None]:
        """What `ask` would give without sending anything: each call's cached reply, or None."""
        return [result if isinstance(result, Reply) else None for result in self.ask(calls, cache_only=True)]

    def estimate(self, calls: Iterable[ModelCall]) -> list[Estimate]:
        """What `ask` would take, for each model and token cap. Sends nothing, needs no key and reads no reply."""
        lines: dict[tuple[str, int | None], tuple[Route, list[Prompt | None]]] = {}
        seen: set[str] = set()
        for call in calls:
            route = self._route(call.model)
            key, *others = (keys.of(call) for keys in (route.keys, *route.keys.at_replicas))
            is_cached = key in seen or any(self._cache.has(each, route.origin) for each in (key, *others))
            seen.add(key)
            _, prompts = lines.setdefault((call.model.title, call.model.max_tokens), (route, []))
            prompts.append(None if is_cached else Prompt(likely_input(call), most_input(call)))
        return [
            estimate(prompts, route.target, route.channel.history, self._batch) for route, prompts in lines.values()
        ]

    def cancel(self) -> None:
        """From any thread: make `ask` and every stream raise Cancelled, now and from now on."""
        self._loop.cancel()

    def close(self) -> None:
        self.cancel()
        try:
            with self._lock:
                self._loop.close([client.close for each in self._channels.values() for client in each.clients.values()])
            (calls, usd), (earlier_calls, earlier_usd) = self._ledger.unanswered, self._earlier_unanswered
            self._earlier_unanswered = calls, usd
            warn_of_unanswered(calls - earlier_calls, usd - earlier_usd, earlier=False)
        finally:
            self._ledger.close()
            self._claims.close()
            self._cache.close()

    def _route(self, spec: ModelSpec) -> Route:
        """One for each distinct setting of a model, found quickly from any call."""
        if known := self._routes_by_id.get(id(spec)):
            return known[1]
        with self._lock:
            route = self._routes[repr(spec)] = self._routes.get(repr(spec)) or self._new_route(spec)
            if len(self._routes_by_id) >= SPECS_REMEMBERED:
                self._routes_by_id.clear()
            self._routes_by_id[id(spec)] = spec, route
        return route

    def _new_route(self, spec: ModelSpec) -> Route:
        """Takes in the model's limits and price, whether or not anything will be sent to it."""
        check_model(spec, batch=self._batch)
        target = resolve(spec)
        origin = self._origins.of(target)
        # Limits and balances belong to a key, so one model under two keys has two channels.
        identity = (origin.model, origin.endpoint, target.key_envs, spec.deployment, spec.project, spec.location)
        channel = self._channels[identity] = self._channels.get(identity) or Channel(self._cache.history(origin))
        channel.limiter.restrict(spec.rpm, spec.tpm)
        for note in ignored_settings(target):
            channel.warn_once(note)
        route = Route(
            target=target,
            keys=CacheKeys(target),
            origin=origin,
            channel=channel,
            tariff=Tariff(target, batch=self._batch),
            budget=self._budget,
            cache=self._cache,
            claims=self._claims,
            traffic=self._traffic,
        )
        if spec.price:
            route.price_earlier_use()
        return route

    def _connect(self, routes: Sequence[Route]) -> None:
        """Get ready to send to these models, or raise before anything is sent to any."""
        has_budget = self._budget.limit_usd is not None
        for route in routes:
            self._origins.require_served(route.target)
            if has_budget:
                require_price(route.target.spec)
        # An SDK and the price list are imported here, where that holds up no request and Ctrl-C can reach it.
        with self._lock:
            self._loop.require_running()
            for route in routes:
                route.tariff.most(0, 0)
                if remedy := missing_key(route.target.spec):
                    route.channel.stop(Failure("auth", remedy))
                if route.connection not in route.channel.clients:
                    if has_budget:
                        route.price_earlier_use()
                    if not route.channel.stopped:
                        route.channel.clients[route.connection] = open_client(route.target)
            if not self._has_sent:
                self._cache.require_space()
                self._claims.open()
                if has_budget:
                    warn_of_unanswered(*self._earlier_unanswered, earlier=True)
                self._has_sent = True
