"""Walk the blocks, and give each to a question, a part, a solution or the text outside them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import cast

from mathmark.papers import words
from mathmark.papers.blocks import MARKERS_KINDS, Block, BlockRole, Frame, Kind
from mathmark.papers.labels import is_an_or, is_bonus_label, label_of, run_in, unlabelled
from mathmark.papers.marks import stated_in, without_marks
from mathmark.papers.structure.series import Opener, Series, asks
from mathmark.papers.text import EXHIBIT, TABLE, has_maths, is_empty, is_task, prose, word_count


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
        # After a typed "Solution:": its role, whose it is, and the frames that it ends with.
        self._solving: tuple[Kind, Node, set[Frame]] | None = None
        self._starts = set(series.questions)
        self._repeated = Counter(prose(each.text) for each in self._blocks)
        short = (n for n, each in enumerate(self._blocks) if stated_in(each.text) and word_count(each.text) < 6)
        self._totals = [
            n for n in short if n > min(self._starts, default=0) and words.TOTAL.search(prose(self._blocks[n].text))
        ]
        for index, block in enumerate(self._blocks):
            ended = (depth for depth, node in enumerate(self._open) if node.frame and node.frame not in block.inside)
            del self._open[next(ended, len(self._open)) :]
            self._solving = self._solving if self._solving and self._solving[2] <= set(block.inside) else None
            self._take(index, block)

    def _take(self, index: int, block: Block) -> None:
        opener = self._series.openers.get(index)
        if index in self._starts:
            self._begin(index, opener, None)
        elif self._offers_an_alternative(index):
            self.roles[index] = BlockRole("choice")
            self._starts.add(index + 1)
        elif self._is_bonus_question(index, block):
            self._begin(index, opener, None).is_bonus = True
        elif self._begins_solving(index, block):
            pass
        elif self._ends_question(index):
            self._open, self._solving = [], None
            self.outside.append(index)
        elif opener and index not in self._series.rules and self._opens_a_part(opener):
            self._solving = None
        elif self._solving:
            self._solving[1].solution[index] = self._solving[0]
        elif self._is_furniture(block):
            self.roles[index] = BlockRole("cover")
        elif self._open or self._goes_on(block):
            self._add_text(index, block)
        else:
            self.outside.append(index)

    def _begin(self, index: int, opener: Opener | None, parent: Node | None) -> Node:
        frame = opener.frame if opener else self._blocks[index].opens
        node = Node(index, opener, frame, label=opener.printed if opener else "")
        (parent.parts if parent else self.questions).append(node)
        self._open[self._open.index(parent) + 1 if parent else 0 :] = [node]
        self._solving = None
        return node

    def _next_start(self, index: int) -> int | None:
        return next((each for each in self._series.questions if each > index), None)

    def _ends_question(self, index: int) -> bool:
        """Whether this is the title of what follows, and no heading inside the open question."""
        level, block, opener = self._series.levels[index], self._blocks[index], self._series.openers.get(index)
        if self._totals[-1:] == [index] and len(self.questions) > 1 and self._next_start(index) is None:
            # Below the last of several questions, the only total or a second one is the paper's.
            return self._totals[-2:-1] in ([], [index - 1]) and not asks(block.text)
        if not self.questions or (self._open and self._open[0].frame and self._open[0].frame.kind != "question"):
            return bool(level) and not self._open
        said, following = prose(block.text), self._next_start(index)
        if following is None and not opener:
            is_formulae = words.FORMULAE.search(said[:80]) or (word_count(block.text) < 3 and has_maths(block.text))
            is_a_table = TABLE.search(block.text) and words.MARKS.search(said) and words.QUESTIONS.search(said)
            is_scheme = is_a_table or (
                words.SCHEME.begin(said) and (word_count(block.text) < 3 or re.match(r"\w+ ?:.*1", said))
            )
            if (is_scheme and not has_maths(block.text)) or (is_formulae and (block.starts_page or level)):
                return True
        if words.LOOKS_AHEAD.begin(said) and words.QUESTIONS.search(said[:40]) and "this" not in said[:40].split():
            return following is not None and self._series.openers.keys().isdisjoint(range(index, following))
        if block.level:
            own = self._blocks[self.questions[-1].index].level
            return block.level <= own or not (own or words.HINT.begin(said))
        if not level or following is None:
            return False
        if following == index + 1 or any(each in self._series.openers for each in range(index + 1, following)):
            return following == index + 1
        # "Part B" may be a question's own.
        above = [each.opener.series for each in self.questions[-1].parts if each.opener]
        is_a_part = opener and self._open and (opener.count == 1 or opener.series in above)
        first = self._series.openers.get(following)
        return bool((first and first.count == 1) or (opener and not is_a_part))

    def _offers_an_alternative(self, index: int) -> bool:
        """An "OR" between whole questions. One between parts stays in the text."""
        if not self.questions or index + 1 == len(self._blocks) or not is_an_or(self._blocks[index].text):
            return False
        following, question = self._series.openers.get(index + 1), self.questions[-1]
        is_its_twin = following and question.opener and following.series == question.opener.series
        is_plain = not (following or question.parts or self._solving or self._blocks[index].is_for_markers)
        return index + 1 in self._starts or bool(is_its_twin) or (is_plain and asks(self._own_text(question)))

    def _is_bonus_question(self, index: int, block: Block) -> bool:
        if not self.questions or block.is_for_markers or not is_bonus_label(prose(without_marks(block.text))):
            return False
        is_listed = block.opens and self._open and index in self._series.openers
        is_its_start = self._open and not self._open[-1].parts and is_empty(self._own_text(self._open[-1]))
        following = self._next_start(index)
        return not (is_listed or is_its_start) and (following is None or asks(self._series.text_from(index, following)))

    def _own_text(self, node: Node) -> str:
        return node.own_text(self._blocks)

    def _begins_solving(self, index: int, block: Block) -> bool:
        frame = next((each for each in reversed(block.inside) if each.kind in MARKERS_KINDS), None)
        typed = run_in(unlabelled(block), is_heading=True) if block.level else None
        typed = typed or run_in(block.text, is_heading=bool(block.level))
        if not self.questions or not (frame or typed):
            self.roles |= {index: BlockRole("cover")} if frame else {}
            return bool(frame)
        kind = cast(Kind, typed[0] if typed and (not frame or typed[0] == "rubric") else frame and frame.kind)
        owner, name = self._solving[1] if self._solving else self._solved(), frame.name if frame else typed and typed[1]
        if (name or "") in words.PROOF and words.CRITICISE.search(prose(" ".join(map(self._own_text, self._open)))):
            return False
        if not frame:
            if (label := label_of(block)) and label.word and self._next_start(index) is None:
                # Below the last question, "Solution 2" is that of question 2, unless it is a second way.
                named = (each for n, each in enumerate(self.questions, 1) if (each.label or str(n)) == label.printed)
                owner = next((each for each in named if not any(part.solution for part in each.walk())), owner)
            self._solving = kind, owner, {each for each in block.inside if each is not block.opens or asks(block.text)}
        owner.solution[index] = kind
        return True

    def _solved(self) -> Node:
        """A solution below a list of parts is the last part's only if the list is broken off for each part's."""
        node = self._open[-1] if self._open else self.questions[-1]
        while node.parts and not node.solution and not any(each > node.parts[-1].index for each in node.text):
            *earlier, last = node.parts
            if earlier and not any(each.solution for part in earlier for each in part.walk()):
                break
            node = last
        return node

    def _opens_a_part(self, opener: Opener) -> bool:
        is_called_otherwise = opener.word and not any(
            opener.word in each for each in (words.PART, words.SECTION, words.QUESTION)
        )
        if not self.questions or opener.series[0] == "box" or is_called_otherwise:
            return False
        question, frame = self.questions[-1], opener.frame
        if question.opener and opener.series == question.opener.series and opener.word:
            # "Question 2 (continued)", or the number again in front of each part.
            block = self._blocks[opener.index]
            is_repeated = opener.printed == question.opener.printed and not asks(block.text) and "\n\n" in block.gap
            self.roles |= {opener.index: BlockRole("layout")} if is_repeated else {}
            return is_repeated
        if not self._open and self.outside and self.outside[-1] > question.index:
            return False
        path = self._open or [question]
        parent = next(
            (node for node in reversed(path) if node.parts and self._is_sibling(node.parts[-1], opener)), None
        )
        if parent is None:
            is_first = frame or (1 in opener.counts.values() and self._has_successor(opener))
            if not is_first or (self._solving and not (frame and frame.kind == "part")):
                return False
            # A typed series that starts again is a new list of the same parent, and no list inside its last part.
            same = (a for a, b in pairwise(path) if not b.frame and b.opener and b.opener.series == opener.series)
            parent = next(same, path[-1])
        if not self._open:
            question.frame, self._open = None, [question]
        self._begin(opener.index, opener, parent)
        return True

    def _is_sibling(self, last: Node, opener: Opener) -> bool:
        block, above = self._blocks[opener.index], self._blocks[last.index]
        if last.opener is None or last.frame in block.inside:
            return False
        if opener.frame and last.frame and block.inside[:-1] == above.inside[:-1]:
            return True
        is_next = any(last.opener.counts.get(style) == count - 1 for style, count in opener.counts.items())
        # The audit speaks of a label that is skipped.
        skips = opener.series == last.opener.series and 1 < opener.count - last.opener.count < 4 and "\n\n" in block.gap
        return (is_next or skips) and block.indent == above.indent

    def _has_successor(self, opener: Opener) -> bool:
        """A typed "a)" opens a part only if a "b)" follows in the same question."""
        end = self._next_start(opener.index) or len(self._blocks)
        later = (self._series.openers.get(each) for each in range(opener.index + 1, end))
        return any(each and each.counts.get(opener.style) == 2 for each in later)

    def _is_furniture(self, block: Block) -> bool:
        """A running head, or a word of farewell, in the middle of a question that nothing ends."""
        said = prose(block.text)
        if not said or block.opens or has_maths(block.text) or is_task(block.text) or word_count(block.text) > 11:
            return False
        is_a_head = block.starts_page and (words.ROOM.search(said) or self._repeated[said] > 1)
        return bool(is_a_head or (words.FAREWELL.search(said[:25]) and not said.startswith(("at the", "by the"))))

    def _goes_on(self, block: Block) -> bool:
        """Whether text straight below a question's end is still its own: a figure, a hint or bullets."""
        if not self.questions or (self.outside and self.outside[-1] > self.questions[-1].index) or block.starts_page:
            return False
        said, is_bullet = prose(block.text), any(frame.kind == "item" and not frame.label for frame in block.inside)
        is_its_own = is_bullet or words.HINT.begin(said.lstrip("([")) or EXHIBIT.search(block.text)
        question = self.questions[-1]
        # A frame may hold no more than the heading.
        goes_on = (is_its_own and not words.ROOM.search(said)) or self._is_only_a_heading(question)
        return bool(goes_on) and not any(each.solution for each in question.walk())

    def _is_only_a_heading(self, question: Node) -> bool:
        framed = [each.text for each in self._blocks[question.index :] if question.frame in each.inside]
        is_a_box = question.frame is not None and question.frame.kind == "box"
        return not question.parts and len(framed) == 1 and (not asks(framed[0]) if is_a_box else is_empty(framed[0]))

    def _add_text(self, index: int, block: Block) -> None:
        node = self._open[-1] if self._open else self.questions[-1]
        is_only_marks = stated_in(block.text) and is_empty(without_marks(block.text))
        if is_only_marks and block.starts_page and index + 1 in self._starts:
            self.roles[index] = BlockRole("marks", of=index + 1)
        elif len(self._open) > 1 and not node.frame and self._leads_in(index, node):
            self._open[-2].text.append(index)
        else:
            node.text.append(index)

    def _leads_in(self, index: int, part: Node) -> bool:
        """Text between typed parts may be for those below: "Now let x = 2"."""
        text, said = self._blocks[index].text, prose(self._blocks[index].text)
        defines = words.DEFINING.search(said[:30]) and not is_task(text) and is_task(self._own_text(part))
        return index + 1 in self._series.openers and bool(defines or words.LOOKS_AHEAD.begin(said))
