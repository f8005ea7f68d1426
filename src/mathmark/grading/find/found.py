"""The result of looking for an answer."""

from collections.abc import Callable
from typing import NamedTuple, Self

from mathmark.grading.verdict import quoted

_MAX_RIVALS = 8


class Found(NamedTuple):
    """`text` is the answer itself, `statement` the words that gave it, and `start` and `end` their place in the reply.

    It `is_stated` in a box, a field, an answer line or as the whole reply. `rivals` are the other things that the reply
    may be taken to assert, and `doubt` says why `text` may not be its answer. `leftovers` are what its own
    sentence says besides, which must agree with it.
    """

    text: str
    statement: str
    start: int = 0
    end: int = 0
    is_stated: bool = True
    doubt: str = ""
    rivals: tuple[str, ...] = ()
    leftovers: tuple[str, ...] = ()

    def beside(self, *rivals: str, doubt: str = "") -> Self:
        others = [rival for rival in dict.fromkeys((*self.rivals, *rivals)) if rival != self.text]
        return self._replace(rivals=tuple(others[:_MAX_RIVALS]), doubt=self.doubt or doubt) if others else self

    def doubt_of(self, is_right: bool, matches: Callable[[str], bool]) -> str:
        """Why the verdict may rest on the wrong words. It does not, if every rival would get the same verdict."""
        if not self.rivals or (is_right and not self.doubt):
            return self.doubt
        rival = next((rival for rival in self.rivals if matches(rival) != is_right), None)
        return "" if rival is None else f"{self.doubt or 'the reply gives another value'}, {quoted(rival)}"
