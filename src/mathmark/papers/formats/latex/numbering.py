r"""The numbers that LaTeX gives to equations, figures and items, so that \ref can be spelled out."""

import re
from collections import Counter

from mathmark.papers.blocks import Document, Referent
from mathmark.papers.formats.latex.switches import STYLES
from mathmark.papers.formats.latex.tokens import Stream, TexToken, Tokens, made, written
from mathmark.papers.references import REFERENCE

_FLOATS = {"figure": "Figure", "table": "Table", "wrapfigure": "Figure"}
_EQUATIONS = ("equation", "multline", "align", "gather", "eqnarray")
_LABEL = re.compile(r"\\label\s?\{([^{}]*)\}")
_UNNUMBERED = re.compile(r"\\(?:nonumber|notag)\b")
_TAG = re.compile(r"\\tag\*?\{([^{}]*)\}")
_ANSWER = re.compile(r"\\(?:answer|fillin)|\\begin\{formarkers")


def list_style(option: str) -> str:
    """1, a, A, i or I, from a list's option such as [(a)] or [label=\\roman*.]; empty where it does not say."""
    if found := re.search(rf"\\({'|'.join(STYLES)})", option):
        return STYLES[found[1]]
    found = re.search(r"(?<![\w=\\])([1aAiI])(?![\w=])", option.split(",")[0])
    return found[1] if found and "=" not in option.split(",")[0] else ""


class Numbering:
    def __init__(self, document: Document, tokens: Tokens) -> None:
        self._targets = document.targets
        self._counts: Counter[str] = Counter()
        self._wanted = {found["key"] for found in REFERENCE.finditer(written(tokens))}

    def counts(self, begin: TexToken) -> bool:
        is_an_equation = begin.name in _EQUATIONS and "*" not in begin.text
        return (is_an_equation or begin.name in _FLOATS) and not begin.place.is_numbered

    def numbered(self, begin: TexToken, body: Tokens) -> Tokens:
        """An equation or a float, showing its number if the paper refers to it."""
        begin = begin._replace(place=begin.place._replace(is_numbered=True))
        end = begin._replace(kind="end", text=begin.text.replace("begin", "end", 1))
        if begin.name in _FLOATS:
            return self._float(body, begin) or [begin, *body, end]
        shown, found = [begin], dict[str, str]()
        for row in [body] if begin.name in ("equation", "multline") else _rows(body):
            source, tag = written(row), _TAG.search(written(row))
            self._counts["equation"] += not (tag or _UNNUMBERED.search(source))
            number = tag[1] if tag else str(self._counts["equation"])
            keys = self._wanted.intersection(_LABEL.findall(source))
            found |= dict.fromkeys(keys, number)
            ending = f"\\tag{{{number}}}\\\\" if keys and not tag else "\\\\"
            shown += [*row, *made(ending, row[-1].place if row else begin.place)]
        shown[-1] = end
        self._targets |= {key: Referent("equation", number, _quoted(shown)) for key, number in found.items()}
        return shown

    def _float(self, body: Tokens, begin: TexToken) -> Tokens:
        source, noun = written(body), _FLOATS[begin.name]
        self._counts[noun] += "\\caption" in source
        keys = self._wanted.intersection(_LABEL.findall(source))
        if not keys and "\\includegraphics" not in source:
            return []
        stream, shown, caption = Stream(body), Tokens(), Tokens()
        stream.option()
        for _ in range(2 * (begin.name == "wrapfigure")):
            stream.argument()
        for token in stream:
            if token.name == "caption":
                stream.option()
                caption = [*made(f"\n{noun} {self._counts[noun]}: ", token.place), *stream.argument()]
            elif token.name == "label":
                stream.argument()
            elif token.name != "centering" and (shown or token.kind != "space"):
                shown.append(token)
        while shown and shown[-1].kind == "space":
            shown.pop()
        self._targets |= dict.fromkeys(keys, Referent(noun, str(self._counts[noun]), _quoted([*shown, *caption])))
        return [*made("\n", begin.place), *shown, *caption, *made("\n", begin.place)]


def _quoted(tokens: Tokens) -> str:
    """What another question is shown of it, which is nothing if it holds an answer."""
    text = _LABEL.sub("", written(tokens))
    return "" if _ANSWER.search(text) else text


def _rows(body: Tokens) -> list[Tokens]:
    rows: list[Tokens] = [[]]
    depth = 0
    for token in body:
        depth += (token.kind in ("begin", "open")) - (token.kind in ("end", "close"))
        if depth == 0 and token.name == "\\":
            rows.append([])
        else:
            rows[-1].append(token)
    return rows
