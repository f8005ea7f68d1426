"""Standardise a problem's text without rewriting its maths, and tell what kind of text a cell holds."""

import re
import unicodedata

_SAME_AS = {
    " ": "\xa0\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000",
    "\n": "\x0b\x0c\x85\u2028\u2029",
    "'": "‘’‚‛",
    '"': "“”„‟",
    "-": "‐‑‒–−﹣",
    "—": "―",
    "": "\xad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff",
}
_CONTROLS = [*range(0x09), *range(0x0E, 0x20), *range(0x7F, 0xA0)]
_FULL_WIDTH = range(0xFF01, 0xFF5F)
_REPLACEMENTS = {
    **{chr(code): "" for code in _CONTROLS},
    **{chr(code): chr(code - 0xFEE0) for code in _FULL_WIDTH},
    **dict(zip("ﬀﬁﬂﬃﬄ", ["ff", "fi", "fl", "ffi", "ffl"], strict=True)),
    **{character: plain for plain, characters in _SAME_AS.items() for character in characters},
}
_REPLACEABLE = re.compile(f"[{re.escape(''.join(_REPLACEMENTS))}]")

# In JSON or Python, \frac with one backslash is a form feed and "rac".
_SWALLOWED_COMMAND = re.compile(
    r"\x0c(?=rac|orall)|\x08(?=oxed|egin|eta|inom|ar\b|mod|ig)|\t(?=imes\b|heta\b|ext\w{0,2}\{)|\r(?=ight\b)"
)
_ESCAPE_LETTERS = {"\x0c": r"\f", "\x08": r"\b", "\t": r"\t", "\r": r"\r"}
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_INNER_SPACES = re.compile(r"(?<=\S)[ \t]+")
_DIAGRAM = re.compile(r"\[asy\].*?(?:\[/asy\]|\Z)|\\begin\{(asy|tikzpicture)\}.*?(?:\\end\{\1\}|\Z)", re.DOTALL)
_PICTURE = re.compile(r"\\includegraphics|!\[[^\]\n]{0,200}\]\(")
_WORD = re.compile(r"(?<![\\\w{])[^\W\d_]{2,}(?=[\s,.?!:;]|$)|[\u3040-\u9fff]{2}")
_ENDING_CHARACTERS = 60


def standardise(text: str) -> str:
    if not text:
        return ""
    if text.isascii() and text.isprintable() and "  " not in text:
        return text.strip()
    text = _SWALLOWED_COMMAND.sub(lambda found: _ESCAPE_LETTERS[found[0]], text)
    text = _COLOUR_CODE.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    text = unicodedata.normalize("NFC", _REPLACEABLE.sub(lambda found: _REPLACEMENTS[found[0]], text))
    if "  " in text or "\t" in text:
        text = _INNER_SPACES.sub(" ", text)
    text = "\n".join(line.rstrip() for line in text.split("\n"))
    return re.sub(r"\n\n\n+", "\n\n", text).strip()


def squeezed(text: str) -> str:
    """The text with one space for any white space, so that its layout does not count."""
    return " ".join(text.split())


def excerpt(text: str, width: int) -> str:
    """Its start in quotation marks, for a message."""
    words = squeezed(text)
    return f'"{words[:width]}..."' if len(words) > width else f'"{words}"'


def has_diagram(text: str) -> bool:
    return ("[" in text or "\\" in text) and bool(_DIAGRAM.search(text) or _PICTURE.search(text))


def without_diagrams(text: str) -> str:
    return standardise(_DIAGRAM.sub(" ", text)) if has_diagram(text) else text


def is_prose(text: str, words: int = 5) -> bool:
    return len(_WORD.findall(text[:1000])) >= words


def ends_on(text: str, answer: str) -> bool:
    ending = text.rstrip()[-len(answer) - _ENDING_CHARACTERS :]
    return re.search(rf"(?<![\d.]){re.escape(answer)}(?!\d)", ending) is not None
