"""LaTeX as a stream of tokens, from which commands take their arguments as they do in TeX."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mathmark.papers.blocks import PaperError


class Place(NamedTuple):
    # Empty for the paper's own file.
    file: str
    line: int
    # How many macros and includes are open here.
    depth: int = 0
    # Of an equation or a float, once it has its number.
    is_numbered: bool = False

    def error(self, problem: str) -> PaperError:
        return PaperError(self.line, problem, self.file)


class TexToken(NamedTuple):
    # command, begin, end, open, close, maths, space, text or parameter; `fixed` is a command that no macro overrides.
    # `enter` and `leave` stand around what one of the paper's own environments expands to.
    kind: str
    text: str
    # Of a command or an environment, without any star.
    name: str
    place: Place

    @property
    def is_paragraph_break(self) -> bool:
        return self.kind == "space" and self.text.count("\n") > 1


Tokens = list[TexToken]
LENGTH = re.compile(
    r"\s*(?:-?[\d.]+\s*(?:in|cm|mm|pt|em|ex)|[\d.]*\s*\\(?:\w+(?:width|skip|height)|fill|stretch.*))\s*"
)

_TOKEN = re.compile(
    r"""(?P<space>\s+) | (?P<comment>%.*) | (?P<parameter>\#+\d) | (?P<open>\{) | (?P<close>\})
      | (?P<maths>\$\$?|\\[][()])
      | (?P<verbatim>\\verb\*?(?P<fence>[^\sA-Za-z]).*?(?P=fence) | \\(?:url|href)\{[^{}\\#]*\}
        | \\begin\{(?P<code>verbatim|lstlisting|minted|asy)\*?\}(?s:.*?)\\end\{(?P=code)\*?\})
      | (?P<begin>\\begin\s*\{[\w* .-]+\}) | (?P<end>\\end\s*\{[\w* .-]+\})
      | (?P<command>\\(?:[A-Za-z][A-Za-z@]*|@[A-Za-z@]+|(?s:.))) | (?P<text>[^\W_]+|.)""",
    re.VERBOSE,
)
_STYLING = re.compile(
    r"text(?:bf|it|sf|sc|rm|up|sl)|emph|underline|mbox|bf|it|sf|sc|em|rm|bfseries|itshape|sffamily|scshape|[Ll]arge"
    r"|LARGE|[Hh]uge|small|normalsize|noindent|q?quad|hfill|par|selectfont|strut"
)
_SPACING = re.compile(r"\\[hv](?:skip ?[\d.]+ ?[a-z]{2}|space\*?\{[^{}]*\})|\\[ ,;:]|~")


def tokenise(text: str, file: str = "", depth: int = 0) -> Tokens:
    """Comments are left out."""
    tokens, place = [], Place(file, 1, depth)
    for found in _TOKEN.finditer(text):
        kind, typed = str(found.lastgroup), found[0]
        environment = typed.partition("{")[2].rstrip("*}") if kind in ("begin", "end") else ""
        name = typed[1:] if kind == "command" else environment
        if typed == "\\endinput":
            break
        if kind != "comment":
            tokens.append(TexToken("text" if kind == "verbatim" else kind, typed, name, place))
        if "\n" in typed:
            place = Place(file, place.line + typed.count("\n"), depth)
    return tokens


def made(text: str, place: Place) -> Tokens:
    """The tokens of some LaTeX of ours, as if it stood at `place`."""
    return [token._replace(place=place) for token in tokenise(text)]


def written(tokens: Iterable[TexToken] | None) -> str:
    pieces, after_word = [], False
    for token in tokens or ():
        if not token.text:
            continue
        pieces.append(f" {token.text}" if after_word and token.text[:1].isalpha() else token.text)
        after_word = token.kind in ("command", "fixed") and token.name.isalpha()
    return "".join(pieces)


def plain(tokens: Iterable[TexToken] | None) -> str:
    """A label or a title without its fonts and spacing."""

    def unstyled(found: re.Match[str]) -> str:
        return (" " if found[1].endswith(("quad", "hfill")) else "") if _STYLING.fullmatch(found[1]) else found[0]

    text = re.sub(r"\\([A-Za-z]+)", unstyled, _SPACING.sub(" ", written(tokens)))
    return " ".join((text if "\\" in text or "$" in text else re.sub("[{}]", "", text)).split())


class Stream:
    def __init__(self, tokens: Sequence[TexToken]) -> None:
        self._stack = list(reversed(tokens))

    def __iter__(self) -> Iterator[TexToken]:
        while self._stack:
            yield self._stack.pop()

    def push(self, tokens: Sequence[TexToken]) -> None:
        self._stack.extend(reversed(tokens))

    def ahead(self, count: int) -> Tokens:
        return self._stack[: -count - 1 : -1]

    def peek(self) -> TexToken | None:
        """The next token that is not white space, if it is in the same paragraph."""
        for token in reversed(self._stack):
            if token.kind != "space":
                return token
            if token.is_paragraph_break:
                break
        return None

    def take(self, text: str) -> bool:
        """Read on past this character, if it comes next."""
        token = self.peek()
        if token is None or token.text != text:
            return False
        while self._stack.pop() is not token:
            pass
        return True

    def argument(self) -> Tokens:
        """What is inside the next group, or else the next single token."""
        for token in self:
            if token.kind == "open":
                return self._through("}", token.place, "a brace is never closed. Check that the file compiles.")
            if token.kind == "close":
                self.push([token])
                break
            if token.kind == "text" and token.text.isalnum() and len(token.text) > 1:
                self.push([token._replace(text=token.text[1:])])
                return [token._replace(text=token.text[0])]
            if token.kind != "space":
                return [token]
        return []

    def group(self) -> Tokens | None:
        following = self.peek()
        return self.argument() if following and following.kind == "open" else None

    def option(self) -> Tokens | None:
        opening = self.peek()
        if opening is None or opening.text != "[":
            return None
        depth = 0
        for token in reversed(self._stack):
            depth += (token.kind == "open") - (token.kind == "close")
            if depth < 0 or token.is_paragraph_break:
                break
            if depth == 0 and token.text == "]":
                self.take("[")
                return self._through("]", opening.place, "")
        return None

    def until(self, delimiter: TexToken) -> Tokens:
        return self._through(delimiter.text, delimiter.place, f"a macro expects {delimiter.text!r}, which never comes.")

    def body(self, begin: TexToken) -> Tokens:
        """An environment's content. Its end is read too."""
        inside: Tokens = []
        depth = 1
        for token in self:
            if token.name == begin.name and token.kind in ("begin", "end"):
                depth += 1 if token.kind == "begin" else -1
                if depth == 0:
                    return inside
            inside.append(token)
        raise begin.place.error(f"\\begin{{{begin.name}}} is never closed. Add \\end{{{begin.name}}}.")

    def _through(self, closer: str, place: Place, fault: str) -> Tokens:
        inside: Tokens = []
        depth = 0
        for token in self:
            if depth == 0 and token.text == closer:
                return inside
            depth += (token.kind == "open") - (token.kind == "close")
            inside.append(token)
        raise place.error(fault)
