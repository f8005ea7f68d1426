"""Turns of phrase that more than one way of finding an answer depends on."""

import re

RETRACTION = re.compile(
    r"\b(?:wait|actually|hold on|oops|sorry|mistakes?|error|wrong|incorrect|correction|corrected|instead"
    r"|scratch that|withdraw|second thoughts?|re-?(?:check|comput|calculat|consider|do|examin|evaluat)\w*"
    r"|not (?:right|correct)|too hasty|forgot|overlooked|miscounted|no[,:!])",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(
    r"(?:(?<!\b[A-Za-z]\.[A-Za-z])(?<!\.\.)(?<!\bsq)(?<!\bapprox)(?<!\\right)(?<!^[A-J])\.|\?|(?<=[a-z]{3})!)"
    r"""[*"'”]*(?:[ \t]+(?=[^\d\s]|\d+ [a-z]{2}|\d+ ?[-+*/x×] ?\d)|\s*\n)|\n"""
)
_DISPLAY = re.compile(r"\\\[.{0,2000}?\\\]|\$\$[^$]{1,2000}\$\$|\\begin\{(\w+\*?)\}.{0,2000}?\\end\{\1\}", re.DOTALL)
_LEADS_ON = re.compile(r"(:\**|\bis|\bare|\bbe|=|,|\band|\bor)[ \t]*\n\s*|\n(?=and |or )")
_BULLET = re.compile(r"\n[ \t]*[-*•] +(?=\S)")


def sentences(text: str) -> list[str]:
    """Split at full stops and line ends, keeping a display or list with the words that lead to it."""
    text = _DISPLAY.sub(lambda display: " ".join(display[0].split()), text)
    text = re.sub(r":\**\s*\n((?:[ \t]*[-*•] .{1,80}(?:\n|$)){2,})", _inline_list, text)
    text = _LEADS_ON.sub(lambda lead: f"{lead[1] or ''} ", _BULLET.sub("\n", text))
    pieces, start = [], 0
    for end in _SENTENCE_END.finditer(text):
        pieces.append(text[start : end.end()].strip())
        start = end.end()
    pieces.append(text[start:].strip())
    return [piece for piece in pieces if any(map(str.isalnum, piece)) or "∞" in piece or "∅" in piece]


def _inline_list(bullets: re.Match[str]) -> str:
    items = (line.strip()[2:].rstrip(".,;") for line in bullets[1].splitlines())
    return f": {', '.join(items)}\n"
