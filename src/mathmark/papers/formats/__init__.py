"""The formats that a paper can have. A new one is a module whose `read` gives a `Document`, and its line below."""

from importlib import import_module
from pathlib import Path, PurePath

from mathmark.errors import InputError
from mathmark.files.folders import Folder
from mathmark.files.rows import SourceFile
from mathmark.papers.blocks import Document, PaperError
from mathmark.papers.marks import with_learnt_unit

# Each is imported only for a paper of its own, as the parsers are slow to load.
FORMATS = {
    ".tex": "latex",
    **dict.fromkeys((".md", ".markdown", ".rmd", ".qmd"), "markdown"),
    ".typ": "typst",
    ".docx": "word",
    ".xml": "moodle",
    **dict.fromkeys((".gift", ".txt"), "gift"),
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
        document: Document = import_module(f"{__name__}.{FORMATS[suffix]}").read(source, folder)
    except PaperError as error:
        raise InputError(f"{source.name}, {error}") from None
    except RecursionError:
        raise InputError(f"{source.name}: it is nested too deeply to read.") from None
    document.name = PurePath(source.name).name
    if document.roles is None:
        document.blocks, document.learnt_unit = with_learnt_unit(document.blocks)
    return document
