"""The result of looking for an answer."""

from typing import NamedTuple


class Found(NamedTuple):
    """`text` is the answer itself, `statement` the words that gave it, and `end` their place in the reply."""

    text: str
    statement: str
    end: int = 0
