"""The formats that a paper can have. A new one is a function that gives a `Document`, and its line in `FORMATS`."""

from collections.abc import Callable
from pathlib import Path, PurePath

from mathmark.errors import InputError
from mathmark.files.folders import Folder
from mathmark.files.rows import SourceFile
from mathmark.papers.blocks import Document, PaperError


def _latex(source: SourceFile, folder: Folder) -> Document:
    from mathmark.papers.formats.building import source_text
    from mathmark.papers.formats.latex import read_latex

    return read_latex(source_text(source), folder, source.encoding)


def _markdown(source: SourceFile, folder: Folder) -> Document:
    from mathmark.papers.formats.building import source_text
    from mathmark.papers.formats.markdown import read_markdown
    from mathmark.papers.saved import FIRST_LINE, read_saved

    text = source_text(source)
    return read_saved(text) if text.lstrip().startswith(FIRST_LINE) else read_markdown(text, folder, source.encoding)


def _typst(source: SourceFile, _folder: Folder) -> Document:
    from mathmark.papers.formats.building import source_text
    from mathmark.papers.formats.typst import read_typst

    return read_typst(source_text(source))


def _word(source: SourceFile, folder: Folder) -> Document:
    from mathmark.papers.formats.word import read_word

    return read_word(source, folder)


def _moodle(source: SourceFile, _folder: Folder) -> Document:
    from mathmark.papers.formats.moodle import read_moodle

    return read_moodle(source)


def _gift(source: SourceFile, _folder: Folder) -> Document:
    from mathmark.papers.formats.building import source_text
    from mathmark.papers.formats.gift import read_gift

    return read_gift(source_text(source))


FORMATS: dict[str, Callable[[SourceFile, Folder], Document]] = {
    ".tex": _latex,
    **dict.fromkeys((".md", ".markdown", ".rmd", ".qmd"), _markdown),
    ".typ": _typst,
    ".docx": _word,
    ".xml": _moodle,
    **dict.fromkeys((".gift", ".txt"), _gift),
}
_NOT_READ = {
    ".pdf": "is a PDF. Have a model that reads pictures write it out as Markdown, for you to check and then run: "
    "`mathmark transcribe {name} --transcriber PROVIDER/NAME`. If you have its LaTeX or Word file, give that instead.",
    **dict.fromkeys((".doc", ".odt", ".rtf"), "is in a format that is not read. Save it as .docx."),
}


def is_paper(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix == ".txt":
        from mathmark.papers.formats.gift import looks_like_gift

        return looks_like_gift(path)
    return suffix in FORMATS or suffix in _NOT_READ


def read_document(source: SourceFile, folder: Folder) -> Document:
    suffix = source.path.suffix.lower()
    if suffix in _NOT_READ:
        raise InputError(f"{source.name} {_NOT_READ[suffix].format(name=source.name)}")
    try:
        document = FORMATS[suffix](source, folder)
    except PaperError as error:
        raise InputError(f"{source.name}, {error}") from None
    except RecursionError:
        raise InputError(f"{source.name}: it is nested too deeply to read.") from None
    document.name = PurePath(source.name).name
    return document
