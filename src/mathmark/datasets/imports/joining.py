"""Decide how a file's rows point at a data set's problems. A reply never meets the wrong one unannounced."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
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

logger = logging.getLogger(__name__)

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


class Joiner:
    def __init__(self, table: FileTable, problems: ProblemSet, join: Join, notices: Notices) -> None:
        self._table = table
        self._lookup = Lookup(problems)
        self._notices = notices
        self._top = table.top()
        self._slipped: dict[str, int] = {}
        if join == "question":
            table.require("question")
        self._key = None if join == "question" else self._choose_key(join)
        self._by_text = join == "question" or (join == "auto" and "question" in table.columns)
        if self._key is None and not any(self._lookup.asked_in(_prompt(record)) for record in self._top):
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
        self._notices.add(
            "the reference differs from the data set's, and the data set's was used.",
            record.row.number,
            reference,
        )
        if not verified:
            self._slipped.setdefault(problem.problem_id, record.row.number)
            if len(self._slipped) >= _SLIP_LENGTH:
                first = min(self._slipped.values())
                raise self._mismatch(f"from row {first} on, its references are not those of the problems named")

    def _choose_key(self, join: Join) -> _Key | None:
        """The reading that the file's questions or references bear out; None leaves it to the questions."""
        fields = [field for field in ("id", "row") if field in self._table.columns]
        keys = [_Key(field, None) for field in fields if join != "row"]
        if join != "id":
            keys += [_Key(field, base) for field in reversed(fields) for base in (0, 1)]
            if not fields or join == "row":
                keys.append(_Key("", 0))
        if not keys:
            self._table.require("id")
        evidence = {key: self._evidence(key) for key in keys}
        if not any(checked for _, checked in evidence.values()):
            if join == "auto" and "question" in self._table.columns:
                return None
            return self._unverified([key for key in keys if key.field or not fields], join)
        most = max(agreed for agreed, _ in evidence.values())
        best = [key for key, (agreed, checked) in evidence.items() if agreed == most >= _MIN_AGREEMENT * checked > 0]
        if best:
            return best[0] if self._same_problems(best) else self._unverified(best, join)
        if join == "auto" and "question" in self._table.columns:
            return None
        key = max(keys, key=lambda key: evidence[key])
        agreed, checked = evidence[key]
        raise self._mismatch(
            f"at best, taking {key.described(self._table)}, {agreed} of {checked} rows have their problem's "
            "question or reference"
        )

    def _evidence(self, key: _Key) -> tuple[int, int]:
        """How many of the top rows agree with the problem that this key finds, and how many can tell."""
        agreed = checked = 0
        for position, record in enumerate(self._top):
            problem = key.find(key.label(record, position), self._lookup)
            if problem is None:
                continue
            if prompt := _prompt(record):
                agreed += any(problem is asked for asked in self._lookup.asked_in(prompt))
                checked += 1
            elif problem.reference and (reference := given_answers(record)[0]):
                agreed += same_reference(reference, problem.reference)
                checked += 1
        return agreed, checked

    def _same_problems(self, keys: list[_Key]) -> bool:
        return all(
            len({id(key.find(key.label(record, position), self._lookup)) for key in keys}) == 1
            for position, record in enumerate(self._top)
        )

    def _unverified(self, keys: list[_Key], join: Join) -> _Key:
        """With nothing to compare, a reading must fit the whole file, and numbers must cover the data set."""
        labels: dict[_Key, set[str]] = {key: set() for key in keys}
        for position, record in enumerate(_data(self._table)):
            for key in keys:
                labels[key].add(key.label(record, position))
        size = len(self._lookup.by_position)
        # Stems and totals keep their places, but need no reply.
        asked = {place for place, problem in enumerate(self._lookup.by_position) if problem}
        fitting: list[_Key] = []
        for key in keys:
            named = labels[key] - {""}
            if key.base is None:
                found = sum(key.find(label, self._lookup) is not None for label in named)
                # Numbers can match ids by chance; other labels cannot.
                if found and (join == "id" or not all(map(_NUMBER.fullmatch, named))):
                    return key
                fits = found == len(named)
            else:
                places = set(map(key.place, named))
                fits = places <= set(range(size)) and (join == "row" or places >= asked)
            if named and fits:
                fitting.append(key)
        if not fitting and join != "auto":
            raise self._mismatch(f"its {join}s are not those of the {size:,} rows there")
        if not fitting or (join == "auto" and not self._same_problems(fitting)):
            raise self._mismatch(
                "it has no questions or references to check against the data set's, and its numbering "
                f"does not fit the {size:,} rows there in exactly one way",
                "If you are sure of it, pass --join id or --join row",
            )
        # Without a 0 among them, people count from 1.
        key = max(fitting, key=lambda key: (key.field == fitting[0].field, key.base == 1))
        logger.warning(
            "%s was joined to the data set by taking %s. No question or reference confirms this.",
            self._table.name,
            key.described(self._table),
        )
        return key

    def _mismatch(self, cause: str, remedy: str = "Check --dataset and the numbering") -> InputError:
        return InputError(
            f"{self._table.name} cannot be lined up with the data set: {cause}. {remedy}, or leave out "
            f"--dataset to use the file's own references. Its columns: {listed(self._table.headers)}; "
            "--column FIELD=HEADER picks one, and --column FIELD= ignores one."
        )


def _data(table: FileTable) -> Iterable[Record]:
    return (record for record in table if not table.flaw(record))


def _prompt(record: Record) -> str:
    if "question" not in record.fields or is_blank(question := question_text(record)):
        return ""
    return with_stem(record.text("stem"), question)
