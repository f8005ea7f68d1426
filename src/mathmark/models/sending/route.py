"""The way to one model under one setting, and what becomes of each answer."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from enum import Enum, auto

from mathmark.models.apis import build_request
from mathmark.models.apis.base import Client, Json
from mathmark.models.cache.claims import Claims
from mathmark.models.cache.keys import CacheKeys
from mathmark.models.cache.origin import Origin
from mathmark.models.cache.replies import ResponseCache
from mathmark.models.costs.budget import Budget
from mathmark.models.costs.prices import Tariff
from mathmark.models.costs.sizes import (
    SAFETY_FACTOR,
    USUAL_OUTPUT,
    likely_input,
    most_input,
    tokens_in,
    written_so_far,
)
from mathmark.models.faults import Cause, RequestFault
from mathmark.models.pacing.channel import Channel
from mathmark.models.providers import Target
from mathmark.models.records import Failure, ModelCall, Reply, Usage


@dataclass(slots=True, eq=False)
class Request:
    """A call to send once, for everyone in a stream who asks the same."""

    key: str
    call: ModelCall
    route: "Route"
    is_follow_up: bool = False
    # Out of its stream's window, since someone else was found to be fetching it.
    is_set_aside: bool = False
    # The cap that its present attempt carries for the budget's sake. It is no part of the key.
    budget_cap: int | None = None
    # The output tokens that a budget has set aside for.
    reserved_output: int = 0
    # The output tokens of its present attempt so far.
    received: int = 0
    faults: int = 0
    timeouts: int = 0
    refusals: int = 0


class Later(Enum):
    """The reply is to be looked for in the cache."""

    STORED = auto()
    # Another process or stream has the claim.
    ELSEWHERE = auto()


Delivery = Reply | Failure | Later
Deliver = Callable[[Sequence[tuple[Request, Delivery]]], None]


@dataclass
class Traffic:
    """Of all models together."""

    in_flight: int = 0
    # The output tokens that have come in, by model title.
    tokens: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True, kw_only=True, eq=False)
class Route:
    target: Target
    keys: CacheKeys
    origin: Origin
    channel: Channel
    tariff: Tariff
    budget: Budget
    cache: ResponseCache
    claims: Claims
    traffic: Traffic

    @property
    def connection(self) -> Hashable:
        """Routes of one channel share a client if they agree in this."""
        target = self.target
        return target.api, target.other_endpoints, target.spec.api_version

    @property
    def client(self) -> Client:
        return self.channel.clients[self.connection]

    def cached(self, requests: Sequence[Request]) -> dict[str, Reply]:
        """By each request's key."""
        found = self.cache.get([request.key for request in requests], self.origin)
        for keys in self.keys.at_replicas:
            ours = {keys.of(request.call): request.key for request in requests if request.key not in found}
            found |= {ours[key]: reply for key, reply in self.cache.get(list(ours), self.origin).items()}
        for key, reply in found.items() if self.target.spec.price else ():
            if reply.cost_usd is None and reply.output_tokens is not None:
                found[key] = replace(reply, cost_usd=Tariff(self.target).cost(reply, reply.created_at))
        return found

    def price_earlier_use(self) -> None:
        """A price that is known only on resuming also counts for what the run used before."""
        if self.cache.is_writable:
            account = self.budget.ledger.account(self.account)
            used = max((account.unpriced_input, account.unpriced_output), self.cache.unpriced(self.origin))
            account.priced_later_usd = max(account.priced_later_usd, self.tariff.most(*used) or 0.0)

    def body(self, request: Request) -> Json:
        target = self.target
        if request.budget_cap:
            cap = request.budget_cap + written_so_far(request.call)
            target = replace(target, spec=target.spec.model_copy(update={"max_tokens": cap}))
        return build_request(request.call, target, self.client.api)

    def obstacle(self, call: ModelCall) -> Failure | None:
        """Why the call cannot be sent at all, if that is plain beforehand."""
        if not self.target.api_traits.is_plain_text or not (call.tools or call.images):
            return None
        cause, what = (Cause.WRONG_API, "tools") if call.tools else (Cause.NO_IMAGES, "images")
        failure = RequestFault(cause, f"a plain completion has no place for {what}").failure(self.target)
        self.channel.warn_once(failure.message)
        return failure

    def most_output(self, request: Request) -> int:
        cap = self.target.output_cap
        return cap - written_so_far(request.call) if cap else self.channel.history.most_output

    def most_cost(self, request: Request, output: int | None = None) -> float:
        """The money to set aside for a request, or for one that writes no more than `output` tokens."""
        if self.budget.limit_usd is None:
            return 0.0
        tiers = self.tariff.possible_tiers(self.channel.history.tiers)
        output = self.most_output(request) if output is None else output
        return self.tariff.most(most_input(request.call), output, tiers) or 0.0

    async def reserve(self, request: Request) -> Failure | None:
        """Set aside the most that a live request can cost. If nothing bounds its reply to that, give it a cap."""
        budget, history, target = self.budget, self.channel.history, self.target
        # Worked out anew after a wait, since the replies that came meanwhile may have been longer than any before.
        while (most := self.most_cost(request)) and budget.must_wait(most):
            if self.channel.in_flight < target.concurrency:
                self.warn_if_budget_slows()
            await budget.wait_for(most)
        if not most:
            return None
        output = self.most_output(request)
        least, cap, spec = most, target.output_cap, target.spec
        # An API's default cap may be lowered too, unless the thinking is a share of it.
        if not cap or not (spec.max_tokens or spec.extra or spec.reasoning_effort):
            least = self.most_cost(request, min(history.longest or USUAL_OUTPUT, output))
        request.budget_cap = None if cap or least == most or self._has_own_limit else output
        if least > (room := budget.room):
            return budget.refusal(f"the next request could cost ${least:.4f}")
        if most > room:
            prompt = self.most_cost(request, 0)
            request.budget_cap = max(int(output * (room - prompt) / (most - prompt)), 1)
        request.reserved_output = request.budget_cap or output
        budget.hold(request, min(most, room))
        return None

    @property
    def _has_own_limit(self) -> bool:
        """Hosted models do. They get no cap needlessly, since it counts in full against OpenAI's rate limit."""
        target = self.target
        is_hosted = target.provider.needs_key and target.endpoint == target.provider.url
        return bool(is_hosted or target.spec.deployment or target.spec.project or self.channel.history.refused_cap)

    def count_output(self, request: Request, received: int) -> None:
        self.traffic.tokens[self.target.spec.title] += received - request.received
        request.received = received

    def keep_within_budget(self, request: Request, received: int) -> None:
        """A server may ignore the cap. Set more aside for its reply while there is money, and else hang up."""
        self.count_output(request, received)
        if request.reserved_output and received > SAFETY_FACTOR * request.reserved_output:
            more = self.most_cost(request, SAFETY_FACTOR * received)
            request.reserved_output = received
            if not self.budget.raise_hold(request, more):
                request.budget_cap = received
                raise RequestFault(Cause.OUTPUT_LIMIT, "the budget is used up")

    def warn_if_budget_slows(self) -> None:
        if not self.target.output_cap:
            self.channel.warn_once(
                f"{self.target.spec.title} is sent fewer requests at a time, since the budget must cover "
                f"{self.channel.history.most_output:,} tokens for each. With --max-tokens, or --judge-max-tokens "
                "for a judge, only that many are set aside.",
                topic="budget",
            )

    @property
    def account(self) -> str:
        """Its name in the ledger."""
        return f"{self.origin.model} at {self.origin.endpoint}"

    def unanswered(self, request: Request, received: int = 0, seconds: float = 0, *, timed_out: bool = False) -> Usage:
        """What the provider may bill for an attempt that gave no reply."""
        cap, prompt = self.target.output_cap, likely_input(request.call)
        output = self.channel.history.unanswered_output(cap, received, seconds, timed_out)
        output = max(received, min(output, request.budget_cap or output))
        cost = self.tariff.cost(Usage(input_tokens=prompt, output_tokens=output), datetime.now(UTC))
        return Usage(input_tokens=prompt, output_tokens=output, cost_usd=cost)

    def priced(
        self, reply: Reply, sent: str, latency_s: float | None, request: Request | None = None
    ) -> tuple[Reply, Usage]:
        """The reply as it is stored, and what it is charged as: its length, if it reports no tokens for its text."""
        history, billed = self.channel.history, reply
        if reply.output_tokens:
            history.tiers.add(reply.tier)
        if not (reply.input_tokens and reply.output_tokens):
            written = reply.text + (reply.reasoning or "") + "".join(call.arguments for call in reply.tool_calls)
            output = tokens_in(written)
            if not written and reply.finish_reason == "length":
                cap = (request and request.budget_cap) or self.target.output_cap
                output = history.unanswered_output(cap, timed_out=True)
            if written or output:
                reply = replace(
                    reply, input_tokens=reply.input_tokens or None, output_tokens=reply.output_tokens or None
                )
            prompt = reply.input_tokens
            if prompt is None:
                prompt = likely_input(request.call) if request else tokens_in(sent)
            billed = replace(reply, input_tokens=prompt, output_tokens=reply.output_tokens or output)
        history.add(billed.output_tokens or 0)
        cost = self.tariff.cost(billed, reply.created_at, reply.answered_by)
        stored = replace(reply, request=sent, latency_s=latency_s, cost_usd=cost)
        return stored, stored if billed is reply else replace(billed, cost_usd=cost)
