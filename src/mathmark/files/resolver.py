"""Give each column of a table its role, from its name and its contents. Every table's reader does it this way."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from mathmark.errors import InputError
from mathmark.files.chats import TEXT_KEYS, message_text, turns
from mathmark.files.nesting import cell_at, common_paths, unpacked
from mathmark.files.notices import logger
from mathmark.files.rows import Cell, header_keys, listed, name_key

# Field -> the other headers that mean it, best first. The field's own name ranks first unless it is listed.
Aliases = Mapping[str, Sequence[str]]

# The fields that must be text, each with the further names that its text can have inside an object.
_TEXTS = {
    "question": ("stem", "messages"),
    "reference": ("result", "label"),
    "solution": ("rationale", "explanation", "steps", "reasoning", "proof"),
    "response": ("solution",),
}
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def most(items: Sequence[Any], test: Callable[[Any], object], share: float = 0.5) -> bool:
    return bool(items) and sum(bool(test(item)) for item in items) > share * len(items)


class Column:
    """A column, or a value inside objects, in a table's first rows."""

    def __init__(self, path: str, table: "Resolver") -> None:
        self.path, self._rows = path, table.first_rows
        # Those given so far.
        self.roles = table.roles
        self.is_inside = path not in table.headers
        self.is_guessed = False
        self.words = {word.lower() for word in _NAME_WORD.findall(path)}
        self._keys = header_keys(path.rpartition(".")[2] if self.is_inside else path)

    def place_among(self, names: Sequence[str]) -> tuple[int, int] | None:
        """Where its name stands among these, and whether only without its closing hint."""
        keys = list(map(name_key, names))
        return min(((keys.index(key), hinted) for hinted, key in enumerate(self._keys) if key in keys), default=None)

    def is_called(self, *names: str) -> bool:
        return self.place_among(names) is not None

    def differs_from(self, other: "Column") -> bool:
        return any(own and theirs and own != theirs for own, theirs in zip(self.by_row, other.by_row, strict=True))

    @cached_property
    def cells(self) -> list[Cell]:
        return [cell_at(row, self.path) or "" for row in self._rows]

    @cached_property
    def filled(self) -> list[Cell]:
        return [cell for cell in self.cells if not isinstance(cell, str) or cell.strip()]

    @cached_property
    def by_row(self) -> list[str]:
        """Each row's text. That of a list is its first item's, and that of a chat its last message's."""
        cells = (unpacked(cell, ('["', "['")) for cell in self.cells)
        firsts = (cell[0] if cell and isinstance(cell, list) and not turns(cell) else cell for cell in cells)
        return [(message_text(cell, "assistant") or message_text(cell, "user")).strip() for cell in firsts]

    @cached_property
    def texts(self) -> list[str]:
        return list(filter(None, self.by_row))


@dataclass(frozen=True, slots=True)
class Rule:
    """What a column must be called, and what it must hold, to have the role `field`."""

    field: str
    # Whole names, best first. Without any, they are the field's aliases.
    names: Sequence[str] = ()
    holds: Callable[[Column], object] = lambda column: True
    # Makes it a guess, which needs in the name one word from each of these and none from `unlike`.
    like: Sequence[str] | None = None
    unlike: str = ""
    # It looks at the values inside objects, or at the columns that have this other role, in place of the free ones.
    inside: bool = False
    among: str = ""
    # Every column that fits belongs to the field, beside any that it has.
    takes_all: bool = False


