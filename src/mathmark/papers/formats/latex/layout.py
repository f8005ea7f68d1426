"""Commands that only arrange the page."""

import re

from mathmark.papers.formats.building import Builder
from mathmark.papers.formats.latex import vocabulary
from mathmark.papers.formats.latex.tokens import Stream, TexToken, made, written

_LENGTH = r"\s*-?[\d.,]*\s*(?:true\s*)?(?:in|cm|mm|pt|em|ex|fil+|\\[a-z]+)\b"
_GLUE = re.compile(rf"\s*=?{_LENGTH}(?:\s*(?:plus|minus){_LENGTH})*")


def take_layout(token: TexToken, stream: Stream, out: Builder, *, is_loose: bool) -> bool:
    """Whether it was such a command. A block may end here only if it `is_loose`: in no formula, table or figure."""
    name = token.name
    if name in vocabulary.LAYOUT:
        if vocabulary.LAYOUT[name]:
            stream.take("*")
            stream.option()
        for _ in range(vocabulary.LAYOUT[name]):
            stream.argument()
        if name == "multicols":
            stream.option()
        if name not in ("noindent", "setlength") and is_loose:
            out.cut()
        if name in vocabulary.PAGE_BREAKS:
            out.note(starts_page=True)
    elif name in ("hrulefill", "rule") and is_loose and not out.has_words() and _is_a_line(stream, name):
        out.cut()
        out.note(starts_page=True)
    elif name.isspace() and is_loose and "\n" in name + written(stream.ahead(1)):
        out.add(" ")
    elif name == "parbox" and is_loose:
        stream.option()
        stream.argument()
    elif name in ("vskip", "itemsep", "parskip", "parindent", "parsep") and (
        glue := _GLUE.match(written(stream.ahead(24)))
    ):
        left = len(glue[0])
        while left > 0:
            left -= len(next(iter(stream)).text)
        stream.push(made(r"\medskip", token.place))
    else:
        return False
    return True


def _is_a_line(stream: Stream, name: str) -> bool:
    """Across the page, and so no blank to fill in."""
    if name == "rule" and re.match(r"(?:\[.*\])?\{[\d.]*\\(?:text|line|column)width", written(stream.ahead(12))):
        stream.option()
        stream.argument()
        stream.argument()
        return True
    return name == "hrulefill"
