"""LaTeX papers: tokens, then includes and macros, then blocks."""

from itertools import groupby

from mathmark.files.folders import Folder
from mathmark.files.rows import SourceFile
from mathmark.papers.blocks import Block, Document
from mathmark.papers.formats.building import Builder, source_text
from mathmark.papers.formats.latex.expansion import Expander
from mathmark.papers.formats.latex.tokens import written
from mathmark.papers.formats.latex.vocabulary import LAYOUT, unknown_commands
from mathmark.papers.formats.latex.walking import Walker


def read(source: SourceFile, folder: Folder) -> Document:
    document, builder = Document(), Builder()
    expander = Expander(document, folder, source.encoding)
    body = expander.expand(source_text(source))
    walker = Walker(builder, document, body)
    walker.walk_preamble(expander.preamble, body)
    walker.walk(body)
    document.blocks = builder.finish()
    for (file, line), group in groupby(body, key=lambda token: token.place[:2]):
        tokens = list(group)
        if not any(LAYOUT.get(each.name) for each in tokens):
            document.source.append(Block(written(tokens), line, line, file))
    document.undefined = frozenset(name for block in document.blocks for name in unknown_commands(block.text))
    return document
