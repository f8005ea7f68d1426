"""Decide how a file's rows point at a data set's problems. A reply never meets the wrong one unannounced."""

import re
from dataclasses import dataclass, replace
from itertools import filterfalse
from typing import Literal

from mathmark.datasets.building import UnusableRow, cluster_of, given_answers, question_text, source_label
from mathmark.datasets.imports.lookup import Lookup, id_key
from mathmark.datasets.records import Problem, ProblemSet, with_stem
from mathmark.datasets.references import same_reference
from mathmark.errors import InputError
from mathmark.files.cells import is_blank
from mathmark.files.columns import FileTable, Record
from mathmark.files.notices import Notices
from mathmark.files.rows import listed

Join = Literal["auto", "id", "row", "question"]

_MIN_AGREEMENT = 0.7
# So many different problems in a row with another reference mean that the numbering has slipped.
_SLIP_LENGTH = 8
_NUMBER = re.compile(r"(?:q|question|problem|#)? ?(\d{1,9})(?:\.0)?", re.IGNORECASE)
# What people call the lines of a batch job.
_REQUEST_NUMBER = re.compile(r"(?:request|req|task|row|item|idx|id|sample|q|question|problem)[-_ ]?(\d{1,9})", re.I)


@dataclass(frozen=True, slots=True)
class _Key:
    """One reading of what names a row's problem."""

    # "" is the order of the file's own rows.
    field: str
    # The first row's number, or None where the field holds ids.
    base: int | None

    def label(self, record: Record, position: int) -> str:
        if not self.field:
            return str(position)
        with_part = self.base is None and (self.field == "id" or not record.text("id"))
        return (source_label(record) or "") if with_part else record.text(self.field)

    def place(self, label: str) -> int:
        number = _NUMBER.fullmatch(label) or _REQUEST_NUMBER.fullmatch(label)
        return int(number[1]) - (self.base or 0) if number else -1

    def find(self, label: str, lookup: Lookup) -> Problem | None:
        if self.base is None:
            return lookup.by_id.get(id_key(label))
        place = self.place(label)
        return lookup.by_position[place] if 0 <= place < len(lookup.by_position) else None

    def described(self, table: FileTable) -> str:
        if not self.field:
            return "the order of its rows"
        meaning = "ids" if self.base is None else f"row numbers from {self.base}"
        return f"its column {table.columns[self.field]!r} as {meaning}"


# The problem that each key finds for each of the top rows.
_Found = dict[_Key, list[Problem | None]]


