"""What the words around a claim say of it: whether it is asserted, and whether all of it is in its formula."""

import re
from enum import Enum, auto

from mathmark.reasoning.steps import words
from mathmark.reasoning.steps.lazy import lazy
from mathmark.reasoning.steps.read.spans import LAYOUT

_REACH = 300
_MARKUP = re.compile(r"\\(?:text(?:bf|it|rm)?|mathrm|boxed|q?quad|(?:begin|end)\{\w+\*?\})|\\[()\[\],;! \\]|[${}&]")
_ODD_SPACE = re.compile(r"[^\S\n](?:[^\S\n]+|(?<! ))")
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|\n\s*(?:[-*•]|\d+\.)\s")
_CLAUSE_END = re.compile(r"[,;:]|\b(?:then|so)\b(?! that)")
_QUESTION = re.compile(r"[^.\n]{0,30}\?")
_BARE_DENIAL = re.compile(r"(?:^|[.,(?:—–-]|\bso|\bbut)\s*(?:no|it (?:is|does) not)\s*(?:[.,)!—]|$)")
# With no full stop, as after a display.
_NEW_SENTENCE = re.compile(r"(?:(?<=\\\])|(?<=[\d$)])(?=\n\n))(?=\s+[A-Z][a-z])")
# "Since 340 is odd, this fails" has a reason of its own, and "since this is false" has not.
_OWN_REASON = re.compile(r"[.!\s]*(?:since|because) (?!th(?:is|at|ese|e (?:equa|left|right|two|result))|it |both )")
# A word that would carry a result on, but ends its clause: "it turns 5 x 4 = 20 times."
_ENDS_A_CLAUSE = re.compile(r"(?:times|over|point) ?(?:[.,;)]|in |per |$)")
_NO_MORE_TERMS = re.compile(r"\s*(?:$|[;:]|, (?:so|which|giving|because|since)\b)")
_WORDS = re.compile(r"[a-z]+")
_SIGN_BEFORE = re.compile(rf"(?:[+×·÷/^−–]|\S *[-*]|\\(?:times|cdot|div|pm))(?<!--){LAYOUT}*\Z")
_SIGN_AFTER = re.compile(
    rf"{LAYOUT}*+(?:[+×·÷/^−–%]|\\(?:times|cdot|div|pm|left)|(?<![\n ])[-*](?![a-z]{{2}}|-)|(?<=[&d\\\[] )-)"
    # A minus may open the next equation.
    r"(?!(?<=-)(?:[^\\\n]|\\[a-z]){0,120}=)"
)
_NUMBER_BEFORE = re.compile(
    rf"\d%?(?: +[a-z]+){{0,2}} +(?:{'|'.join(sorted(words.JOINS_NUMBERS))}) +$"
    r"|\d(?: ?(?!and|so|or|but|is)[a-z]{1,3})? $"
)
_SECOND_MEASURE = re.compile(
    r" *[a-z]+,? +(?:and +)?\d+ *(?:sec|min|h|day|week|month|in|f[eot]|ounce|oz|cent|cm|g\b|ml)"
)
# A mixed number, or a decimal that Markdown took for an item of a list. The mark is where the formula starts.
_BROKEN_NUMBER = re.compile(r"\d and ¦\d+/|\d\. ¦\d{5}")
_MORE_NUMBERS = re.compile(r" *(?:(?:in|to|by|of) +\d|or \d(?![\d%/]|\.\d)|and +\d+/|, \d+(?:,| or | for ))")
_KEPT_ENDINGS = (["must", "have"], ["such", "that"], ["required", "is"])


class Stance(Enum):
    ASSERTED = auto()
    SUPPOSED = auto()
    QUOTED = auto()
    TAKEN_BACK = auto()


def prose(text: str) -> str:
    """Lower case, with no markup, and "not" spelled out."""
    text = _MARKUP.sub(" ", text).lower().replace("’", "'").replace("can't", "cannot").replace("n't", " not")
    return _ODD_SPACE.sub(" ", text)


