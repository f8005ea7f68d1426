"""The lettered options of a multiple-choice question."""

import re

from mathmark.grading.patterns import lazy

_STYLING = lazy(r"\\(?:text\w*|math(?:rm|bf|sf)|boxed|mbox|(?:text)?color\{\w+\})\s*\{([^{}]*)\}")
_MARKERS = tuple(
    lazy(pattern)
    for pattern in (
        r"\(\s*([A-K])\s*\)",
        r"(?<![\w(])([A-K])\)",
        r"(?<![A-Za-z])([A-K])[.:．、：]",
        r"（([A-K])）",
        r"\[([A-K])\]",
        r"(?<!\w)\(?([a-e])\)",
        r"(?m)^\s*([a-e])\.",
    )
)
_OPTION_EDGES = lazy(r"^(?:[\s&~:$]|\\[ ,;)]|\\q?quad)+|(?:[\s&,;.$]|\\[\\ (]|\\q?quad|\\item|\bor)+$")
_OPTION_END = lazy(r"\\end\{(?:align|enum|item)|\n\s*\n|\n(?=-|[A-Z][a-z]+ )|\. (?=[A-Z][a-z]+ )")
_MAX_LENGTH = 600


def unstyled(text: str) -> str:
    return _STYLING.sub(r"\1", _STYLING.sub(r"\1", text))


def options_in(question: str) -> dict[str, str]:
    """The content of each lettered option, from the last run of markers that goes A, B, C..."""
    text = unstyled(question)
    best: list[re.Match[str]] = []
    for pattern in _MARKERS:
        run: list[re.Match[str]] = []
        for marker in pattern.finditer(text):
            letter = marker[1].upper()
            if run and letter == chr(ord(run[-1][1].upper()) + 1 + (run[-1][1] == "H" and letter == "J")):
                run.append(marker)
            elif letter == "A" or (letter == "F" and len(run) < 2):
                run = [marker]
            if len(run) >= max(2, len(best)):
                best = list(run)
    ends = [marker.start() for marker in best[1:]] + [len(text)]
    contents = (_OPTION_END.split(text[marker.end() : end].strip())[0] for marker, end in zip(best, ends, strict=False))
    return {
        marker[1].upper(): _OPTION_EDGES.sub("", content[:_MAX_LENGTH])
        for marker, content in zip(best, contents, strict=True)
    }
