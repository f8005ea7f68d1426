"""Stream a file of replies, each with its problem and whatever else the file says about it."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mathmark.datasets.building import (
    ProblemBuilder,
    UnusableRow,
    field_text,
    object_flaw,
    optional,
    rejection,
    source_label,
    too_many_lost,
    total_unknown,
)
from mathmark.datasets.columns.leftovers import Leftovers
from mathmark.datasets.imports import clipping
from mathmark.datasets.imports.joining import Join, Joiner
from mathmark.datasets.imports.pooling import keep_settings_apart
from mathmark.datasets.imports.tables import open_replies
from mathmark.datasets.records import ImportedReply, Problem, ProblemSet, RejectedRow
from mathmark.datasets.references import DATE_NOTICE
from mathmark.datasets.specs import FileSpec
from mathmark.errors import InputError
from mathmark.files.cells import is_blank, read_count, read_number, read_text, read_verdict
from mathmark.files.chats import is_chat, message_text, turns
from mathmark.files.columns import FileTable, Record
from mathmark.files.notices import Notices, unheard
from mathmark.files.rows import MAX_CELL_CHARACTERS, listed
from mathmark.files.structured import as_cell
from mathmark.finish_reasons import Ending, ending_of
from mathmark.grading.scorers.dates import looks_like_date

_CACHED_PROBLEMS = 20_000
_IDENTIFYING_FIELDS = ("question", "stem", "earlier turns", "choices", "unit", "reference", "solution")
_VITAL_FIELDS = ("response", "reference", "question", "tolerance")
_PER_SAMPLE_FIELDS = (
    *("response", "reasoning", "finish_reason", "correct"),
    *("reward", "step_scores", "output_tokens", "sample"),
)


def read_replies(
    spec: FileSpec,
    problems: ProblemSet | None = None,
    *,
    join: Join = "auto",
    copy: Path | None = None,
    for_run: bool = False,
) -> Iterator[ImportedReply | RejectedRow]:
    """Without `problems`, they are built from the file's own columns. A `copy` is read in the file's place.

    Replies `for_run` may be judged and have their marks added up, so more is asked of their file.
    """
    if problems is None and join != "auto":
        raise InputError(f"--join {join} needs a data set to join to. Name it with --dataset.")
    table = open_replies(spec, copy or Path(spec.source).expanduser(), has_dataset=problems is not None)
    if problems and problems.answers_in:
        _refuse_own_answers(table, *problems.answers_in)
    if for_run and problems is None and "best" in table.columns:
        raise InputError(
            f"{table.name}: {table.columns['best']!r} says that only some questions count, which needs the whole "
            "paper. Name it with --dataset, or count every question with --column best="
        )
    if for_run and problems and problems.refusal:
        raise InputError(problems.refusal)
    notices, leftovers = Notices(table.name), Leftovers(table, keep_settings_apart(table))
    finder = Joiner(table, problems, join, notices) if problems else _OwnProblems(table, leftovers, notices, for_run)
    leftovers.report(
        "If it is the reply or a part of the problem, name it with --column response=HEADER or stem=HEADER.",
        "A judge sees only those of a --dataset.",
    )
    return _stream(table, finder, notices, problems, for_run)


def _refuse_own_answers(table: FileTable, file: str, header: str) -> None:
    is_same_file = Path(file).expanduser().resolve() == Path(table.name).expanduser().resolve()
    if is_same_file and header == table.columns["response"]:
        raise InputError(
            f"{table.name} is also the data set, whose answers are the replies under {header!r}: they would be "
            "graded against themselves. Give --dataset the true answers."
        )


def _stream(
    table: FileTable, finder: "_OwnProblems | Joiner", notices: Notices, problems: ProblemSet | None, for_run: bool
) -> Iterator[ImportedReply | RejectedRow]:
    maker = _ReplyMaker(table, notices)
    position, counted_row = -1, None
    kept, lost, first_lost = 0, 0, None
    unanswered = {problem.problem_id for problem in problems.problems} if problems else set()
    for record in table:
        # A reply that became a date stays in the denominator, with a verdict that is not sure.
        flaw = table.flaw(record, [field for field in _VITAL_FIELDS if field != "response" or not _is_date(record)])
        # A row with several models' replies comes once for each.
        is_data = flaw is None or record.row.damaged or record.row.fault
        if is_data and record.row.number != counted_row:
            position, counted_row = position + 1, record.row.number
        try:
            if flaw := flaw or object_flaw(table, record, _VITAL_FIELDS):
                raise UnusableRow(flaw)
            problem = finder.problem(record, position)
            # A row's replies are all made before any is handed on, so that it is kept or rejected whole.
            replies = [maker.reply(sample, problem) for sample in _samples(record)]
        except UnusableRow as reason:
            yield (rejected := rejection(record, reason))
            if is_data and (record.row.fault or any(map(record.text, ("response", "question", "reference")))):
                lost, first_lost = lost + 1, first_lost or rejected
        else:
            kept += 1
            unanswered.discard(problem.problem_id)
            yield from replies
    notices.warn()
    # A file may hold replies to more problems than the data set has.
    must_be_whole = for_run and kept and (problems is None or unanswered)
    if must_be_whole and first_lost and (refusal := too_many_lost(table.name, lost, kept, first_lost)):
        raise InputError(refusal)


def _is_date(record: Record) -> bool:
    return bool(record.row.damaged) and looks_like_date(record.text("response"))


class _OwnProblems:
    def __init__(self, table: FileTable, leftovers: Leftovers, notices: Notices, for_run: bool) -> None:
        if not table.columns.keys() & {"reference", "solution"}:
            message = (
                "it has no reference answers. Name the problems that it answers with --dataset NAME|PATH, "
                f"or pick one of its columns ({listed(table.paths)}) with --column reference=HEADER."
            )
            # A judge can still mark the replies, if it has their questions.
            if "question" not in table.columns:
                raise InputError(f"{table.name}: {message}")
            table.warn(message)
        self._table, self._for_run = table, for_run
        self._builder = ProblemBuilder(notices, leftovers)
        self._recent: dict[tuple[str, ...], Problem] = {}
        self._unmarked_row, self._has_marks = 0, False

    def problem(self, record: Record, position: int) -> Problem:
        # A conversation's question is its user's message; the reply beside it must stay out of the key.
        if "question" in record.fields:
            record.fields["question"] = message_text(record.fields["question"], "user")
        asked = record.text("question") or record.text("stem")
        if not (asked or record.text("response")) and all(is_blank(record.text(f)) for f in ("reference", "solution")):
            raise UnusableRow("has no question, reference or response")
        stand_in = "" if asked else source_label(record) or str(position + 1)
        key = (stand_in, *[record.text(field) for field in _IDENTIFYING_FIELDS if field in record.fields])
        if key not in self._recent:
            if len(self._recent) >= _CACHED_PROBLEMS:
                self._recent.clear()
            problem = self._recent[key] = self._builder.build(record, stand_in=stand_in)
            self._table.refuse_unclear_answer(record)
            self._has_marks |= bool(problem.marks)
            self._unmarked_row = self._unmarked_row or (problem.source_row if problem.marks is None else 0)
            # A run adds up its problems' marks, so they must all have some, or none.
            if self._for_run and self._has_marks and self._unmarked_row:
                raise InputError(total_unknown(self._table.name, [self._unmarked_row]))
        return self._recent[key]


def _samples(record: Record) -> list[Record]:
    """One record for each reply. A row can list several, with a list of verdicts or scores beside them."""
    if "response" not in record.fields and "error" not in record.fields:
        raise UnusableRow("has no response")
    replies = record.fields.get("response")
    if not isinstance(replies, list) or _is_one_reply(replies):
        return [record]
    if not replies:
        raise UnusableRow("has an empty list of responses")
    shared = dict(record.fields)
    lists = {field: shared.pop(field) for field in _PER_SAMPLE_FIELDS if isinstance(shared.get(field), list)}
    if len(replies) > 1:
        for field in ("correct", "reward", "sample"):
            shared.pop(field, None)
    for field, values in lists.items():
        if len(values) != len(replies):
            raise UnusableRow(f"has {len(replies)} responses but {len(values)} values for {field}")
    return [
        Record(record.row, shared | dict(zip(lists, map(as_cell, values), strict=True)))
        for values in zip(*lists.values(), strict=True)
    ]


def _is_one_reply(items: list[Any]) -> bool:
    """A conversation, or the parts of one message."""
    is_exchange = is_chat(items) or len({role for role, _ in turns(items)}) > 1
    return is_exchange or any(isinstance(item, dict) and "type" in item for item in items)


class _ReplyMaker:
    def __init__(self, table: FileTable, notices: Notices) -> None:
        self._notices = notices
        self._clipped = clipping.is_clipped_export([field_text(record, "response") for record in table.top()])
        self._from_spreadsheet = table.is_spreadsheet
        self._has_several_steps = "step" in table.columns and _has_several_steps(table)
        self._models: dict[str, str] = {}
        # Hashes stand for model and problem, so that a million replies take little memory.
        self._next_samples: dict[int, int] = {}
        self._given_samples: set[int] = set()

    def reply(self, record: Record, problem: Problem) -> ImportedReply:
        notices, number = self._notices, record.row.number
        response = message_text(record.fields.get("response", ""), "assistant")
        if len(response) > MAX_CELL_CHARACTERS:
            raise UnusableRow(f"its response is over the limit of {MAX_CELL_CHARACTERS:,} characters")
        finish_reason = optional(record, "finish_reason", _read_finish_reason, notices)
        if self._clipped and clipping.has_mark(response):
            response = clipping.without_mark(response)
            if not clipping.looks_whole(response):
                finish_reason = "length"
                notices.add(clipping.NOTICE, number)
        if self._from_spreadsheet and len(response) < 20:
            self._check_dates(response.strip(), record)
        model, step = self._model(record.text("model")), optional(record, "step", read_count, notices)
        variant = record.text("variant")
        error = "" if response else record.text("error")
        if finish_reason == "interrupted":
            error = f"The provider broke off the reply ({record.text('finish_reason')})."
            response, finish_reason = "", None
        return ImportedReply(
            problem=problem,
            row=number,
            text=response,
            sample=self._sample(record, hash((model, variant, self._has_several_steps and step, problem.problem_id))),
            answered_by=model,
            reasoning=record.text("reasoning") or None,
            finish_reason=finish_reason,
            error=None if is_blank(error) or error.lower() in ("false", "0", "none") else error,
            correct=optional(record, "correct", read_verdict, notices),
            reward=optional(record, "reward", _read_reward, notices),
            step_scores=optional(record, "step_scores", _read_scores, notices),
            input_tokens=optional(record, "input_tokens", read_count, notices),
            output_tokens=optional(record, "output_tokens", read_count, notices),
            step=step,
            variant=variant,
            in_file_of_several_steps=self._has_several_steps,
        )

    def _model(self, name: str) -> str | None:
        """A name typed again in another case is the same model, and keeps its first spelling."""
        return self._models.setdefault(unicodedata.normalize("NFKC", name).casefold(), name) or None

    def _check_dates(self, response: str, record: Record) -> None:
        reference = record.text("reference")
        for answer, other in ((response, reference), (reference, response)):
            if looks_like_date(answer) and answer.removesuffix(".0") != other.removesuffix(".0"):
                self._notices.add(DATE_NOTICE, record.row.number, answer)
                return

    def _sample(self, record: Record, pair: int) -> int:
        counted = self._next_samples.get(pair, 0)
        sample = optional(record, "sample", read_count, self._notices)
        if sample is None:
            sample = counted
            while hash((pair, sample)) in self._given_samples:
                sample += 1
            self._next_samples[pair] = sample + 1
        elif sample < counted or hash((pair, sample)) in self._given_samples:
            raise UnusableRow(f"an earlier row is sample {sample} of the same model and problem")
        else:
            self._given_samples.add(hash((pair, sample)))
        return sample


def _has_several_steps(table: FileTable) -> bool:
    """Whether any model has. That decides the models' names, so it must be known before the first reply."""
    first: dict[str, int] = {}
    with unheard():
        for record in table:
            step = optional(record, "step", read_count, Notices(""))
            if step is not None and first.setdefault(record.text("model").casefold(), step) != step:
                return True
    return False


def _read_finish_reason(cell: Any) -> Ending | None:
    text = read_text(cell).strip()
    ending = ending_of(text)
    if ending is None and not is_blank(text) and text.lower() not in ("none", "unknown"):
        raise InputError(f"{text!r} is not a finish reason")
    return ending


def _read_reward(cell: Any) -> float | None:
    """A reward model's head gives a list of one."""
    return read_number(cell[0] if isinstance(cell, list) and len(cell) == 1 else cell)


def _read_scores(cell: Any) -> tuple[float, ...] | None:
    if isinstance(cell, str):
        text = cell.strip().strip("[]()")
        cell = [] if is_blank(text) else re.split(r"\s*;\s*" if ";" in text else r"[,\s]+", text.strip())
    scores = [read_number(item) for item in cell]
    if None in scores:
        raise InputError("a step has no score")
    return tuple(score for score in scores if score is not None) or None
