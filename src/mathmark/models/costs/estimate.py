"""What calls would take, worked out without sending any."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from mathmark.models.costs.prices import Tariff
from mathmark.models.costs.sizes import History
from mathmark.models.providers import Target
from mathmark.models.records import Usage

# Assumed until the model has replied.
USUAL_TOKENS_PER_SECOND = 50
LOCAL_TOKENS_PER_SECOND = 15
# Providers promise a batch within a day, and say nothing about sooner.
BATCH_SECONDS = 24 * 3600.0


class Prompt(NamedTuple):
    """Its size in tokens."""

    likely: int
    most: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Estimate:
    """What one model's calls would take. Tokens, cost and time are for the calls still to be sent."""

    model: str
    # All the calls, of which `cached` need not be sent.
    requests: int
    cached: int
    input_tokens: int
    output_tokens: int
    # The cap on each reply, if there is one.
    max_tokens: int | None
    # None when the price is unknown.
    cost_usd: float | None
    # If every reply ran to its cap; None when there is no cap or no price.
    max_cost_usd: float | None
    seconds: float


def estimate(prompts: Sequence[Prompt | None], target: Target, history: History, batch: bool) -> Estimate:
    """None stands for a call that is cached."""
    spec, cap, tariff, now = target.spec, target.output_cap, Tariff(target, batch=batch), datetime.now(UTC)
    sent, output = list(filter(None, prompts)), history.likely_output(cap)
    costs = [tariff.cost(Usage(input_tokens=each.likely, output_tokens=output), now) for each in sent]
    highest = [tariff.most(each.most, cap) if cap else None for each in sent]
    speed = LOCAL_TOKENS_PER_SECOND if target.is_embedded else USUAL_TOKENS_PER_SECOND
    seconds = max(
        math.ceil(len(sent) / target.concurrency) * output * (history.seconds_per_token or 1 / speed),
        len(sent) * 60 / (spec.rpm or math.inf),
        sum(target.counted_tokens(each.likely, output) for each in sent) * 60 / (spec.tpm or math.inf),
    )
    return Estimate(
        model=spec.title,
        requests=len(prompts),
        cached=len(prompts) - len(sent),
        input_tokens=sum(each.likely for each in sent),
        output_tokens=output * len(sent),
        max_tokens=cap,
        cost_usd=None if None in costs else math.fsum(filter(None, costs)),
        max_cost_usd=None if None in highest else math.fsum(filter(None, highest)),
        seconds=BATCH_SECONDS if batch and sent else seconds,
    )
