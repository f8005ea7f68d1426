"""A solution, and the claims that it makes."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from mathmark.maths.work import spend
from mathmark.reasoning.steps import words
from mathmark.reasoning.steps.lazy import lazy
from mathmark.reasoning.steps.read.formulas import MAX_FORMULAS, Formula, cut, formulas, rewordings
from mathmark.reasoning.steps.read.setting import ProblemContext
from mathmark.reasoning.steps.read.sides import Side
from mathmark.reasoning.steps.read.spans import NOTE, spans, without_asides
from mathmark.reasoning.steps.read.stance import Stance, Surroundings

MAX_CHARACTERS = 400_000
_MAX_QUESTION = 10_000
_WORK_TO_READ_AROUND = 100
_MAX_GAP = 250
_LONG_REPLY = 800
_GAP = "\n\n"
_CONCLUDING_COMMANDS = "implies|iff|therefore|(?:long|left)?rightarrow"
_WORD = re.compile(rf"([^\W\d_]{{2,}}|[\u3000-\u9fff⇒⟹⇔∴]|=>)|\\(?!{_CONCLUDING_COMMANDS})(?:begin\{{\w+|[a-z]+)")
_ARROWS = frozenset({"=>", *"⇒⟹⇔∴"})
_LABEL = re.compile(r"[A-Za-z][A-Za-z' ]*(?=\Z)")
_BOTH_SIGNS = re.compile(r"±|\\pm")
_LISTS = re.compile(r"\b(?:or|and)\b|quad|(?<!\\)[,;][^a-z]*$")
_ENDS_A_LINE = re.compile(r"\s*(?:\\\]|\$\$|\\\\)\s*(?:\\\[|\$\$|[A-Z][a-z]|.{0,9}=)")
_UNIT_WORDS = re.compile(r" ?((?:(?:[^\W\d]|[¢°\\])[a-z/]* ?){1,3})")
_LIST_ITEM = re.compile(r"\n\s*(?:[-*•]|\(?\w{1,2}[.)])\s")
_STEP_ORDINAL = re.compile(r"(?:First|Second|Third|Fourth|Fifth|Sixth|Seventh|Eighth|Ninth|Tenth),")

_OPERATION = re.compile(
    r"""(?:[Tt]he|[Aa]n)\ (?P<name>derivative|antiderivative|integral)
    \ of\ (?:\$|\\\()(?P<term>[^$=\n]{1,200}?)(?:\$|\\\))
    \ is\ (?:\$|\\\()(?P<result>[^$=\n]{1,200}?)\.?(?:\$|\\\))""",
    re.VERBOSE,
)

_DIGITS = r"(?:\d{1,3}(?:,\d{3}){1,5}|\d{1,18})(?!\d|[.,]\d)"
_OPEN, _CLOSE = r"(?:\\\(\ ?|\$)?", r"(?:\ ?\\\)|\$)?"
_FACT = re.compile(
    rf"""(?<![\d.,])(?P<number>{_DIGITS}){_CLOSE}(?P<aside>,?\ \(?which)?\ is(?P<denied>\ not|n't)?
    (?:\ also|\ indeed|\ clearly|\ already)?\ (?:an?\ )?
    (?:(?P<property>prime|composite|perfect\ square|perfect\ cube|(?:{"|".join(words.COUNTS)})-digit)(?:\ number)?
      |(?:divisible\ by|multiple\ of)\ {_OPEN}(?P<divisor>{_DIGITS}){_CLOSE})
    (?=[.,;:)\n]|\ \(|\Z|\ (?:and|so|but|because|since|as)\ [a-z])""",
    re.VERBOSE,
)
_PAIR = rf"{_OPEN}(?<![\d.,])(?P<first>{_DIGITS}){_CLOSE}\ and\ {_OPEN}(?P<second>{_DIGITS}){_CLOSE}"
_COMMON_DIVISORS = (
    re.compile(
        rf"""[Tt]he\ (?:gcd|GCD|greatest\ common\ (?:divisor|factor)(?:\ \(GC[DF]\))?)\ of\ {_PAIR}
        \ is\ (?:also\ )?{_OPEN}(?P<stated>{_DIGITS}){_CLOSE}(?=[.,;]\s|\.?\Z)""",
        re.VERBOSE,
    ),
    re.compile(
        rf"""{_PAIR}\ (?:are\ (?:coprime|relatively\ prime)
        |(?:have\ no|do\ not\ (?:share|have)\ any)\ (?:other\ )?common\ factors?(?:\ other\ than\ 1)?)(?=[.,;])""",
        re.VERBOSE,
    ),
)
_FACT_CLUES = ("prime", "composite", "perfect ", "-digit", "divisible", "multiple of")
_REWORDING_CLUES = ("implif", "xpand", "factor", "rewritten", "ombin", "istribut", "valuat")
_PAIR_CLUES = ("gcd of", "GCD of", "common factor", "common divisor", "coprime", "relatively prime")
_OPENS_A_FACT = re.compile(rf"(?:^|[.:;\n]|[a-z],|\n *-|(?<!\d )\b(?:{'|'.join(words.BEFORE_A_STATEMENT)}|number)) *$")


class Solution:
    """The question and the steps as one text. `canvas` is that text with what is no working blanked out."""

    def __init__(self, steps: Sequence[str], question: str | None) -> None:
        parts = [(question or "")[:_MAX_QUESTION], *steps]
        self.starts = list(accumulate(len(part) + len(_GAP) for part in parts))
        self.start = self.starts[0]
        whole = _GAP.join(parts)
        self.text = whole[: self.start + MAX_CHARACTERS]
        self.canvas = without_asides(self.text)
        self.setting = ProblemContext(self.text, self.start)
        self._spans = spans(self.canvas, self.start - 1, len(self.canvas))
        self.formulas = formulas(self.canvas, self._spans)
        self.is_cut_short = len(self.text) < len(whole) or len(self.formulas) >= MAX_FORMULAS

    @lazy
    def given(self) -> list[Formula]:
        """The formulas of the question."""
        return formulas(self.canvas, spans(self.canvas, 0, self.start))

    def step_at(self, position: int) -> int:
        return bisect_right(self.starts, position) - 1

    def may_break_off_at(self, position: int) -> bool:
        """A long reply that ends on a bare formula may have met a token limit in the middle of it."""
        return position - self.start > _LONG_REPLY and position >= len(self.text.rstrip())

    def around(self, start: int, end: int) -> Surroundings:
        spend(_WORK_TO_READ_AROUND)
        return Surroundings(self.canvas, self.start if start >= self.start else 0, start, end)

    def words_between(self, first: Formula, second: Formula) -> set[str] | None:
        """None if they are far apart, or items of a list. The rest of the question does not count."""
        gap = self.canvas[max(first.end, self.start) : second.start].replace("or equivalently", "equivalently")
        if len(gap) > _MAX_GAP or (_LIST_ITEM.search(gap) and not words.BOTH_SIDES.search(gap)):
            return None
        said = set(_WORD.findall(_STEP_ORDINAL.sub("", gap).lower())) - {""}
        return said if said.isdisjoint(_ARROWS) else said - _ARROWS | {"implies"}

    def has_any(self, clues: tuple[str, ...]) -> bool:
        return any(map(self.canvas.__contains__, clues))

    def claims(self) -> Iterator["Claim | Fact"]:
        for place, formula in enumerate(self.formulas):
            if place and self._restates(self.formulas[place - 1], formula) and not self._is_in_a_list(place):
                yield Claim(self, formula, place, 0, self.formulas[place - 1])
            yield from self.links(formula, place)
        yield from self._in_words()
        if self.has_any(_REWORDING_CLUES):
            for formula in rewordings(self.canvas, self._spans):
                place = bisect_right(self.formulas, formula.start, key=lambda each: each.start)
                yield from self.links(formula, place)
        yield from self._facts()
        for note in NOTE.finditer(self.text, self.start):
            for formula in cut(self.text, (*note.span(1), False)):
                yield from self.links(formula, None)

    def links(self, formula: Formula, place: int | None) -> Iterator["Claim"]:
        for index in range(len(formula.signs)):
            if formula.sides[index].source and formula.sides[index + 1].source:
                yield Claim(self, formula, place, index)

    def _in_words(self) -> Iterator["Claim"]:
        """As in "the derivative of A is B", which is read as if it were in signs."""
        if "ative of" in self.canvas or "integral of" in self.canvas:
            for match in _OPERATION.finditer(self.canvas, self.start):
                left, right = (Side(match[name].strip(), True) for name in ("term", "result"))
                variable = "x" if "x" in left.glyphs else "t"
                shape = r"\frac{{d}}{{d{1}}}({0})" if match["name"] == "derivative" else r"\int ({0}) d{1}"
                left.source = shape.format(left.source, variable)
                yield Claim(self, Formula([left, right], ["="], [match.start(), match.start("result")]), None, 0)

    def _restates(self, earlier: Formula, formula: Formula) -> bool:
        """Whether one quantity is worked out over two lines, as in "Area = 4 x 6" and then "Area = 24"."""
        name = formula.sides[0].text
        if name != earlier.sides[0].text or not {*earlier.signs, *formula.signs} <= {"=", "~"}:
            return False
        if formula.sides[0].is_numeric or not formula.sides[1].source:
            return False
        if (said := self.words_between(earlier, formula)) is None:
            return False
        if not name:
            if len(formula.signs) > 1:
                return False
            labels = [_LABEL.search(self.canvas[max(0, each.start - 80) : each.start]) for each in (earlier, formula)]
            if not (labels[0] and labels[1] and labels[0][0] == labels[1][0]):
                return False
            return bool(
                re.fullmatch(
                    r"(?: \([a-z ]+\)|\\\))?\.?\s+", self.canvas[earlier.end : formula.start - len(labels[1][0])]
                )
            )
        if said:
            verbs = said - words.CONCLUDES - words.NEUTRAL
            # A second chain may work out only a part of the first.
            is_whole = len(formula.signs) == 1 or "simplifying" in said
            return is_whole and verbs <= words.RESTATES and bool(verbs or said & words.CONCLUDES)
        return len(formula.signs) == 1

    def _is_in_a_list(self, place: int) -> bool:
        """Whether this formula or the one before is one of several values, as in "x = 1, x = 2 or x = 3"."""
        if all(_BOTH_SIGNS.search(formula.sides[-1].text) for formula in self.formulas[place - 1 : place + 1]):
            return False
        pairs = pairwise(self.formulas[max(0, place - 2) : place + 2])
        gaps = (self.canvas[a.end : b.start] for a, b in pairs if a.sides[0].text == b.sides[0].text)
        return any(_LISTS.search(gap) for gap in gaps if len(gap) < 40)

    def _facts(self) -> Iterator["Fact"]:
        if self.has_any(_FACT_CLUES):
            for match in _FACT.finditer(self.canvas, self.start):
                numbers = _whole_numbers(match["number"], match["divisor"])
                named = match["property"] or "multiple"
                yield Fact(self, *match.span(), named, numbers, bool(match["denied"]), bool(match["aside"]))
        if self.has_any(_PAIR_CLUES):
            for match in (match for pattern in _COMMON_DIVISORS for match in pattern.finditer(self.canvas, self.start)):
                numbers = _whole_numbers(match["first"], match["second"], match.groupdict().get("stated", "1"))
                yield Fact(self, *match.span(), "gcd", numbers)


def _whole_numbers(*written: str | None) -> list[int]:
    return [int(digits.replace(",", "")) for digits in written if digits]


class Claim:
    """One link of a formula, which is at `place` among the solution's unless it is a calculator note or is given.

    If it `restates` the line before, which has the same subject, its left side is the end of that line.
    """

    def __init__(
        self, solution: Solution, formula: Formula, place: int | None, index: int, restates: Formula | None = None
    ) -> None:
        self.solution, self.formula, self.place, self.index, self.restates = solution, formula, place, index, restates
        self.left = restates.sides[-1] if restates else formula.sides[index]
        self.sign, self.right = formula.signs[index], formula.sides[index + 1]
        self.start = restates.starts[-1] if restates else formula.starts[index]
        self.end = formula.starts[index + 1] + len(self.right.text)
        # Whether the left side is itself the right side of an earlier sign, and the right side the left of a later.
        self.is_chained = index > 0 or restates is not None
        self.is_continued = index + 1 < len(formula.signs)

    @lazy
    def around(self) -> Surroundings:
        """The words around the whole formula."""
        return self.solution.around(self.formula.start, self.formula.end)

    @lazy
    def result_units(self) -> list[str]:
        """The right side's units, with the words that follow the formula."""
        is_last = self.is_continued or _ENDS_A_LINE.match(self.around.raw_after)
        following = None if is_last else _UNIT_WORDS.match(self.around.after)
        said = following[1].replace("/", " per ").split() if following else []
        count = next((count for count, word in enumerate(said) if word in words.CLAUSE), len(said))
        return [*self.right.units, *([" ".join(said[:count])] if count else [])]

    @property
    def stance(self) -> Stance:
        return self.around.stance(has_unit=bool(self.result_units), may_be_test=not self.is_chained)

    @property
    def is_whole(self) -> bool:
        if self.solution.text.endswith("<<", 0, self.formula.start):
            return True
        if self.solution.may_break_off_at(self.end) and not self.right.source.isdigit():
            return False
        if self.formula.is_reworded and not self.around.stands_alone():
            return False
        if self.left.text.startswith(("- ", "– ")) and not self.is_chained and self.around.last_words[1]:
            return False
        if not self.is_chained and self.around.starts_earlier(self.left.is_delimited):
            return False
        return self.is_continued or not self.around.ends_later()


@dataclass
class Fact:
    """A claim in words about a whole number: that it is prime, a square, a multiple or a gcd, or has so many digits."""

    solution: Solution
    start: int
    end: int
    named: str
    numbers: list[int]
    is_denied: bool = False
    # It follows a calculation's result, after "which".
    is_aside: bool = False

    @lazy
    def around(self) -> Surroundings:
        return self.solution.around(self.start, self.end)

    @property
    def stance(self) -> Stance:
        # What follows from a supposition about numbers is often false on purpose.
        if not self.is_aside and words.SUPPOSES.search(self.around.lead):
            return Stance.SUPPOSED
        return self.around.stance(may_be_test=False)

    @property
    def is_whole(self) -> bool:
        before = self.around.before
        return bool(
            re.search(r"(?:=|\bis|\bget|\bgives) *$", before) if self.is_aside else _OPENS_A_FACT.search(before)
        )
