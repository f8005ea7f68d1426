"""Give each column of a table its role, from its name and its contents. Banks and files of replies share this."""

import logging
import re
from collections.abc import Collection, Sequence
from functools import partial
from statistics import median

from mathmark.datasets.columns import choices, names
from mathmark.datasets.columns.contents import (
    TEXT_KEYS,
    SampledColumn,
    earlier_turns,
    is_chat,
    is_prose,
    message_text,
    most,
)
from mathmark.datasets.columns.pictures import pictures_of
from mathmark.datasets.columns.rules import BANK_RULES, REPLY_RULES, TOLERANCE, Rule
from mathmark.errors import InputError
from mathmark.files.cells import read_text
from mathmark.files.columns import FileTable, Record
from mathmark.files.headless import is_headless
from mathmark.files.rows import Cell, listed

logger = logging.getLogger(__name__)

Roles = dict[str, list[SampledColumn]]

_TEXT_FIELDS = ("question", "reference", "solution", "response")
_MIN_OPTIONS = 3


def resolve_bank(table: FileTable) -> None:
    roles = _Resolver(table, vital=("question", "reference")).roles(BANK_RULES, by_shape=is_headless(table.headers))
    pictures = [column.path for column in roles.get("images", ())]
    _read_as(table, roles, gaps_from=names.BANK_COLUMNS["reference"])
    table.require("question")
    question, (asked, *_) = table.columns["question"], roles["question"]
    if not table.has_or_declines("solution") and most(asked.filled, _reply_in):
        table.derive("solution", lambda record: _reply_in(record.cell(question)), question)
    if "tolerance" in roles and roles["tolerance"][0].is_called("error"):
        table.derive("tolerance", lambda record: text if TOLERANCE.fullmatch(text := record.text("tolerance")) else "")
    chat = None if "images" in table.chosen else question
    table.derive("images", partial(pictures_of, headers=pictures, chat=chat), *pictures)
    choices.read_options(table)


def resolve_replies(table: FileTable, *, has_dataset: bool) -> None:
    roles = _Resolver(table, vital=("response",) if has_dataset else ("response", "reference")).roles(REPLY_RULES)
    _read_as(table, roles, gaps_from=(*names.TRUE_ANSWERS, "label"))
    table.require("response")
    try:
        # Where the replies are positions too, they are compared with the answers as they stand.
        choices.read_options(table, read_numbers=not most(roles["response"][0].texts, str.isdecimal))
    except InputError:
        if not has_dataset:
            raise


