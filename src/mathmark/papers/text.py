"""A block's text without its markup, whether that is LaTeX's, Markdown's or Typst's, and what the text does."""

import re
from functools import lru_cache
from textwrap import dedent

from mathmark.papers import words

MATHS = re.compile(
    r"(?<!\\)\$\$.+?\$\$|(?<!\\)\$.+?(?<!\\)\$|(?<!\\)\\\[(?:(?!(?<!\\)\\\[).)*?\\\]|\\\((?:(?!\\\().)*?\\\)"
    r"|\\begin\{(align|equation|gather|eqnarray|multline|displaymath)\*?\}.*?\\end\{\1\*?\}",
    re.DOTALL,
)
PICTURE = re.compile(r"\\includegraphics\*?(?:\[[^\]]*\])?\{[^{}]*\}|!\[[^\]]*\]\([^)]*\)|<img\s[^<>]*>")
EXHIBIT = re.compile(rf"{PICTURE.pattern}|\\begin\{{(?:tikz|tabular|figure|table|pspicture)|^\|.*\||^```", re.MULTILINE)
COLOURED = re.compile(r"[\s{]*(?:\\(?:text)?color(?:\[\w+\])?\{(?!black)|<(?:span|font|p)[^<>]*color)")
RESULT_AT_THE_RIGHT = re.compile(r"\\hfill[\s{]*(?:\[\s*\$(?!\d+\$ ?\w)|\$\s*(?:\\left)?\[)")
COMMAND = re.compile(r"\\([A-Za-z]+)")

_GROUP = r"\{(?:[^{}]|\{[^{}]*\})*\}"
_MARKUP = re.compile(
    rf"""\\(?:[hv]space\*?|(?:text)?color|colorbox|parbox|raisebox|label|fontfamily)(?:\[[^\]]*\])*{_GROUP}
    | \\(?:fontsize|rule|fcolorbox)(?:\[[^\]]*\])?{_GROUP}{_GROUP} | \\[hv]skip\s?-?[\d.]+\s?[a-z]{{2}}
    | \\(?:makebox|framebox)(?:\[[^\]]*\])* | \\\\\*?(?:\[[^\]]{{0,12}}\])?
    | \\begin\{{minipage\}}(?:\[\w\])*{_GROUP} | \\begin\{{multicols\*?\}}{_GROUP}
    | \\(?:begin|end)\{{(?:center|flush\w+|minipage|multicols|quote|framed|shaded|mdframed|[Ll]arge|small)\*?\}}
    | \\(?:text(?:bf|it|sf|sc|rm|up|sl|tt|normal)?|emph|underline|uline|[mhf]box|bf|it|sf|sc|sl|em|rm|[a-z]{{2}}series
        | [a-z]{{2}}shape|[a-z]{{2}}family|normalfont|[Ll]arge|LARGE|[Hh]uge|small|(?:normal|footnote|script)size
        | (?:no)?indent|q?quad|hfill?|par|newline|selectfont|strut|enspace|enskip|centering|centerline|raggedright
        | marginpar|null|heiti|kaishu|songti)(?![A-Za-z])
    | \\[ ,;:!/] | (?<!\\)[{{}}~*_] | </?(?:b|i|u|em|strong|span|font|center|br|p|div)\b[^<>]*> | &nbsp; | &emsp;""",
    re.VERBOSE,
)
_ACCENT = re.compile(r"""\\['`^"~]\{?\\?([A-Za-z])\}?|\\[ck][ {]([A-Za-z])\}?|\{\\['`^"~]([A-Za-z])\}""")
_SYMBOL = re.compile(
    r"(?<![\\A-Za-z])[A-Za-z]|[=<>^]|\\(?!times|sum|square|Box|bullet|(?:big)?star|q?quad|h?space|text)[a-z]"
)
_ENVIRONMENT = re.compile(
    r"\\begin\{tabular\}\{(?:[^{}]|\{[^{}]*\})*\}|\\(?:begin|end)\{(?!minipage|multicols)[^{}]*\}"
)
_SENTENCE_END = re.compile(
    r"(?<=[.?!])(?<!\b[a-z]\.[a-z]\.)(?<!^\d\.)\s+(?![a-zа-я])|(?<=。)|\n\s*\n|\\\\|\\item\b|\n\s*(?:[-*]|\d+\.) "
)
_FRAME = re.compile(r"\\(?:begin|end)\{(?:center|itemize|description|flush\w+|quote)\}|\\hrulefill")
_HOW_TO_ANSWER = re.compile(
    r"radian|degree|decimal|significant|exact (?:answer|value|form)|answers? exactly"
    r"|simplest|lowest|nearest|denot|notation|arrondi|rund|redond"
)
_DATE = re.compile(r"\d{4}|\d\.\d+\.\d|\d:\d\d|\byou|deadline|\d ?[ap]m\b")
_ORDINAL = re.compile(r"\$\d*\^\{?(?:\\[a-z]+\{?\s*)?[a-zè]{0,4}\}*\$")
TABLE = re.compile(r"(?:^\|.*?\|[ \t]*(?:\n|\Z))+|\\begin\{(tabular[x*]?|array)\}.*?\\end\{\1\}", re.S | re.M)
DRAWING = re.compile(r"```.*?```|\\begin\{(\w*picture|verbatim|lstlisting|minted|asy)\}.*?\\end\{\1\}", re.DOTALL)


