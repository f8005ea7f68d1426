"""Math-Verify, as run inside the sandbox: its own time limit is a signal, which fails off the main thread."""

import re

from math_verify import parse, verify

_SHORT_REPLY = 200


def delimited(text: str) -> str:
    """Math-Verify reads LaTeX only between delimiters, so a short bare answer is given some."""
    is_bare = len(text) <= _SHORT_REPLY and not re.search(r"\$|\\[(\[]|\\boxed|\n", text.strip())
    return f"${text}$" if is_bare else text


def mark(reference: str, response: str, seconds: int | None = None) -> tuple[str | None, bool]:
    """The answer that it finds, and whether it accepts it. `seconds` turns on its own time limit."""
    wanted = parse(reference if "$" in reference.replace(r"\$", "") else f"${reference}$", parsing_timeout=seconds)
    given = parse(delimited(response), parsing_timeout=seconds)
    return (str(given[-1]) if given else None), verify(wanted, given, timeout_seconds=seconds)
