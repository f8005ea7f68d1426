"""Cut a solution into steps."""

import re
from bisect import bisect_right
from itertools import pairwise

_DISPLAY_MARK = re.compile(r"\\\\|\\\[|\\\]|\$\$|```|\\(?:begin|end)\{[A-Za-z*]{1,20}\}")
_CLOSERS = {r"\[": r"\]", "$$": "$$", "```": "```"}
_MARKUP = r"(?:#{1,6} {0,3})?(?:\*\*|__)?"
_NAMED_STEP = re.compile(rf"\n[ \t*-]{{0,4}}{_MARKUP}(?i:step) {{0,2}}\d")
_NUMBERED_STEP = re.compile(rf"\n{_MARKUP}\d{{1,3}}[.)](?:\*\*)?[ \t]")
_PARAGRAPH = re.compile(r"\n[ \t\r]*+\n\s*+")
_LINE = re.compile(r"\n\s*+")
_CONTINUATION = re.compile(r"\\\[|\$\$|```|\\begin\{|[=≈]|[-*_]{3,}\s")
_HEADING = re.compile(r"#{1,6} .*|\*\*[^*\n]*\*\*|[-*_]{3,}")


def split_steps(text: str) -> list[str]:
    """The numbered steps, or else the paragraphs, or else the lines; each is a substring of the text."""
    displays = _displays(text)

    def outside(positions: list[int]) -> list[int]:
        if not (displays and positions):
            return positions
        return [position for position in positions if bisect_right(displays, position - 1) % 2 == 0]

    for marker in (_NAMED_STEP, _NUMBERED_STEP):
        cuts = outside([match.start() for match in marker.finditer("\n" + text)])
        if len(cuts) > 1:
            return _cut(text, cuts)
    for gap in (_PARAGRAPH, _LINE):
        starts = outside([match.end() for match in gap.finditer(text)])
        cuts = [cut for before, cut in pairwise([0, *starts]) if not _belong_together(text, before, cut)]
        if len(steps := _cut(text, cuts)) > 1:
            break
    return steps


def _displays(text: str) -> list[int]:
    """The first and last position of each display or code block, in order. An unclosed one is no display."""
    edges: list[int] = []
    marks = list(_DISPLAY_MARK.finditer(text))
    last_seen = {mark[0]: mark.start() for mark in marks}
    closer = ""
    for mark in marks:
        if mark[0] == closer:
            edges.append(mark.end() - 1)
            closer = ""
        elif not closer:
            wanted = mark[0].replace("begin", "end", 1) if "begin" in mark[0] else _CLOSERS.get(mark[0], "")
            if last_seen.get(wanted, -1) > mark.start():
                edges.append(mark.start())
                closer = wanted
    return edges


def _belong_together(text: str, start: int, cut: int) -> bool:
    earlier = text[start:cut].strip()
    return bool(earlier.endswith((":", ":**")) or _HEADING.fullmatch(earlier) or _CONTINUATION.match(text, cut))


def _cut(text: str, cuts: list[int]) -> list[str]:
    return [step for start, end in pairwise([0, *cuts, len(text)]) if (step := text[start:end].strip())]
