"""What all of a gateway's streams share: the cache, claims, the budget, channels and the event loop."""

import threading
from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path

from mathmark.models.apis import open_client
from mathmark.models.cache.claims import Claims
from mathmark.models.cache.keys import CacheKeys
from mathmark.models.cache.origin import Origin, Origins
from mathmark.models.cache.replies import ResponseCache
from mathmark.models.costs.budget import Budget, warn_of_unanswered
from mathmark.models.costs.prices import Tariff, require_price
from mathmark.models.pacing.channel import Channel
from mathmark.models.providers import check_model, ignored_settings, missing_key, resolve
from mathmark.models.records import Failure, Reply
from mathmark.models.sending.loop_thread import Cancelled, LoopThread
from mathmark.models.sending.route import Request, Route, Traffic
from mathmark.models.spec import ModelSpec

# So that calls which each bring their own copy of a model's settings are not all remembered.
SPECS_REMEMBERED = 256


class Hub:
    def __init__(self, cache_path: Path, run_id: str, origins: Origins, budget: Budget, batch: bool) -> None:
        self.batch = batch
        self.cancelled = False
        self.cache = ResponseCache(cache_path)
        self.budget = budget
        self.traffic = Traffic()
        self._claims = Claims(self.cache)
        self._origins = origins
        self._channels: dict[Hashable, Channel] = {}
        self._priced: set[Origin] = set()
        self._charged: set[int] = set()
        self._lock = threading.Lock()
        self._charged_lock = threading.Lock()
        self._loop: LoopThread | None = None
        if cache_path.exists():
            # The cache knows of replies from before there were ledgers, and of jobs that another run collected.
            budget.ledger.include(self.cache.spent(run_id))
            if self.cache.is_writable:
                self._claims.sweep()
                budget.ledger.include_unanswered(*self.cache.unanswered(run_id))
                budget.open_jobs = self.cache.reserved(run_id)
        self._earlier_unanswered = budget.ledger.unanswered

    def route(self, spec: ModelSpec) -> Route:
        target = resolve(spec)
        origin = self._origins.of(target)
        # Limits and balances belong to a key, so one model under two keys has two channels.
        identity = (origin.model, origin.endpoint, target.key_envs, spec.deployment, spec.project, spec.location)
        if identity not in self._channels:
            self._channels.setdefault(identity, Channel(self.cache.history(origin)))
        return Route(
            target=target,
            keys=CacheKeys(target),
            origin=origin,
            channel=self._channels[identity],
            tariff=Tariff(target, batch=self.batch),
            budget=self.budget,
            cache=self.cache,
            claims=self._claims,
            traffic=self.traffic,
        )

    def introduce(self, route: Route) -> None:
        """Take in a model's limits and price, whether or not anything will be sent to it."""
        spec = route.target.spec
        check_model(spec, batch=self.batch)
        with self._lock:
            route.channel.limiter.restrict(spec.rpm, spec.tpm)
            for note in ignored_settings(route.target):
                route.channel.warn_once(note)
            if spec.price:
                self._price_earlier_use(route)

    def cached(self, route: Route, requests: Sequence[Request]) -> dict[str, Reply]:
        """By each request's key."""
        found = self.cache.get([request.key for request in requests], route.origin)
        for keys in route.keys.at_replicas:
            ours = {keys.of(request.call): request.key for request in requests if request.key not in found}
            found |= {ours[key]: reply for key, reply in self.cache.get(list(ours), route.origin).items()}
        if route.target.spec.price:
            for key, reply in found.items():
                if reply.cost_usd is None and reply.output_tokens is not None:
                    found[key] = replace(reply, cost_usd=Tariff(route.target).cost(reply, reply.created_at))
        return found

    def charged_once(self, key: str, reply: Reply) -> Reply:
        """The reply, marked as cached if its cost has been handed on before."""
        if reply.cached:
            return reply
        # A third of the memory of the whole key.
        short = int(key[:20], 16)
        with self._charged_lock:
            is_first = short not in self._charged
            self._charged.add(short)
        return reply if is_first else replace(reply, cached=True)

    def connect(self, routes: Sequence[Route]) -> LoopThread:
        """Get ready to send to these models, or raise before anything is sent to any."""
        has_budget = self.budget.limit_usd is not None
        for route in routes:
            check_model(route.target.spec, batch=self.batch)
            self._origins.require_served(route.target)
            if has_budget:
                require_price(route.target.spec)
        with self._lock:
            for route in routes:
                if has_budget:
                    self._price_earlier_use(route)
                # The price list is slow to load, which must not hold up the event loop.
                route.tariff.most(0, 0)
                if remedy := missing_key(route.target.spec):
                    route.channel.stop(Failure("auth", remedy))
                if route.connection not in route.channel.clients and not route.channel.stopped:
                    # Slow imports happen here, where they hold up no request and Ctrl-C can reach them.
                    route.channel.clients[route.connection] = open_client(route.target)
            if self.cancelled:
                raise Cancelled
            if self._loop is None:
                self.cache.require_space()
                self._claims.open()
                if has_budget:
                    warn_of_unanswered(*self._earlier_unanswered, earlier=True)
                self._loop = LoopThread()
            return self._loop

    def cancel(self) -> None:
        self.cancelled = True
        if loop := self._loop:
            loop.cancel()

    def close(self) -> None:
        self.cancelled = True
        with self._lock:
            loop, self._loop = self._loop, None
        try:
            if loop:
                loop.close(self._close_clients)
                (calls, usd), (earlier_calls, earlier_usd) = self.budget.ledger.unanswered, self._earlier_unanswered
                warn_of_unanswered(calls - earlier_calls, usd - earlier_usd, earlier=False)
        finally:
            self.budget.ledger.close()
            self._claims.close()
            self.cache.close()

    def _price_earlier_use(self, route: Route) -> None:
        """A price that is known only on resuming also counts for what the run used before."""
        if route.origin not in self._priced and self.cache.is_writable:
            self._priced.add(route.origin)
            account = self.budget.ledger.account(route.account)
            used = max((account.unpriced_input, account.unpriced_output), self.cache.unpriced(route.origin))
            account.priced_later_usd = max(account.priced_later_usd, route.tariff.most(*used) or 0.0)

    async def _close_clients(self) -> None:
        for channel in list(self._channels.values()):
            for client in channel.clients.values():
                await client.close()


class Routes:
    """One route for each distinct setting of a model, found quickly from any call."""

    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._by_setting: dict[str, Route] = {}
        # Each holds its spec, so that no other object can take the id.
        self._by_object: dict[int, tuple[ModelSpec, Route]] = {}

    def __getitem__(self, spec: ModelSpec) -> Route:
        if id(spec) not in self._by_object:
            setting = repr(spec)
            if setting not in self._by_setting:
                self._by_setting[setting] = self._hub.route(spec)
            if len(self._by_object) >= SPECS_REMEMBERED:
                self._by_object.clear()
            self._by_object[id(spec)] = (spec, self._by_setting[setting])
        return self._by_object[id(spec)][1]
