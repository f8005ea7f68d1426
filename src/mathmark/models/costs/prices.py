"""What tokens cost, from the user's price or from the list that genai-prices bundles."""

from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from typing import Any

from mathmark.errors import InputError
from mathmark.models.providers import Target, resolve
from mathmark.models.records import Usage
from mathmark.models.registry import PROVIDERS
from mathmark.models.spec import ModelSpec

BATCH_SHARE = 0.5
MILLION = 1_000_000
# For a model whose listing has no price at that level of service.
TIER_FACTORS = {"flex": 0.5, "priority": 2.0, "fast": 2.0}

# Dollars for a million tokens, each with the length of prompt above which it applies, the longest first.
_Rate = tuple[tuple[int, float], ...]
# For plain input, for reading and for writing the provider's prompt cache, and for output.
_Rates = tuple[_Rate, ...]


def _cost(rates: _Rates, usage: Usage) -> float:
    prompt, read, written = usage.input_tokens or 0, usage.cache_read, usage.cache_write
    amounts = (max(0, prompt - read - written), read, written, usage.output_tokens or 0)
    prices = (next(price for start, price in rate if prompt > start) for rate in rates)
    return sum(amount * price for amount, price in zip(amounts, prices, strict=True)) / MILLION


@cache
def _listing(price_list: str, model: str) -> Any:
    from genai_prices import Usage, calc_price

    try:
        return calc_price(Usage(), model, provider_id=price_list).model
    except LookupError:  # The price list does not have the model.
        return None


def _rate(listed: Any, factor: float = 1.0) -> _Rate:
    steps = [(tier.start, tier.price) for tier in reversed(getattr(listed, "tiers", ()))]
    return tuple((start, factor * float(price)) for start, price in [*steps, (-1, getattr(listed, "base", listed))])


@lru_cache(maxsize=256)
def _listed_rates(price_list: str, model: str, minute: datetime, tier: str | None) -> _Rates | None:
    # The library's own sum takes a third as long as a request does, so only its rates are used.
    if (listing := _listing(price_list, model)) is None:
        return None
    if price_list == "deepseek" and minute.weekday() >= 5:
        # The list applies the weekday peak hours to weekends too.
        minute = minute.replace(hour=12)
    prices = listing.get_prices(minute, {"service_tier": tier, "speed": tier})
    is_listed = prices.output_mtok != listing.get_prices(minute).output_mtok
    factor = 1.0 if is_listed else TIER_FACTORS.get(tier or "", 1.0)
    if prices.input_mtok is None or prices.output_mtok is None:
        return None
    listed = (prices.input_mtok, prices.cache_read_mtok, prices.cache_write_mtok, prices.output_mtok)
    return tuple(_rate(prices.input_mtok if price is None else price, factor) for price in listed)


class Tariff:
    """One model's prices. An unknown price is None, never zero."""

    def __init__(self, target: Target, *, batch: bool = False) -> None:
        self._target = target
        self._batch = batch
        extra = target.spec.extra
        asked = extra.get("service_tier") or extra.get("serviceTier") or extra.get("speed")
        self._asked_tier = asked.lower() if isinstance(asked, str) and asked != "auto" else None

    @property
    def known(self) -> bool:
        return self._rates(self._target.model, datetime.now(UTC), None) is not None

    def cost(self, usage: Usage, when: datetime, answered_by: str | None = None) -> float | None:
        target = self._target
        if usage.cost_usd is not None and target.provider.reports_cost and not target.spec.price:
            return usage.cost_usd
        tier = None if self._batch else str(usage.tier or self._asked_tier or "default")
        rates = (self._rates(answered_by, when, tier) if answered_by else None) or self._rates(target.model, when, tier)
        return None if rates is None else _cost(rates, usage) * (BATCH_SHARE if self._batch else 1.0)

    def possible_tiers(self, seen: Collection[str | None]) -> Collection[str | None]:
        """An OpenAI project can make priority its default, which only a reply reveals."""
        may_be_priority = self._target.provider.may_default_to_priority and not self._asked_tier
        return seen or (["priority"] if may_be_priority else [])

    def most(self, prompt: int, output: int, tiers: Collection[str | None] = ()) -> float | None:
        """The most that so many tokens can cost, though a peak hour may begin before the reply comes."""
        now = datetime.now(UTC)
        costs = [
            self.cost(Usage(input_tokens=prompt, output_tokens=output, cache_write=written, tier=tier), when)
            for when in (now, now + timedelta(seconds=min(self._target.spec.timeout, 3600)))
            for written in (0, prompt)
            for tier in tiers or [None]
        ]
        return max((cost for cost in costs if cost is not None), default=None)

    def _rates(self, model: str, when: datetime, tier: str | None) -> _Rates | None:
        provider, price = self._target.provider, self._target.spec.price
        if price:
            return (_rate(price.input),) * 3 + (_rate(price.output),)
        if self._target.is_embedded:
            return (_rate(0),) * 4
        if provider.price_list is None:
            return None
        return _listed_rates(provider.price_list, model, when.replace(second=0, microsecond=0), tier)


def is_listed(provider: str, model: str) -> bool:
    price_list = provider in PROVIDERS and PROVIDERS[provider].price_list
    return bool(price_list and _listing(price_list, model))


def require_price(spec: ModelSpec) -> None:
    if not Tariff(resolve(spec)).known:
        raise InputError(
            f"{spec.name} has no known price, so a budget cannot be kept. Give it with --price IN,OUT "
            "in US dollars for a million tokens (0,0 if it is free)."
        )
