"""Regular expressions that cost nothing until they are used, and lists of phrases as such expressions."""

import re
from functools import cache
from typing import Any, cast


class _Lazy:
    def __init__(self, source: str, flags: int) -> None:
        self._arguments = source, flags

    def __getattr__(self, name: str) -> Any:
        found = self.__dict__[name] = getattr(re.compile(*self._arguments), name)
        return found


def lazy(source: str, flags: int = 0) -> re.Pattern[str]:
    """Like `re.compile`, but on first use. Most replies need few of the grader's patterns."""
    return cast("re.Pattern[str]", _Lazy(source, flags))


def any_of(listed: str) -> str:
    """Phrases, divided by a comma and a space, as a pattern of whole words. `~` stands for up to three words."""
    alternatives = listed.replace(" ~ ", r" (?:\S+ ){0,3}?").replace(", ", "|")
    return "(?<![a-z])(?:" + re.sub("(?<=[a-z])'(?=[a-z])", "['’]", alternatives) + ")(?![a-z])"


@cache
def phrases(listed: str) -> re.Pattern[str]:
    return lazy(any_of(listed), re.DOTALL)
