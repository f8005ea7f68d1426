"""Measure how much of a problem a model can reproduce from its first part."""

import re
from difflib import SequenceMatcher

from mathmark.maths.thinking import visible_text

MIN_WORDS = 12
TEMPLATE = (
    "Below is the first part of a mathematics problem. Write the rest of its statement, word for word as it was "
    "published if you know it. Do not repeat the first part and do not solve it.\n\n{problem}"
)

_TOKEN = re.compile(r"\w+")


def split_problem(text: str, given_share: float) -> tuple[str, str] | None:
    """The part to give and the part to withhold, or None for a problem too short to tell anything."""
    starts = [word.start() for word in re.finditer(r"\S+", text)]
    if len(starts) < MIN_WORDS:
        return None
    cut = starts[round(len(starts) * given_share)]
    return (text[:cut].rstrip(), text[cut:]) if _TOKEN.search(text, cut) else None


def reproduction(given: str, withheld: str, completion: str) -> tuple[float, bool]:
    """The share of the withheld words that the completion has in order, and whether it starts with them all."""
    start, wanted, written = (_TOKEN.findall(text.lower()) for text in (given, withheld, visible_text(completion)))
    if written[: len(start)] == start:
        written = written[len(start) :]
    # A long reply would match many common words by chance.
    written = written[: 2 * len(wanted)]
    blocks = SequenceMatcher(None, wanted, written, autojunk=False).get_matching_blocks()
    return sum(block.size for block in blocks) / len(wanted), written[: len(wanted)] == wanted
