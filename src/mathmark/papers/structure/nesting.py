"""Walk the blocks, and give each to a question, a part, a solution or the text outside them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import cast

from mathmark.papers import words
from mathmark.papers.blocks import MARKERS_KINDS, Block, BlockRole, Frame, Kind
from mathmark.papers.labels import is_an_or, is_bonus_label, label_of, run_in, unlabelled
from mathmark.papers.marks import stated_in, without_marks
from mathmark.papers.structure.series import Opener, Series, asks
from mathmark.papers.text import EXHIBIT, TABLE, has_maths, is_empty, is_task, masked, prose, word_count

# As in "One end of the rod is fixed", which is no farewell.
_END_OF_A_THING = re.compile(r"^(?:at|by) the|\w end of (?!(?:the |this )?(?:exam|paper|test|quiz|question|section))")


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
        elif opener and self._is_unnumbered_question(opener):
            self._begin(index, opener, None)
        elif self._begins_solving(index, block):
            pass
        elif self._ends_question(index):
            self._open, self._solving = [], None
            self.outside.append(index)
        elif opener and index not in self._series.rules and not self._is_a_step(opener) and self._opens_a_part(opener):
            self._solving = None
        elif self._solving:
            self._solving[1].solution[index] = self._solving[0]
        elif self._is_furniture(index, block):
            self.roles[index] = BlockRole("cover")
        elif self._open or self._goes_on(index, block):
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

    def _rest_of_question(self, index: int) -> range:
        return range(index + 1, self._next_start(index) or len(self._blocks))

    def _openers_among(self, indices: Iterable[int]) -> list[Opener]:
        return [self._series.openers[each] for each in indices if each in self._series.openers]

    def _ends_question(self, index: int) -> bool:
        """Whether this is the title of what follows, and no heading inside the open question."""
        level, block, opener = self._series.levels[index], self._blocks[index], self._series.openers.get(index)
        if self._totals[-1:] == [index] and len(self.questions) > 1 and self._next_start(index) is None:
            # Below the last of several questions, the only total or a second one is the paper's.
            return self._totals[-2:-1] in ([], [index - 1]) and not asks(block.text)
        if not self.questions or (self._open and self._open[0].frame and self._open[0].frame.kind != "question"):
            return bool(level) and not self._open
        said, following = prose(block.text), self._next_start(index)
        if following is None and not opener and not words.TASK.begin(said):
            is_bare = self.questions[-1].parts and word_count(block.text) < 3 and has_maths(block.text)
            is_a_title = level and word_count(block.text) < 5 and (not block.level or words.FORMULAE.begin(said))
            is_formulae = (is_bare or words.FORMULAE.search(said[:80])) and (block.starts_page or is_a_title)
            is_a_table = TABLE.search(block.text) and words.MARKS.search(said) and words.QUESTIONS.search(said)
            is_scheme = is_a_table or (
                words.SCHEME.begin(said) and (word_count(block.text) < 3 or re.match(r"\w+ ?:.*1", said))
            )
            has_tasks_below = any(is_task(each.text) for each in self._blocks[index + 1 :])
            if (is_scheme and not (has_maths(block.text) or has_tasks_below)) or is_formulae:
                return True
        if words.LOOKS_AHEAD.begin(said) and words.QUESTIONS.search(said[:40]) and "this" not in said[:40].split():
            return bool(following and "\n\n" in block.gap and not self._openers_among(range(index, following)))
        question = self.questions[-1]
        own = self._blocks[question.index].level
        if opener and (opener.repeats(question.opener) or (opener.style.islower() and not block.level)):
            return False
        if block.level:
            return block.level <= own or not (own or words.HINT.begin(said) or (opener and opener.style.islower()))
        if not level or following is None:
            return False
        if following == index + 1 or self._openers_among(range(index + 1, following)):
            return following == index + 1 and bool(question.text or question.parts or self._solving or not own)
        # "Part B" may be a question's own, and "Method 2" a solution's.
        above = [each.series for each in self._openers_among([*(part.index for part in question.parts), *self._steps])]
        is_a_part = opener and self._open and ((opener.count == 1 and not block.starts_page) or opener.series in above)
        is_a_step = opener and self._solving and opener.word in words.NO_QUESTION
        first = self._series.openers.get(following)
        return bool((first and first.count == 1) or (opener and not (is_a_part or is_a_step)))

    def _offers_an_alternative(self, index: int) -> bool:
        """An "OR" between whole questions. One between parts stays in the text."""
        if not self.questions or index + 1 == len(self._blocks) or not is_an_or(self._blocks[index].text):
            return False
        following, question = self._series.openers.get(index + 1), self.questions[-1]
        is_its_twin = following and question.opener and following.series == question.opener.series
        is_plain = not (following or question.parts or self._solving or self._blocks[index].is_for_markers)
        own = self._own_text(question)
        is_whole = asks(own) and (prose(own).endswith((".", "?")) or is_task(self._blocks[index + 1].text))
        return index + 1 in self._starts or bool(is_its_twin) or (is_plain and is_whole)

    def _is_bonus_question(self, index: int, block: Block) -> bool:
        if not self.questions or block.is_for_markers or not is_bonus_label(prose(without_marks(block.text))):
            return False
        is_listed = block.opens and self._open and (index in self._series.openers or self._open[0].frame)
        is_in_a_part = len(self._open) > 1 and self._open[-1].frame
        is_its_start = self._open and not self._open[-1].parts and is_empty(self._own_text(self._open[-1]))
        following = self._next_start(index)
        has_marks = stated_in(block.text) and not self._series.levels[index]
        heads_others = following and not (has_marks or asks(self._series.text_from(index, following)))
        return not (is_listed or is_in_a_part or is_its_start or heads_others)

    def _is_unnumbered_question(self, opener: Opener) -> bool:
        """A title that says only "Problem", below a task."""
        is_a_title = opener.word in words.QUESTION and not opener.printed and self._series.levels[opener.index]
        is_a_title = is_a_title and asks(self._series.text_from(opener.index))
        return bool(is_a_title and self.questions and is_task(self._own_text(self.questions[-1].walk()[-1])))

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
        if (name or "") in words.PROOF and not self._solving:
            said = prose(" ".join(map(self._own_text, self._open)))
            if words.CRITICISE.search(said) and (words.PROOF.search(said) or not words.PROVE.search(said)):
                return False
        if not frame:
            if (label := label_of(block)) and label.word and self._next_start(index) is None:
                # Below the last question, "Solution 2" is that of question 2, unless it is a second way.
                named = (each for n, each in enumerate(self.questions, 1) if (each.label or str(n)) == label.printed)
                owner = next((each for each in named if not any(part.solution for part in each.walk())), owner)
            # A frame that holds only the word does not end the solution.
            holds_more = asks(block.text) or any(block.opens in each.inside for each in self._blocks[index + 1 :][:1])
            self._solving = kind, owner, {each for each in block.inside if each is not block.opens or holds_more}
        owner.solution[index] = kind
        return True

    def _solved(self) -> Node:
        """A solution below a list of parts is the last part's only if the list is broken off for each part's."""
        node = self._open[-1] if self._open else self.questions[-1]
        while node.parts and not node.solution and not any(each > node.parts[-1].index for each in node.text):
            if node.parts[1:] and not any(each.solution for each in node.walk()):
                break
            node = node.parts[-1]
        return node

    @property
    def _steps(self) -> list[int]:
        """The blocks of the open solution."""
        return list(self._solving[1].solution) if self._solving else []

    def _is_a_step(self, opener: Opener) -> bool:
        """A "(b)" below a solution's own "(a)" is a step, unless it is solved itself or is the first task."""
        steps = [each for each in self._openers_among(self._steps) if each.counts.keys() & opener.counts.keys()]
        if not (steps and opener.follows(steps[-1])):
            return False
        is_asked = is_task(self._blocks[opener.index].text) and not is_task(self._blocks[steps[-1].index].text)
        for index in self._rest_of_question(opener.index):
            block, other = self._blocks[index], self._series.openers.get(index)
            if other and other.printed == opener.printed:
                return True
            if block.is_for_markers or ((typed := run_in(block.text)) and typed[0] != "answer"):
                return False
            # A lone "(a)" may only repeat its part's label.
            is_asked = is_asked or bool(typed and len(steps) == 1)
        return not is_asked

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
            is_repeated = (
                opener.repeats(question.opener) and not asks(block.text) and ("\n\n" in block.gap or block.level > 0)
            )
            self.roles |= {opener.index: BlockRole("layout")} if is_repeated else {}
            return is_repeated
        # Lettered parts may follow the question's frame, and some text after it.
        stray = [] if self._open else [each for each in self.outside if each > question.index]
        is_boxed = any(each.kind == "box" for each in self._blocks[opener.index].inside)
        is_new = is_boxed or (opener.style == "1" and not question.parts)
        has_a_task = any(is_task(self._blocks[each].text) for each in (*stray, opener.index))
        if any(is_new or not has_a_task or self._series.levels[each] for each in stray):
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
            is_below_a_stem = opener.style == "i" and not is_task(self._own_text(path[-1]))
            parent = path[-1] if is_below_a_stem else next(same, path[-1])
        if not self._open:
            question.text += stray
            del self.outside[len(self.outside) - len(stray) :]
            question.frame, self._open = None, [question]
        self._begin(opener.index, opener, parent)
        return True

    def _is_sibling(self, last: Node, opener: Opener) -> bool:
        block, above = self._blocks[opener.index], self._blocks[last.index]
        if last.opener is None or last.frame in block.inside:
            return False
        if opener.frame and last.frame and block.inside[:-1] == above.inside[:-1]:
            return True
        later = (each.printed for each in self._openers_among(self._rest_of_question(opener.index)))
        if opener.printed == "i" and next((each for each in later if each in ("i", "ii", "j")), "") == "ii":
            return False
        # The audit speaks of a label that is skipped or repeated.
        step = opener.count - last.opener.count
        is_near = opener.count > 1 and step in range(bool(self._solving), 4) and "\n\n" in block.gap
        is_next = opener.follows(last.opener) or (is_near and opener.series == last.opener.series)
        return is_next and opener.is_called_like(last.opener) and block.indent == above.indent

    def _has_successor(self, opener: Opener) -> bool:
        """A typed "a)" opens a part only if a "b)" follows in the same question."""
        later = self._openers_among(self._rest_of_question(opener.index))
        return any(each.counts.get(opener.style) == 2 for each in later if each.is_called_like(opener))

    def _is_furniture(self, index: int, block: Block) -> bool:
        """A running head, or a word of farewell, in the middle of a question that nothing ends."""
        said = prose(block.text)
        if not said or block.opens or has_maths(block.text) or is_task(block.text) or word_count(block.text) > 11:
            return False
        if stated_in(block.text):
            return False
        if words.FAREWELL.search(said[:25]) and "\n" in block.gap:
            return not _END_OF_A_THING.search(said)
        is_open_ended, is_repeated = self._open and not self._open[0].frame, self._repeated[said] > 1
        if block.starts_page or self.roles.get(index - 1) == BlockRole("cover"):
            return is_repeated or bool((is_open_ended or not said.endswith(".")) and words.ROOM.search(said))
        if not is_open_ended or self._rest_of_question(index):
            return False
        is_a_last_word = (
            index + 1 == len(self._blocks)
            and "\n\n" in block.gap
            and words.ROOM.begin(said)
            and [*words.ROOM.finditer(said)][1:]
        )
        return bool(
            (is_repeated and said.endswith(":")) or (is_a_last_word and is_task(self._own_text(self._open[-1])))
        )

    def _goes_on(self, index: int, block: Block) -> bool:
        """Whether text straight below a question's end is still its own: a figure, a hint, bullets or a formula."""
        if any(frame.kind == "aside" for frame in block.inside):
            return False
        if not self.questions or (self.outside and self.outside[-1] > self.questions[-1].index):
            return False
        said, is_bullet = prose(block.text), any(frame.kind == "item" and not frame.label for frame in block.inside)
        names = [prose(block.text.lstrip("\\")).lstrip("(["), *(frame.name for frame in block.inside[:1])]
        is_unfinished = self._next_start(index) and not masked(self._blocks[index - 1].text).strip().endswith(
            (".", "?")
        )
        is_a_formula = is_unfinished and has_maths(block.text) and not word_count(block.text)
        is_its_own = is_bullet or is_a_formula or any(map(words.HINT.begin, names)) or EXHIBIT.search(block.text)
        question = self.questions[-1]
        # A frame may hold no more than the heading.
        goes_on = (is_its_own and not (block.starts_page or words.ROOM.search(said))) or self._is_only_a_heading(
            question
        )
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
        following, is_apart = self._series.openers.get(index + 1), "\n\n" in self._blocks[index].gap
        if not (following and part.opener and is_apart) or index + 1 in self._starts:
            return False
        is_its_sibling = following.follows(part.opener) or following.series == part.opener.series
        return is_its_sibling and bool(defines or words.LOOKS_AHEAD.begin(said))
