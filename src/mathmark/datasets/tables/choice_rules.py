"""A bank's `best` column, which says that only the best N questions of the paper or of a section count."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from mathmark.datasets.questions import question_number, questions_of
from mathmark.datasets.records import Problem
from mathmark.errors import InputError
from mathmark.files.cells import is_blank
from mathmark.files.columns import Record

_NUMBER_WORDS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_NUMBER = re.compile(rf"\b(?:(\d{{1,4}})(?:\.0)?|({'|'.join(_NUMBER_WORDS)}))\b")
_NO_CHOICE = re.compile(r"(?:answer )?all(?: questions)?|compulsory|required", re.IGNORECASE)


class _Rule(NamedTuple):
    best: int
    out_of: int | None = None


class ChoiceRules:
    def __init__(self, file_name: str) -> None:
        self._file_name = file_name
        self._section = ""
        # By the position of the problem in that row or, for a stem or a heading, of the next one.
        self._sections: dict[int, str] = {}
        self._rules: dict[int, _Rule | None] = {}

    def note(self, record: Record, problems_above: int) -> None:
        if "section" in record.fields:
            # A section that is written once, or in merged cells, is blank in the rows below.
            self._section = self._sections[problems_above] = record.text("section") or self._section
        if not is_blank(text := record.text("best")):
            self._rules[problems_above] = None if _NO_CHOICE.fullmatch(text) else self._rule(text, record.row.number)

    def applied(self, problems: list[Problem], lost_row: int | None) -> list[Problem]:
        """A rule holds for the questions that carry it or, if only a section's first does, for the whole section."""
        if not any(self._rules.values()):
            return problems
        if lost_row is not None:
            raise self._error(lost_row, "the row cannot be used, so the questions to choose from are not known")
        sections: dict[str, list[int]] = defaultdict(list)
        for place in range(len(problems)):
            sections[self._sections.get(place, "")].append(place)
        problems = list(problems)
        for section, places in sections.items():
            questions = questions_of(places, lambda n: (n, problems[n].stem_id, problems[n].source_id))
            stated = [[self._rules[place] for place in question if place in self._rules] for question in questions]
            groups: dict[_Rule, list[list[int]]] = defaultdict(list)
            for question, own in zip(questions, stated, strict=True):
                if len(set(own)) > 1:
                    raise self._error(problems[question[0]].source_row, "the parts of one question have two rules")
                if rule := next(iter(own if any(stated[1:]) else stated[0]), None):
                    groups[rule].append(question)
            for rule, group in groups.items():
                self._apply(rule, group, section, problems)
        return problems

    def _apply(self, rule: _Rule, questions: list[list[int]], section: str, problems: list[Problem]) -> None:
        firsts = [problems[question[0]] for question in questions]
        if not 0 < rule.best < len(questions) or rule.out_of not in (None, len(questions)):
            words = f"best {rule.best}" + (f" of {rule.out_of}" if rule.out_of else "")
            raise self._error(firsts[0].source_row, f'the rule "{words}" covers {len(questions)} of the questions')
        labels = [
            (len(question) > 1 and question_number(first.source_id)) or first.source_id or ""
            for question, first in zip(questions, firsts, strict=True)
        ]
        if len(set(filter(None, labels))) < len(labels):
            labels = [f"row {first.source_row}" for first in firsts]
        name = f"best {rule.best} of {', '.join(labels)}" + (f" (section {section})" if section else "")
        for label, question in zip(labels, questions, strict=True):
            for n in question:
                problems[n] = replace(problems[n], question_label=label, choice_group=name, choice_count=rule.best)

    def _rule(self, text: str, row: int) -> _Rule:
        numbers = [int(digits or _NUMBER_WORDS.index(word) + 1) for digits, word in _NUMBER.findall(text.lower())]
        if len(numbers) not in (1, 2):
            raise self._error(row, f"{text[:40]!r} is not like 3 or like 3 of 5")
        return _Rule(*numbers)

    def _error(self, row: int, cause: str) -> InputError:
        return InputError(
            f"{self._file_name}, row {row}: {cause}. Write a rule such as 3 of 5 beside each question to choose from, "
            "and tell sections apart in a column called section; --column best= counts every question."
        )
