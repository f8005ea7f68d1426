"""The result of looking for an answer."""

from collections.abc import Callable
from typing import NamedTuple

from mathmark.grading.verdict import quoted


class Found(NamedTuple):
    """`text` is the answer itself, `statement` the words that gave it, and `end` their place in the reply.

    It `is_stated` in a box, a field, an answer line or as the whole reply. `rivals` are the other values that the reply
    may be taken to assert, and `doubt` says why `text` may not be its answer, or not all of it.
    """

    text: str
    statement: str
    end: int = 0
    is_stated: bool = True
    doubt: str = ""
    rivals: tuple[str, ...] = ()

    def doubt_of(self, is_right: bool, matches: Callable[[str], bool]) -> str:
        """Why the verdict may rest on the wrong words. A refusal is sure if every rival would be refused too."""
        if is_right or not self.rivals:
            return self.doubt
        return next((f"the reply also gives {quoted(rival)}" for rival in self.rivals if matches(rival)), "")