def masked(text: str) -> str:
    """With spaces in place of fonts and spacing, so that a position in it is one in the text."""
    text = _ACCENT.sub(lambda found: (found[1] or found[2] or found[3]).ljust(len(found[0]), "ʼ"), text)
    return _MARKUP.sub(lambda found: " " * len(found[0]), text)


@lru_cache(maxsize=4096)
def prose(text: str) -> str:
    """Its words alone, folded for `words`."""
    text = PICTURE.sub(" ", MATHS.sub(lambda found: f" {_number(found[0])} ", text))
    return " ".join(words.folded(COMMAND.sub(" ", masked(_ENVIRONMENT.sub(" ", text)))).split())


def _number(maths: str) -> str:
    found = re.fullmatch(r"(?:\$|\\\()([\d.,]+)(?:\$|\\\))", maths)
    return found[1] if found else ""


def word_count(text: str) -> int:
    return len(re.findall(rf"[{words.UNSPACED}]{{1,2}}|[^\W\d_]{{2,}}", prose(text)))


def has_maths(text: str) -> bool:
    """A formula that stops at its equals sign is for the student to fill in."""
    formulae = (found[0] for found in MATHS.finditer(text) if not _ORDINAL.fullmatch(found[0]))
    return any(_SYMBOL.search(each) and not each.rstrip("$\\)] ").endswith("=") for each in formulae)


def is_task(text: str) -> bool:
    return "?" in prose(text) or bool(words.TASK.search(prose(text)))


def is_empty(text: str) -> bool:
    return not masked(text).strip()


def sentences(text: str) -> list[tuple[str, str]]:
    """Each sentence, and the gap to put after it."""
    hidden, start, found = text, 0, []
    for whole in (MATHS, TABLE, DRAWING, PICTURE):
        hidden = whole.sub(lambda each: "X" * len(each[0]), hidden)
    for end in _SENTENCE_END.finditer(hidden):
        found.append((text[start : end.start()].strip(), end[0] if end[0] in (" ", "") else "\n"))
        start = end.end()
    return [*found, (text[start:].strip(), "")]


def for_the_model(text: str, *, is_opening: bool = False) -> str:
    """The sentences of a text outside the questions that are not for the exam room. A cover's need a reason to stay."""
    is_rules = len(set(re.findall(words.ROOM.pattern, prose(text)))) > 1
    is_cover = is_opening and not has_maths(text) and (is_rules or not words.DEFINING.search(prose(text)))
    kept: list[str] = []
    for sentence, gap in sentences(_FRAME.sub("\n\n", text)):
        said = prose(sentence)
        has_numbers = len(re.findall(r"\b\d+\b", said)) > is_opening
        has_data = has_numbers and word_count(sentence) > 5 and not _DATE.search(said)
        sets_out = bool(has_data or words.TASK.begin(said)) and not (is_rules and (is_opening or not has_data))
        is_a_sentence = word_count(sentence) > 1 and (not is_opening or said.endswith((*".?:。",)))
        if words.ROOM.search(said) or is_cover:
            is_wanted = bool(_HOW_TO_ANSWER.search(said)) or (sets_out and is_a_sentence)
        else:
            is_wanted = is_a_sentence or bool((kept or not is_opening) and EXHIBIT.search(sentence))
        is_about_marks = re.search(rf"\d ?{words.MARKS.pattern}", said) or words.FAREWELL.begin(said)
        is_choice = words.CHOOSE.search(said) and (words.QUESTIONS.search(said) or words.ALL.search(said))
        is_an_equation = re.search(r"[a-z)] ?= ?[-\d(a-z]", said) and "[" not in said
        is_wanted = is_wanted and not is_about_marks and bool(_HOW_TO_ANSWER.search(said) or not is_choice)
        if is_wanted or is_an_equation or has_maths(sentence):
            kept.append(balanced(sentence) + gap)
    return tidy("".join(kept))


def tidy(text: str) -> str:
    first, _, rest = text.strip().partition("\n")
    return f"{first}\n{dedent(rest)}".strip()


def balanced(text: str) -> str:
    """Without the halves of groups and environments that began or end in another question."""
    if "```" in text:
        return text
    opened: list[re.Match[str]] = []
    loose: list[re.Match[str]] = []
    for found in re.finditer(r"\\(?P<side>begin|end)\{(?P<name>[^{}]*)\}(?:\[\w+\])?|\\.|[{}]", text):
        if found["side"] == "begin" or found[0] == "{":
            opened.append(found)
        elif found["side"] or found[0] == "}":
            place = next((n for n in reversed(range(len(opened))) if opened[n]["name"] == found["name"]), None)
            loose += [found] if place is None else opened[place + 1 :]
            del opened[len(opened) if place is None else place :]
    for found in sorted([*loose, *opened], key=lambda each: -each.start()):
        before, after = text[: found.start()], text[found.end() :]
        if found["side"] == "begin":
            after = re.sub(rf"\A(?:\[[^\]]*\]|{_GROUP})*", "", after)
        elif found[0] == "{":
            before = re.sub(rf"\\[A-Za-z]+(?:\[[^\]]*\]|{_GROUP})*\Z", "", before)
        text = before + after
    return text
