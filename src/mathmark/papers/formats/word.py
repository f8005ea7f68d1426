"""Word papers. pandoc reads the document, equations included, and its tree is written out as a Markdown exam."""

import json
import re
import shutil
import subprocess
import zipfile
import zlib
from itertools import chain
from typing import Any

from mathmark.errors import InputError
from mathmark.files.folders import MAX_MEMBER_BYTES, Folder
from mathmark.files.rows import SourceFile
from mathmark.files.scripts import scripted
from mathmark.papers.blocks import Document, Doubt
from mathmark.papers.formats.markdown import read_markdown
from mathmark.papers.labels import label_in, typed_label

MAX_UNPACKED_BYTES = 200_000_000
_TIMEOUT_S = 120
_NUMBERING = {"LowerAlpha": "a", "UpperAlpha": "A", "LowerRoman": "i", "UpperRoman": "I"}
# What pandoc passes over, by its mark in the document's XML.
_UNREAD = {
    rb"<w:txbxContent|<c:chart|<dgm:relIds": "it has text boxes or charts, which are not read. "
    "Paste each that a question needs as a picture.",
    rb'<w:(?:highlight|color w:val="(?!auto|([0-9A-F]{2})\1\1))(?:(?!</w:r>|</w:pPr>).)*<w:t[ >][^<]*[=\d]': "it has "
    "coloured text, which is read like any other. Check that it gives no answers away.",
    rb"<w:vanish ?/>": "it has hidden text, which is read like any other. Check that it gives no answers away.",
}


def read(source: SourceFile, folder: Folder) -> Document:
    try:
        with zipfile.ZipFile(source.path) as archive:
            source.refuse_past(MAX_UNPACKED_BYTES, sum(member.file_size for member in archive.infolist()))
            document = archive.read("word/document.xml")
            if re.search(rb'ProgID="(?:Equation|MathType)', document):
                raise InputError(
                    f"{source.name} has equations from MathType or Equation Editor 3, which cannot be read. Convert "
                    "them to Word's own equations, or save it as a PDF and use `mathmark transcribe`."
                )
            paper = read_markdown(_blocks(_tree(source)["blocks"]), folder)
            paper.attached = {
                member.filename.removeprefix("word/"): archive.read(member)
                for member in archive.infolist()
                if "media/" in member.filename and member.file_size <= MAX_MEMBER_BYTES
            }
    except (zipfile.BadZipFile, zlib.error, KeyError, NotImplementedError):
        raise InputError(
            f"{source.name} is not a readable Word file. Save it again as .docx, without a password."
        ) from None
    for mark, message in _UNREAD.items():
        if re.search(mark, document):
            paper.doubts.append(Doubt(message))
    return paper


def _tree(source: SourceFile) -> Any:
    pandoc = shutil.which("pandoc")
    if pandoc is None:
        raise InputError(
            f"Reading {source.name} needs pandoc, which is not installed. Install it (apt install pandoc, "
            "brew install pandoc or winget install pandoc), or save the paper as Markdown or LaTeX."
        )
    try:
        with source.path.open("rb") as file:
            command = [pandoc, "--from=docx", "--to=json"]
            done = subprocess.run(command, stdin=file, capture_output=True, timeout=_TIMEOUT_S, check=False)
    except subprocess.TimeoutExpired:
        raise InputError(f"pandoc did not read {source.name} within {_TIMEOUT_S} seconds. Split the file.") from None
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())[:200]
        raise InputError(f"pandoc could not read {source.name} ({said}). Save it again as .docx.")
    return json.loads(done.stdout)


def _blocks(blocks: list[Any], depth: int = 0) -> str:
    return "\n\n".join(filter(None, (_block(block["t"], block.get("c"), depth) for block in blocks)))


def _block(kind: str, content: Any, depth: int) -> str:
    if kind in ("Para", "Plain"):
        is_bold = [each["t"] for each in content] == ["Strong"]
        return f"**{_inlines(content).strip()}**" if is_bold else _inlines(content).strip()
    if kind == "Header":
        return f"{'#' * content[0]} {_inlines(content[2])}"
    if kind == "OrderedList":
        (start, style, _), items = content
        # Word's plain numbers inside a question are its parts.
        first = _NUMBERING.get(style["t"]) or "1ai"[min(depth, 2)]
        labels = (
            f"{count}." if first == "1" else f"({label_in(first, count)})" for count in range(start, start + len(items))
        )
        return "\n\n".join(f"{label} {_blocks(item, depth + 1)}" for label, item in zip(labels, items, strict=True))
    if kind == "BulletList":
        return "\n".join(f"- {_blocks(item, depth + 1)}" for item in content)
    if kind == "Table":
        return _table(content, depth)
    if kind == "CodeBlock":
        return f"```\n{content[1]}\n```"
    if kind == "DefinitionList":
        return "\n\n".join(f"{_inlines(term)}\n{_blocks(list(chain(*texts)), depth)}" for term, texts in content)
    if kind == "Figure":
        return _blocks([*content[2], *content[1][1]], depth)
    return _blocks(content[-1] if kind == "Div" else content, depth) if kind in ("Div", "BlockQuote") else ""


def _table(content: Any, depth: int) -> str:
    _, caption, _, head, bodies, foot = content
    rows = [*head[1], *(row for body in bodies for row in (*body[2], *body[3])), *foot[1]]
    cells = [[_blocks(cell[4], depth).replace("**", "") for cell in row[1]] for row in rows]
    if any(_is_question(row) for row in cells):
        # The table only lays the paper out: the number, the text, and perhaps the marks.
        return "\n\n".join(_laid_out(row) for row in cells)
    lines = [f"| {' | '.join(' '.join(cell.split()) for cell in row)} |" for row in cells]
    return "\n".join([*lines, _blocks(caption[1])]).strip()


def _is_question(row: list[str]) -> bool:
    first, *rest = [cell for cell in row if cell] or [""]
    label, said = typed_label(first), " ".join(rest)
    is_a_task = len(said.split()) > 3 and re.search(r"[^\W\d]{3}", said)
    return bool(is_a_task if first.isdecimal() else rest and label and label.end + 6 > len(first))


def _laid_out(row: list[str]) -> str:
    cells = [cell for cell in row if cell]
    if cells and cells[0].isdecimal():
        cells[0] += "."
    if len(cells) > 2 and re.fullmatch(r"[(\[]?\d{1,2}[)\]]?", cells[-1]):
        cells[-1] = f"[{cells[-1].strip('()[]')} marks]"
    return " ".join(cells)


def _inlines(inlines: list[Any]) -> str:
    return "".join(_inline(inline["t"], inline.get("c")) for inline in inlines)


def _inline(kind: str, content: Any) -> str:
    if kind in ("Str", "Code"):
        return str(content if kind == "Str" else content[1])
    if kind in ("Space", "SoftBreak", "LineBreak"):
        return "\n" if kind == "LineBreak" else " "
    if kind == "Math":
        fence = "$$" if content[0]["t"] == "DisplayMath" else "$"
        return f"{fence}{content[1].strip()}{fence}"
    if kind in ("Superscript", "Subscript"):
        return scripted(_inlines(content), raised=kind == "Superscript")
    if kind == "Image":
        # Word writes its own guess at a description, which the student never sees.
        return f"![]({content[2][0]})"
    if kind == "Note":
        return f" ({_blocks(content)})"
    if kind == "Quoted":
        return f'"{_inlines(content[1])}"'
    if kind in ("Link", "Span", "Cite"):
        return _inlines(content[1])
    return "" if kind in ("RawInline", "Strikeout") else _inlines(content)
