"""How figures are written for people."""

from collections.abc import Mapping
from typing import Any

PARTIAL = "(partial)"
# A whole accuracy has the first three of these, and a partial one the last two.
ACCURACY_KEYS = ("accuracy", "ci_low", "ci_high", "partial", "could_end_low", "could_end_high")


def percent(share: float | None) -> str:
    return "" if share is None else f"{100 * share:.1f}%"


def points(difference: float) -> str:
    """A difference of two shares, in percentage points."""
    text = f"{100 * difference:+.1f}"
    return "0.0" if float(text) == 0 else text


def percent_range(low: float | None, high: float | None) -> str:
    return "" if low is None or high is None else f"{100 * low:.1f} to {100 * high:.1f}"


def estimate(share: float | None, low: float | None, high: float | None) -> str:
    return "not measured" if share is None else f"{percent(share)} ({percent_range(low, high)})"


def could_end(row: Mapping[str, Any]) -> tuple[float, float] | None:
    """The range that stands in for an accuracy that lacks replies."""
    return None if row.get("could_end_low") is None else (row["could_end_low"], row["could_end_high"])


def span(low: float, high: float) -> str:
    return f"{percent(low)} to {percent(high)}"


def accuracy_text(row: Mapping[str, Any]) -> str:
    if ends := could_end(row):
        return f"{span(*ends)} {PARTIAL}"
    return estimate(row["accuracy"], row["ci_low"], row["ci_high"])


def flagged(name: str, row: Mapping[str, Any]) -> str:
    """An entry's name, beside a figure that may rest on part of its replies and has no range to show it."""
    return f"{name} {PARTIAL}" if row.get("partial") and not could_end(row) else name


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.4f}"


def probability(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def verdict(gap: Mapping[str, Any]) -> str:
    """What is said of a comparison's gap."""
    return "is more than noise" if gap["significant"] else "is undecided" if gap["partial"] else "could be noise"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
