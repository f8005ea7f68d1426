"""What calls would take, worked out without sending any."""

from datetime import UTC, datetime

from mathmark.models.costs.prices import Tariff
from mathmark.models.costs.sizes import USUAL_TOKENS_PER_SECOND, History, likely_input, most_input
from mathmark.models.providers import Target
from mathmark.models.records import Estimate, ModelCall, Usage

LOCAL_TOKENS_PER_SECOND = 15
# Providers promise a batch within a day, and say nothing about sooner.
BATCH_SECONDS = 24 * 3600.0


class Tally:
    """Adds up one model's calls, and keeps none of them."""

    def __init__(self, target: Target, history: History, batch: bool) -> None:
        self._target, self._history, self._batch = target, history, batch
        self._tariff, self._now = Tariff(target, batch=batch), datetime.now(UTC)
        self._output = history.likely_output(target.output_cap)
        self._calls = self._sent = self._input_tokens = self._counted_tokens = 0
        self._cost = self._most = 0.0

    def add(self, call: ModelCall, *, is_sent: bool) -> None:
        self._calls += 1
        if not is_sent:
            return
        prompt = likely_input(call)
        self._sent += 1
        self._input_tokens += prompt
        self._counted_tokens += self._target.counted_tokens(prompt, self._output)
        self._cost += self._tariff.cost(Usage(input_tokens=prompt, output_tokens=self._output), self._now) or 0.0
        if cap := self._target.output_cap:
            self._most += self._tariff.most(most_input(call), cap) or 0.0

    def estimate(self) -> Estimate:
        cap, sent = self._target.output_cap, self._sent
        is_priced = not sent or self._tariff.known
        return Estimate(
            model=self._target.spec.title,
            requests=self._calls,
            cached=self._calls - sent,
            input_tokens=self._input_tokens,
            output_tokens=self._output * sent,
            max_tokens=cap,
            cost_usd=self._cost if is_priced else None,
            max_cost_usd=self._most if is_priced and (cap or not sent) else None,
            seconds=BATCH_SECONDS if self._batch and sent else self._seconds(),
        )

    def _seconds(self) -> float:
        """The time that the tightest of concurrency, request limit and token limit allows."""
        target, spec = self._target, self._target.spec
        speed = LOCAL_TOKENS_PER_SECOND if target.is_embedded else USUAL_TOKENS_PER_SECOND
        latency = self._output * (self._history.seconds_per_token or 1 / speed)
        rounds = -(-self._sent // target.concurrency)
        return max(
            rounds * latency,
            self._sent * 60 / spec.rpm if spec.rpm else 0,
            self._counted_tokens * 60 / spec.tpm if spec.tpm else 0,
        )
