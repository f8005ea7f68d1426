"""Commands that hold an answer, which must not become text."""

import re

from mathmark.papers.blocks import BLANK, BLANK_LINE, END_BLANK, NO_BLANK
from mathmark.papers.formats.building import Builder
from mathmark.papers.formats.latex import vocabulary
from mathmark.papers.formats.latex.tokens import LENGTH, Stream, TexToken, Tokens, made, written


def take_answer(token: TexToken, stream: Stream, out: Builder) -> bool:
    """Whether it was such a command."""
    name = token.name
    if name in ("fillin", "answerline", "paren"):
        if name == "paren" and (following := stream.peek()) and following.kind == "open":
            return False
        given = written(stream.option())
        if name == "fillin":
            stream.option()
        add_blank(out, given, BLANK if name == "fillin" else END_BLANK)
    elif name == "wordChoice":
        options = re.findall(r"\\choice(\[correct\])?\{((?:[^{}]|\{[^{}]*\})*)\}", written(stream.argument()))
        out.add(f"[choose: {' / '.join(text for _, text in options)}] ")
        add_blank(out, " or ".join(text for is_right, text in options if is_right), NO_BLANK)
    elif name == "rubric" or vocabulary.holds_an_answer(name):
        _answer_command(token, stream, out)
    else:
        return False
    return True


def _answer_command(token: TexToken, stream: Stream, out: Builder) -> None:
    option, given = written(stream.option()), stream.group()
    kind = "rubric" if token.name == "rubric" else vocabulary.answer_command(token.name)
    if given is not None and LENGTH.fullmatch(written(given)) and token.name != "answer":
        given = stream.group() or []
    if given is None:
        # Like \item, it holds what follows.
        if not re.search("space|box|line|blank", token.name.lower()):
            out.cut()
            out.add(f"\\textbf{{{kind.title()}:}}")
    elif kind != "answer" or any(each.kind == "begin" and each.name in vocabulary.LISTS for each in given):
        enclose(stream, "rubric" if kind == "rubric" else "solution", given, token)
    else:
        if tolerance := re.search(r"tolerance\s*=\s*([\d.]+)", option):
            out.note(tolerance=tolerance[1])
        add_blank(out, written(given), END_BLANK)


def enclose(stream: Stream, name: str, tokens: Tokens, at: TexToken) -> None:
    begin, end = made(f"\\begin{{{name}}}\\noindent", at.place), made(f"\\end{{{name}}}", at.place)
    stream.push([*begin, *tokens, *end])


def add_blank(out: Builder, answer: str, sign: str) -> None:
    if answer.strip():
        out.blank(answer.strip(), sign)
    else:
        out.add(BLANK_LINE if sign == BLANK else "")
