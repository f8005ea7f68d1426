"""Disguise a paper, so that the reader has nothing but its structure to go by.

A disguise changes no question, mark or solution. So the reading must stay right, or else come with a doubt.
"""

import codecs
import re
from collections.abc import Callable, Iterable

from mathmark.papers import words

_PREFIX = "zq"
# Each sign of a script without spaces has a stand-in among the rare ideographs.
_RARE = range(0x3400, 0x4DB5)
_LISTS = [each for value in vars(words).values() for each in (value if isinstance(value, list) else [value])]
_CUE = re.compile("|".join(each.pattern for each in _LISTS if isinstance(each, words.Words)))
# Code is matched first, so that it is passed over.
_PROSE = re.compile(
    r"""\\(?:begin|end|input|include\w*|subfile|usepackage|documentclass|\w*ref|label|\w*color|\w*counter|arabic|alph
        |roman|value|\w*boolean|\w*toggle|(?:re)?newenvironment|NewEnviron|newtheorem|\w+comment|Newassociation)
        \*?(?:\[[^\]]*\])?\{[^{}]*\}
    | \\[A-Za-z@]+ | ```.*?``` | ^:::[^\n]* | \{\{<.*?>\}\} | </?[a-z][^<>\n]*> | \]\([^()]*\) | ^[a-z-]+: | [a-z]+=
    | \#[a-z][\w.-]*(?:\([^()]*\))? | [\d.]pt\b | (?P<word>[^\W\d_]+)""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_DEFINED = re.compile(
    r"\\(?:newcommand|def|NewDocumentCommand)\*?\{?\\(?!if|the)([A-Za-z]{3,})\b(?!@)|\\newif\\if([A-Za-z]+)"
    r"|\\(?:newenvironment|NewEnviron|newtheorem|NewDocumentEnvironment|newtcolorbox|newboolean|newtoggle)\*?\{(\w+)\}"
    r"|#let ([a-z-]{3,})"
)


class Disguise:
    def __init__(self) -> None:
        self._originals: dict[str, str] = {}

    def undone(self, text: str) -> str:
        """With the words that the paper had."""
        longest_first = sorted(self._originals, key=len, reverse=True)
        return re.sub("|".join(longest_first) or "(?!)", lambda found: self._originals[found[0]], text)

    def _nonsense(self, word: str) -> str:
        if re.match(f"[{words.UNSPACED}]", word):
            new = "".join(chr(_RARE[ord(each) % len(_RARE)]) for each in word)
        else:
            new = _PREFIX + codecs.encode(word.lower(), "rot13")
            new = new.upper() if word.isupper() else new.capitalize() if word[0].isupper() else new
        self._originals[new] = word
        return new

    def words(self, _texts: Iterable[str]) -> Callable[[str], str]:
        """As if in a language that the reader does not know."""

        def swapped(found: re.Match[str]) -> str:
            word = found["word"] or ""
            if re.search(f"[{words.UNSPACED}]", word):
                return _CUE.sub(
                    lambda cue: self._nonsense(cue[0]) if cue[0] not in "一二三四五六七八九十" else cue[0], word
                )
            is_a_cue = len(word) > 1 and not re.fullmatch("(?i)[ivx]+", word) and _CUE.fullmatch(words.folded(word))
            return self._nonsense(word) if is_a_cue else found[0]

        return lambda text: _PROSE.sub(swapped, text)

    def names(self, texts: Iterable[str]) -> Callable[[str], str]:
        """With other names for the commands, environments and switches that the paper defines."""
        names = "|".join({"".join(each) for text in texts for each in _DEFINED.findall(text)}) or "(?!)"
        use = re.compile(
            rf"(\\(?:if|the)?|#(?:let )?|\\(?:begin|end|\w*[eE]nviron\w*|newtheorem|newtcolorbox|\w*boolean"
            rf"|\w*toggle\w*)\*?\{{)({names})(?=(?:true|false)?(?![A-Za-z]))"
        )
        return lambda text: use.sub(lambda found: found[1] + self._nonsense(found[2]), text)