class _Resolver:
    """Two columns that fit a `vital` field equally well stop the read. Any other field then takes neither."""

    def __init__(self, table: FileTable, vital: Collection[str]) -> None:
        self._table, self._vital = table, vital
        self._roles: Roles = {}
        self._columns = [self._column(path) for path in (*table.headers, *table.paths)]
        self._settled = set(table.chosen)
        if not table.chosen.isdisjoint(choices.STATED):
            self._settled.add("reference")
        for field in table.chosen & table.columns.keys():
            self._roles[field] = [self._text_in(self._column(table.columns[field]), field)]

    def roles(self, rules: Sequence[Rule], *, by_shape: bool = False) -> Roles:
        if by_shape:
            self._name_by_shape()
        for rule in rules:
            # A column that is empty holds its role against a guess, but not against a better filled name.
            held = self._roles.get(rule.field, ())
            is_open = rule.takes_all or not any(column.filled or rule.is_guess for column in held)
            if is_open and rule.field not in self._settled and (found := self._best(rule)):
                self._give(rule, found)
        return self._roles

    def _column(self, path: str) -> SampledColumn:
        return SampledColumn(self._table, path, self._roles)

    def _best(self, rule: Rule) -> list[SampledColumn]:
        offered = self._roles.get(rule.among, []) if rule.among else self._free(inside=rule.inside)
        ranked = [(rank, column) for column in offered if (rank := _rank(rule, column)) and rule.holds(column)]
        if rule.takes_all or not ranked:
            return [column for _, column in ranked]
        top = min(rank for rank, _ in ranked)
        best, *others = (column for rank, column in ranked if rank == top)
        rivals = [best.path, *(other.path for other in others if other.differs_from(best))]
        if len(rivals) > 1 and rule.field in self._vital:
            raise InputError(
                f"{self._table.name} has several columns that may hold the {rule.field}: {listed(rivals)}. "
                f"Choose with --column {rule.field}=HEADER."
            )
        return [] if len(rivals) > 1 and rule.is_guess else [best]

    def _free(self, *, inside: bool) -> list[SampledColumn]:
        taken = tuple(f"{column.path}." for columns in self._roles.values() for column in columns)
        return [each for each in self._columns if each.is_inside == inside and not f"{each.path}.".startswith(taken)]

    def _give(self, rule: Rule, found: list[SampledColumn]) -> None:
        held = self._roles.get(rule.field, [])
        if rule.takes_all:
            self._roles[rule.field] = [*held, *found]
        elif found[0].filled or not held:
            self._roles[rule.field] = [self._text_in(found[0], rule.field)]
            if rule.among == "stem":
                self._roles["question"] = self._roles.pop("stem")
            is_guess = rule.is_guess or (rule.among == "extract" and not found[0].is_called(*names.EXTRACTS))
            if is_guess and rule.field in _TEXT_FIELDS:
                message = "%s: %r was taken for the %s. --column %s=HEADER picks another."
                logger.warning(message, self._table.name, found[0].path, rule.field, rule.field)

    def _text_in(self, column: SampledColumn, field: str) -> SampledColumn:
        """The column or, if it holds objects, the value in them that is the field's text."""
        # A reply in JSON is still the model's text.
        is_text = field == "response" and not most(column.filled, lambda cell: isinstance(cell, dict))
        if field not in _TEXT_FIELDS or is_text or not column.holds_objects:
            return column
        inside = [each for each in self._columns if each.path.startswith(f"{column.path}.")]
        also = {"question": ("stem",), "response": ("solution",), "solution": names.WORKINGS}.get(field, ())
        rule = Rule(field, (field, *(names.REPLY_COLUMNS | names.BANK_COLUMNS)[field], *also, *TEXT_KEYS))
        if ranked := [(rank, n) for n, each in enumerate(inside) if each.filled and (rank := _rank(rule, each))]:
            return self._text_in(inside[min(ranked)[1]], field)
        raise InputError(
            f"{self._table.name}: the column {column.path!r} holds objects, and a {field} is text. Name the value "
            f"that holds it with --column {field}=PATH. The paths are {listed([each.path for each in inside])}."
        )

    def _name_by_shape(self) -> None:
        """Only the usual shapes: perhaps an id, the question, and then its answer, or options and a letter."""
        table, roles = self._table, self._roles
        if table.chosen.isdisjoint({"question", "reference"}):
            columns = [column for column in self._free(inside=False) if column.filled]
            ids = columns[0].by_row if len(columns) > 2 else [" "]
            if len(set(ids)) == len(ids) and not any(" " in text or len(text) > 40 for text in ids):
                roles["id"] = [columns.pop(0)]
            if len(columns) < 2 or not _is_usual_shape(columns[0], columns[1:-1], columns[-1]):
                raise InputError(
                    f"{table.name} has no header row. Add one, or name its {len(table.headers)} columns by position, "
                    'as in --column "question=column 1" --column "reference=column 2".'
                )
            roles |= {"question": columns[:1], "reference": columns[-1:]}
            roles |= {"choices": columns[1:-1]} if len(columns) > 2 else {}
        reading = ", ".join(f"{field} in {columns[0].path}" for field, columns in roles.items())
        first = next(iter(table)).row.number
        logger.warning("%s has no header row. From row %d on, it was read as: %s.", table.name, first, reading)


