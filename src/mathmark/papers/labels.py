"""The label that a block begins with, such as "Exercice 3", "(b)" or "Solution:", in any language."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from mathmark.papers import words
from mathmark.papers.blocks import BLANK, Block, Kind
from mathmark.papers.text import COLOURED, MATHS, RESULT_AT_THE_RIGHT, is_task, masked, prose, word_count

_ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ROMAN = [tens + units for tens in ("", "x", "xx") for units in _ROMAN_UNITS][1:]
_HAN = [tens + units for tens in ("", "十", "二十") for units in ("", *"一二三四五六七八九")][1:]
_LATIN, _CYRILLIC = "abcdefghijklmnopqrstuvwxyz", "абвгдежзиклмн"
# Each way of counting, under its first label.
STYLES: dict[str, list[str]] = {
    each[0]: list(each)
    for lower in (_LATIN, _ROMAN, _CYRILLIC)
    for each in (list(lower), [label.upper() for label in lower])
} | {each[0]: list(each) for each in (_HAN, "①②③④⑤⑥⑦⑧⑨⑩", "αβγδεζηθ", "アイウエオカキク")}

_WORD = r"[^\W\d_]{1,24}"
_NUMBER = r"\d{1,3}(?:\.\d{1,3})*"
# With its section's letter in front, as in B3.
_LETTERED = rf"(?:[A-HPT]\.?)?{_NUMBER}"
_SIGN = r"(?:\s|\$?\\(?:big)?star\$?|[★☆†]|\\S\b|§)*"
_NUMERO = r"(?:[Nn]\s*(?:[°º]|\\(?:textsuperscript|up)\so|\$\^[^$]{1,9}\$)|[Nn](?:[or]|um)?\.|\\[Nn]o\b|№|\\?\#)"
_WORDED = re.compile(
    rf"""{_SIGN}[\[【]?(?:
        第\s*(?P<han>\d+|[一二三四五六七八九十]+)\s*(?P<unit>部分|[题題問问部])
      | (?P<before>\d{{1,2}})(?:\.|\.?[ªºa]|[ ](?=[a-zа-я])|\$\^\{{?a\}}?\$)\s*(?P<noun>{_WORD})(?=\s*(?:$|[:.(\[–—-]))
      | (?P<word>{_WORD}(?:\s+{_WORD}){{0,3}}?)\.?\s*(?:{_NUMERO}\s*)?
        (?:(?P<number>(?:(?<=\s)[A-H]\.?)?{_NUMBER})(?![\d,]\d|\d)|(?<=\s)\(?(?P<letter>[IVX]{{1,4}}|[A-Za-z])(?![\w'’])\)?
          |(?<=[题題問])(?P<numeral>[一二三四五六七八九十]+))
    )[\]】]?(?P<stop>\s*(?:[.:)：．、]|[-–—]+(?=\s))+)?""",
    re.VERBOSE,
)
# Its number may be a counter that LaTeX keeps by itself.
_UNNUMBERED = re.compile(
    rf"{_SIGN}(?P<word>{_WORD})(?:\s*\\(?:the\w+|arabic \w+)\.?)*(?:\s*[.:]|(?=\s*(?:$|[(\[–—-]|\d+ )|\s\s))"
)
_BARE = re.compile(
    rf"""{_SIGN}(?:-\s+)?(?:(?P<circled>[①-⑩])
      | (?P<open>[(（\[])?\s?(?P<label>{_LETTERED}|[ivx]{{2,5}}|[IVX]{{2,5}}|[一二三四五六七八九十]{{1,3}}|[^\W\d_])
        (?:\$\^[^$]{{1,9}}\$)?\\?(?P<stop>\s?[°º]?[)）\]]\.?|\.[-)]|[．、]|[.:/°º](?!\d|[^\W\d]\.)|\s[-–—](?=\s))?)""",
    re.VERBOSE,
)
_RUN_IN = re.compile(
    rf"[\s–—-]*[\[【(]?(?P<words>{_WORD}(?:[ \t]+{_WORD}){{0,3}}?)"
    r"(?P<stop>\s*[.:：\]】)]+|[ \t–—-]*(?:\n|$)|(?<=[解证])\s)"
)
_EMPHASIS = re.compile(r"\\(?:text(?:bf|it|sc|sl)|emph|bf|it|sc|em|fbox|u(?:nder)?line|[Ll]arge)|[*_]|<(?:b|i|strong)>")
_ARRANGING = re.compile(r"\\(?:begin|end)\{(?:center|flushleft)\}|\\centerline|\\par\b")
_FIRST_PARTS = ("a)", "a.", "i)", "1)", "а)")
# A line, or the rest of one from where an answer may be given in passing.
_LINE = re.compile(r"(?:^|(?<=[.?] )|(?<=X )|(?=\\hfill))(?=(.+))", re.MULTILINE)
_WRITING_SPACE = re.compile(
    rf"[\s$]*(?:\\?_\\?_|\.\.\.|…|{BLANK}|\\(?:underline\{{\\h|rule|hrulefill|dotfill|hspace|[a-z]+box\["
    r"|(?:fbox|framebox|boxed)\{\s*\\(?:rule|[hv]?phantom|hspace|parbox|begin)))"
)
_FOR_MARKERS: list[tuple[Kind, words.Words]] = [
    ("solution", words.SOLUTION), ("answer", words.ANSWER), ("rubric", words.RUBRIC), ("solution", words.KEY),
]  # fmt: skip
_BOLD = re.compile(r"(?s)\*\*[^*]+\*\*|(?:\\\w+\s*)*(?:(?:\\textbf\{|\{\s*\\(?:bf|[Ll]arge)).*\}|\\(?:bf|[Ll]arge).*)")
_LIKELY_START = re.compile(r"\s*(?:$|\n|[(\[（$\\]|[^\W\da-zа-я_](?![A-Z]))")


class Label(NamedTuple):
    # Folded; empty for a bare number or letter.
    word: str
    printed: str
    # Where it ends in the block's text.
    end: int
    # Its brackets or stop, which tell "(1)" from "1.".
    shape: str = ""


@lru_cache(maxsize=4096)
def counts_of(printed: str) -> dict[str, int]:
    """What a label may count, by style: "i" is the ninth letter or the first roman numeral."""
    if re.fullmatch(_LETTERED, printed):
        return {"1": int(re.findall(r"\d+", printed)[-1])}
    return {style: labels.index(printed) + 1 for style, labels in STYLES.items() if printed in labels}


def label_in(style: str, count: int) -> str:
    labels = STYLES.get(style, [])
    return labels[count - 1] if 0 < count <= len(labels) else str(count)


@lru_cache(maxsize=4096)
def typed_label(text: str, *, is_heading: bool = False) -> Label | None:
    start = masked(text[:300])
    stands_out = is_heading or bool(_EMPHASIS.search(text[: len(start) - len(start.lstrip())]))
    if found := _WORDED.match(start):
        word = " ".join(words.folded(found["unit"] or found["noun"] or found["word"]).split())
        printed = found["han"] or found["before"] or found["number"] or found["letter"] or found["numeral"]
        is_known = any(word in each for each in (words.QUESTION, words.SECTION, words.PART, words.VERSION))
        rest = start[found.end() :]
        is_apart = found["stop"] or (_LIKELY_START.match(rest) and (is_known or not rest.strip()))
        is_a_noun = found["noun"] and not (stands_out and found["noun"].islower() and found["stop"])
        is_label = is_known or not (is_a_noun or found["letter"] or len(word) < 2)
        # In "Answer. 2" the number is the answer.
        between = text[found.end("word") : found.end() - len(found["stop"] or "") - len(printed)]
        is_label = is_label and not ((word in words.SOLUTION or word in words.ANSWER) and re.search(r"[.}*]", between))
        if is_label and (stands_out or is_apart or found["unit"]) and counts_of(printed):
            return Label(word, printed, found.end())
    if stands_out and (found := _UNNUMBERED.match(start)) and found["word"] in words.QUESTION and found["word"][2:]:
        return Label(words.folded(found["word"]), "", found.end())
    found = _BARE.match(start)
    if found is None or not counts_of(printed := found["circled"] or found["label"]):
        return None
    stop, rest, is_number = (found["stop"] or "").strip(), text[found.end() :], printed[-1].isdecimal()
    if found["open"]:
        is_label = stop.startswith((")", "）")) or (stop == "]" and is_number)
    elif not stop:
        is_alone = is_heading or (stands_out and rest.startswith(("}", "*"))) or re.match(r" ?\([a-z]\)", rest)
        is_all = printed.isupper() and stands_out and not masked(rest).strip()
        is_label = bool(found["circled"] or (is_number and is_alone) or is_all)
    elif stop in (":", "/", "-", "–", "—"):
        is_label = is_number and (stands_out or stop != ":")
    else:
        is_label = stop != "." or is_number or not start[found.end() :][:1].strip()
    shape = "[]" if found["open"] == "[" else "()" if found["open"] else ")" if ")" in stop else "."
    return Label("", printed, found.end(), shape) if is_label else None


def label_of(block: Block) -> Label | None:
    """Where the markup numbers a block, only a label that repeats that is one: "Double 4." is text."""
    label, frame = typed_label(block.text, is_heading=bool(block.level)), block.opens
    if label is None or frame is None or frame.kind == "box" or (frame.kind == "item" and not frame.label):
        return label
    if label.word:
        return label if label.word in words.QUESTION and frame.label in ("", label.printed) else None
    fits = ")" in label.shape if frame.kind == "part" else label.printed.isdecimal() and label.shape in (".", ")")
    return label if fits and not frame.label else None


def unlabelled(block: Block) -> str:
    return after(block.text, label.end) if (label := label_of(block)) else block.text


def without_bonus_label(text: str) -> str:
    found = re.match(rf"\s*[(\[]?(?P<words>{_WORD}(?:[ -]{_WORD}){{0,2}})(?: \d)?[.:!)\]]*", masked(text[:80]))
    return after(text, found.end()) if found and is_bonus_label(words.folded(found[0].strip())) else text


@lru_cache(maxsize=4096)
def run_in(text: str, *, is_heading: bool = False) -> tuple[Kind, str, int] | None:
    """For a block that begins "Solution:" or the like: its role, that word, and where the words end."""
    start = masked(text[:200])
    indent = len(start) - len(start.lstrip())
    stands_out = is_heading or bool(_EMPHASIS.search(text[:indent]))
    if (label := typed_label(text, is_heading=is_heading)) and label.word:
        word, end = label.word.split()[0], label.end
    elif found := _RUN_IN.match(start):
        said = re.sub(r" (?:of|to) th(?:e|is) (?:problem|exercise|question)", "", words.folded(found["words"]))
        word, end = " ".join(each for each in said.split() if each not in words.QUALIFIER), found.end()
        is_mid_sentence = found["words"][0].islower() and ":" not in found["stop"] and found[0].strip() != "sol)"
        if not stands_out and (is_mid_sentence or (word in words.PROOF and not word.isascii())):
            return None
    elif stands_out and (found := re.match(rf"{_WORD}(?=[}}*_]++(?! *[a-z]))", text[indent:])):
        word, end = found[0], indent + found.end()
    else:
        return None
    if _WRITING_SPACE.match(text[end:].lstrip("}*: ")) or _WRITING_SPACE.search(text[indent:end].lstrip()[len(word) :]):
        return None
    kind = next((kind for kind, known in _FOR_MARKERS if word in known and word != "key"), None)
    return None if kind is None else (kind, word, end)


def is_bonus_label(said: str) -> bool:
    found = words.BONUS.begin(said := said.lstrip("([ "))
    return bool(found and re.match(r"(?: \w+)?(?: \d)?\s*(?:$|[:.!(\[)\]–—-])", said[found.end() :]))


def is_called_a_key(file_name: str) -> bool:
    said = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+", " ", file_name.rpartition(".")[0]).split()
    named = [each for each in said if each in words.KEY or each in words.SOLUTION or each == "cor"]
    return any(each not in words.PROOF for each in named)


def is_an_or(text: str) -> bool:
    """A line that says no more than "OR", and stands out."""
    bare = masked(text).strip("-–—()[] \n")
    return bare.replace("ʼ", "") in words.OR and (not bare.islower() or bare != text.strip())


def is_title(text: str) -> bool:
    """A short paragraph that is all in bold, or that says no more than "Solutions"."""
    bare = text.strip().rstrip(":").removesuffix("\\\\")
    is_short = 0 < word_count(text) < 10 and "$" not in text and not is_task(text) and not prose(text).endswith(".")
    return prose(text).strip(":. ") in words.KEY or (
        is_short and bool(_BOLD.fullmatch(_ARRANGING.sub("", bare).strip()))
    )


def after(text: str, end: int) -> str:
    """What follows a label, without the end of the label's emphasis."""
    label, rest = text[:end], text[end:]
    for sign in ("**", "__", "*", "_"):
        if label.count(sign) % 2:
            rest = rest.replace(sign, "", 1)
            break
        label = label.replace(sign, "")
    unclosed = label.count("{") - label.count("}")
    depth, kept = 0, []
    for piece in re.split(r"(\\.|[{}])", rest):
        depth += (piece == "{") - (piece == "}")
        if depth < 0 < unclosed:
            depth, unclosed = 0, unclosed - 1
        else:
            kept.append(piece)
    return re.sub(r"\A(?:\s|\\q?quad\b|\\[ ,;]|~|[:：]|\.(?=\s)|[-–—]+(?= [^\W\d]))+", "", "".join(kept))


def _may_be_an_answer(text: str, above: str) -> bool:
    if (found := run_in(text)) and found[1] not in words.PROOF:
        return ":" in text[: found[2]] and bool(re.match(r"[\s*}]*(?:[$\d-]|\\\()", text[found[2] :]))
    return bool(RESULT_AT_THE_RIGHT.match(text) or (COLOURED.match(text) and above.rstrip().endswith((".", "?"))))


def cut_at_labels(block: Block) -> Iterator[Block]:
    """A label can begin any line of a paragraph, or follow another label."""
    if block.text.startswith(("```", "~~~", "|")):
        yield block
        return
    frame, first = block.opens, typed_label(block.text)
    is_numbered = frame and (frame.kind == "question" or frame.label) and frame.kind != "option"
    if is_numbered and first and not first.word and first.printed + first.shape[-1:] in _FIRST_PARTS:
        yield replace(block, text="", last_line=block.line, blanks=())
        block = replace(block, opens=None, gap="")
    hidden = MATHS.sub(lambda found: "X" * len(found[0]), block.text)
    starts, depth = [0], 0
    for line in _LINE.finditer(hidden):
        text, above = block.text[line.start() : line.start() + 300], hidden[max(line.start() - 60, 0) : line.start()]
        if above[-1:] not in ("", "\n"):
            follows_text = depth <= 0 and not block.level and word_count(block.text[starts[-1] : line.start()])
            starts += [line.start()] * bool(follows_text and _may_be_an_answer(text, above))
            continue
        label = typed_label(text, is_heading=bool(block.level))
        is_loose, depth = depth <= 0, depth + line[1].count("\\begin{") - line[1].count("\\end{")
        is_wrapped = re.search(r"[^\n]{50}[a-zа-я,] ?\n\Z", above)
        is_beside_an_or = is_an_or(line[1]) or is_an_or(above.rstrip().rpartition("\n")[2])
        is_apart = label or is_beside_an_or or run_in(text) or _may_be_an_answer(text, above)
        if line.start() and is_loose and not (block.level or is_wrapped) and is_apart:
            starts.append(line.start())
        end = label.end if label else found[2] if (found := run_in(text)) else 0
        while (
            end
            and is_loose
            and (inner := typed_label(text[end:].lstrip("*} ")))
            and ")" in inner.shape
            and not inner.word
        ):
            if inner.printed not in ("a", "i", "а", "1") and text[:end].strip("*{ ").startswith("("):
                break
            end = len(text) - len(text[end:].lstrip("*} "))
            starts.append(line.start() + end)
            end += inner.end
    blanks, gap = list(block.blanks), block.gap
    for start, end in zip(starts, [*starts[1:], len(block.text)], strict=True):
        piece = block.text[start:end]
        count = len(re.findall("[\ue000-\ue002]", piece))
        line_number = min(block.line + block.text.count("\n", 0, start), block.last_line)
        last = block.last_line if end == len(block.text) else line_number + piece.rstrip().count("\n")
        own = replace(block, text=piece.rstrip(), line=line_number, last_line=last, blanks=tuple(blanks[:count]))
        yield replace(own, gap=gap, opens=None, starts_page=False, level=0, doubt="") if start else own
        blanks, gap = blanks[count:], piece[len(piece.rstrip()) :]
