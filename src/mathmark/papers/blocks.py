"""What every format gives: the paper's text as blocks that know their source, and the roles that blocks can have."""

from dataclasses import dataclass, field
from typing import Literal

# The last two are only for a saved reading: text from elsewhere in the paper, and "best 2 of 3, 4, 5".
Kind = Literal[
    "question", "part", "subpart", "text", "stem", "option", "solution", "answer", "rubric", "marks", "heading",
    "shared", "cover", "layout", "unknown", "quoted", "choice",
]  # fmt: skip
OPENING_KINDS = ("question", "part", "subpart")
MARKERS_KINDS: tuple[Kind, ...] = ("solution", "answer", "rubric")

# Each stands in a block's text for one of its `blanks`. The first is always shown, the second not where it ends the
# question, and the third, which follows a list of choices, only as a number among other blanks.
BLANK, END_BLANK, NO_BLANK = "\ue000", "\ue001", "\ue002"
BLANK_LINE = r"\_\_\_\_"


class PaperError(Exception):
    def __init__(self, line: int, problem: str, file: str = "") -> None:
        super().__init__(f"line {line}{f' of {file}' if file else ''}: {problem}")


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """Markup that encloses blocks. One of the kind `box` is an environment, a div or a call that may be anything."""

    kind: Literal["list", "item", "box", "question", "part", "option", "aside", "solution", "answer", "rubric"]
    name: str = ""
    # The number that the markup prints, and whether the author chose it or its style.
    label: str = ""
    is_chosen: bool = False
    marks: str = ""
    bonus: bool = False
    # A bare number in its title, which is its label or its marks.
    number: str = ""
    # What else it was given, and is not asked.
    title: str = ""
    # The markup that opens it, for where it turns out to be mere text.
    markup: str = ""


@dataclass(frozen=True, slots=True)
class Block:
    text: str
    line: int
    last_line: int
    # Empty for the paper's own file.
    file: str = ""
    # The white space in front of it.
    gap: str = "\n\n"
    # From the outside in. `opens` is the last of them, if this is its first block.
    inside: tuple[Frame, ...] = ()
    opens: Frame | None = None
    # A heading's level, from 1 for the highest.
    level: int = 0
    # How deep a typed number stands among indented lists.
    indent: int = 0
    starts_page: bool = False
    # How it is set apart, where its text does not show that: "colour" or "quote".
    style: str = ""
    # The answers to the blanks and choices in its text, in order.
    blanks: tuple[str, ...] = ()
    tolerance: str = ""
    # What the format could not read in it, which matters if it is asked.
    doubt: str = ""

    @property
    def is_for_markers(self) -> bool:
        return any(frame.kind in MARKERS_KINDS for frame in self.inside)

    @property
    def shown(self) -> str:
        frame = self.opens
        return f"{frame.markup or (frame.label and f'({frame.label}) ')}{self.text}" if frame else self.text


@dataclass(frozen=True, slots=True)
class BlockRole:
    kind: Kind
    # The number of the block that opens the question or part that it belongs to, where that is not the latest.
    of: int | None = None
    marks: float | None = None
    # Why the role is a guess.
    doubt: str = ""
    # The label to give it in place of its own.
    label: str = ""
    bonus: bool = False
    # The rest is for a format that states its roles.
    needs_judge: bool = False
    # Why the question cannot be asked.
    flaw: str = ""
    # The numbers of the blocks that open the questions that a shared text is for.
    reach: tuple[int, ...] | None = None


@dataclass(frozen=True, slots=True)
class Doubt:
    reason: str
    file: str = ""
    line: int = 1
    last_line: int = 1
    excerpt: str = ""

    @classmethod
    def about(cls, block: Block, reason: str) -> "Doubt":
        words = " ".join(block.shown.translate(dict.fromkeys(map(ord, BLANK + END_BLANK + NO_BLANK))).split())
        return cls(reason, block.file, block.line, block.last_line, words[:60] + ("..." if len(words) > 60 else ""))

    def __str__(self) -> str:
        lines = f"lines {self.line}-{self.last_line}" if self.last_line > self.line else f"line {self.line}"
        place = f"{lines} of {self.file}" if self.file else lines
        return f'{place} ("{self.excerpt}"): {self.reason}' if self.excerpt else f"{place}: {self.reason}"


@dataclass(frozen=True, slots=True)
class Referent:
    """What a cross-reference points at: an equation or a figure with its text, or else a block."""

    noun: str = ""
    number: str = ""
    text: str = ""
    block: int | None = None


@dataclass(slots=True)
class Document:
    blocks: list[Block] = field(default_factory=list)
    # Where the format states them. The text is then taken as it stands.
    roles: list[BlockRole] | None = None
    # The lines that would be typeset, as they were before they were cut into blocks.
    source: list[Block] = field(default_factory=list)
    name: str = ""
    # The number of the first block that comes from a separate file of solutions.
    solutions_from: int | None = None
    targets: dict[str, Referent] = field(default_factory=dict)
    # Pictures that the file holds itself, by the names that its text gives them.
    attached: dict[str, bytes] = field(default_factory=dict)
    doubts: list[Doubt] = field(default_factory=list)
    # Files of definitions that could not be read, and why.
    unread: dict[str, str] = field(default_factory=dict)
    # An unknown word that was taken to mean marks.
    learnt_unit: str = ""
    # The commands that neither the paper nor its language defines.
    undefined: frozenset[str] = frozenset()
