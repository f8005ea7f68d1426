"""Tables as LaTeX that fits an article's page and needs no package but booktabs.

A table that is too wide has its headings wrapped, then its intervals set below their figures, then its text wrapped;
if that is not enough, its columns go into several tabulars. One that is too long goes on in further floats.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from mathmark.report.content import Cell, Column, Table
from mathmark.report.markup import caption, one_line

# In points: the text of a 10-point article, and the room between two columns.
_PAGE_WIDTH = 345
_GAP = 8
_LINES_A_FLOAT = 38
_NARROWEST_TEXT = 56
_WIDEST_WORD = 90
# Upper bounds on the widths of Computer Modern's characters at \small.
_WIDTHS = {
    **dict.fromkeys(" .,:;'![]ijlf-", 3.1),
    **dict.fromkeys("()rstI", 3.7),
    **dict.fromkeys("0123456789/$–acegoz", 4.65),
    **dict.fromkeys("bdhknpquvxyS", 5.2),
    **dict.fromkeys("MW…—", 9.6),
}
_OTHER_WIDTH = 7.8
_BOLD_EXTRA = 0.16
_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After the \\ that ends a row, these two would be read as its options.
        "[": "{[}",
        "*": "{*}",
        "–": "--",
        "−": "$-$",
    }
)
_MINUS = re.compile(r"-(?=\d)(?<![\d-]-)")


@dataclass(frozen=True)
class _Setting:
    """A column, and how it is set."""

    column: Column
    cells: Sequence[Cell]
    wraps_heading: bool = False
    stacks: bool = False
    # Longer text is wrapped.
    limit: float = math.inf

    @property
    def is_number(self) -> bool:
        return self.column.kind == "number"

    @property
    def width(self) -> float:
        heading = self.column.heading
        headings = map(_narrowest, heading.split()) if self.wraps_heading else [_width(heading)]
        texts = [
            text
            for cell in self.cells
            for text in ([cell.text, cell.interval] if self.stacks else [f"{cell.text} {cell.interval}"])
        ]
        if self.is_number:
            texts = [_MINUS.sub("−", text) for text in texts]
        bold = max((_BOLD_EXTRA * _width(cell.text) for cell in self.cells if cell.strong), default=0)
        return math.ceil(max([min(self.limit, max(map(_width, texts), default=0) + bold), *headings]))


def latex_table(table: Table) -> str:
    cells = table.cells
    columns = [_Setting(column, [row[place] for row in cells]) for place, column in enumerate(table.columns)]
    tabulars = [_fitted(group) for group in _side_by_side(columns)]
    floats = []
    for number, page in enumerate(_pages(tabulars, len(cells))):
        head = f"  \\caption{{{_escaped(caption(table))}}}\n  \\label{{tab:{table.name}}}\n"
        if number:
            head = f"  \\caption{{{_escaped(table.title)}, continued.}}\n"
        floats.append(
            f"\\begin{{table}}[htbp]\n  \\centering\n  \\small\n  \\setlength{{\\tabcolsep}}{{{_GAP // 2}pt}}\n"
            + f"  \\setlength{{\\belowcaptionskip}}{{4pt}}\n{head}"
            + "  \\par\\medskip\n".join(_tabular(settings, rows) for settings, rows in page)
            + "\\end{table}\n"
        )
    return "% Needs \\usepackage{booktabs}\n" + "".join(floats)


def _side_by_side(columns: Sequence[_Setting]) -> Iterator[list[_Setting]]:
    """As many columns as can share a tabular. Each tabular repeats those that say what a row is about."""
    names = min(3, next((place for place, each in enumerate(columns) if place and each.is_number), 1))
    group = list(columns[: names + 1])
    for column in columns[names + 1 :]:
        if _total([_tightest(each, _NARROWEST_TEXT) for each in (*group, column)]) > _PAGE_WIDTH:
            yield group
            group = list(columns[:names])
        group.append(column)
    yield group


def _tightest(setting: _Setting, limit: float) -> _Setting:
    return replace(setting, wraps_heading=True, stacks=True, limit=math.inf if setting.is_number else limit)


def _fitted(columns: list[_Setting]) -> list[_Setting]:
    wrapped = [replace(each, wraps_heading=True) for each in columns]
    for settings in (columns, wrapped):
        if _total(settings) <= _PAGE_WIDTH:
            return settings
    for limit in range(_PAGE_WIDTH, 0, -4):
        if _total(settings := [_tightest(each, limit) for each in columns]) <= _PAGE_WIDTH:
            break
    return settings


def _total(settings: Sequence[_Setting]) -> float:
    return sum(each.width + _GAP for each in settings) - _GAP


def _pages(tabulars: Sequence[list[_Setting]], rows: int) -> Iterator[list[tuple[list[_Setting], list[int]]]]:
    page: list[tuple[list[_Setting], list[int]]] = []
    used = 0
    for settings in tabulars:
        widths = [each.width for each in settings]
        heading = 2 + max(_lines(each.column.heading, width) for each, width in zip(settings, widths, strict=True))
        for row in range(rows):
            lines = max(
                _lines(each.cells[row].text, width) + bool(each.stacks and each.cells[row].interval)
                for each, width in zip(settings, widths, strict=True)
            )
            if page and used + lines + heading * (row == 0) > _LINES_A_FLOAT:
                yield page
                page, used = [], 0
            if row == 0 or not page:
                page.append((settings, []))
                used += heading
            page[-1][1].append(row)
            used += lines
    yield page


def _tabular(settings: Sequence[_Setting], rows: Sequence[int]) -> str:
    def line(cells: list[str]) -> str:
        return f"    {' & '.join(cells)} \\\\\n"

    sized = [(each, each.width) for each in settings]
    alignments = "".join("r" if each.is_number else "l" for each in settings)
    return (
        f"  \\begin{{tabular}}{{@{{}}{alignments}@{{}}}}\n    \\toprule\n"
        + line([_boxed(each.column.heading, width, "b", each.is_number) for each, width in sized])
        + "    \\midrule\n"
        + "".join(line([_cell(each, each.cells[row], width) for each, width in sized]) for row in rows)
        + "    \\bottomrule\n  \\end{tabular}\n"
    )


def _cell(setting: _Setting, cell: Cell, width: float) -> str:
    text = _escaped(cell.text) if setting.is_number else _boxed(cell.text, width, "t", to_the_right=False)
    if cell.strong:
        text = f"\\textbf{{{text}}}"
    if cell.interval:
        interval = f"{{\\footnotesize {cell.interval}}}"
        stacked = f"\\begin{{tabular}}[t]{{@{{}}r@{{}}}}{text}\\\\{interval}\\end{{tabular}}"
        text = stacked if setting.stacks else f"{text} {interval}"
    return _MINUS.sub("$-$", text) if setting.is_number else text


def _boxed(text: str, width: float, anchor: str, to_the_right: bool) -> str:
    if _width(text) <= width:
        return _escaped(text)
    words = (r"\allowbreak{}".join(map(_escaped, _broken(word, width))) for word in one_line(text).split())
    ragged = r"\raggedleft" if to_the_right else r"\raggedright"
    return f"\\parbox[{anchor}]{{{width:g}pt}}{{{ragged}\\strut {' '.join(words)}\\strut}}"


def _broken(word: str, width: float) -> list[str]:
    """Where a word may break, if it is too wide: after punctuation, and failing that anywhere."""
    if _width(word) <= width:
        return [word]
    pieces = re.findall(r"[^-/._]+[-/._]*|[-/._]+", word)
    return [part for piece in pieces for part in ([piece] if _width(piece) <= width else piece)]


def _narrowest(word: str) -> float:
    """A word of a heading stays whole, unless it is as long as some models' names are."""
    return min(_width(word), _WIDEST_WORD)


def _lines(text: str, width: float) -> int:
    """Ragged lines are reckoned to be four fifths full."""
    return 1 if _width(text) <= width else math.ceil(_width(text) / (0.8 * width))


def _width(text: str) -> float:
    return sum(_WIDTHS.get(character, _OTHER_WIDTH) for character in one_line(text))


def _escaped(text: str) -> str:
    return one_line(text).translate(_ESCAPES)
