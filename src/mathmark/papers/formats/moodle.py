"""Moodle XML."""

import base64
import binascii
import re
from html import unescape
from urllib.parse import quote
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import parse

from mathmark.errors import InputError
from mathmark.files.folders import Folder
from mathmark.files.rows import SourceFile
from mathmark.papers.blocks import BLANK, Document, PaperError
from mathmark.papers.formats import quizzes
from mathmark.papers.formats.quizzes import QuizOption
from mathmark.papers.marks import marks_in_title
from mathmark.papers.outline import Item
from mathmark.papers.text import for_the_model

MAX_QUIZ_BYTES = 200_000_000

_GAP = re.compile(r"\{(\d*):([A-Z_]+):((?:\\.|[^\\}])*)\}")
_GAP_OPTION = re.compile(r"(?:(=)|%(-?[\d.]+)%)?(.*?)(?:(?<![\\&])#.*)?", re.DOTALL)
_RANDOMISED = ("calculated", "calculatedsimple", "calculatedmulti", "stack", "formulas", "random")


def read(source: SourceFile, _folder: Folder) -> Document:
    source.refuse_past(MAX_QUIZ_BYTES, source.path.stat().st_size)
    try:
        root = parse(source.path).getroot()
    except (ParseError, DefusedXmlException, ValueError, LookupError) as error:
        raise InputError(f"{source.name} is not readable XML ({error}). Export it from Moodle again.") from None
    if root.tag != "quiz":
        raise InputError(
            f"{source.name} is XML, but not Moodle's: it starts with <{root.tag[:40]}>, not <quiz>. "
            "Save its problems as CSV or JSONL."
        )
    document, count = Document(roles=[]), 0
    for position, element in enumerate(root.findall("question"), 1):
        count += element.get("type") not in ("category", "description")
        question = _Question(element, Item(position, str(count)), document)
        try:
            question.read()
        except PaperError as error:
            raise InputError(f"{source.name}, {str(error).replace('line', 'entry', 1)}") from None
    return document


class _Question:
    def __init__(self, element: Element, item: Item, document: Document) -> None:
        self._element, self._item, self._document = element, item, document

    def read(self) -> None:
        element, item = self._element, self._item
        kind = element.get("type", "")
        if kind == "category":
            title = element.findtext("category/text", "").rpartition("/")[2]
            return quizzes.add_passage(self._document, "heading", title, item.line)
        self._keep_files()
        item.text = self._text(element.find("questiontext"))
        if kind == "description":
            return quizzes.add_passage(
                self._document,
                "shared" if for_the_model(item.text) or "![" in item.text else "cover",
                item.text,
                item.line,
            )
        marks = marks_in_title(element.findtext("defaultgrade", "1"), bare=True)
        item.marks = float(marks) if marks else None
        item.solution, item.rubric = self._text(element.find("generalfeedback")), self._text(element.find("graderinfo"))
        self._take_answers(kind)
        quizzes.add_question(self._document, item)

    def _take_answers(self, kind: str) -> None:
        element, item = self._element, self._item
        answers = element.findall("answer")
        if kind == "numerical":
            numbers = [
                (each.findtext("text", ""), each.findtext("tolerance", ""), self._credit(each)) for each in answers
            ]
            quizzes.expect_answers(item, [quizzes.numerical(*number, item.line) for number in numbers])
        elif kind == "shortanswer":
            options = [QuizOption(each.findtext("text", "").strip(), self._credit(each)) for each in answers]
            quizzes.expect_answers(item, options)
        elif kind in ("multichoice", "multichoiceset"):
            single = kind == "multichoice" and element.findtext("single", "true").strip().lower() in ("true", "1")
            quizzes.offer_choices(
                item, [QuizOption(self._text(each), self._credit(each)) for each in answers], single=single
            )
        elif kind == "truefalse" and answers:
            right = max(answers, key=self._credit)
            said = right.findtext("text", "").strip().lower()
            quizzes.ask_true_or_false(item, said == "true" if said in ("true", "false") else right is answers[0])
        elif kind in ("matching", "match"):
            pairs = element.findall("subquestion")
            quizzes.ask_to_match(item, [(self._text(each), each.findtext("answer/text", "").strip()) for each in pairs])
        elif kind in ("cloze", "multianswer"):
            self._take_gaps()
        elif kind in _RANDOMISED:
            item.flaw = f"is a {kind} question, whose numbers Moodle draws anew for each student"
        elif kind != "essay":
            item.flaw = f"is of the type {kind[:40]!r}, which is not read"

    def _take_gaps(self) -> None:
        """Answers that are embedded in the text, such as {1:NUMERICAL:=3:0.1}."""
        item, gaps = self._item, list(_GAP.finditer(self._item.text))

        def blank(gap: re.Match[str]) -> str:
            options = [self._gap_option(text, gap[2]) for text in re.split(r"(?<!\\)~", gap[3]) if text]
            right = max(options, key=lambda option: option.credit, default=QuizOption("", 0))
            item.blanks.append(quizzes.with_margin(right) if len(gaps) > 1 else right.text)
            item.tolerance = right.tolerance if len(gaps) == 1 else ""
            offered = " / ".join(sorted(option.text for option in options))
            return f"[choose: {offered}] {BLANK}" if gap[2].startswith("M") and gap[2] != "MW" else BLANK

        item.text = _GAP.sub(blank, item.text)
        item.marks = sum(int(gap[1][:6] or 1) for gap in gaps)

    def _gap_option(self, written: str, kind: str) -> QuizOption:
        found = _GAP_OPTION.fullmatch(written)
        assert found
        text, credit = (
            unescape(re.sub(r"\\([}#~/\"\\])", r"\1", found[3])).strip(),
            100 if found[1] else self._share(found[2]),
        )
        if kind in ("NUMERICAL", "NM"):
            return quizzes.numerical(*text.partition(":")[::2], credit, self._item.line)
        return QuizOption(text, credit)

    def _credit(self, answer: Element) -> float:
        return self._share(answer.get("fraction"))

    def _share(self, written: str | None) -> float:
        try:
            return float((written or "0").replace(",", "."))
        except ValueError:
            raise PaperError(self._item.line, f"an answer's fraction {written!r:.40} is not a number.") from None

    def _keep_files(self) -> None:
        for file in self._element.iter("file"):
            name = f"question-{self._item.line}{file.get('path', '/')}{file.get('name', '')}"
            try:
                self._document.attached.setdefault(name, base64.b64decode(file.text or ""))
            except (binascii.Error, ValueError):
                self._document.attached[name] = b""

    def _text(self, element: Element | None) -> str:
        if element is None:
            return ""
        text = element.findtext("text", "").replace("@@PLUGINFILE@@", quote(f"question-{self._item.line}"))
        if element.get("format") in ("plain_text", "markdown"):
            return text.strip()
        return quizzes.text_of_html(text, self._item if element.tag != "generalfeedback" else None)
