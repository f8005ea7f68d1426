"""A question's final answer: from its blanks or its share of a solution, and never from the prompt."""

import re
from collections.abc import Sequence
from itertools import count, takewhile

from mathmark.papers.blocks import BLANK, BLANK_LINE, END_BLANK, NO_BLANK
from mathmark.papers.labels import after, counts_of, typed_label
from mathmark.papers.outline import Item
from mathmark.papers.text import is_empty, masked, prose

_BLANKS = re.compile(f"[{BLANK}{END_BLANK}{NO_BLANK}]")
_LAST_BLANK = re.compile(rf"(?<!\s\$)(?<!\\[(\[]){END_BLANK}(?=(?:[\s$.{{}}]|\\[\])])*\Z)")
_WRITING_SPACE = re.compile(
    r"\\(?:underline|rule|hrulefill|dotfill|hspace\*?|makebox|_)|[\d.]+(?:in|cm|em|pt)|[_.…{}\s\[\]]"
)
_DECORATION = re.compile(
    r"\\(?:textcolor|colorbox)\{\w+\}\{(.*)\}|\\(?:textbf|underline|emph)\{(.*)\}|\{?\\color\{\w+\}(.*?)\}?"
)
_ONLY_STYLE = re.compile(r"\\(?:color\{\w+\}|[a-z]+(?:series|shape)|par|bf|it)|[\s{}]")
_HIGHLIGHTED = re.compile(r"\\(?:(?:colorbox|textcolor)\{\w+\}|hl|fbox|circled|underline)\{((?:[^{}]|\{[^{}]*\})+)\}")


def with_blanks(text: str, *, numbered: bool = False) -> str:
    if numbered:
        numbers = count(1)
        return _BLANKS.sub(lambda found: (" " if found[0] == NO_BLANK else "") + rf"\_\_({next(numbers)})\_\_", text)
    return _BLANKS.sub(lambda found: "" if found[0] == NO_BLANK else BLANK_LINE, _LAST_BLANK.sub("", text))


def settle(item: Item) -> str:
    """Turn its blanks into its answer. Gives the reason, if a judge has to mark it."""
    solution = item.solution if _ONLY_STYLE.sub("", item.solution) and not is_empty(item.solution) else ""
    answer = item.answer if _WRITING_SPACE.sub("", item.answer) else ""
    blanks, item.blanks, item.solution, item.answer = item.blanks, [], solution, ""
    if len(blanks) > 1:
        listed = "; ".join(f"({number}) {blank}" for number, blank in enumerate(blanks, 1))
        item.answer, item.solution = ", ".join(blanks), f"The blanks, in order: {listed}\n{solution}".strip()
        item.needs_judge = True
        return (
            "it has several blanks, so it is asked whole and a judge marks it. For rules to mark it, make each a part."
        )
    item.answer, item.solution = _undecorated(blanks[0] if blanks else answer), _undecorated(solution)
    return ""


def take_option(item: Item) -> None:
    """An answer that names an option, or that repeats the options with the right one picked out."""
    said, picked = item.answer or item.solution, _HIGHLIGHTED.findall(item.solution)
    if len(picked) == 1 and not item.answer and prose(picked[0]) != prose(said) in prose(item.text):
        item.answer, item.solution = masked(picked[0]).strip() if "$" not in picked[0] else picked[0], ""
    for letter, option in re.findall(r"\n\(([A-H])\) (.*)", item.text):
        if said.strip("().* ").upper() == letter or [option.strip()] == picked:
            item.answer, item.solution = letter, item.solution if item.answer else ""


def share_solutions(item: Item) -> None:
    """A solution that stands with a question, or with one of its parts, may go through the parts one by one."""
    solved = [each for part in item.parts for each in part.walk() if each.is_solved()]
    holder = item if item.is_solved() and not solved else solved[0] if solved == item.parts[-1:] != item.parts else None
    if holder and item.parts:
        _hand_out(holder, item.parts)
    for place, part in enumerate(item.parts, 1):
        if unsolved := list(takewhile(lambda later: not later.is_solved(), item.parts[place:])):
            _hand_out(part, [part, *unsolved], lacks_first_label=True)


def _hand_out(holder: Item, parts: Sequence[Item], *, lacks_first_label: bool = False) -> None:
    said = f"{holder.answer}\n{holder.solution}".strip()
    if lacks_first_label:
        # On a later line a label is a step's, and after a word it is a mention: "By (b), ...".
        pieces = [] if re.search(r"\n|[^\W\d] \(\w\)", said) else _by_labels(f"({holder.label}) {said}", parts)
    else:
        pieces = _by_lines(said, len(parts)) or _by_labels(said, parts)
    if pieces and not holder.blanks:
        holder.answer = holder.solution = ""
        for part, piece in zip(parts, pieces, strict=True):
            part.solution = piece


def _by_lines(text: str, wanted: int) -> list[str]:
    """The items of a list in any style, if it has one for each part."""
    starts: list[tuple[int, int]] = []
    style = ""
    for line in re.finditer(r"^.+", text, re.MULTILINE):
        label = typed_label(line[0])
        counts = counts_of(label.printed) if label else {}
        style = style or next((each for each, number in counts.items() if number == 1), "")
        if label and counts.get(style) == len(starts) + 1:
            starts.append((line.start(), label.end))
    if len(starts) != wanted:
        return []
    ends = [start for start, _ in starts[1:]] + [len(text)]
    return [f"{text[: starts[0][0]]}{after(text[a:b], end)}".strip() for (a, end), b in zip(starts, ends, strict=True)]


def _by_labels(text: str, parts: Sequence[Item]) -> list[str]:
    """What "(a) 8 (b) 12" says of each part; nothing unless it has every label."""
    pieces: list[str] = []
    for part in parts:
        label = rf"(?:^|(?<=\s))(?<!part )(?<!from )\**\(?{re.escape(part.label)}\)\**(?=\s)"
        before, *rest = re.split(label, text, maxsplit=1)
        if not rest:
            return []
        pieces, text = [*pieces, before], rest[0]
    return [f"{pieces[0]}{piece}".strip().rstrip(",;") for piece in [*pieces[1:], text]]


def _undecorated(answer: str) -> str:
    found = _DECORATION.fullmatch(answer)
    inside = next((group for group in found.groups() if group is not None), "") if found else ""
    return _undecorated(inside.strip()) if inside and "}" not in inside.partition("{")[0] else answer
