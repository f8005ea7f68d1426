"""Tell a reply's thinking from what it says to the reader."""

import re
from collections import deque

_TAG = re.compile(
    r"<(?P<slash>/?)(?:seed:)?(?:think|thinking|thought|reasoning|scratchpad)>"
    r"|<\|(?P<edge>begin|end)_of_thought\|>"
    r"|<\|channel\|>(?P<channel>analysis|final)<\|message\|>"
    r"|[\[◁](?P<bracket_slash>/?)think[\]▷]"
    r"|<\|(?P<stage>start|end)_thinking\|>"
    # Decoded without its special tokens, a channel's name is glued to the text.
    r"|(?-i:\Aanalysis(?=[A-Z\d\\$])|assistantanalysis|(?P<glued>assistantfinal))",
    re.IGNORECASE,
)
_SIGNS_OF_A_TAG = ("THINK]", "think]", "◁", "assistantfinal")
_ANGLED = re.compile(r"<[/|]?[A-Za-z]{3}")
_JSON_START = re.compile(r'\s*\{\s*"')


def visible_text(text: str) -> str:
    """The reply without its thinking blocks.

    A block that never closes runs to the end. One that never opens, because the chat template swallowed
    the opening tag, runs from the start.
    """
    if not _may_have_tags(text):
        return text
    return "\n".join(text[start:end] for start, end in _visible_spans(text))


def split_thinking(text: str) -> tuple[str, str]:
    """A reply as it is stored: its text, and the thinking that it starts with. Both have the same visible text.

    Tags in mid-text or in JSON stay where they are, since they may be quotations, as when a judge cites a solution.
    """
    first = _TAG.search(text) if _may_have_tags(text) else None
    if first is None or _JSON_START.match(text) or not (_closes(first) or not text[: first.start()].strip()):
        return text, ""
    closing = next((tag for tag in _TAG.finditer(text) if _closes(tag)), None)
    if closing and _JSON_START.match(text, closing.end()):
        start, end = closing.end(), len(text)
    else:
        spans = [span for span in _visible_spans(text) if text[slice(*span)].strip()]
        start = spans[0][0] if spans else len(text)
        # Left in, a stray closing tag at the end would turn all before it into thinking.
        stray = _TAG.match(text, spans[0][1]) if spans else None
        end = stray.start() if stray and _closes(stray) and len(spans) == 1 else len(text)
    return text[start:end].lstrip(), _TAG.sub("", text[:start]).strip()


def ends_in_thinking(text: str) -> bool:
    """Whether a thinking block is left open."""
    last = deque(_TAG.finditer(text), 1) if _may_have_tags(text) else ()
    return any(not _closes(tag) for tag in last)


def ends_on_opening_tag(text: str) -> bool:
    """An instruction that only names the tags, as in "reason in <think> and </think>", opens nothing."""
    tail = text.rstrip()[-40:]
    return any(tag.end() == len(tail) and not _closes(tag) for tag in _TAG.finditer(tail))


def _may_have_tags(text: str) -> bool:
    is_angled = "<" in text and _ANGLED.search(text)
    return bool(is_angled) or text.startswith("analysis") or any(map(text.__contains__, _SIGNS_OF_A_TAG))


def _closes(tag: re.Match[str]) -> bool:
    is_named = (tag["edge"] or tag["stage"] or tag["channel"] or "").lower() in ("end", "final")
    return is_named or bool(tag["slash"] or tag["bracket_slash"] or tag["glued"])


def _visible_spans(text: str) -> list[tuple[int, int]]:
    kept: list[tuple[int, int]] = []
    start, thinking = 0, False
    for tag in _TAG.finditer(text):
        closes = _closes(tag)
        if not thinking and not closes:
            kept.append((start, tag.start()))
        elif not thinking and text[tag.end() : tag.end() + 100].strip():
            kept.clear()
        elif not thinking and start:
            # A stray closing tag at the very end hides nothing.
            kept.append((start, tag.start()))
        start, thinking = tag.end(), not closes
    if not thinking:
        kept.append((start, len(text)))
    return [(first, last) for first, last in kept if first < last]
