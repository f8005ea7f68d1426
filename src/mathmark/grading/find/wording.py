"""The turns of phrase that tell an answer from the words around it, and the sentences that they stand in."""

import re
from itertools import pairwise

from mathmark.grading.patterns import any_of, lazy

CONCLUSION = any_of("so, thus, therefore, hence, consequently, finally, conclusion, conclude, in summary, altogether")
HEDGE = any_of("or, maybe, perhaps, possibly, probably, alternatively, else, otherwise, if not")
RETRACTION = lazy(
    any_of(
        "wait, actually, hold on, oops, sorry, mistake[ns]?, error, wrong, incorrect, correction, corrected, withdraw, "
        r"scratch that, second thoughts?, re-?(?:check|comput|calculat|consider|do|examin|evaluat)\w*, not right, "
        "not correct, too hasty, forgot, overlooked, miscounted"
    )
    + r"|\bno[,:!]",
    re.IGNORECASE,
)
# What follows a value that is being ruled out.
REJECTION = lazy(
    r"[\s$*}\\)\]]*(?:(?:is|are|would be) (?:\w+ly )?(?:wrong|incorrect)"
    r"|(?:(?:is|are) (?:\w+ly )?not|isn['’]t|can(?:no|['’])t be) (?:right|correct|it\b|(?:the|my) (?:\w+ )?answer))"
)
VERDICT = lazy(r"\W*(?:yes|no|true|false)\**(?:[,.!:;]| [-–—]|\s*\n)", re.IGNORECASE)
PART_LABEL = lazy(r"(?:^|[\s*])(?:\(?[b-h]\)|\((?:[2-9]|ii+|iv)\)|[Pp]art \(?[b-hB-H2-9]\b)")
# As in a prompt's "put it in \boxed{answer}", which replies copy.
PLACEHOLDER = lazy(r"(?:\\\w+\{)?[<\[{\s]*(?:(?:your |final )*answer(?: here)?|\.\.\.|\?)?[>\]}\s\".]*", re.I)

_MARKUP = lazy(r"\\(?:text\w*|q?quad|displaystyle|(?:begin|end)\{\w+\*?\})|\\[\[\](),;\\ ]|[$*{}&#]")
_FULL_STOP = r"(?<!\b[A-Za-z]\.[A-Za-z])(?<!\.\.)(?<!\bsq)(?<!\bapprox)(?<!\\right)(?<!^[A-J])(?<![:*] [A-J])\."
_SENTENCE_END = lazy(
    rf"""(?:(?=\.){_FULL_STOP}|\?|!(?<=[a-z]{{3}}!))(?:[*"'”$)]|\s?\\[\])])*+"""
    r"(?:[ \t]+(?=[^\d\s]|\d+ [a-z]{2}|\d+ ?[-+*/x×] ?\d)|\s*\n|(?<=[\]$])(?=[A-Z]))|\n"
)
_ALIGNED = lazy(r"\\begin\{(align\*?|aligned|eqnarray\*?)\}(.{0,2000}?)\\end\{\1\}", re.DOTALL)
_DISPLAY = lazy(r"\\\[.{0,2000}?\\\]|\$\$[^$]{1,2000}\$\$|\\begin\{(\w+\*?)\}.{0,2000}?\\end\{\1\}", re.DOTALL)
_LIST = lazy(r":\**\s*\n((?:[^\S\n]*[-*•] .{1,80}(?:\n|$)){2,})")
_BULLET = lazy(r"\n[^\S\n]*[-*•] +(?=\S)")
_RUNS_ON = lazy(
    r"(:\**|\b(?:is|are|be|by|and|or)|[=,+])[ \t]*\n\s*"
    r"|([a-z]{2}) *\n\s*(?=\\\[|\$\$)|\n\s*(?=(?:and|or|where|which|with|for|since|\+) )"
)


def plain(text: str) -> str:
    """In lower case and on one line, without delimiters or emphasis."""
    return " ".join(_MARKUP.sub(" ", text).lower().split())


def sentences(text: str) -> list[str]:
    """Split at full stops and line ends, keeping a display or list with the words that lead to it."""
    text = _DISPLAY.sub(lambda display: " ".join(display[0].split()), _ALIGNED.sub(_as_lines, text))
    text = _RUNS_ON.sub(r"\1\2 ", _BULLET.sub("\n", _LIST.sub(_inline_list, text)))
    ends = [0, *(end.end() for end in _SENTENCE_END.finditer(text)), len(text)]
    pieces = (text[start:end].strip() for start, end in pairwise(ends))
    return [piece for piece in pieces if any(map(str.isalnum, piece)) or "∞" in piece or "∅" in piece]


def _inline_list(bullets: re.Match[str]) -> str:
    items = (line.strip()[2:].rstrip(".,;") for line in bullets[1].splitlines())
    return f": {', '.join(items)}\n"


def _as_lines(aligned: re.Match[str]) -> str:
    """One sentence for each equation, with the rows that continue it."""
    rows = " ".join(aligned[2].replace("&", "").split())
    if "matrix" in rows or "cases" in rows:
        return f" {rows} "
    return " " + re.sub(r"\\\\ ?(?:\\q?quad ?)?(?=[-+=]|\\approx)", "", rows).replace("\\\\", ".\n") + " "