class Joiner:
    def __init__(self, table: FileTable, problems: ProblemSet, join: Join, notices: Notices) -> None:
        self._table = table
        self._lookup = Lookup(problems)
        self._notices = notices
        top = table.top()
        self._slipped: dict[str, int] = {}
        if join == "question":
            table.require("question")
        self._by_text = join == "question" or (join == "auto" and "question" in table.columns)
        self._key = None if join == "question" else self._choose_key(join, top)
        if self._key is None and not any(self._lookup.asked_in(_prompt(record)) for record in top):
            raise self._mismatch("none of its first questions is in the data set")

    def problem(self, record: Record, position: int) -> Problem:
        """`position` counts the file's rows of data from 0."""
        label = self._key.label(record, position) if self._key else ""
        problem = self._key.find(label, self._lookup) if self._key else None
        reference, solution = given_answers(record)
        if prompt := _prompt(record):
            problem = self._by_question(prompt, problem, reference)
        if problem is None:
            raise UnusableRow(f"the data set has no single problem {label!r}" if label else "names no problem")
        if cluster := cluster_of(record):
            problem = replace(problem, cluster=cluster)
        if reference and problem.reference:
            self._check_reference(record, problem, reference, verified=bool(prompt))
        elif (reference or solution) and not (problem.reference or problem.solution):
            # The data set has only questions, and the file brings their answers.
            rules = reference and problem.problem_type != "proof"
            return replace(problem, reference=reference, solution=solution, marked_by="rules" if rules else "judge")
        return problem

    def _by_question(self, prompt: str, keyed: Problem | None, reference: str | None) -> Problem:
        asked = self._lookup.asked_in(prompt)
        if keyed and any(problem is keyed for problem in asked):
            return keyed
        if not self._by_text:
            raise UnusableRow("its question is not that of the problem that its id or number names")
        if len(asked) > 1 and reference:
            asked = [problem for problem in asked if same_reference(reference, problem.reference or "")]
        if len(asked) != 1:
            raise UnusableRow(f"its question matches {'several problems' if asked else 'no problem'} of the data set")
        return asked[0]

    def _check_reference(self, record: Record, problem: Problem, reference: str, verified: bool) -> None:
        if same_reference(reference, problem.reference or ""):
            self._slipped.clear()
            return
        message = "the reference differs from the data set's, and the data set's was used."
        self._notices.add(message, record.row.number, reference)
        if not verified:
            self._slipped.setdefault(problem.problem_id, record.row.number)
            if len(self._slipped) >= _SLIP_LENGTH:
                first = min(self._slipped.values())
                raise self._mismatch(f"from row {first} on, its references are not those of the problems named")

    def _choose_key(self, join: Join, top: list[Record]) -> _Key | None:
        """The reading that the file's questions or references bear out; None leaves it to the questions."""
        fields = [field for field in ("id", "row") if field in self._table.columns]
        keys = [_Key(field, None) for field in fields if join != "row"]
        if join != "id":
            keys += [_Key(field, base) for field in reversed(fields) for base in (0, 1)]
            if not fields or join == "row":
                keys.append(_Key("", 0))
        if not keys:
            self._table.require("id")
        found = {key: [key.find(key.label(row, n), self._lookup) for n, row in enumerate(top)] for key in keys}
        agreed, checked = {}, {}
        for key in keys:
            agrees = list(map(self._agrees, top, found[key]))
            agreed[key], checked[key] = agrees.count(True), len(top) - agrees.count(None)
        likeliest = max(keys, key=lambda key: (agreed[key], checked[key]))
        best = [key for key in keys if agreed[key] == agreed[likeliest] >= _MIN_AGREEMENT * checked[key] > 0]
        if best:
            return best[0] if _find_the_same(best, found) else self._unverified(best, join, found)
        if self._by_text:
            return None
        if not checked[likeliest]:
            return self._unverified([key for key in keys if key.field or not fields], join, found)
        raise self._mismatch(
            f"at best, taking {likeliest.described(self._table)}, {agreed[likeliest]} of {checked[likeliest]} rows "
            "have their problem's question or reference"
        )

    def _agrees(self, record: Record, problem: Problem | None) -> bool | None:
        """None where the row cannot tell."""
        if problem and (prompt := _prompt(record)):
            return any(problem is asked for asked in self._lookup.asked_in(prompt))
        if problem and problem.reference and (reference := given_answers(record)[0]):
            return same_reference(reference, problem.reference)
        return None

    def _unverified(self, keys: list[_Key], join: Join, found: _Found) -> _Key:
        """With nothing to compare, a reading must fit the whole file, and numbers must cover the data set."""
        labels: dict[_Key, set[str]] = {key: set() for key in keys}
        for position, record in enumerate(filterfalse(self._table.flaw, self._table)):
            for key in keys:
                labels[key].add(key.label(record, position))
        size = len(self._lookup.by_position)
        # Stems and totals keep their places, but need no reply.
        asked = {place for place, problem in enumerate(self._lookup.by_position) if problem}
        fitting: list[_Key] = []
        for key in keys:
            named = labels[key] - {""}
            if key.base is None:
                known = sum(key.find(label, self._lookup) is not None for label in named)
                # Numbers can match ids by chance; other labels cannot.
                if known and (join == "id" or not all(map(_NUMBER.fullmatch, named))):
                    return key
                fits = known == len(named)
            else:
                places = set(map(key.place, named))
                fits = places <= set(range(size)) and (join == "row" or places >= asked)
            if named and fits:
                fitting.append(key)
        if not fitting and join != "auto":
            raise self._mismatch(f"its {join}s are not those of the {size:,} rows there")
        if not fitting or (join == "auto" and not _find_the_same(fitting, found)):
            raise self._mismatch(
                "it has no questions or references to check against the data set's, and its numbering "
                f"does not fit the {size:,} rows there in exactly one way",
                "If you are sure of it, pass --join id or --join row",
            )
        # Without a 0 among them, people count from 1.
        key = max(fitting, key=lambda key: (key.field == fitting[0].field, key.base == 1))
        taking = key.described(self._table)
        self._table.warn(f"it was joined to the data set by taking {taking}. No question or reference confirms this.")
        return key

    def _mismatch(self, cause: str, remedy: str = "Check --dataset and the numbering") -> InputError:
        return InputError(
            f"{self._table.name} cannot be lined up with the data set: {cause}. {remedy}, or leave out "
            f"--dataset to use the file's own references. Its columns: {listed(self._table.headers)}; "
            "--column FIELD=HEADER picks one, and --column FIELD= ignores one."
        )


def _find_the_same(keys: list[_Key], found: _Found) -> bool:
    return all(found[key] == found[keys[0]] for key in keys)


def _prompt(record: Record) -> str:
    if "question" not in record.fields or is_blank(question := question_text(record)):
        return ""
    return with_stem(record.text("stem"), question)
