"""A reading of a paper: its questions and their parts, with everything settled that decides a prompt or a mark."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from mathmark.papers.blocks import Block, Doubt

_NOUN = re.compile(r"^\D+(?=\d)")


@dataclass(slots=True, eq=False)
class Item:
    """A question or a part."""

    line: int
    label: str
    # The number of the block that opens it.
    block: int = 0
    text: str = ""
    parts: list["Item"] = field(default_factory=list)
    # Text between the previous part and this one, which holds for the parts from here on.
    lead_in: str = ""
    # Text below the last part.
    closing: str = ""
    # What it refers to elsewhere in the paper.
    quoted: list[str] = field(default_factory=list)
    solution: str = ""
    answer: str = ""
    rubric: str = ""
    # Without those of its parts.
    marks: float | None = None
    # The answers to the blanks in its text, until they become its answer.
    blanks: list[str] = field(default_factory=list)
    tolerance: str = ""
    bonus: bool = False
    # It may be answered in place of the question above it.
    is_alternative: bool = False
    needs_judge: bool = False
    # Why it cannot be asked.
    flaw: str = ""

    def walk(self) -> Iterator["Item"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def whole_text(self) -> str:
        parts = (f"{part.lead_in}\n({part.label}) {part.whole_text()}".strip() for part in self.parts)
        return "\n".join([self.text, *parts, self.closing]).strip()

    def is_solved(self) -> bool:
        return bool(self.solution.strip() or self.answer.strip() or self.blanks)

    def has_solved_part(self) -> bool:
        return any(each.is_solved() for part in self.parts for each in part.walk())

    def asks_itself(self) -> bool:
        """Whether it has an answer of its own before those of its parts."""
        return bool(self.answer or self.blanks) and self.has_solved_part()

    def all_marks(self) -> float | None:
        """With its parts', but for any bonus among them."""
        stated = [each.marks for each in self.walk() if each.marks is not None and each.bonus == self.bonus]
        return round(sum(stated), 6) if stated else None


@dataclass(frozen=True, slots=True)
class Shared:
    """Text that is asked with some questions, which go by their positions."""

    text: str
    questions: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class BestOf:
    """Of the questions at these positions, the best `count` count."""

    count: int
    questions: tuple[int, ...]


@dataclass(slots=True)
class Reading:
    questions: list[Item] = field(default_factory=list)
    shared: list[Shared] = field(default_factory=list)
    choices: list[BestOf] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    # Titles, rules of the exam room and text that got no role.
    left_out: list[Block] = field(default_factory=list)
    # What the user may want to know but need not settle: each message, with the labels of the questions concerned.
    notes: dict[str, list[str]] = field(default_factory=dict)
    attached: dict[str, bytes] = field(default_factory=dict)

    @property
    def marks(self) -> float | None:
        """What a student can earn, without bonuses."""
        marks = [0 if each.bonus else each.all_marks() or 0 for each in self.questions]
        unchosen = (sorted(marks[each] for each in rule.questions)[: -rule.count] for rule in self.choices)
        return round(sum(marks) - sum(map(sum, unchosen)), 6) or None

    def item_called(self, name: str) -> Item | None:
        """By a name such as "Question 2", "2b" or "2 (b)(i)"."""
        item, siblings, name = None, self.questions, name.lower()
        rest = re.sub(
            r"\W", "", name if any(name.startswith(each.label.lower()) for each in siblings) else _NOUN.sub("", name)
        )
        while rest:
            labels = {re.sub(r"\W", "", each.label.lower()): each for each in siblings}
            labels |= {_NOUN.sub("", label): each for label, each in labels.items()}
            label = max((each for each in labels if each and rest.startswith(each)), key=len, default=None)
            if label is None or (label[-1].isdecimal() and rest[len(label) :][:1].isdecimal() and "." not in name):
                return None
            item, siblings, rest = labels[label], labels[label].parts, rest[len(label) :]
        return item

    def name_of(self, rule: BestOf) -> str:
        return f"best {rule.count} of {', '.join(self.questions[each].label for each in rule.questions)}"

    def note(self, message: str, about: str = "") -> None:
        labels = self.notes.setdefault(message, [])
        labels += [about] if about and about not in labels else []
