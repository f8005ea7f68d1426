"""The limits that a response's headers state, in OpenAI's spelling or Anthropic's."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

# For each field of a Load: the name of its headers, with {} for limit, remaining or reset.
_NAMES = {
    "requests": ("x-ratelimit-{}-requests", "anthropic-ratelimit-requests-{}", "x-ratelimit-{}"),
    "tokens": ("x-ratelimit-{}-tokens", "anthropic-ratelimit-tokens-{}"),
    "input_tokens": ("anthropic-ratelimit-input-tokens-{}",),
    "output_tokens": ("anthropic-ratelimit-output-tokens-{}",),
}
_NUMBER = r"\d{1,15}(?:\.\d+)?"
_UNITS_S = {"h": 3600, "m": 60, "s": 1, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9}


class StatedLimit(NamedTuple):
    limit: float
    remaining: float | None
    # From when the request was sent.
    reset_s: float | None
    # The reset was a moment, rounded up to a whole second.
    is_rounded: bool = False


def stated_limits(headers: Mapping[str, str], sent_at: float) -> dict[str, StatedLimit]:
    """By the field of a Load that each limits. `sent_at` is in seconds since 1970."""
    given = {name.lower(): value.strip() for name, value in headers.items() if "ratelimit" in name.lower()}
    stated = {}
    for field, names in _NAMES.items() if given else ():
        for name in names:
            limit, remaining, reset = (given.get(name.format(part), "") for part in ("limit", "remaining", "reset"))
            if size := _number(limit):
                is_rounded = bool(re.fullmatch(r"\d{10}|[\d-]+T[\d:]+(Z|[+-][\d:]+)", reset))
                stated[field] = StatedLimit(size, _number(remaining), _seconds(reset, sent_at), is_rounded)
                break
    if "input_tokens" in stated and "output_tokens" in stated:
        # Anthropic's `tokens` then repeats whichever is the tighter, or their sum.
        stated.pop("tokens", None)
    return stated


def _number(text: str) -> float | None:
    return float(text) if re.fullmatch(_NUMBER, text) else None


def _seconds(text: str, since: float) -> float | None:
    """A span such as 6m0s or 12, or a moment: in RFC 3339, or in seconds or milliseconds since 1970."""
    if (number := _number(text)) is not None:
        return number if number < 1e9 else max((number if number < 1e12 else number / 1000) - since, 0)
    part = rf"({_NUMBER})(ms|us|µs|ns|h|m|s)"
    if re.fullmatch(rf"(?:{part})+", text):
        return sum(float(amount) * _UNITS_S[unit] for amount, unit in re.findall(part, text))
    try:
        return max(datetime.fromisoformat(text).timestamp() - since, 0)
    except (ValueError, OverflowError, OSError):
        return None
