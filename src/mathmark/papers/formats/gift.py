"""Moodle's GIFT format."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from mathmark.files.folders import Folder
from mathmark.files.rows import SourceFile
from mathmark.papers.blocks import BLANK_LINE, Document, PaperError
from mathmark.papers.formats import quizzes
from mathmark.papers.formats.building import source_text
from mathmark.papers.formats.quizzes import QuizOption
from mathmark.papers.outline import Item
from mathmark.papers.text import for_the_model

# Escaped signs are put out of the way, as private-use characters, while a question is cut up.
_SIGNS = "~=#{}:\\"
_ESCAPED = re.compile(r"\\([~=#{}:\\])")
_RESTORED = {0xE010 + index: sign for index, sign in enumerate(_SIGNS)}
_QUESTION = re.compile(
    r"\s*(?:::(?P<title>.*?)::)?\s*(?:\[(?P<format>html|moodle|plain|markdown)\])?(?P<text>.*)", re.S
)
_OPTION = re.compile(r"([=~])\s*(?:%(-?\d+(?:\.\d+)?)%)?([^=~]*)")
_TRUE_OR_FALSE = re.compile(r"(T|TRUE|F|FALSE)\s*(?:#.*)?", re.DOTALL | re.IGNORECASE)
_TELLTALE = re.compile(r"(?<![\\\w^_}])\{\s*(?:[#=~]|(?:T|F|TRUE|FALSE)\s*[#}])|^::.*::|^\$CATEGORY:", re.MULTILINE)
_SNIFFED_BYTES = 20_000


def looks_like_gift(path: Path) -> bool:
    """Moodle exports GIFT as .txt, which is also the name of tables."""
    with path.open("rb") as file:
        start = file.read(_SNIFFED_BYTES).replace(b"\0", b"").decode("ascii", errors="ignore")
    blocks = [block for _, block in _blocks(start.replace("\r\n", "\n").replace("\r", "\n"))]
    told = sum(bool(_TELLTALE.search(block)) for block in blocks)
    return told * 2 > len(blocks) and not blocks[0].lstrip().startswith(('{"', "[{", "[\n"))


def read(source: SourceFile, _folder: Folder) -> Document:
    document, count = Document(roles=[]), 0
    for line, block in _blocks(source_text(source)):
        if block.startswith("$CATEGORY:"):
            quizzes.add_passage(document, "heading", block.partition("\n")[0].rpartition("/")[2], line)
            block = block.partition("\n")[2]
        found = _QUESTION.fullmatch(_ESCAPED.sub(lambda sign: chr(0xE010 + _SIGNS.index(sign[1])), block))
        assert found
        item = Item(line, str(count + 1), marks=1)
        as_text = _reader(item, is_html=found["format"] == "html" or bool(re.search(r"</\w+>|<br|<img", block)))
        before, has_answers, rest = found["text"].partition("{")
        answers, is_closed, after = rest.partition("}")
        if not has_answers:
            text = as_text(before)
            quizzes.add_passage(document, "shared" if for_the_model(text) else "cover", text, line)
            continue
        if not is_closed or "{" in answers or "{" in after:
            raise PaperError(
                line,
                "a question needs one pair of braces, around its answers, and an empty line after it. "
                r"Write LaTeX's own braces as \{ and \}.",
            )
        is_gap = bool(re.search(r"\w", as_text(after)))
        item.text = as_text(f"{before}{BLANK_LINE}{after}" if is_gap else before)
        answers, _, feedback = answers.partition("####")
        item.solution = as_text(feedback)
        _take_answers(item, answers.strip(), as_text)
        quizzes.add_question(document, item)
        count += 1
    return document


def _blocks(text: str) -> Iterator[tuple[int, str]]:
    """Each run of lines that are not empty or comments, with the number of its first."""
    lines: list[str] = []
    start = 0
    for number, line in enumerate([*text.split("\n"), ""], 1):
        if line.strip() and not line.lstrip().startswith("//"):
            start = start if lines else number
            lines.append(line.strip())
        elif lines and not line.strip():
            yield start, "\n".join(lines)
            lines = []


def _reader(item: Item, *, is_html: bool) -> Callable[[str], str]:
    def as_text(text: str) -> str:
        # \n is a line break, but \neq and \nu are LaTeX.
        text = re.sub(
            r"^\s*\[(?:html|moodle|plain|markdown)\]",
            "",
            re.sub(r"\\n(?!(?:eq?|u|abla|ot|otin|eg|mid|i)\b)", "\n", text),
        )
        text = text.translate(_RESTORED)
        return quizzes.text_of_html(text, item) if is_html else text.strip()

    return as_text


def _take_answers(item: Item, answers: str, as_text: Callable[[str], str]) -> None:
    if not answers:
        return
    if found := _TRUE_OR_FALSE.fullmatch(answers):
        return quizzes.ask_true_or_false(item, found[1][0].upper() == "T")
    is_numerical, answers = answers.startswith("#"), answers.removeprefix("#").strip()
    if not answers.startswith(("=", "~")):
        if not is_numerical and _OPTION.search(answers) is None and "\\" in item.text[-12:]:
            raise PaperError(item.line, r"these braces hold no answers. Write LaTeX's own braces as \{ and \}.")
        answers = f"={answers}"
    listed = [
        (sign, float(weight or 100 * (sign == "=")), text.partition("#")[0])
        for sign, weight, text in _OPTION.findall(answers)
    ]
    if is_numerical:
        numbers = [
            (text.partition(":")[0], text.partition(":")[2], credit) for _, credit, text in listed if text.strip()
        ]
        quizzes.expect_answers(
            item, [quizzes.numerical(value, margin, credit, item.line) for value, margin, credit in numbers]
        )
    elif any(sign == "~" for sign, _, _ in listed):
        single = any(credit == 100 for _, credit, _ in listed)
        quizzes.offer_choices(item, [QuizOption(as_text(text), credit) for _, credit, text in listed], single=single)
    elif all("->" in text for _, _, text in listed):
        quizzes.ask_to_match(
            item, [(as_text(text.partition("->")[0]), as_text(text.partition("->")[2])) for _, _, text in listed]
        )
    else:
        quizzes.expect_answers(item, [QuizOption(as_text(text), credit) for _, credit, text in listed])
