"""Tell a reply's thinking from what it says to the reader."""

import re

_TAG = re.compile(
    r"<(?P<slash>/?)(?:seed:)?(?:think|thinking|thought|reasoning|scratchpad)>"
    r"|<\|(?P<edge>begin|end)_of_thought\|>"
    r"|<\|channel\|>(?P<channel>analysis|final)<\|message\|>"
    r"|[\[◁](?P<bracket_slash>/?)think[\]▷]",
    re.IGNORECASE,
)
_SIGNS_OF_A_TAG = ("<", "THINK]", "think]", "◁")


def visible_text(text: str) -> str:
    """The reply without its thinking blocks.

    A block that never closes runs to the end. One that never opens, because the chat template swallowed
    the opening tag, runs from the start.
    """
    if not any(sign in text for sign in _SIGNS_OF_A_TAG):
        return text
    kept: list[str] = []
    start, thinking = 0, False
    for tag in _TAG.finditer(text):
        closes = tag["slash"] or tag["bracket_slash"] or tag["edge"] == "end" or tag["channel"] == "final"
        if not thinking and not closes:
            kept.append(text[start : tag.start()])
        elif not thinking and text[tag.end() : tag.end() + 100].strip():
            kept.clear()
        elif not thinking and start:
            # A stray closing tag at the very end hides nothing.
            kept.append(text[start : tag.start()])
        start, thinking = tag.end(), not closes
    if not thinking:
        kept.append(text[start:])
    return "\n".join(part for part in kept if part)
