"""Markdown, R Markdown and Quarto. markdown-it finds the headings, lists and code; the text is kept as it was typed."""

import re
from itertools import takewhile

from markdown_it import MarkdownIt

from mathmark.files.folders import Folder
from mathmark.files.rows import SourceFile
from mathmark.papers.blocks import NO_BLANK, Document, Doubt, Frame
from mathmark.papers.formats.building import Builder, frame_called, source_text
from mathmark.papers.formats.latex.expansion import Expander
from mathmark.papers.formats.latex.tokens import written
from mathmark.papers.formats.latex.walking import Walker
from mathmark.papers.labels import label_in, typed_label
from mathmark.papers.saved import FIRST_LINE, read_saved
from mathmark.papers.text import COMMAND, word_count

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(?=[\w-]+ ?:|#).*?\n(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_UNSEEN = re.compile(r"<!--.*?(?:-->|\Z)|<(style|script)\b.*?</\1>", re.DOTALL)
_DEFINITION = re.compile(
    r"\\(?:(?:re)?newcommand|DeclareMathOperator|def)\b\*?\s*\{?\\"
    r"(?:\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}|[^\s{}]|\}|[ ](?=[{\[]))+"
)
_RAW_LIST = re.compile(r"^[ \t]*\\begin\{(enumerate|itemize|questions|parts|solution|problem|exercise)\}", re.MULTILINE)
_DIV = re.compile(r"\s*(?::{3,}\s*(?P<about>[^:]*.*?)[\s:]*|<(?:details|div)(?P<tag>\s[^<>]*)?>|</(?:details|div)>)")
_INCLUDE = re.compile(r"\{\{< *include +(\S+) *>\}\}|^```\{r[^}\n]*child *= *[\"']([^\"']+)[\"'].*\n```", re.MULTILINE)
_LAYOUT = re.compile(
    r"\\(?:vspace\*?\{[^{}]*\}|(?:newpage|clearpage|pagebreak|vfill|bigskip|medskip|smallskip|noindent)\b)"
    r"|</?(?:summary|center)>|\{\{< *pagebreak *>\}\}|^\s*(?:-{3,}|\*{3,}|_{3,}|<hr ?/?>|\\|(?:<br ?/?>\s*)+)\s*$"
    r"|(?<=\))\{(?:width|height|fig|#)[^{}]*\}"
)
_AUTOMATIC = re.compile(r"^(\s*)(?:#\.|\(@\w*\)) ")
_TICK_BOX = re.compile(r"\s*[-*] \[(?P<tick>[ xX])\] (?P<text>.*)")
_HIDDEN_CHUNK = re.compile(r"\b(echo|include) *[=:] *(?:F\b|FALSE|false)")
_NOT_RUN = "it shows the output of code, which is not run. Give the file that knitr or Quarto makes of it."


def read(source: SourceFile, folder: Folder) -> Document:
    text = source_text(source)
    return read_saved(text) if text.lstrip().startswith(FIRST_LINE) else read_markdown(text, folder, source.encoding)


def read_markdown(text: str, folder: Folder, encoding: str = "utf-8") -> Document:
    reader = _Reader(folder, encoding)
    reader.read(text, "")
    reader.document.blocks = reader.out.finish()
    return reader.document


def _blanked(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


class _Reader:
    def __init__(self, folder: Folder, encoding: str) -> None:
        self.document, self.out = Document(), Builder()
        self._folder, self._encoding = folder, encoding
        self._expander = Expander(self.document, folder, encoding)
        self._divs: list[Frame] = []
        self._files: list[str] = []
        self._hides_code = False

    def read(self, text: str, file: str) -> None:
        if front := _FRONT_MATTER.match(text):
            self._hides_code |= bool(re.search(r"echo: *false", front[0]))
            for title in re.findall(
                r"(?m)^(?:(?:sub)?title|abstract|description|instructions): *[\"']?(.+?)[\"']? *$", front[0]
            ):
                self.out.add(f"\n\n{title}")
                self.out.cut()
        self._hides_code |= bool(re.search(r"opts_chunk\$set\([^)]*echo *= *F", text))
        for definition in _DEFINITION.findall(text):
            self._expander.expand_piece(definition)
        text = _DEFINITION.sub(_blanked, _UNSEEN.sub(_blanked, _FRONT_MATTER.sub(_blanked, text)))
        text = _INCLUDE.sub(lambda found: f"{{{{< include {found[1] or found[2]} >}}}}{_blanked(found)}", text)
        text = re.sub(r"\$\$\s*\$\$", _blanked, text)
        quoted = [line.lstrip().startswith(">") for line in text.split("\n")]
        lines = [re.sub(r"^( *)> ?", r"\1", line).expandtabs(4).rstrip() for line in text.split("\n")]
        outline = _Outline(lines)
        number = 0
        while number < len(lines):
            self.out.file, self.out.line = file, number + 1
            if quoted[number] and lines[number] and not self.out.has_words():
                self.out.note(style="quote")
            number = self._take(lines, number, outline)

    def _take(self, lines: list[str], number: int, outline: "_Outline") -> int:
        """Read what starts on this line, and give the next."""
        out, line = self.out, lines[number]
        if end := outline.code.get(number):
            self._code("\n".join(lines[number:end]))
            return end
        if found := _RAW_LIST.match(line):
            return self._latex(lines, number, found[1])
        if boxes := list(filter(None, takewhile(bool, map(_TICK_BOX.match, lines[number:])))):
            self._options(boxes)
            return number + len(boxes)
        if found := _INCLUDE.search(line):
            self._include(found[1])
        elif found := _DIV.fullmatch(line.partition("<summary>")[0]):
            title = lines[number + 1] if "collapse" in line and number + 1 < len(lines) else ""
            self._div(found, line.partition("<summary>")[2] or title * title.startswith("#"))
        elif number in outline.headings:
            out.cut()
            out.note(level=outline.headings[number])
            out.add(re.sub(r"^\s*#+\s*|\s+#+$|\s*\{(?:[-#.]|\w+=)[^{}]*\}$", "", self._spelled(line)))
            out.cut()
            out.add("\n")
        elif number not in outline.underlines:
            if number in outline.items:
                out.cut()
                indent, count = outline.items[number]
                out.note(indent=indent)
                if count:
                    line = re.sub(r"\d+(?=[.)])|#(?=\.)", count, re.sub(r"\(@\w*\)", "#.", line), count=1)
            is_break = re.search(r"newpage|clearpage|pagebreak|^\s*(?:---|\*\*\*|___)", line)
            line = self._spelled(_LAYOUT.sub("", line))
            if re.search(r"`(?:r|\{r\}|\{python\}) [^`]+`", line):
                out.note(doubt=_NOT_RUN)
            out.add(f"{line}\n")
            if not line.strip() and number not in outline.maths:
                out.cut()
                if is_break:
                    out.note(starts_page=True)
        return number + 1

    def _options(self, boxes: list[re.Match[str]]) -> None:
        letters = {label_in("A", count): box for count, box in enumerate(boxes, 1)}
        for letter, box in letters.items():
            self.out.enter(option := Frame("option", label=letter))
            self.out.add(self._spelled(box["text"]))
            if box is boxes[-1] and (ticked := [each for each in letters if letters[each]["tick"] != " "]):
                self.out.blank(", ".join(ticked), NO_BLANK)
            self.out.leave(option)
            self.out.line += 1

    def _spelled(self, line: str) -> str:
        uses_a_macro = any(map(self._expander.defines, COMMAND.findall(line)))
        is_whole = line.count("{") == line.count("}")
        return written(self._expander.expand_piece(line)) if uses_a_macro and is_whole else line

    def _code(self, code: str) -> None:
        """A chunk that the student does not see is not asked."""
        self.out.cut()
        header = code.partition("\n")[0]
        hidden = _HIDDEN_CHUNK.findall(header + "".join(re.findall(r"(?m)^\s*#\|.*", code)))
        if re.search(r"\b(?:echo|include|eval) *= *(?![TF]\b|TRUE|FALSE)[A-Za-z!]", header):
            # Shown by a switch, and so not to everyone.
            self.out.enter(frame := Frame("solution"))
            self.out.add(code if "asis" not in header[:10] else code.partition("\n")[2].rstrip("`"))
            self.out.leave(frame)
        elif "{=" in header or "include" in hidden:
            pass
        elif "{" in header and (hidden or (self._hides_code and not re.search(r"echo *[=:] *(?:T|true)", code))):
            if picture := re.search(r"include_graphics\([\"']([^\"']+)", code):
                self.out.add(f"![]({picture[1]})\n")
            elif re.search(r"(?m)^\s*(?!library|set\.seed|options|knitr::opts|require|import|rm\()[\w.:]+\(", code):
                self.out.note(doubt=_NOT_RUN)
                self.out.add("[the output of code]\n")
        else:
            self.out.add(f"{code}\n")
        self.out.cut()

    def _latex(self, lines: list[str], start: int, name: str) -> int:
        depth = 0
        for end in range(start, len(lines)):
            depth += lines[end].count(f"\\begin{{{name}}}") - lines[end].count(f"\\end{{{name}}}")
            if depth <= 0:
                break
        tokens = self._expander.expand_piece("\n" * start + "\n".join(lines[start : end + 1]))
        Walker(self.out, self.document, tokens).walk(tokens)
        return end + 1

    def _div(self, found: re.Match[str], summary: str) -> None:
        about = found["about"] or found["tag"] or ""
        if about or found[0].lstrip().startswith(("<details", "<div")):
            frames = [frame_called(name) for name in re.findall(r"[^\W\d_]+", f"{about} {summary.partition('<')[0]}")]
            named = [each for each in frames if each.kind != "box"]
            name = "own " + "".join(re.findall(r"[^\W\d_]+", about)[:1])
            is_folded = re.search(r"collapse=.?true|when-(?:profile|meta)", about) and "content-hidden" not in about
            is_hidden = (is_folded and not named) or ("content-hidden" in about and "when-" not in about)
            self._divs.append(Frame("solution") if is_hidden else named[0] if named else Frame("box", name))
            self.out.enter(self._divs[-1])
        elif self._divs:
            self.out.leave(self._divs.pop())
        self.out.add("\n")

    def _include(self, name: str) -> None:
        reason, path = f"{name} was not read, since {self._folder.why_not(name)}.", self._folder.find(name)
        if path and name not in self._files:
            self._files.append(name)
            return self.read(source_text(SourceFile(path, name, encoding=self._encoding)), name)
        above = self._folder.find_above(name)
        text = source_text(SourceFile(above, name, encoding=self._encoding)) if above else ""
        for definition in _DEFINITION.findall(text):
            self._expander.expand_piece(definition)
        if not above or word_count(_DEFINITION.sub("", text)) > 20:
            self.document.doubts.append(Doubt(reason, self.out.file, self.out.line, self.out.line))


class _Outline:
    """What markdown-it makes of each line, by its number from 0."""

    def __init__(self, lines: list[str]) -> None:
        self.code: dict[int, int] = {}
        self.headings: dict[int, int] = {}
        self.underlines: set[int] = set()
        # How deep each item of a list is, and its number if the list leaves the counting to Markdown.
        self.items: dict[int, tuple[int, str]] = {}
        text = "\n".join(lines)
        self.maths = {
            number
            for found in re.finditer(r"\$\$.+?\$\$|\\\[.+?\\\]", text, re.DOTALL)
            if "```" not in found[0] and "\n#" not in found[0]
            for number in range(text.count("\n", 0, found.start()) + 1, text.count("\n", 0, found.end()) + 1)
        }
        plain = ["x" if n in self.maths else _AUTOMATIC.sub(r"\g<1>1. ", line) for n, line in enumerate(lines)]
        plain = ["" if line.lstrip().startswith(":::") else line for line in plain]
        lists: list[list[tuple[int, str]]] = []
        for token in MarkdownIt().disable(["code", "html_block", "reference", "inline"], True).parse("\n".join(plain)):
            start, end = token.map or (0, 0)
            if token.type == "fence":
                self.code[start] = end
            elif token.type == "heading_open":
                is_short = end - start == 2 and len(lines[start]) < 80 and not lines[start].endswith((".", "?", "$"))
                if token.markup[0] == "#" or (is_short and not lists and len(lines[end - 1]) > 2):
                    self.headings[start] = int(token.tag[1])
                    self.underlines |= set(range(start + 1, end))
            elif token.type == "ordered_list_open":
                lists.append([])
            elif token.type == "list_item_open":
                self.items.setdefault(start, (len(lists) - 1 if token.info else 0, ""))
                lists[-1:] = [[*lists[-1], (start, token.info)]] if token.info else lists[-1:]
            elif token.type == "ordered_list_close":
                starts, numbers = zip(*lists.pop(), strict=True)
                if len(set(numbers)) == 1 and (len(starts) > 1 or _AUTOMATIC.match(lines[starts[0]])):
                    first = 1 if lists else self._counted_above(lines, starts[0]) + 1
                    self.items |= {line: (len(lists), str(count)) for count, line in enumerate(starts, first)}
        examples = [n for n in self.items if lines[n].lstrip().startswith("(@")]
        self.items |= {line: (0, str(count)) for count, line in enumerate(examples, 1)}

    def _counted_above(self, lines: list[str], start: int) -> int:
        """A list of "#." goes on where only text has broken it off."""
        for number in reversed(range(start)) if _AUTOMATIC.match(lines[start]) else ():
            depth, count = self.items.get(number, (0, ""))
            if count and not depth:
                return int(count)
            if number in self.headings or ((label := typed_label(lines[number])) and label.word):
                break
        return 0
