"""Files whose exporter kept only the start of each reply, and put "..." after every one."""

import re
from collections.abc import Sequence

_MARKS = ("...", "…")
_MIN_REPLIES = 5
_WORD = re.compile(r"(?<![\\\w{])[a-zA-Z]{3,}|[\u0400-\u04ff]{3,}|[\u3040-\u9fff]")
_MAX_WORDS_IN_BARE_ANSWER = 2
_SENTENCE_END = re.compile(r"[.!。][*$ ]*$")
_CLOSING_BOX = re.compile(r"\\boxed\{.{1,200}\}(?:\\[\])]|[\s$*.。]){0,20}$")

NOTICE = (
    'every reply ends in "...", so its exporter clipped them. The dots were removed, and these replies, '
    "which stop in their working, count as cut off: they earn nothing unless they state a final answer."
)


def is_clipped_export(replies: Sequence[str]) -> bool:
    filled = [reply for reply in replies if reply.strip()]
    return len(filled) >= _MIN_REPLIES and all(map(has_mark, filled))


def has_mark(reply: str) -> bool:
    return reply.rstrip().endswith(_MARKS)


def without_mark(reply: str) -> str:
    reply = reply.rstrip()
    return reply[:-1] if reply.endswith("…") else reply.removesuffix("...")


def looks_whole(reply: str) -> bool:
    """A bare answer, a single finished sentence, or working that closes on a box."""
    reply = reply.strip()
    if _CLOSING_BOX.search(reply[-300:]):
        return True
    if len(_WORD.findall(reply)) <= _MAX_WORDS_IN_BARE_ANSWER:
        return reply.count("=") <= 2 and reply.count("{") == reply.count("}")
    return "\n" not in reply and ". " not in reply and _SENTENCE_END.search(reply) is not None
