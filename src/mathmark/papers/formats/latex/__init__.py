"""LaTeX papers: tokens, then includes and macros, then blocks."""

from mathmark.files.folders import Folder
from mathmark.papers.blocks import Document
from mathmark.papers.formats.building import Builder
from mathmark.papers.formats.latex.expansion import Expander
from mathmark.papers.formats.latex.vocabulary import unknown_commands
from mathmark.papers.formats.latex.walking import Walker


def read_latex(text: str, folder: Folder, encoding: str) -> Document:
    document, builder = Document(), Builder()
    expander = Expander(document, folder, encoding)
    body = expander.expand(text)
    walker = Walker(builder, document, body)
    walker.walk_preamble(expander.preamble, body)
    walker.walk(body)
    document.blocks = builder.finish()
    document.undefined = frozenset(name for block in document.blocks for name in unknown_commands(block.text))
    return document
