"""A bank's rows that are no problems. A stem's marks go to its parts, a total is checked, and a lost row is told."""

from dataclasses import replace
from functools import partial

from mathmark.datasets.building import StemRow, UnusableRow, marks_of, rejection, too_many_lost, total_unknown
from mathmark.datasets.labels.proofs import has_olympiad_scale
from mathmark.datasets.records import ProblemSet, RejectedRow
from mathmark.files.cells import is_blank
from mathmark.files.columns import TOTAL, FileTable, Record
from mathmark.files.notices import Notices
from mathmark.papers.marks import shared_out


class UnaskedRows:
    def __init__(self, table: FileTable, found: ProblemSet, notices: Notices) -> None:
        self._table, self._found, self._notices = table, found, notices
        # Marks, by the position of each stem's first part, and by each total's row.
        self._stems: dict[int, float] = {}
        self._totals: dict[int, float] = {}
        # The rows that should have been problems, and those of them whose marks are not known.
        self.lost: list[RejectedRow] = []
        self._unmarked: list[int] = []

    def add(self, record: Record, reason: UnusableRow) -> None:
        found, row, is_stem = self._found, record.row, isinstance(reason, StemRow)
        found.rejected.append(rejection(record, reason))
        marks = None if row.fault else marks_of(record, self._notices if is_stem else Notices(""))
        asks = not (is_blank(record.text("question")) and is_blank(record.text("reference")))
        if is_stem and marks:
            self._stems.setdefault(len(found.problems), marks)
        elif str(reason) == TOTAL and marks:
            self._totals[row.number] = marks
        elif row.fault or (asks and not is_stem and not self._table.flaw(record)):
            self.lost.append(found.rejected[-1])
            self._unmarked += [row.number] if marks is None else []
            found.marks_set_aside.append(max(marks or 0, 0))
            self._notices.add(f"{reason}. The row is set aside.", row.number)

    def settle_marks(self) -> None:
        problems, end = self._found.problems, 0
        for start, whole in self._stems.items():
            if not end <= start < len(problems):
                continue
            end = start + 1
            while end < len(problems) and problems[end].stem_id == problems[start].stem_id:
                end += 1
            parts, warn = problems[start:end], partial(self._notices.add, row=problems[start].source_row)
            if self._stems.keys().isdisjoint(range(start + 1, end)):
                shares = shared_out(whole, [part.marks for part in parts], warn)
                problems[start:end] = [replace(part, marks=marks) for part, marks in zip(parts, shares, strict=True)]
            elif any(part.marks is None for part in parts):
                warn("several stems of this question have marks, which were not shared out. Give each part its own.")
        total, stated = self._found.total_marks, self._totals.values()
        if stated and total not in (*stated, sum(stated)):
            message = f"it states a total of {max(stated):g} marks, but its problems' marks come to {total:g}."
            self._notices.add(message, max(self._totals))

    def refusal(self) -> str | None:
        name, problems = self._table.name, self._found.problems
        if self.lost and (refusal := too_many_lost(name, len(self.lost), len(problems), self.lost[0])):
            return refusal
        unmarked = [*self._unmarked, *(problem.source_row for problem in problems if problem.marks is None)]
        # An olympiad's scheme implies its marks, which is no reason for other rows to have some.
        is_paper = any(each.marks and not has_olympiad_scale(each.rubric) for each in problems)
        return total_unknown(name, unmarked) if unmarked and (is_paper or any(self._found.marks_set_aside)) else None
