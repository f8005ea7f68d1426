"""Exams written in LaTeX or Markdown, read as rows with the columns of a question bank."""

from mathmark.datasets.exams.latex import parse_latex
from mathmark.datasets.exams.markdown import parse_markdown
from mathmark.datasets.exams.outline import ExamError, as_rows
from mathmark.errors import InputError
from mathmark.files.reading import require_file
from mathmark.files.rows import Row, Source

MAX_EXAM_BYTES = 5_000_000

_LATEX = parse_latex, r"Start each with \question, \begin{question} or an enumerate's \item."
_MARKDOWN = parse_markdown, "Start each with a heading such as '## Question 1', or number them '1.', '2.'."
_PARSERS = {".tex": _LATEX, ".md": _MARKDOWN, ".markdown": _MARKDOWN}
EXAM_SUFFIXES = frozenset(_PARSERS)


def read_exam(source: Source) -> list[Row]:
    """Each row's number is the line on which its question starts."""
    require_file(source)
    source.refuse_past(MAX_EXAM_BYTES, source.path.stat().st_size)
    parse, remedy = _PARSERS[source.path.suffix.lower()]
    with source.text() as stream:
        text = stream.read().replace("\r\n", "\n").replace("\r", "\n")
    try:
        rows = [row for question in parse(text) for row in as_rows(question)]
    except ExamError as error:
        raise InputError(f"{source.name}, {error}") from None
    except RecursionError:
        raise InputError(f"{source.name}: its solutions are nested too deeply to read.") from None
    if not rows:
        raise InputError(f"{source.name}: no questions were found. {remedy}")
    return rows
