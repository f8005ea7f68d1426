"""Give questions the solutions that were listed apart from them."""

import re
from collections.abc import Sequence
from itertools import takewhile

from mathmark.datasets.columns.names import PROBLEM_COLUMNS
from mathmark.datasets.exams.marks import without_marks
from mathmark.datasets.exams.outline import ExamError, Item, Paper
from mathmark.datasets.records import RawFile
from mathmark.errors import InputError
from mathmark.files.columns import Table


def attach(question: Item, answer: Item) -> None:
    """`answer` holds only the solution, or repeats the question with its solution below."""
    question.rubric, question.tolerance = question.rubric or answer.rubric, question.tolerance or answer.tolerance
    if (answer.solution.strip() or answer.blanks) and not answer.has_solved_part():
        question.solution, question.answer = answer.solution, answer.answer or ", ".join(answer.blanks)
        question.needs_judge = len(answer.blanks) > 1
    elif pairs := _paired(question.parts, answer.parts):
        for part, part_answer in pairs:
            attach(part, part_answer)
    else:
        question.solution = "\n".join(filter(None, [_all_text(answer), answer.solution]))
        question.answer = answer.answer
    if not question.marks:
        question.marks = answer.marks


def attach_listed(question: Item, listed: Sequence[Item]) -> bool:
    """Give each part its item of a list, if there is one for each."""
    if len(listed) != len(question.parts):
        return False
    for part, answer in zip(question.parts, listed, strict=True):
        attach(part, answer)
    return True


def share_solutions(question: Item) -> None:
    """A solution that stands with one part may be several parts', or name the part that is the right choice."""
    parts = question.parts
    if len(parts) < 2 or question.is_solved():
        return
    if not any(part.is_solved() or part.has_solved_part() for part in parts[:-1]):
        choice = _said(parts[-1]).strip("().*").upper()
        if choice in (part.number.upper() for part in parts) and not any(part.marks for part in parts):
            question.answer, parts[-1].answer, parts[-1].solution = choice, "", ""
            for part in parts:
                part.printed = part.number.upper()
        elif pieces := _split_by_labels(_said(parts[-1]), parts):
            _hand_out(pieces, parts)
    for index, part in enumerate(parts):
        run = [part, *takewhile(lambda later: not later.is_solved(), parts[index + 1 :])]
        if len(run) > 1 and (pieces := _split_by_labels(f"({part.number}) {_said(part)}", run)):
            _hand_out(pieces, run)


def _said(item: Item) -> str:
    return f"{item.answer}{item.solution}".strip()


def _split_by_labels(text: str, parts: Sequence[Item]) -> list[str]:
    """What "(a) 8 (b) 12" says of each part; nothing unless it has every label."""
    pieces: list[str] = []
    for part in parts:
        label = rf"(?:^|(?<=\s))(?<!part )(?<!from )\**\(?{re.escape(part.number)}\)\**(?=\s)"
        before, *after = re.split(label, text, maxsplit=1)
        if not after:
            return []
        pieces, text = [*pieces, before], after[0]
    return [f"{pieces[0]}{piece}".strip().rstrip(",;") for piece in [*pieces[1:], text]]


def _hand_out(pieces: Sequence[str], parts: Sequence[Item]) -> None:
    for part, piece in zip(parts, pieces, strict=True):
        part.answer, part.solution = "", piece


def attach_paper(paper: Paper, solutions: Paper) -> None:
    """A file of solutions, by its questions' numbers. Errors are about that file."""
    questions, answers = paper.questions, solutions.questions
    parts = [each for question in questions for each in question.walk() if not each.parts]
    is_unnumbered = not any(answer.printed or answer.text.strip() for answer in answers)
    if is_unnumbered and len(answers) == len(parts):
        questions = parts
    numbers = [each.number for each in questions]
    if [each.number for each in answers] == numbers or (len(answers) == len(questions) and is_unnumbered):
        pairs = list(zip(questions, answers, strict=True))
    elif is_unnumbered or len(set(numbers)) < len(numbers) or not _is_numbered_by_hand(answers, questions):
        raise ExamError(
            answers[-1].line,
            f"it has {len(answers)} solutions for {len(questions)} questions, so they cannot be matched in order. "
            "Give each question one, and leave those that you lack empty.",
        )
    else:
        by_number = dict(zip(numbers, questions, strict=True))
        pairs = []
        for answer in answers:
            if answer.number not in by_number:
                fault = "it has one already" if answer.number in numbers else "the paper has no such question"
                problem = f"this is a solution to question {answer.number}, and {fault}."
                raise ExamError(answer.line, problem)
            pairs.append((by_number.pop(answer.number), answer))
    for question, answer in pairs:
        if _is_unsolved_copy(question, answer):
            continue
        attach(question, answer)
    paper.warnings |= solutions.warnings


def solutions_in_table(file: RawFile, encoding: str) -> Paper:
    """A table with each question's number, such as 2 or 2(b), and its answer, solution or rubric."""
    table = Table.read(file.path, PROBLEM_COLUMNS, encoding=encoding, shown_as=file.origin)
    numbering = next((field for field in ("id", "row", "question") if field in table.columns), "id")
    table.require(numbering)
    if not table.columns.keys() & {"solution", "rubric"}:
        table.require("reference")
    paper, number = Paper(), ""
    for record in table:
        if table.flaw(record):
            continue
        number = record.text(numbering).removesuffix(".0") or number
        steps = re.findall(
            r"\d+|[a-z]+", re.sub(r"^(?:question|q)\.? ?", "", f"{number} {record.text('part')}".lower())
        )
        if flaw := table.flaw(record, ("reference", "solution")) or ("" if steps else "it has no question number"):
            raise InputError(f"{file.origin}, row {record.row.number}: {flaw}.")
        siblings = paper.questions
        for step in steps:
            if not any(each.label == step for each in siblings):
                siblings.append(Item(record.row.number, step, printed=step))
            item = next(each for each in siblings if each.label == step)
            siblings = item.parts
        item.answer, item.solution = record.text("reference"), record.text("solution")
        item.rubric, item.marks, item.tolerance = record.text("rubric"), record.text("marks"), record.text("tolerance")
    return paper


def _is_numbered_by_hand(answers: Sequence[Item], questions: Sequence[Item]) -> bool:
    """A list that LaTeX numbers, and that is short, may have left out any question."""
    return not any(answer.is_counted for answer in answers) or len(answers) == len(questions)


def _is_unsolved_copy(question: Item, answer: Item) -> bool:
    same = without_marks(question.whole_text()).split() == without_marks(answer.whole_text()).split()
    return same and not (answer.is_solved() or answer.has_solved_part())


def _paired(parts: Sequence[Item], answers: Sequence[Item]) -> list[tuple[Item, Item]]:
    by_number = {part.number: part for part in parts}
    if not any(answer.is_counted for answer in answers) and all(answer.number in by_number for answer in answers):
        pairs = [(by_number[answer.number], answer) for answer in answers]
    else:
        pairs = list(zip(parts, answers, strict=True)) if len(answers) == len(parts) else []
    return [pair for pair in pairs if not _is_unsolved_copy(*pair)]


def _all_text(answer: Item) -> str:
    solved = (
        f"({part.label}) {part.solution}{part.answer}"
        for part in answer.walk()
        if part is not answer and part.is_solved()
    )
    return "\n".join([without_marks(answer.whole_text()), *solved]).strip()
