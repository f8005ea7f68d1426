"""Find the blocks that open questions: the outermost series of labels or frames that repeats and counts 1, 2, 3."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile, pairwise

from mathmark.papers import words
from mathmark.papers.blocks import Block, Frame
from mathmark.papers.labels import counts_of, is_title, label_of, run_in, unlabelled
from mathmark.papers.marks import stated_in, without_marks
from mathmark.papers.text import has_maths, is_task, prose, word_count

# The level of a title that is only bold, or numbered like a section.
TITLE_LEVEL = 9
_SECTION_STYLES = ("一", "I")
_NO_QUESTIONS = (words.NO_QUESTION, words.SECTION, words.ROOM, words.HINT, words.VERSION)


@dataclass(frozen=True, slots=True, eq=False)
class Opener:
    """A block that may open something."""

    index: int
    # What it shares with the others of its series: a word or a name, and for bare labels their style and depth.
    series: tuple[str | int, ...]
    word: str = ""
    printed: str = ""
    frame: Frame | None = None

    @property
    def counts(self) -> dict[str, int]:
        return counts_of(self.printed)

    @property
    def count(self) -> int:
        return min(self.counts.values(), default=0)

    @property
    def style(self) -> str:
        return min(self.counts, key=self.counts.__getitem__, default="")

    @property
    def is_named(self) -> bool:
        return bool((self.printed and self.word in words.QUESTION) or (self.frame and self.frame.kind == "question"))

    def is_called_like(self, other: "Opener") -> bool:
        """Whether its word fits: "Part b" may follow "(a)", but "2." does not follow "Part 1"."""
        return self.word == other.word or self.style.islower()

    def repeats(self, other: "Opener | None") -> bool:
        return bool(
            other and self.word and self.printed and (self.series, self.printed) == (other.series, other.printed)
        )

    def follows(self, last: "Opener") -> bool:
        return any(last.counts.get(style) == count - 1 for style, count in self.counts.items())


def opener_of(index: int, block: Block, *, in_key: bool) -> Opener | None:
    frame, typed = block.opens, label_of(block)
    solving = run_in(block.text, is_heading=bool(block.level))
    if block.is_for_markers or (solving and not (frame and frame.kind != "box") and not (in_key and typed)):
        return None
    depth = block.indent + sum(each.kind == "item" and bool(each.label) for each in block.inside if each is not frame)
    if frame and frame.kind in ("question", "part"):
        return Opener(index, (frame.kind, frame.name), printed=typed.printed if typed else "", frame=frame)
    if frame and frame.kind == "item" and frame.label:
        word, printed, shape = frame.name, frame.label, ""
    elif typed:
        word, printed = "question" if solving else typed.word, typed.printed
        shape = f"#{block.level}" if block.level else typed.shape * (len(typed.shape) == 2)
        frame = frame if frame and frame.kind == "box" else None
    else:
        return Opener(index, ("box", frame.name), frame=frame) if frame and frame.kind == "box" else None
    dots = len(re.findall(r"\d\.", printed))
    style = min(counts := counts_of(printed), key=counts.__getitem__, default="")
    return Opener(index, (word, bool(printed), dots) if word else ("", style, depth, shape, dots), word, printed, frame)


class Series:
    def __init__(self, blocks: Sequence[Block], *, in_key: bool = False) -> None:
        self.blocks = blocks
        found = (opener_of(index, block, in_key=in_key) for index, block in enumerate(blocks))
        self.openers = {each.index: each for each in found if each}
        self.levels = [self._level(index) for index in range(len(blocks))]
        # By block, why it is a guess that it opens a question, or that it does not.
        self.doubts: dict[int, str] = {}
        # The blocks of numbered rules of the exam room.
        self.rules: set[int] = set()
        self._in_key = in_key
        self.questions = sorted(self._named() or self._unnamed() or self._unnumbered())
        if self.questions and (first := self.openers.get(self.questions[0])) and first.series[0]:
            self.rules, self.doubts = {each for each in self.rules if each < self.questions[0]}, {}

    def _level(self, index: int) -> int:
        block, opener = self.blocks[index], self.openers.get(index)
        is_loose = all(frame.kind in ("box", "aside", "list") for frame in block.inside if frame is not block.opens)
        if block.level or not is_loose or block.is_for_markers:
            return block.level
        if opener is None:
            return TITLE_LEVEL if is_title(block.text) and word_count(without_marks(block.text)) else 0
        is_a_version = opener.word in words.VERSION and not word_count(unlabelled(block))
        is_a_section = opener.word in words.SECTION or (opener.style in _SECTION_STYLES and not opener.word)
        is_plain = opener.word and not opener.is_named and not opener.frame and is_title(block.text)
        return TITLE_LEVEL if is_a_version or is_a_section or is_plain else 0

    def text_from(self, start: int, end: int | None = None) -> str:
        """That of a block and of those after it, up to `end` or else the next that opens something."""
        later = (n for n in range(start + 1, len(self.blocks)) if n in self.openers or self.levels[n])
        span = self.blocks[start : next(later, None) if end is None else end]
        return "\n\n".join(each.text for each in span if not each.is_for_markers)

    def _has_title_between(self, start: int, end: int) -> bool:
        return any(self.levels[start + 1 : end])

    def _named(self) -> list[int]:
        """Those that the paper or its markup calls questions. A second such series counts within the first."""
        outermost = [
            each
            for each in self.openers.values()
            if each.is_named
            and not any(frame.kind == "question" for frame in self.blocks[each.index].inside if frame is not each.frame)
        ]
        if len(outermost) == 1 and self._is_only_a_title(outermost[0]):
            return []
        found: list[Opener] = []
        for each in outermost:
            last = found[-1] if found else None
            if last and last.word and each.series != last.series:
                if each.word or asks(self.text_from(last.index)):
                    found += [each] if self._ends_before(last, each) else []
                    continue
                # A heading over framed questions is their section.
                found.pop()
            elif last and each.word and not self._follows(last, each):
                continue
            found.append(each)
        return [each.index for each in found]

    def _is_only_a_title(self, only: Opener) -> bool:
        """A lone "Exercise 3" may name the sheet, or a book's exercise in one of its questions."""
        is_in_a_list = any(frame.kind == "item" for frame in self.blocks[only.index].inside)
        is_followed = any(each.index > only.index and each.style == "1" for each in self.openers.values())
        is_a_name = only.count > 1 and is_followed and not asks(self.text_from(only.index))
        return not only.frame and (is_in_a_list or is_a_name)

    def _ends_before(self, question: Opener, other: Opener) -> bool:
        """One of another series is inside a question, unless it counts on from that or a title has ended it."""
        between = range(question.index + 1, other.index)
        has_own_run = any(self.openers[each].series == other.series for each in between if each in self.openers)
        # A bold "Part A" may be the question's own, but not a "Part B" that has none above it.
        titles = (self.openers[each].count for each in between if self.levels[each] and each in self.openers)
        level = self.blocks[question.index].level or TITLE_LEVEL - (has_own_run or next(titles, 0) == 1)
        counts_on = other.count == question.count + 1 > 1 and not has_own_run
        return counts_on or any(0 < self.levels[each] <= level for each in between)

    def _follows(self, last: Opener, each: Opener) -> bool:
        """A typed label that counts backwards is a mention of an earlier question."""
        block = self.blocks[each.index]
        if each.count == 1 and self._has_title_between(last.index, each.index):
            return True
        is_later = "\n\n" in block.gap and (each.count == 1 or each.count > last.count or "." in each.printed)
        return each.count == last.count + 1 or (each.printed != last.printed and bool(block.level or is_later))

    def _unnamed(self) -> list[int]:
        candidates, by_series = [], defaultdict(list)
        for each in self.openers.values():
            by_series[each.series].append(each)
        for series, members in by_series.items():
            first = members[0]
            if series[0] == "box":
                name = str(series[1]).removeprefix("own ")
                outer = [each for each in members if not any(f.kind != "box" for f in self.blocks[each.index].inside)]
                texts = [self._framed_text(each) for each in outer]
                is_other = name in words.NO_QUESTION or name in words.HINT
                if len(outer) > 1 and not is_other and 2 * sum(map(asks, texts)) > len(texts):
                    candidates.append([each.index for each in outer])
            elif first.word:
                is_other = any(known.begin(first.word) for known in _NO_QUESTIONS)
                if len(members) > 1 and not is_other and (members[1].count == first.count + 1 or not first.printed):
                    candidates.append([each.index for each in members])
            elif first.style == "1" and not self.blocks[first.index].level:
                candidates.append(self._counted(members))
        found = min(filter(None, candidates), default=[])
        return self._titled(found) or found

    def _framed_text(self, opener: Opener) -> str:
        return "\n".join(each.text for each in self.blocks[opener.index :] if opener.frame in each.inside)

    def _counted(self, members: list[Opener]) -> list[int]:
        """Bare numbers, without the rules of the exam room and without typed lists inside a question."""
        runs: list[list[Opener]] = []
        inner = 0
        for place, each in enumerate(members):
            last, later = runs[-1][-1] if runs else None, [other.count for other in members[place + 1 :]]
            is_dotted, step = "." in each.printed, each.count - (last.count if last else 0)
            if last is None:
                runs += (
                    [[each]] if each.frame or self._in_key or is_dotted or step == 1 or step + 1 in later[:2] else []
                )
            elif is_dotted:
                runs[-1].append(each)
            elif each.count == 1 and (
                last.frame or self._has_title_between(last.index, each.index) or self._are_rules(runs[-1])
            ):
                runs.append([each])
            elif (
                not last.frame
                and each.count == inner + 1
                and (each.frame or each.count in later[: [*later, 1].index(1)] or step != 1)
            ):
                inner += 1
                if inner >= last.count > 1 and not (later or each.frame or self._in_key):
                    self.doubts[each.index] = "the numbers start again above it, so these may be questions."
            elif each.frame or step == 1 or (step > 1 and "\n\n" in self.blocks[each.index].gap):
                runs[-1].append(each)
                inner = 0
        kept = list(dropwhile(self._are_rules, runs))
        if (
            kept[1:]
            and self._are_rules(kept[-1])
            and not any(is_task(self.blocks[each.index].text) for each in kept[-1])
        ):
            kept.pop()
        others = (each for each in self.openers.values() if each.index > members[-1].index and not each.style.islower())
        if not kept and not any(asks(self.text_from(each.index)) for each in others):
            kept = runs[-1:]
        self.rules |= {each.index for run in runs if run not in kept for each in run}
        # A list that is nested in one of rules is no candidate either.
        return [each.index for run in kept for each in run if not self._is_in_rules(each.index)]

    def _is_in_rules(self, index: int) -> bool:
        return any(self.blocks[each].opens in self.blocks[index].inside for each in self.rules)

    def _are_rules(self, run: list[Opener]) -> bool:
        texts = [self.blocks[each.index].text for each in run]
        above = " ".join(each.text for each in self.blocks[max(run[0].index - 2, 0) : run[0].index])
        for_the_room = sum(bool(words.ROOM.search(prose(text))) for text in texts)
        asking = sum(asks(each) or bool(stated_in(each) or words.QUESTION.begin(prose(each))) for each in texts)
        is_announced = bool(words.ROOM.search(prose(above)[-60:])) and not any(map(has_maths, texts))
        asks_little = 3 * (asking + texts.count("")) < len(run) + (for_the_room > asking)
        return asks_little and (3 * for_the_room >= len(run) or is_announced) and not self._in_key

    def _titled(self, inner: list[int]) -> list[int]:
        """Headings are the questions, unless what they hold counts on from one to the next or needs nothing of them."""
        for level in sorted(set(self.levels) - {0}):
            starts = [index for index, each in enumerate(self.levels) if 0 < each <= level]
            spans = dict(pairwise([*starts, len(self.blocks)]))
            spans = {
                start: end for start, end in spans.items() if self.levels[start] == level and self._may_ask(start, end)
            }
            firsts = [next((each for each in inner if start < each < end), None) for start, end in spans.items()]
            if any(each is not None and self.openers[each].count > 1 for each in firsts):
                return []
            first = self.openers[inner[0]] if inner else None
            if len(spans) < 2 or (first and (first.index < min(spans) or first.word or first.style != "1")):
                continue
            own = [self.text_from(start) for start in spans]
            set_out = sum(has_maths(text) or any(not each.is_for_each for each in stated_in(text)) for text in own)
            if not inner or 2 * set_out > len(spans):
                if len({self.blocks[start].text for start in spans}) < len(spans):
                    self.doubts[min(spans)] = "nothing numbers the questions, so each heading was taken for one."
                return list(spans)
        return []

    def _may_ask(self, title: int, end: int) -> bool:
        block = self.blocks[title]
        is_other = is_about_the_paper(block.text) or run_in(block.text, is_heading=True)
        return not is_other and (asks(self.text_from(title, end)) or bool(title in self.openers and block.level))

    def _unnumbered(self) -> list[int]:
        """The texts above lettered lists; else their items; else bullets; else paragraphs that set tasks."""
        lettered = [each for each in self.openers.values() if each.style not in ("", "1") and not each.word]
        asking = [(n, each) for n, each in enumerate(self.blocks) if asks(each.text) and not each.is_for_markers]
        stems = [each.index - 1 for each in lettered if each.count == 1 and each.series == lettered[0].series]
        if stems and set(stems) <= dict(asking).keys() - self.openers.keys():
            return stems
        found = (
            [each.index for each in lettered if each.series == lettered[0].series]
            or [n for n, each in asking if each.opens and each.opens.kind == "item" and len(each.inside) < 3]
            or [n for n, each in asking if is_task(each.text) and not run_in(each.text)]
            or [n for n, each in asking if word_count(each.text)]
        )
        if found and not (lettered and (lettered[0].style == "A" or lettered[0].frame)):
            self.doubts[found[0]] = "nothing numbers the questions, so each item or task was taken for one."
        return [] if self._in_key and not lettered else found


def asks(text: str) -> bool:
    """Whether a text has the makings of a question. "Show all your work" has not."""
    said = prose(text)
    is_for_the_room = words.ROOM.search(said) and not re.search(r"\d\D+\d\D+\d", said)
    return has_maths(text) or "?" in said or (is_task(text) and not is_for_the_room)


def is_about_the_paper(title: str) -> bool:
    said = prose(title)
    heads_questions = stated_in(title) or words.QUESTIONS.search(said)
    return bool(words.ROOM.search(said) or words.FORMULAE.begin(said)) and not heads_questions
