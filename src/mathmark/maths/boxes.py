"""Locate the boxes in a text."""

import re
from collections import deque
from typing import NamedTuple

_OPENING = re.compile(r"\\(?:boxed|fbox|framebox)(?![A-Za-z])\s{0,9}(?:(\{)|([-\d\\][^\s$]{0,200}))")
_INSIDE = re.compile(r"\\(?:boxed|fbox|framebox)\s{0,9}\{|\\.|[{}]", re.DOTALL)


class Box(NamedTuple):
    start: int
    end: int
    content: str


def boxed_contents(text: str) -> list[str]:
    """What each outermost box holds, in order. Empty and unclosed boxes are left out."""
    return [box.content for box in find_boxes(text)]


def find_boxes(text: str, last: int | None = None) -> list[Box]:
    """With `last`, look no further back than that many openings from the end."""
    openings = deque(_OPENING.finditer(text), last)
    boxes: list[Box] = []
    position = 0
    for opening in openings:
        if opening.start() < position:
            continue
        if opening[1]:
            found, position = _closed_boxes(text, opening.start())
            boxes += found
        else:
            position = opening.end()
            boxes.append(Box(opening.start(), position, re.sub(r"(\\[\])])?[.,]?$", "", opening[2])))
    return [box for box in boxes if box.content]


def _closed_boxes(text: str, start: int) -> tuple[list[Box], int]:
    """The box that opens at `start`, or if it never closes the closed ones after it; and where to go on."""
    open_braces: list[re.Match[str]] = []
    spans: list[tuple[int, int, int, int]] = []
    position = len(text)
    for mark in _INSIDE.finditer(text, start):
        if mark[0] == "}":
            opening = open_braces.pop()
            if opening[0] != "{":
                spans.append(_merged(spans, text, (opening.start(), mark.end(), opening.end(), mark.start())))
            if not open_braces:
                position = mark.end()
                break
        elif mark[0].endswith("{") and mark[0] != r"\{":
            open_braces.append(mark)
    return [Box(first, last, _without_comments(text[left:right])) for first, last, left, right in spans], position


def _without_comments(content: str) -> str:
    """A bare % that ends a line joins it to the next, unless it can only be a percent sign."""
    return (re.sub(r"(?<!\\)%\n", "", content) if re.search(r"(?<![\\\d ])%\n", content) else content).strip()


def _merged(
    spans: list[tuple[int, int, int, int]], text: str, outer: tuple[int, int, int, int]
) -> tuple[int, int, int, int]:
    """Absorb the boxes inside `outer`. One that fills it gives its content, as in a doubled box."""
    first, last, left, right = outer
    while spans and spans[-1][0] > first:
        inner = spans.pop()
        margins = (inner[0] - left) + (right - inner[1])
        if margins < 9 and not (text[left : inner[0]] + text[inner[1] : right]).strip():
            left, right = inner[2:]
    return first, last, left, right
