"""The marks on a bank's rows that are no problems: a stem's go to its parts, and a total is checked."""

from dataclasses import replace
from functools import partial

from mathmark.datasets.building import StemRow, UnusableRow, marks_of
from mathmark.datasets.records import Problem, ProblemSet
from mathmark.files.columns import Record
from mathmark.files.notices import Notices
from mathmark.papers.marks import shared_out


class MarksAround:
    def __init__(self, notices: Notices) -> None:
        self._notices = notices
        # By the position of each stem's first part.
        self._stems: dict[int, float] = {}
        self._totals: dict[int, float] = {}

    def note(self, record: Record, reason: UnusableRow, problems_above: int) -> None:
        if isinstance(reason, StemRow) and (marks := marks_of(record, self._notices)):
            self._stems.setdefault(problems_above, marks)
        elif str(reason).startswith("is a total") and (marks := marks_of(record, Notices(""))):
            self._totals[record.row.number] = marks

    def settle(self, found: ProblemSet) -> None:
        problems, end = found.problems, 0
        for start, whole in self._stems.items():
            if end <= start < len(problems):
                end = start + 1
                while end < len(problems) and problems[end].stem_id == problems[start].stem_id:
                    end += 1
                problems[start:end] = self._shared(whole, problems[start:end], range(start + 1, end))
        total = found.total_marks
        stated = self._totals.values()
        if stated and total not in (*stated, sum(stated)):
            message = f"it states a total of {max(stated):g} marks, but its problems' marks come to {total:g}."
            self._notices.add(message, max(self._totals))

    def _shared(self, whole: float, parts: list[Problem], later: range) -> list[Problem]:
        warn = partial(self._notices.add, row=parts[0].source_row)
        if not any(position in self._stems for position in later):
            shares = shared_out(whole, [part.marks for part in parts], warn)
            return [replace(part, marks=marks) for part, marks in zip(parts, shares, strict=True)]
        if any(part.marks is None for part in parts):
            warn("several stems of this question have marks, which were not shared out. Give each part its own.")
        return parts