class Resolver:
    def __init__(self, name: str, headers: Sequence[str], rows: Sequence[Mapping[str, Cell]], aliases: Aliases) -> None:
        self.name, self.headers, self.first_rows = name, headers, rows
        self.aliases = {field: names if field in names else (field, *names) for field, names in aliases.items()}
        # With the path of everything inside the cells that hold objects.
        self.paths = [*headers, *common_paths(rows)]
        self.roles: dict[str, list[Column]] = {}
        self.chosen: set[str] = set()
        self.column = lru_cache(maxsize=None)(lambda path: Column(path, self))

    def resolve(self, chosen: Mapping[str, str], rules: Sequence[Rule], vital: Collection[str]) -> dict[str, str]:
        """Field -> header. `chosen` is the user's --column FIELD=HEADER, where an empty HEADER leaves a field out.

        A field that has no rule goes by its aliases. Two columns that fit a `vital` field equally well stop the read.
        """
        for name, header in chosen.items():
            self.chosen.add(field := self._field_called(name))
            if header:
                self.roles[field] = [self._text_in(self._column_called(header, name), field)]
        ruled = {rule.field for rule in rules}
        for rule in (*(Rule(field) for field in self.aliases if field not in ruled), *rules):
            # A column that is empty holds its role against a guess, but not against a better filled name.
            held = self.roles.get(rule.field, [])
            is_open = rule.takes_all or not any(column.filled or rule.like is not None for column in held)
            found = self._best(rule, rule.field in vital) if is_open and rule.field not in self.chosen else []
            if found and rule.takes_all:
                self.roles[rule.field] = [*held, *found]
            elif found and (found[0].filled or not held):
                self.roles[rule.field] = [self._text_in(found[0], rule.field)]
                found[0].is_guessed |= rule.like is not None
                if found[0].is_guessed and rule.field in _TEXTS:
                    remedy = f"--column {rule.field}=HEADER picks another."
                    self.warn(f"{found[0].path!r} was taken for the {rule.field}. {remedy}")
        return {field: columns[0].path for field, columns in self.roles.items()}

    def warn(self, message: str) -> None:
        logger.warning("%s: %s", self.name, message)

    def _field_called(self, name: str) -> str:
        for field, names in [*((field, [field]) for field in self.aliases), *self.aliases.items()]:
            if name_key(name) in map(name_key, names):
                return field
        raise InputError(f"--column {name}=...: there is no such field. The fields are {', '.join(self.aliases)}.")

    def _column_called(self, header: str, field: str) -> Column:
        if header in self.headers or any(cell_at(row, header) is not None for row in self.first_rows):
            return self.column(header)
        if found := self._ranked(Rule(field, [header]), map(self.column, self.headers)):
            return found[0]
        raise NoSuchColumn(f"--column {field}={header}: {self.name} has no such column. It has: {listed(self.paths)}.")

    def _best(self, rule: Rule, is_vital: bool) -> list[Column]:
        # Rows can be clustered by their stem or subject, which must stay what it is.
        taken = tuple(f"{each.path}." for field, own in self.roles.items() if field != "cluster" for each in own)
        free = (self.column(path) for path in self.paths if not f"{path}.".startswith(taken))
        offered = self.roles.get(rule.among, ()) if rule.among else (c for c in free if c.is_inside == rule.inside)
        found = self._ranked(rule, offered)
        if rule.takes_all or not found:
            return found
        rivals = [found[0].path, *(other.path for other in found[1:] if other.differs_from(found[0]))]
        if len(rivals) > 1 and is_vital:
            raise InputError(
                f"{self.name} has several columns that may hold the {rule.field}: {listed(rivals)}. "
                f"Choose with --column {rule.field}=HEADER."
            )
        return [] if len(rivals) > 1 and rule.like is not None else found[:1]

    def _ranked(self, rule: Rule, offered: Iterable[Column]) -> list[Column]:
        """The columns that fit the rule best or, if it takes all, that fit it."""
        ranked = [(rank, column) for column in offered if (rank := self._rank(rule, column)) and rule.holds(column)]
        best = min((rank for rank, _ in ranked), default=None)
        return [column for rank, column in ranked if rule.takes_all or rank == best]

    def _rank(self, rule: Rule, column: Column) -> tuple[int, ...] | None:
        """None if the column's name does not suit the rule. The lowest rank is the best."""
        if rule.like is None and not rule.among:
            place = column.place_among(rule.names or self.aliases[rule.field])
            return place and (not column.filled, *place, column.path.count(".") if column.is_inside else 0)
        is_like = all(column.words.intersection(words.split()) for words in rule.like or ())
        is_offered = column.filled or rule.takes_all or rule.among
        return (0,) if is_like and column.words.isdisjoint(rule.unlike.split()) and is_offered else None

    def _text_in(self, column: Column, field: str) -> Column:
        """The column or, if it holds objects, the value in them that is the field's text."""
        # A reply in JSON is still the model's text.
        cells = column.filled if field == "response" else list(map(unpacked, column.filled))
        if field not in _TEXTS or not most(cells, lambda cell: isinstance(cell, dict)):
            return column
        inside = [path for path in self.paths if path.startswith(f"{column.path}.")]
        rule = Rule(field, (*self.aliases[field], *_TEXTS[field], *TEXT_KEYS), lambda each: each.filled)
        if found := self._ranked(rule, map(self.column, inside)):
            return self._text_in(found[0], field)
        raise InputError(
            f"{self.name}: the column {column.path!r} holds objects, and a {field} is text. Name the value "
            f"that holds it with --column {field}=PATH. The paths are {listed(inside)}."
        )


class NoSuchColumn(InputError):
    """The user has named a column that the file lacks."""


def by_name(aliases: Aliases) -> Callable[[tuple[str, ...]], dict[str, str]]:
    """A function from an object's keys to those of them that are fields, for where there are no cells to go by."""
    return lru_cache(maxsize=256)(lambda keys: Resolver("", keys, [], aliases).resolve({}, (), ()))
