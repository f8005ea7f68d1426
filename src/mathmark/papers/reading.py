"""From blocks and their roles to a reading. Whoever gave the roles, it is checked in the same way."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

from mathmark.papers import answers, choices, references, words
from mathmark.papers.audit import doubts_about
from mathmark.papers.blocks import MARKERS_KINDS, OPENING_KINDS, Block, BlockRole, Document, Doubt
from mathmark.papers.labels import (
    after,
    is_an_or,
    is_bonus_label,
    label_in,
    label_of,
    run_in,
    unlabelled,
    without_bonus_label,
)
from mathmark.papers.mark_lists import allotted
from mathmark.papers.marks import amount_of, marks_in, shared_out, stated_in, without_marks
from mathmark.papers.outline import Item, Reading, Shared
from mathmark.papers.text import balanced, for_the_model, is_empty, is_task, prose, tidy

MAX_SHARED_CHARACTERS = 20_000

_OUTSIDE = ("heading", "shared", "cover", "unknown", "choice")
_NEXT = re.compile(r"(?:next|following) (\w+ )?(?:question|problem)(s?)")
_LINE_BREAKS = re.compile(
    r"\A(?:\s|\\\\(?:\[[^\]]*\])?|\\par\b|\\newline\b|\\q?quad\b|~|:|\.(?=\s)|\{\\? ?\})+"
    r"|(?:\s|\\\\(?:\[[^\]]*\])?|\\par\b|(?<=\s)\{\})+\Z"
    r"|\\begin\{(flushright|center)\}\s*\\end\{\1\}"
)


def reading_of(document: Document, roles: Sequence[BlockRole]) -> Reading:
    return _Assembly(document, roles).reading


class _Assembly:
    def __init__(self, document: Document, roles: Sequence[BlockRole]) -> None:
        self._blocks, self._roles = document.blocks, roles
        self._is_stated = document.roles is not None
        self.reading = reading = Reading(attached=document.attached, doubts=list(document.doubts))
        # Each block's item; the marks that an item's markup or role states; the latest item of each kind.
        self._owners: dict[int, Item] = {}
        self._marks: dict[Item, float] = {}
        self._latest: dict[str, Item] = {}
        self._row = 0
        self._outside: list[choices.Passage] = []
        for index, (block, role) in enumerate(zip(self._blocks, roles, strict=True)):
            self._take(index, block, role)
        self._take_numbers_for_marks()
        for index, role in enumerate(roles):
            if role.kind == "marks" and (owner := self._owners.get(role.of or -1) or self._owners.get(index)):
                self._marks[owner] = role.marks or marks_in(self._blocks[index].text) or 0
        self._label(reading.questions, 0)
        self._share_text()
        self._allotted = {} if self._is_stated else allotted(self._outside, reading)
        for position, question in enumerate(reading.questions):
            self._lift_total(question)
            given = reading.questions[position - 1].all_marks() if question.is_alternative else None
            self._count(question, question.label, given)
            self._finish(question, question.label)
        if not self._is_stated:
            references.spell_out(reading, document, self._owners)
        choices.apply_rules(reading, [each for each in self._outside if each.kind == "choice" or not self._is_stated])
        reading.doubts = list(doubts_about(reading, document, roles))

    def _take(self, index: int, block: Block, role: BlockRole) -> None:
        kind, latest = role.kind, self._latest
        named = self._owners.get(role.of) if role.of is not None else None
        if kind in OPENING_KINDS:
            parent = named or latest.get("part" if kind == "subpart" and "part" in latest else "question")
            self._open(index, block, role, None if kind == "question" else parent)
        elif kind == "layout":
            pass
        elif kind in _OUTSIDE or not latest:
            position = len(self.reading.questions)
            self._outside.append(choices.Passage(index, block, kind, position))
            self.reading.left_out += [block] * (kind not in ("shared", "choice") and not is_empty(block.text))
            if kind not in (*_OUTSIDE, "marks"):
                self.reading.doubts.append(Doubt.about(block, "it stands above the first question, and is not asked."))
        else:
            item = self._owners[index] = named or latest["question" if kind == "stem" else "any"]
            if kind in MARKERS_KINDS:
                self._add_for_markers(item, block, role)
            elif kind == "quoted":
                item.quoted.append(block.text)
            elif kind != "marks":
                self._add_text(index, item, block)

    def _open(self, index: int, block: Block, role: BlockRole, parent: Item | None) -> None:
        frame, typed = block.opens, None if role.label else label_of(block)
        # An included file counts its lines from 1, but rows must stay in the paper's order.
        self._row = block.line if block.line >= self._row else self._row + 1
        label = frame.label if frame and (frame.is_chosen or parent is None) else ""
        item = Item(self._row, role.label or label or (typed.printed if typed else ""), index)
        item.text = after(block.text, typed.end) if typed else block.text
        if role.bonus and not role.label:
            item.text = without_bonus_label(item.text)
        item.blanks, item.tolerance = list(block.blanks), block.tolerance
        item.needs_judge, item.flaw = role.needs_judge, role.flaw
        heading = next((each for each in reversed(self._outside) if each.kind == "heading"), None)
        is_under_bonus = heading is not None and bool(words.BONUS.search(prose(heading.block.text)[:30]))
        asides = re.findall(r"\(([^()]+)\)", prose(block.text)) if block.level and not self._is_stated else []
        is_called_one = role.bonus or bool(frame and frame.bonus) or any(each in words.BONUS for each in asides)
        item.bonus = is_called_one or is_under_bonus or bool(parent and parent.bonus)
        if role.marks is not None or (frame and frame.marks):
            self._marks[item] = role.marks if role.marks is not None else amount_of(frame.marks if frame else "")
        item.is_alternative = bool(self.reading.questions and not parent and is_an_or(self._blocks[index - 1].text))
        if parent:
            item.lead_in, parent.closing = parent.closing, ""
        (parent.parts if parent else self.reading.questions).append(item)
        self._owners[index] = item
        self._latest = (self._latest if parent else {}) | {role.kind if parent else "question": item, "any": item}

    def _take_numbers_for_marks(self) -> None:
        """Bare numbers in the questions' titles are their labels if they count 1, 2, 3, and else their marks."""
        frames = {each: self._blocks[each.block].opens for each in self.reading.questions if each not in self._marks}
        written = {each: frame.number for each, frame in frames.items() if frame and frame.number}
        steps = [other - one for one, other in pairwise(map(amount_of, written.values())) if other != 1 or one == 1]
        are_marks = min(steps, default=1) < 1
        self._marks |= {each: amount_of(number) for each, number in written.items() if are_marks}
        if set(steps) - {1} and (0 not in steps or "+" in "".join(written.values())):
            reason = f"the numbers in the questions' titles were taken for {'marks' if are_marks else 'mere labels'}."
            self.reading.doubts.append(Doubt.about(self._blocks[next(iter(written)).block], reason))

    def _add_text(self, index: int, item: Item, block: Block) -> None:
        section = "closing" if item.parts else "text"
        text, gap = getattr(item, section), block.gap
        label = self._roles[index].label if self._roles[index].kind == "option" else ""
        is_below_a_list = self._roles[index - 1].kind == "option" and self._blocks[index - 1].inside != block.inside
        if block.opens and block.opens.kind == "option":
            gap = "\n" if block.opens.label != "A" else f"{gap}\n"
        elif label or is_below_a_list:
            text, gap = text.rstrip(), "\n"
        elif not gap and text[-1:].isalnum() and block.shown[:1].isalnum():
            gap = " "
        setattr(item, section, f"{text}{gap}({label}) {unlabelled(block)}" if label else f"{text}{gap}{block.shown}")
        item.blanks += block.blanks
        item.tolerance = item.tolerance or block.tolerance

    def _add_for_markers(self, item: Item, block: Block, role: BlockRole) -> None:
        text, gap = block.shown, block.gap or "\n"
        typed = run_in(block.text, is_heading=bool(block.level))
        if typed and not self._is_stated and not (block.opens and block.opens.label):
            is_bracketed = re.fullmatch(r"(?s)[(\[][^)\]]+:.*[)\]]", block.text)
            text = after(block.text[: -1 if is_bracketed else None], typed[2])
        elif role.label:
            text = unlabelled(block)
        if block.opens and block.opens.label:
            gap = "\n"
        for blank in block.blanks:
            text = re.sub("[\ue000-\ue002]", lambda _: blank, text, count=1)  # noqa: B023
        item.answer += "".join(f"{blank}\n" for blank in block.blanks if role.kind != "answer")
        setattr(item, role.kind, f"{getattr(item, role.kind)}{gap}{text}")
        item.tolerance, item.needs_judge = item.tolerance or block.tolerance, item.needs_judge or role.needs_judge

    def _label(self, items: list[Item], depth: int) -> None:
        """Printed labels, where they tell the items apart."""
        counts = accumulate(int(not each.is_alternative) for each in items)
        counted = [label_in("1ai"[depth and 2 - depth % 2], count) for count in counts]
        labels = [each.label or count for each, count in zip(items, counted, strict=True)]
        are_distinct = len(set(labels)) >= sum(not each.is_alternative for each in items)
        for place, (item, label) in enumerate(zip(items, labels if are_distinct else counted, strict=True)):
            is_taken = item.is_alternative and items[place - 1].label.startswith(label)
            item.label = f"{items[place - 1].label}-or" if is_taken else label
            self._label(item.parts, depth + 1)

    def _share_text(self) -> None:
        texts: list[tuple[str, tuple[int, ...]]] = []
        first_heading = next((each.index for each in self._outside if each.kind == "heading"), len(self._blocks))
        for passage in self._outside:
            text, reach = passage.block.text, self._roles[passage.index].reach
            if reach is not None:
                texts.append((text, tuple(n for n, each in enumerate(self.reading.questions) if each.block in reach)))
            elif passage.kind == "shared" or (passage.kind == "heading" and is_task(text) and for_the_model(text)):
                text = for_the_model(text, is_opening=not passage.position and passage.index < first_heading) or text
                positions = self._reach(passage)
                texts.append((f"{texts.pop()[0]}\n{text}" if texts and texts[-1][1] == positions else text, positions))
        for text, positions in texts:
            if len(text) <= MAX_SHARED_CHARACTERS:
                self.reading.shared.append(Shared(text if self._is_stated else tidy(balanced(text)), positions))
            else:
                reason = f"shared text is over {MAX_SHARED_CHARACTERS:,} characters long, and is not asked."
                self.reading.doubts.append(Doubt.about(self._blocks[self._outside[0].index], reason))

    def _reach(self, passage: choices.Passage) -> tuple[int, ...]:
        """The positions of the questions that a passage speaks to."""
        questions, start = self.reading.questions, passage.position
        shared = [each for each in self._outside if each.kind == "shared"]
        said = prose(" ".join(each.block.text for each in shared if each.position == start))
        if (named := choices.named_range(said, questions)) and (named[0] >= start or start == len(questions)):
            return tuple(named)
        if start and (found := _NEXT.search(said)) and (count := choices.number_in(found[1] or "") or not found[2]):
            return tuple(range(len(questions))[start : start + count])
        if start == len(questions):
            return tuple(range(start))
        everywhere = re.search(r"throughout(?! this section)|this (?:paper|exam|test)", prose(passage.block.text))
        stop = len(questions) if everywhere else choices.section_of(passage, self._outside, len(questions)).stop
        # Where the numbers start again below a text of their own, this one has ended.
        frames = {
            each.position: self._blocks[questions[each.position].block].opens
            for each in shared
            if start < each.position < stop
        }
        return tuple(range(start, next((n for n, frame in frames.items() if frame and frame.label == "1"), stop)))

    def _lift_total(self, question: Item) -> None:
        """A total below the last part is the question's."""
        *earlier, last = question.walk()
        totals = [each for item in question.walk() for each in stated_in(item.text) if each.is_total]
        if earlier and len(totals) == 1 and totals[0] in stated_in(last.text) and not self._is_stated:
            self._marks.setdefault(question, totals[0].amount)
            last.text = without_marks(last.text, only_totals=True)

    def _own_marks(self, item: Item) -> float | None:
        if item in self._marks or self._is_stated:
            return self._marks.get(item)
        text, block = f"{item.text}\n{item.closing}", self._blocks[item.block]
        marks = marks_in(text, len(item.parts), lambda reason: self.reading.doubts.append(Doubt.about(block, reason)))
        is_open = marks is None and all(self._own_marks(each) is None for each in list(item.walk())[1:])
        return self._allotted.get(item) if is_open else marks

    def _all_marks(self, item: Item) -> float | None:
        parts = [self._all_marks(part) for part in item.parts if part.bonus == item.bonus]
        stated, own = [marks for marks in parts if marks is not None], self._own_marks(item)
        return sum(stated) if stated and (own is None or len(stated) == len(parts)) else own

    def _count(self, item: Item, name: str, given: float | None) -> None:
        """`given` is its share of its parent's marks, if it states none itself."""
        for each in item.walk():
            opening = prose(without_marks(each.text))
            is_stated_as_one = {marks.is_bonus for marks in stated_in(each.text)} == {True}
            found = (is_bonus_label(opening) or is_stated_as_one) and not self._is_stated
            for inner in each.walk() if found else ():
                inner.bonus = True
        whole = self._own_marks(item)
        counted = [part for part in item.parts if part.bonus == item.bonus]
        stated = [self._all_marks(part) for part in counted]
        if whole is None and all(marks is None for marks in stated):
            whole = given
        if not counted or item.asks_itself():
            item.marks, whole = whole, None

        def warn(message: str) -> None:
            if None in stated and whole is not None and whole >= sum(filter(None, stated)):
                if not item.is_solved():
                    self.reading.note(message, name)
            else:
                self.reading.doubts.append(Doubt.about(self._blocks[item.block], message))

        shares = dict(zip(counted, shared_out(whole, stated, warn), strict=True))
        for part in item.parts:
            self._count(part, f"{name} ({part.label})", shares.get(part))

    def _cleaned(self, text: str) -> str:
        return tidy(text if self._is_stated else _LINE_BREAKS.sub("", balanced(text)))

    def _finish(self, item: Item, name: str) -> None:
        for section in ("solution", "answer", "rubric"):
            setattr(item, section, self._cleaned(getattr(item, section)))
        if not self._is_stated:
            answers.share_solutions(item)
        for section in ("text", "lead_in", "closing"):
            text = getattr(item, section) if self._is_stated else self._cleaned(without_marks(getattr(item, section)))
            text = answers.with_blanks(text, numbered=len(item.blanks) > 1)
            setattr(item, section, "" if is_empty(text) and not self._is_stated else tidy(text))
        answers.take_option(item)
        if note := answers.settle(item):
            self.reading.note(note, name)
        for part in item.parts:
            self._finish(part, f"{name} ({part.label})")
