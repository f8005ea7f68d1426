"""The label with which a prompt opens its problem. A base model that writes it again has begun another problem."""

import re
from functools import cache

from mathmark.prompts.strategies import PLACEHOLDER

EXAMPLE_LABEL = "Problem:"

# For a prompt that has none of its own.
_USUAL = ("Problem:", "Question:", "Exercise:", "Example 2:")
_LONGEST = 40
_NUMBER = re.compile(r"\d{1,9}(?=\D*$)")


@cache
def run_on_stops(template: str) -> tuple[str, ...]:
    """Each starts a line, so that a reply may still mention the label."""
    place = next(found for found in PLACEHOLDER.finditer(template) if found[1] != "examples")
    *above, own_line = (line.strip() for line in template[: place.start()].split("\n"))
    heading = next(filter(None, reversed(above)), "")
    # Above a label on the problem's own line, only a numbered one opens the problem: `Example 3:`, then `Q:`.
    opens = not own_line or (_NUMBER.search(heading) and heading.partition(":")[2].strip("* ") == "")
    labels = [
        line
        for line in (heading if opens else "", own_line)
        if len(line) <= _LONGEST and any(map(str.isalpha, line)) and not PLACEHOLDER.search(line)
    ]
    following = [_NUMBER.sub(lambda number: str(int(number[0]) + 1), label) for label in labels]
    shown = [EXAMPLE_LABEL] if "{examples}" in template else []
    return tuple(f"\n{label}" for label in dict.fromkeys([*following, *shown, *labels] or _USUAL))