def _rank(rule: Rule, column: SampledColumn) -> tuple[int, ...] | None:
    """None if the column's name does not suit the rule. The lowest rank is the best."""
    if rule.names:
        place = column.place_among(rule.names)
        return place and (not column.filled, *place, column.path.count(".") if column.is_inside else 0)
    is_like = all(not column.words.isdisjoint(words.split()) for words in rule.like)
    is_offered = column.filled or rule.takes_all
    return (0,) if rule.among or (is_like and column.words.isdisjoint(rule.unlike.split()) and is_offered) else None


def _is_usual_shape(question: SampledColumn, options: Sequence[SampledColumn], answer: SampledColumn) -> bool:
    if options:
        return len(options) >= _MIN_OPTIONS and most(answer.by_row, choices.LETTER.fullmatch, 0.9)
    is_shorter = median(map(len, answer.by_row)) < median(map(len, question.by_row))
    # A comma may have cut a sentence in two.
    is_cut = most(answer.cells, lambda cell: read_text(cell).startswith(" ") and is_prose(read_text(cell), 3))
    return (is_shorter or most(answer.by_row, re.compile(r"####|\\boxed").search)) and not is_cut


def _read_as(table: FileTable, roles: Roles, gaps_from: Sequence[str]) -> None:
    """Have the table's records follow the roles."""
    table.columns = {field: columns[0].path for field, columns in roles.items()}
    for field, columns in roles.items():
        paths = [column.path for column in columns]
        if len(paths) > 1 and field == "choices":
            choices.use_as_options(table, paths)
        elif len(paths) > 1 and field != "images":
            in_order = sorted(paths, key=table.headers.index) if field == "stem" else paths
            table.derive(field, partial(_joined, paths=in_order), *paths)
    if "question" in roles and "stem" not in table.chosen and any(map(is_chat, roles["question"][0].filled)):
        table.derive("earlier turns", lambda record: earlier_turns(record.fields.get("question", "")))
    for reference in roles.get("reference", ()):
        spare = [SampledColumn(table, header, roles) for header in table.headers if not table.uses(header)]
        # AGIEval has a `label` where a row has options and an `answer` where it has none, but never both.
        for other in spare if "reference" not in table.chosen else ():
            if other.is_called(*gaps_from) and not any(map(all, zip(reference.cells, other.cells, strict=True))):
                table.derive("reference", partial(_own_or_other, other=other.path), other.path)
        if most(reference.filled, _is_text_and_value, 0.999):
            table.derive("reference", partial(Record.cell, header=f"{reference.path}.0"))
        elif kind := next((other.path for other in spare if other.is_called("answer type")), None):
            table.derive("reference", partial(_bracketed, kind=kind))


def _joined(record: Record, paths: Sequence[str]) -> str:
    return "\n\n".join(text for path in paths if (text := message_text(record.cell(path), "user")).strip())


def _reply_in(cell: Cell) -> str:
    return message_text(cell, "assistant") if is_chat(cell) else ""


def _own_or_other(record: Record, other: str) -> Cell:
    return record.fields.get("reference") or record.cell(other)


def _is_text_and_value(cell: Cell) -> bool:
    """TheoremQA's outputs give each answer twice: ["[0, 5]", [0, 5]], or ["True", null]."""
    if not (isinstance(cell, list) and len(cell) == 2 and isinstance(cell[0], str)):
        return False
    text, value = (re.sub(r"""["'\s]""", "", read_text(item)) for item in cell)
    return not value or value.removesuffix(".0") == text.removesuffix(".0")


def _bracketed(record: Record, kind: str) -> Cell:
    """Where the answer's type is a list, its order and its brackets belong to it."""
    cell = record.fields.get("reference", "")
    is_list = isinstance(cell, list) and read_text(record.cell(kind)).lower().startswith("list")
    return read_text(cell).replace('"', "") if is_list else cell