class Surroundings:
    """The words near a stretch of the text, no further back than `first`."""

    def __init__(self, text: str, first: int, start: int, end: int) -> None:
        self.raw_before, self.raw_after = text[max(first, start - _REACH) : start], text[end : end + _REACH]
        self.text = text[start:end]

    @lazy
    def before(self) -> str:
        return prose(self.raw_before)

    @lazy
    def after(self) -> str:
        return prose(_NEW_SENTENCE.sub(".", self.raw_after))

    @lazy
    def lead(self) -> str:
        """The sentence so far."""
        return _SENTENCE_END.split(self.before)[-1]

    @lazy
    def rest(self) -> str:
        """The rest of the sentence."""
        return _SENTENCE_END.split(self.after)[0]

    @lazy
    def sequel(self) -> str:
        """The rest of the sentence, and the next one."""
        ends = [match.end() for match in _SENTENCE_END.finditer(self.after)]
        return self.after[: ends[1]] if len(ends) > 1 else self.after

    @lazy
    def last_words(self) -> list[str]:
        """The two words straight before, each empty if something else stands there."""
        match = re.search(r"(?:([a-z]+) )?([a-z#]+) *$", self.before[-40:])
        return [match[1] or "", match[2]] if match else ["", ""]

    def stance(self, *, has_unit: bool = False, may_be_test: bool = True) -> Stance:
        """Further along a chain a value is being worked out, whatever then becomes of it: that is no test."""
        clause = _CLAUSE_END.split(self.lead.rstrip(" ,:\n"))[-1][-80:]
        said = _WORDS.findall(clause) if not re.search(r"[\d=]\W*$", clause) else []
        while said and said[-1] in words.FILLERS and said[-2:] not in _KEPT_ENDINGS:
            said.pop()
        ending = [" ".join(said[-count:]) for count in (1, 2)]
        if words.BLAMES.search(self.lead) or self.raw_before.endswith(('"', "“")):
            return Stance.QUOTED
        if not has_unit and any(map(words.QUOTES.fullmatch, ending)):
            return Stance.QUOTED
        if words.SUPPOSES.search(clause) or (not has_unit and any(map(words.WANTS.fullmatch, ending))):
            return Stance.SUPPOSED
        is_result = self.last_words[1] in words.CONCLUDES
        if may_be_test and not (has_unit or is_result) and words.TRIES.search(self.lead.replace("test score", "")):
            return Stance.SUPPOSED
        if _QUESTION.match(self.after) or words.DOUBTS.match(self.after.lstrip(" ")):
            return Stance.SUPPOSED
        sequel = self.rest if not may_be_test and _OWN_REASON.match(self.sequel, len(self.rest)) else self.sequel
        if words.DENIES.search(sequel) or _BARE_DENIAL.search(sequel):
            return Stance.TAKEN_BACK
        return Stance.TAKEN_BACK if may_be_test and words.RULES_OUT.search(self.sequel) else Stance.ASSERTED

    def starts_earlier(self, is_delimited: bool) -> bool:
        """Whether a part of the first side stands before its formula, as in "half of 10 + 2 = 7"."""
        if _SIGN_BEFORE.search(self.raw_before[-40:]) and not re.search(r"(?:\n|:) *[-*–] +\W*$", self.raw_before):
            return True
        earlier, last = self.last_words
        if last == "of":
            return earlier not in words.AMOUNTS
        if last in words.TAKES_AN_OPERAND:
            return last != "by" or earlier.startswith(("multipl", "divid"))
        if _BROKEN_NUMBER.search(f"{self.before[-8:]}¦{self.text[:8]}"):
            return True
        return not is_delimited and (last in words.NUMBERED or bool(_NUMBER_BEFORE.search(self.before[-60:])))

    def stands_alone(self) -> bool:
        """Whether it is a whole clause, unlike the end of "adding 1/2 and 1/3 simplifies to 5/6"."""
        last = self.last_words[1]
        is_subject = last in words.BEFORE_A_SUBJECT if last else not re.search(r"\d\W?$", self.lead)
        return is_subject and bool(_NO_MORE_TERMS.match(self.rest))

    def ends_later(self) -> bool:
        after = self.after.lstrip(" ")
        goes_on = words.GOES_ON.match(after) and not _ENDS_A_CLAUSE.match(after)
        in_words = goes_on or _SECOND_MEASURE.match(after) or _MORE_NUMBERS.match(after)
        return bool(in_words or _SIGN_AFTER.match(self.raw_after))
