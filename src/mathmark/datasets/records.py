"""What the readers of problems and of imported replies hand to the pipeline."""

from collections import defaultdict
from dataclasses import dataclass, field
from heapq import nlargest
from pathlib import Path
from typing import Self

from mathmark.errors import InputError
from mathmark.models.records import Reply
from mathmark.papers.blocks import Doubt


def with_stem(stem: str | None, question: str) -> str:
    return f"{stem}\n\n{question}" if stem else question


@dataclass(frozen=True, slots=True)
class RawFile:
    """A source file as fetched or given, kept under its checksum."""

    path: Path
    sha256: str
    origin: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Problem:
    problem_id: str
    source_row: int
    source_id: str | None = None
    question: str
    original_question: str
    stem: str | None = None
    # Sub-questions of one stem share it; a problem that stands alone has its own id here.
    stem_id: str
    reference: str | None = None
    solution: str | None = None
    rubric: str | None = None
    marks: float | None = None
    # "0.01" is absolute, "1%" relative.
    tolerance: str | None = None
    # "judge" for proofs and open questions, which have no final answer to compare.
    marked_by: str = "rules"
    has_diagram: bool = False
    length_level: int
    subject: str | None = None
    level: int | None = None
    problem_type: str | None = None
    tier: str | None = None
    # Each is "user" (the source file), "rule" or "model:PROVIDER/NAME".
    subject_source: str | None = None
    level_source: str | None = None
    problem_type_source: str | None = None
    tier_source: str | None = None
    # The file's short columns that no field uses, as a JSON object of texts.
    other_columns: str | None = None
    # The file names of its pictures in the home's store, each a checksum and a suffix.
    images: list[str] | None = None
    # A bonus question has these in place of `marks`, which therefore add up to the paper's total; 0 if none are stated.
    bonus_marks: float | None = None
    # The top-level question that it belongs to. Of the questions in one `choice_group`, the best `choice_count` count.
    question_label: str | None = None
    choice_group: str | None = None
    choice_count: int | None = None
    # What the user says that variants share, such as their template. Intervals do not take them for independent.
    cluster: str | None = None

    @property
    def has_question(self) -> bool:
        """False where a file of replies gave only a number or an id, which then stands in for the text."""
        return bool(self.stem) or (self.question != self.source_id and not self.question.isdecimal())

    @property
    def full_text(self) -> str:
        """The problem as it is asked: a sub-question comes after its stem."""
        return with_stem(self.stem, self.question)


@dataclass(frozen=True, slots=True)
class RejectedRow:
    source_row: int
    reason: str
    # The row's cells, as JSON.
    content: str


@dataclass(frozen=True, slots=True)
class ProblemSet:
    problems: list[Problem]
    rejected: list[RejectedRow]
    # The rejected rows that repeat a problem, under its id: replies can be numbered by them too.
    duplicates: list[Problem] = field(default_factory=list)
    # The marks of each question among the rejected rows, which still belong to the paper's total.
    marks_set_aside: list[float] = field(default_factory=list)
    # The file and the column that gave the answers.
    answers_in: tuple[str, str] | None = None
    # By id, the problems that cannot be asked as the student would see them, each with the cause and the remedy.
    unfit: dict[str, str] = field(default_factory=dict)
    # Why no figure from this file would be true, with the remedy. It can still be listed.
    refusal: str | None = None
    # What was left over or guessed in reading a paper.
    doubts: list[Doubt] = field(default_factory=list)

    @property
    def total_marks(self) -> float:
        """What a student can earn: with the questions that were set aside, and without bonus marks."""
        compulsory = sum(self.marks_set_aside)
        groups: dict[tuple[str, int], dict[str | None, float]] = defaultdict(lambda: defaultdict(float))
        for each in self.problems:
            if each.choice_group and each.choice_count:
                groups[each.choice_group, each.choice_count][each.question_label] += each.marks or 0
            else:
                compulsory += each.marks or 0
        return round(compulsory + sum(sum(nlargest(count, own.values())) for (_, count), own in groups.items()), 6)

    def require_some(self, file_name: str) -> Self:
        if not self.problems:
            first = self.rejected[0]
            raise InputError(f"{file_name} has no usable problem. Row {first.source_row}: {first.reason}.")
        return self


@dataclass(frozen=True, slots=True, kw_only=True)
class ImportedReply(Reply):
    """A reply made elsewhere, with whatever else its file says about it."""

    problem: Problem
    sample: int
    row: int
    # None where the file does not say.
    finish_reason: str | None = None  # type: ignore[assignment]
    # Why the call failed, where the file records a failure in place of a reply.
    error: str | None = None
    correct: bool | None = None
    reward: float | None = None
    step_scores: tuple[float, ...] | None = None
    # Of the model's training.
    step: int | None = None
    in_file_of_several_steps: bool = False
    # The settings that tell it from the same model's other replies in its file, such as "temperature 0.6".
    variant: str = ""

    def title(self, model: str | None = None) -> str | None:
        """What the tables call its model, which the user may name. Each step or variant is a model of its own."""
        name = model or self.answered_by
        step = f"step {self.step}" if self.step is not None and self.in_file_of_several_steps else ""
        detail = ", ".join(filter(None, [self.variant, step]))
        return f"{name} ({detail})" if name and detail else name or detail or None
