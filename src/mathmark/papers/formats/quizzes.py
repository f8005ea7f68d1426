"""What Moodle's two formats share: text in HTML, and the kinds of question that it marks by itself."""

import re
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from html.parser import HTMLParser
from string import ascii_uppercase
from typing import NamedTuple
from urllib.parse import quote

from mathmark.files.scripts import scripted
from mathmark.papers.blocks import MARKERS_KINDS, Block, BlockRole, Document, Kind, PaperError
from mathmark.papers.outline import Item

_BLOCKS = ("p", "div", "br", "tr", "table", "ul", "ol", "h1", "h2", "h3", "h4", "h5", "h6", "pre", "hr")
_UNSEEN = ("script", "style")
_NOT_READ = ("iframe", "video", "audio", "svg", "math", "object", "embed", "canvas")
_FONTS = ("span", "b", "i", "u", "em", "strong", "a", "font", "code", "small", "big", "center", "sup", "sub")
_TABLES = ("tbody", "thead", "td", "th", "col", "colgroup", "caption")
_KNOWN = (*_BLOCKS, *_UNSEEN, *_NOT_READ, *_FONTS, *_TABLES, "li", "img")
_BARE_SIGN = re.compile(rf"<(?!(?:/?(?:{'|'.join(_KNOWN)}|\w+:\w+)(?:\s+[\w:-]+=[^<>]*|\s*/)?\s*>|!--|/\w+>))", re.I)


class QuizOption(NamedTuple):
    text: str
    # The share of the marks that it earns, in per cent.
    credit: float
    tolerance: str = ""


def add_passage(document: Document, kind: Kind, text: str, line: int) -> None:
    assert document.roles is not None
    document.blocks.append(Block(text, line, line))
    document.roles.append(BlockRole(kind))


def add_question(document: Document, item: Item) -> None:
    assert document.roles is not None
    document.blocks.append(Block(item.text, item.line, item.line, blanks=tuple(item.blanks), tolerance=item.tolerance))
    document.roles.append(
        BlockRole("question", marks=item.marks, label=item.label, needs_judge=item.needs_judge, flaw=item.flaw)
    )
    for kind in MARKERS_KINDS:
        if text := getattr(item, kind):
            add_passage(document, kind, text, item.line)


class _Text(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        # One more for each open superscript, subscript or script.
        self.texts = [""]
        self.unread: list[str] = []
        self._numbers: list[int | None] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("sup", "sub", *_UNSEEN):
            self.texts.append("")
        elif tag == "img":
            self.texts[-1] += f"![]({quote(dict(attrs).get('src') or '', safe='/:@%;,+=?')})"
        elif tag == "li":
            number = self._numbers.pop() if self._numbers else None
            self._numbers.append(number and number + 1)
            self.texts[-1] += f"\n{number}. " if number else "\n- "
        elif tag in _NOT_READ:
            self.unread.append(tag)
        self._numbers += [1 if tag == "ol" else None] * (tag in ("ol", "ul"))
        self.texts[-1] += "\n" if tag in _BLOCKS else "| " if tag in ("td", "th") else ""

    def handle_endtag(self, tag: str) -> None:
        if tag in ("sup", "sub", *_UNSEEN) and len(self.texts) > 1:
            inner = self.texts.pop()
            self.texts[-1] += "" if tag in _UNSEEN else scripted(inner, raised=tag == "sup")
        if tag in ("ol", "ul") and self._numbers:
            self._numbers.pop()
        self.texts[-1] += {"tr": "|", "td": " ", "th": " ", "br": ""}.get(tag, "\n" if tag in _BLOCKS else "")

    def handle_data(self, data: str) -> None:
        self.texts[-1] += re.sub(r"\s+", " ", data)


def text_of_html(html: str, item: Item | None = None) -> str:
    """If it holds what cannot be read, such as a video, `item` is set aside."""
    parser = _Text()
    # Authors type x<3 into HTML, and browsers forgive them.
    parser.feed(_BARE_SIGN.sub("&lt;", html))
    parser.close()
    if item and parser.unread:
        item.flaw = f"has a <{parser.unread[0]}> element, which cannot be read"
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.strip() for line in "".join(parser.texts).split("\n"))).strip()


