"""The text in which a training file's row could hold a problem."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from mathmark.files.rows import name_key

QUESTION_NAMES = frozenset({"question", "problem", "prompt", "instruction", "input", "text"})
# Long, and no place for a problem. A chat's turn is named by its speaker.
_WORKING = re.compile(
    r"(?:\w*(?:solution|response|answer|output|completion|reasoning|generation|rationale|thinking)s?"
    r"|assistant|gpt|model)"
)


def question_text(content: Any, searched: set[str]) -> str:
    """All of a row's text but its solutions and the assistant's turns. `searched` gathers the fields' names."""
    return "\n".join(_texts(content, "", searched)) or "\n".join(_texts(content, "", searched, everything=True))


def _texts(value: Any, name: str, searched: set[str], everything: bool = False) -> Iterator[str]:
    if isinstance(value, str):
        searched.add(name)
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, name, searched, everything)
    elif isinstance(value, dict):
        speaker = value.get("role") or value.get("from")
        if everything or not (isinstance(speaker, str) and _is_working(speaker)):
            for key, item in value.items():
                if everything or not _is_working(key):
                    yield from _texts(item, name or key, searched, everything)


@lru_cache(maxsize=4096)
def _is_working(name: str) -> bool:
    key = name_key(name)
    return bool(_WORKING.fullmatch(key)) and not any(word in key for word in QUESTION_NAMES)
