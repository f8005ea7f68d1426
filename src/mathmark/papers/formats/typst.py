"""Typst's markup. Its formulae are asked as they were typed, and none of its code is run."""

import re

from mathmark.files.folders import Folder
from mathmark.files.rows import SourceFile
from mathmark.papers.blocks import MARKERS_KINDS, Block, Document, Doubt, Frame
from mathmark.papers.formats.building import Builder, frame_called, source_text
from mathmark.papers.formats.latex.switches import ANSWER_SWITCH
from mathmark.papers.labels import counts_of, label_in
from mathmark.papers.marks import marks_in_title

_TOKEN = re.compile(
    r"""(?P<text>```.*?```|`[^`\n]*`|\$(?:\\.|[^$\\])*\$|\\.|https?://\S+)
      | (?P<comment>//[^\n]*|/\*.*?\*/|<[\w:.-]+>)
      | ^(?P<indent>[ \t]*)(?:(?P<level>=+)[ \xa0]|(?P<item>\+)[ \xa0]|/[ ](?P<term>[^:\n]+):)
      | \#(?P<call>[^\W\d][\w-]*(?:\.[^\W\d][\w-]*)*|(?=[\[{(])) | (?P<bracket>[\[\]]) | (?P<paragraph>\n[ \t]*(?=\n))
      | [^\\`$/<\#\[\]\n]+ | .""",
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
_CODE = re.compile(r'"(?:\\.|[^"\\])*"|\$(?:\\.|[^$\\])*\$|//[^\n]*|.', re.DOTALL)
# Text in brackets or quotes, which code may typeset.
_CONTENT = re.compile(r'(?<=\[)[^\[\]#]+(?=\])|(?<=")\w[^"\n]*(?=")')
_SWITCHED = re.compile(r"(?s)\A\s*([\w-]+)\(.*?\bif ([\w-]+)")
_STATEMENTS = ("set", "show", "let", "import")
_CONTROL = ("if", "for", "include")
_LAYOUT = ("v", "h", "line", "pagebreak", "colbreak", "linebreak", "parbreak", "outline", "counter")
_STYLING = ("text", "strong", "emph", "underline", "align", "box", "block", "pad", "columns", "par", "smallcaps", "")
_NOT_RUN = "it comes of Typst code, which is not run."


def read(source: SourceFile, _folder: Folder) -> Document:
    return _Reader(source_text(source)).document


class _Reader:
    def __init__(self, text: str) -> None:
        self.document, self._out, self._text = Document(), Builder(), text
        # What each open bracket closes: a frame, nothing but itself, or a bracket that is text.
        self._brackets: list[Frame | str] = []
        # The count of each open list, by its indentation; how lists are numbered; and the names that #let defines.
        self._counts: dict[int, int] = {}
        self._styles, self._defined, self._in_heading = ["1"], set[str](), False
        self._for_markers = set[str]()
        position = 0
        while found := _TOKEN.match(text, position):
            end = found.end() if found["call"] is None else self._code(found["call"], found.end())
            if found["call"] is None and not found["comment"]:
                self._markup(found)
            self._out.line, position = self._out.line + text.count("\n", position, end), end
        self.document.blocks = self._out.finish()
        self.document.source = [
            Block(each[0], line := text.count("\n", 0, each.start()) + 1, line) for each in _CONTENT.finditer(text)
        ]

    def _markup(self, found: re.Match[str]) -> None:
        out = self._out
        if found["level"]:
            out.cut()
            out.note(level=len(found["level"]))
            self._counts, self._in_heading = {}, True
        elif found["item"]:
            indent = len(found["indent"])
            count = self._counts.get(indent, 0) + 1
            self._counts = {each: n for each, n in self._counts.items() if each < indent} | {indent: count}
            depth = len(self._counts) - 1
            out.cut()
            out.note(indent=depth)
            out.add(f"\n{label_in(self._styles[min(depth, len(self._styles) - 1)], self._counts[indent])}) ")
        elif found["term"]:
            out.cut()
            out.add(f"*{found['term']}* ")
            self._counts = {}
        elif found["paragraph"] or (found[0] == "\n" and self._in_heading):
            out.add(found[0])
            out.cut()
            self._in_heading = False
        elif found["bracket"] == "]" and self._brackets and (closed := self._brackets.pop()) != "[":
            if isinstance(closed, Frame):
                out.leave(closed)
                self._counts = self._counts if closed.kind in MARKERS_KINDS else {}
        else:
            self._brackets += ["["] * (found["bracket"] == "[")
            out.add(found[0])
            if found[0].startswith("$") and (used := self._defined.intersection(re.findall(r"[^\W\d_]{2,}", found[0]))):
                out.note(doubt=f"it uses {min(used)}, whose definition by #let is not spelled out.")

    def _code(self, name: str, start: int) -> int:
        """Gives where it ends."""
        out, end = self._out, _code_end(self._text, start, is_statement=name in (*_STATEMENTS, *_CONTROL))
        code, has_body = self._text[start:end], self._text.startswith("[", end)
        if name == "let":
            self._defined |= set(re.findall(r"^\s*([\w-]{2,})", code))
            self._for_markers |= {name for name, switch in _SWITCHED.findall(code) if ANSWER_SWITCH.search(switch)}
        elif name == "set" and (numbering := re.search(r'enum\(.*numbering: *"([^"]*)"', code)):
            self._styles = [each for each in numbering[1] if 1 in counts_of(each).values()] or ["1"]
        elif name == "show" and ".with(" in code:
            # A template's settings are its cover.
            out.add("\n\n".join(["", *_CONTENT.findall(code), ""]))
            out.cut()
        elif name in _CONTROL:
            reason = f"#{name} was not read, since Typst code is not run."
            self.document.doubts.append(Doubt(reason, "", out.line, out.line))
        elif name.partition(".")[0] in _LAYOUT:
            out.cut()
            out.note(starts_page=name == "pagebreak")
        elif name not in _STATEMENTS:
            self._brackets += _call(out, "solution" if name in self._for_markers else name, code, has_body=has_body)
            return end + has_body
        return end


def _call(out: Builder, name: str, arguments: str, *, has_body: bool) -> list[Frame | str]:
    """Gives what the bracket after a call's arguments opens."""
    numbers = re.findall(r"[(,] *(\d+) *(?=[,)])", arguments.partition("[")[0])
    frame = frame_called(
        name,
        marks=marks_in_title(arguments.strip("()")),
        number="".join(numbers[-1:]),
        title="" if numbers else arguments.partition("[")[0],
    )
    body = "".join(re.findall(r"(?s)\[(.*)\]", arguments))
    if name == "text" and re.search(r"fill:|\b(?:red|blue|green|rgb)\b", arguments) and not out.has_words():
        out.note(style="colour")
    if picture := re.search(r'image\(\s*"([^"]+)"', f"{name}{arguments}"):
        out.add(f"![]({picture[1]})")
    elif has_body and name not in _STYLING:
        out.enter(frame if frame.kind != "box" else Frame("box", f"own {name}"))
        return [out.frames[-1]]
    elif frame.kind != "box":
        out.leave_called(name)
        out.enter(frame)
        if body:
            out.add(body)
            out.leave(frame)
    elif not has_body and name in (*_STYLING, "table", "grid", "figure", "url", "link"):
        out.add(body if name in _STYLING else f"#{name}{arguments}")
    elif not has_body:
        marks = marks_in_title(f"{name}: {arguments.strip('()')}")
        out.note(doubt="" if marks else _NOT_RUN)
        out.add(f"[{marks} marks]" if marks else f"#{name}{arguments}")
    return [""] * has_body


def _code_end(text: str, start: int, *, is_statement: bool) -> int:
    """Where a call's arguments end, or a statement's line."""
    depth = 0
    for found in _CODE.finditer(text, start):
        if depth == 0 and (found[0] in "\n]" if is_statement else found[0] not in "({"):
            return found.start()
        depth += (found[0] in ("(", "[", "{")) - (found[0] in (")", "]", "}"))
    return len(text)