def offer_choices(item: Item, options: Sequence[QuizOption], *, single: bool = True) -> None:
    if len(options) > len(ascii_uppercase):
        item.flaw = f"has more than {len(ascii_uppercase)} choices"
    lettered = list(zip(ascii_uppercase, options, strict=False))
    best = max((option.credit for option in options), default=0)
    right = [letter for letter, option in lettered if option.credit > 0 and (option.credit == best or not single)]
    item.text += "\n" + "".join(f"\n({letter}) {option.text}" for letter, option in lettered)
    if not single:
        item.text += "\n\nSelect one or more."
    if single and len(right) > 1:
        _accept_any(item, right)
    else:
        item.answer = ", ".join(right)


def ask_true_or_false(item: Item, is_true: bool) -> None:
    item.text += "" if re.search(r"true or false|true/false", item.text, re.IGNORECASE) else "\n\nTrue or false?"
    item.answer = str(is_true)


def expect_answers(item: Item, options: Sequence[QuizOption]) -> None:
    """A number or a short text. Only what earns the most counts as right."""
    best = max((option.credit for option in options), default=0)
    right = [option for option in options if option.credit == best > 0 and option.text != "*"]
    if len(set(right)) > 1:
        _accept_any(item, [with_margin(option) for option in right])
    elif right:
        item.answer, item.tolerance = right[0].text, right[0].tolerance
    if lesser := [f"{with_margin(each)} earns {each.credit:g}%" for each in options if 0 < each.credit < best]:
        item.rubric += f"Of the marks, {'; '.join(lesser)}."


def ask_to_match(item: Item, pairs: Sequence[tuple[str, str]]) -> None:
    """The right-hand sides are sorted, so that their order tells nothing."""
    letters = dict(zip(sorted({right for _, right in pairs}), ascii_uppercase, strict=False))
    asked = [(left, right) for left, right in pairs if left]
    item.text += "\n" + "".join(f"\n{number}. {left}" for number, (left, _) in enumerate(asked, 1))
    item.text += "\n\nMatch each with one of:" + "".join(f"\n({letter}) {right}" for right, letter in letters.items())
    matches = ", ".join(f"{number}: {letters.get(right)}" for number, (_, right) in enumerate(asked, 1))
    item.solution, item.needs_judge = f"The right matches are {matches}.\n{item.solution}", True


def with_margin(option: QuizOption) -> str:
    return f"{option.text} ± {option.tolerance}" if option.tolerance else option.text


def numerical(value: str, margin: str, credit: float, line: int) -> QuizOption:
    """`value` is a number or a range, such as 1..5."""
    try:
        low, is_range, high = value.strip().replace(",", ".").partition("..")
        if low == "*":
            return QuizOption(low, credit)
        middle, tolerance = Decimal(low), Decimal(margin.strip().replace(",", ".") or 0)
        if is_range:
            middle, tolerance = (middle + Decimal(high)) / 2, abs(Decimal(high) - middle) / 2
        if not all(number.is_finite() and abs(number.adjusted()) < 300 for number in (middle, tolerance)):
            raise InvalidOperation
    except ArithmeticError:
        raise PaperError(line, f"the answer {value.strip()[:40]!r} is not a number with a tolerance.") from None
    return QuizOption(f"{middle:f}", credit, f"{abs(tolerance).normalize():f}" if tolerance else "")


def _accept_any(item: Item, answers: Sequence[str]) -> None:
    item.answer, item.needs_judge = answers[0], True
    item.solution = f"Any one of these answers is right: {'; '.join(answers)}.\n{item.solution}"
