"""Walk the blocks, and give each to a question, a part, a solution or the text outside them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from mathmark.papers import words
from mathmark.papers.blocks import MARKERS_KINDS, Block, BlockRole, Frame, Kind
from mathmark.papers.labels import after, is_an_or, is_bonus_label, label_of, run_in, unlabelled
from mathmark.papers.marks import stated_in, without_marks
from mathmark.papers.structure.series import Opener, Series, asks
from mathmark.papers.text import EXHIBIT, TABLE, has_maths, is_empty, is_task, prose, word_count

_MAX_DEPTH = 4


@dataclass(slots=True, eq=False)
class Node:
    """A question or a part, as blocks."""

    index: int
    opener: Opener | None
    # It ends with this, if with anything.
    frame: Frame | None
    parts: list["Node"] = field(default_factory=list)
    text: list[int] = field(default_factory=list)
    solution: dict[int, Kind] = field(default_factory=dict)
    is_bonus: bool = False
    label: str = ""

    def own_text(self, blocks: Sequence[Block]) -> str:
        return without_marks("\n\n".join([unlabelled(blocks[self.index]), *(blocks[each].text for each in self.text)]))

    def walk(self) -> list["Node"]:
        return [self, *(each for part in self.parts for each in part.walk())]


class Nesting:
    def __init__(self, series: Series) -> None:
        self._series, self._blocks = series, series.blocks
        self.questions: list[Node] = []
        # The blocks outside any question, and those with a role that is already plain.
        self.outside: list[int] = []
        self.roles: dict[int, BlockRole] = {}
        self._open: list[Node] = []
        # After a typed "Solution:": its role, whose it is, the frames around it, and the last label inside it.
        self._solving: tuple[Kind, Node, tuple[Frame, ...]] | None = None
        self._step: Opener | None = None
        self._starts = set(series.questions)
        self._repeated = Counter(prose(each.text) for each in self._blocks)
        totals = (n for n, each in enumerate(self._blocks) if any(marks.is_total for marks in stated_in(each.text)))
        self._totals = [each for each in totals if each >= min(self._starts, default=0)]
        for index, block in enumerate(self._blocks):
            self._close(block)
            self._take(index, block)

    def _close(self, block: Block) -> None:
        ended = (depth for depth, node in enumerate(self._open) if node.frame and node.frame not in block.inside)
        del self._open[next(ended, len(self._open)) :]
        if self._solving and not set(self._solving[2]) <= set(block.inside):
            self._solving = None

    def _take(self, index: int, block: Block) -> None:
        opener = self._series.openers.get(index)
        if index in self._starts:
            self._begin(index, opener, None)
        elif self._offers_an_alternative(index):
            self.roles[index] = BlockRole("choice")
            self._starts.add(index + 1)
        elif self._is_bonus_question(index, block):
            self._begin(index, opener, None).is_bonus = True
        elif self._begins_solving(index, block) or (self._ends_question(index) and self._leave(index)):
            pass
        elif opener and index not in self._series.rules and self._opens_a_part(opener):
            self._solving = None
        elif self._solving:
            self._step = (
                opener
                if opener and opener.printed and (not self._step or opener.style == self._step.style)
                else self._step
            )
            self._solving[1].solution[index] = self._solving[0]
        elif self._is_furniture(index, block):
            self.roles[index] = BlockRole("cover")
        elif self._open or self._goes_on(index, block):
            self._add_text(index, block)
        else:
            self.outside.append(index)

    def _begin(self, index: int, opener: Opener | None, parent: Node | None) -> Node:
        block = self._blocks[index]
        frame = opener.frame if opener else block.opens
        if (
            frame
            and frame.kind == "box"
            and not any(frame in each.inside for each in self._blocks[index + 1 : index + 2])
        ):
            # The frame holds only a heading, unless that heading asks something.
            frame = frame if asks(block.text) else None
        node = Node(index, opener, frame, label=opener.printed if opener else "")
        (parent.parts if parent else self.questions).append(node)
        self._open[self._open.index(parent) + 1 if parent else 0 :] = [node]
        self._solving = None
        return node

    def _leave(self, index: int) -> bool:
        self._open, self._solving = [], None
        self.outside.append(index)
        return True

    def _next_start(self, index: int) -> int | None:
        return next((each for each in self._series.questions if each > index), None)

    def _ends_question(self, index: int) -> bool:
        """Whether this is the title of what follows, and no heading inside the open question."""
        level, block, opener = self._series.levels[index], self._blocks[index], self._series.openers.get(index)
        if self._totals == [index] and len(self.questions) > 1 and self._next_start(index) is None:
            # The only total, below the last of several questions, is the paper's.
            return is_empty(without_marks(block.text).strip("."))
        if not self.questions or (self._open and self._open[0].frame and self._open[0].frame.kind != "question"):
            return bool(level) and not self._open
        said, following = prose(block.text), self._next_start(index)
        is_formulae = words.FORMULAE.search(said[:80]) or (
            self.questions[-1].parts and word_count(block.text) < 3 and has_maths(block.text)
        )
        if block.starts_page and following is None and is_formulae and not words.TASK.begin(said) and not opener:
            return True
        if words.LOOKS_AHEAD.begin(said) and words.QUESTIONS.search(said[:40]) and "this" not in said[:40].split():
            return following is not None and not self._has_opener_between(index, following) and "\n\n" in block.gap
        if not level or (self._open and self._open[0].frame and not block.level):
            return False
        own = self._blocks[self.questions[-1].index].level
        if opener and not opener.printed and opener.word in words.QUESTION and not block.level:
            return is_task(self._own_text(self.questions[-1].walk()[-1]))
        if block.level:
            return block.level <= own or not (own or (opener and opener.style.islower()) or words.HINT.begin(said))
        if following is None:
            return bool(words.FORMULAE.search(said)) and word_count(block.text) < 5
        restarts = (first := self._series.openers.get(following)) and first.count == 1
        is_section = opener and not (own or self._has_opener_between(index, following) or self._is_part_title(opener))
        is_last = following == index + 1 and bool(self.questions[-1].text or self.questions[-1].parts or not own)
        return bool(
            is_section
            or (
                (not self._solving or not opener)
                and (is_last or (restarts and not self._has_opener_between(index, following)))
            )
        )

    def _is_part_title(self, opener: Opener) -> bool:
        question = self.questions[-1]
        is_first_in_it = opener.count == 1 and not self._blocks[opener.index].starts_page and bool(self._open)
        return is_first_in_it or any(each.opener and each.opener.series == opener.series for each in question.parts)

    def _has_opener_between(self, start: int, end: int) -> bool:
        return any(each in self._series.openers for each in range(start + 1, end))

    def _offers_an_alternative(self, index: int) -> bool:
        """An "OR" between whole questions. One between parts stays in the text."""
        if not self.questions or index + 1 == len(self._blocks) or not is_an_or(self._blocks[index].text):
            return False
        following, question = self._series.openers.get(index + 1), self.questions[-1]
        is_its_twin = following and question.opener and following.series == question.opener.series
        is_plain = not (following or question.parts or self._solving or self._blocks[index].is_for_markers)
        return index + 1 in self._starts or bool(is_its_twin) or (is_plain and asks(self._own_text(question)))

    def _is_bonus_question(self, index: int, block: Block) -> bool:
        if not (is_bonus_label(prose(without_marks(block.text))) and self.questions) or any(
            frame.kind in MARKERS_KINDS for frame in block.inside
        ):
            return False
        is_its_start = self._open and not self._open[-1].parts and is_empty(self._own_text(self._open[-1]))
        is_listed = (
            block.opens is not None
            and bool(self._open)
            and (index in self._series.openers or bool(self._open[0].frame))
        )
        following = self._next_start(index)
        heads_others = (
            following is not None and not asks(self._series.text_from(index, following)) and not stated_in(block.text)
        )
        return not (is_its_start or is_listed or heads_others or (len(self._open) > 1 and self._open[-1].frame))

    def _own_text(self, node: Node) -> str:
        return node.own_text(self._blocks)

    def _begins_solving(self, index: int, block: Block) -> bool:
        frame = next((each for each in reversed(block.inside) if each.kind in MARKERS_KINDS), None)
        typed = run_in(unlabelled(block), is_heading=True) if block.level else None
        typed = typed or run_in(block.text, is_heading=bool(block.level))
        if not (frame or typed) or (not frame and not self.questions):
            return False
        if not self.questions:
            self.roles[index] = BlockRole("layout" if is_empty(block.text) else "cover")
            return True
        kind: Kind = typed[0] if typed and (not frame or typed[0] == "rubric") else frame.kind if frame else "solution"  # type: ignore[assignment]
        owner = self._solving[1] if self._solving else self._solved(index, block)
        if (typed[1] if typed and not frame else frame.name if frame else "") in words.PROOF and not self._solving:
            said = prose(" ".join(map(self._own_text, self._open or [owner])))
            if words.PROOF.search(said) and words.CRITICISE.search(said):
                return False
        if typed and not frame:
            if (label := label_of(block)) and label.word and self._next_start(index) is None:
                # Below the last question, "Solution 2" is that of question 2, unless it is a second way.
                named = (each for n, each in enumerate(self.questions, 1) if (each.label or str(n)) == label.printed)
                owner = next((each for each in named if not any(part.solution for part in each.walk())), owner)
            held = tuple(
                each
                for each in block.inside
                if each is not block.opens or asks(after(block.text, typed[2])) or self._holds_more(index)
            )
            self._solving, self._step = (kind, owner, held), self._step if self._solving else None
        owner.solution[index] = kind
        return True

    def _holds_more(self, index: int) -> bool:
        return any(self._blocks[index].opens in each.inside for each in self._blocks[index + 1 : index + 2])

    def _solved(self, index: int, block: Block) -> Node:
        """A solution below a list of parts is the last part's only if the list is broken off for each part's."""
        node = self._open[-1] if self._open else self.questions[-1]
        for each in node.walk():
            if index - 1 in each.solution and (
                (block.inside and self._blocks[index - 1].inside[:1] == block.inside[:1]) or not self._open
            ):
                return each
        while node.parts and not node.solution and not any(each > node.parts[-1].index for each in node.text):
            *earlier, last = node.parts
            if last.solution or (earlier and not any(each.solution for part in earlier for each in part.walk())):
                break
            node = last
        return node

    def _opens_a_part(self, opener: Opener) -> bool:
        block, frame = self._blocks[opener.index], opener.frame
        if not self.questions or opener.series[0] == "box" or words.NO_QUESTION.begin(opener.word):
            return False
        if opener.word and not any(opener.word in each for each in (words.PART, words.SECTION, words.QUESTION)):
            return False
        question = self.questions[-1]
        if question.opener and opener.series == question.opener.series and opener.word:
            if opener.printed == question.opener.printed and not asks(block.text) and "\n\n" in block.gap:
                # "Question 2 (continued)", or the number again in front of each part.
                self.roles[opener.index] = BlockRole("layout")
                self._open = self._open or [question]
                return True
            return False
        is_listed = frame is not None and frame.kind != "box"
        stray = [each for each in self.outside if each > question.index]
        if not self._open and (
            any(self._series.levels[each] for each in stray)
            or (stray and opener.style == "1" and not question.parts)
            or any(each.kind == "box" and each not in self._blocks[question.index].inside for each in block.inside[:1])
        ):
            return False
        if self._solving and self._step and self._counts_on(self._step, opener) and not self._shares_a_list(opener):
            return False
        path = self._open or [question]
        parent = next(
            (node for node in reversed(path) if node.parts and self._is_sibling(node.parts[-1], opener)), None
        )
        if parent is None:
            if self._solving and not (frame and frame.kind == "part"):
                return False
            if not (is_listed or (1 in opener.counts.values() and self._has_successor(opener))):
                return self._skips_a_label(opener, path)
            # A typed series that starts again is a new list of the same parent, and no list inside its last part.
            same = (
                a
                for a, b in pairwise(path)
                if not b.frame and b.opener and b.opener.series == opener.series and opener.style != "i"
            )
            parent = next(same, path[-1])
            if path.index(parent) >= _MAX_DEPTH:
                return False
        if not self._open:
            question.text += stray
            del self.outside[len(self.outside) - len(stray) :]
            question.frame, self._open = (
                None if not question.frame else block.inside[0] if block.inside else None,
                [question],
            )
        self._begin(opener.index, opener, parent)
        return True

    def _shares_a_list(self, opener: Opener) -> bool:
        lists = [each for each in self._blocks[opener.index].inside if each.kind == "list"][-1:]
        return bool(
            opener.frame and lists and self._solving and lists[0] in self._blocks[self._solving[1].index].inside
        )

    def _is_sibling(self, last: Node, opener: Opener) -> bool:
        if last.opener is None or (last.frame and last.frame in self._blocks[opener.index].inside):
            return False
        if opener.frame and last.opener.frame and opener.frame.kind != "box":
            around, before = (self._blocks[each].inside[:-1] for each in (opener.index, last.index))
            if around == before or (opener.frame.kind == "part" and opener.series == last.opener.series):
                return True
        if opener.printed == "i" and self._has_successor(opener, "i"):
            return False
        return (
            (opener.word == last.opener.word or opener.style.islower())
            and self._counts_on(last.opener, opener)
            and self._blocks[last.index].indent == self._blocks[opener.index].indent
        )

    def _counts_on(self, last: Opener, opener: Opener) -> bool:
        return any(last.counts.get(style) == count - 1 for style, count in opener.counts.items())

    def _has_successor(self, opener: Opener, style: str = "") -> bool:
        """A typed "a)" opens a part only if a "b)" follows in the same question, or if it stands alone."""
        end = self._next_start(opener.index) or len(self._blocks)
        later = (self._series.openers.get(each) for each in range(opener.index + 1, end))
        return any(
            each and (each.word == opener.word or each.style.islower()) and each.counts.get(style or opener.style) == 2
            for each in later
        )

    def _skips_a_label(self, opener: Opener, path: list[Node]) -> bool:
        block = self._blocks[opener.index]
        for parent, last in pairwise(path if self._open else []):
            counts = last.opener.counts if last.opener and not last.frame else {}
            steps = [count - counts[style] for style, count in opener.counts.items() if style in counts]
            if (
                steps
                and 0 <= steps[0] < 4
                and "\n\n" in block.gap
                and last.opener
                and opener.series[2:] == last.opener.series[2:]
            ):
                self._begin(opener.index, opener, parent)
                return True
        return False

    def _is_furniture(self, index: int, block: Block) -> bool:
        """A running head, or a word of farewell, in the middle of a question that nothing ends."""
        said = prose(block.text)
        if TABLE.search(block.text) and words.MARKS.search(said) and words.QUESTION.search(said):
            return self._next_start(index) is None and not has_maths(block.text)
        if not said or block.opens or has_maths(block.text) or is_task(block.text) or stated_in(block.text):
            return False
        if words.FAREWELL.search(said) and word_count(block.text) < 9 and "\n" in block.gap:
            return words.FAREWELL.search(said[:25]) is not None and not said.startswith(("at the", "by the"))
        is_open_ended = bool(self._open) and not self._open[0].frame
        follows_a_break = block.starts_page or (index - 1 in self.roles and self.roles[index - 1].kind == "cover")
        is_last = index + 1 in self._starts or index + 1 == len(self._blocks)
        if index + 1 == len(self._blocks) and is_open_ended and "\n\n" in block.gap and words.ROOM.begin(said):
            return is_task(self._own_text(self._open[-1]))
        is_for_the_room = bool(words.ROOM.search(said)) and word_count(block.text) < 12
        return (
            is_open_ended
            and (follows_a_break or (is_last and self._repeated[said] > 1 and said.endswith(":")))
            and (is_for_the_room or self._repeated[said] > 1)
        )

    def _goes_on(self, index: int, block: Block) -> bool:
        """Whether text straight below a question's end is still its own: a figure, a hint, bullets or a formula."""
        if not self.questions or (self.outside and self.outside[-1] > self.questions[-1].index) or block.starts_page:
            return False
        if any(frame.kind == "aside" for frame in block.inside) or is_empty(block.text):
            return False
        question = self.questions[-1]
        if any(each.solution for each in question.walk()):
            return False
        is_bullet = (
            any(frame.kind == "item" and not frame.label for frame in block.inside)
            and self._blocks[question.index].inside[:1] != block.inside[:1]
        )
        is_hint = words.HINT.begin(prose(block.text.lstrip("\\")).lstrip("([")) or (
            block.inside and block.inside[0].name in words.HINT
        )
        is_formula = has_maths(block.text) and not word_count(block.text) and self._next_start(index) is not None
        is_exhibit = EXHIBIT.search(block.text) and not words.ROOM.search(prose(block.text))
        return bool(
            is_bullet
            or is_hint
            or is_formula
            or is_exhibit
            or (is_empty(self._own_text(question)) and not question.parts)
        )

    def _add_text(self, index: int, block: Block) -> None:
        node = self._open[-1] if self._open else self.questions[-1]
        following = self._series.openers.get(index + 1)
        if (
            index + 1 in self._starts
            and block.starts_page
            and stated_in(block.text)
            and is_empty(without_marks(block.text))
        ):
            self.roles[index] = BlockRole("marks", of=index + 1)
            return
        leads_in = following and node.opener and self._counts_on(node.opener, following) and "\n\n" in block.gap
        said = prose(block.text)
        if (
            len(self._open) > 1
            and not node.frame
            and leads_in
            and (
                words.LOOKS_AHEAD.begin(said)
                or (words.DEFINING.search(said[:30]) and not is_task(block.text) and is_task(self._own_text(node)))
            )
        ):
            node = self._open[-2]
        node.text.append(index)
