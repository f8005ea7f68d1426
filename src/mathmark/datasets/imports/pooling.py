"""A column that differs among one model's replies to one problem is a setting, or else a fact about each reply."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import groupby

from mathmark.datasets.building import source_label
from mathmark.datasets.columns.pictures import holds_pictures
from mathmark.files.cells import is_blank, read_text
from mathmark.files.chats import message_text
from mathmark.files.columns import FileTable, Record
from mathmark.files.notices import unheard
from mathmark.files.resolver import Column
from mathmark.files.rows import listed
from mathmark.hashing import digest

_SETTING_WORDS = {"temperature", "temp", "checkpoint", "ckpt", "version", "effort", "shot", "shots", "variant"}
_COUNTER_WORDS = {"seed", "sample", "run", "rollout", "attempt", "trial", "repeat", "repetition", "rep", "try", "idx"}
_COUNTER_WORDS |= {"index", "id", "n", "k", "i", "no", "number", "generation", "completion", "response", "rank"}
_PROBLEMS_FOLLOWED = 200
_MAX_CELLS_HELD = 1_000_000
_MAX_VALUE_CHARACTERS = 40
_ALIKE_SHARE = 0.7
_MANY = 10

_Values = dict[str, str]


def keep_settings_apart(table: FileTable) -> list[str]:
    """Have `variant` tell apart replies that were made under different settings. Gives the columns that differ."""
    paths = [column.path for column in table.unused() if not (column.filled and holds_pictures(column))]
    groups = _replies_by_problem(table, paths) if paths else []
    varying = [path for path in paths if any(len({reply[path] for reply in group}) > 1 for group in groups)]
    settings = [table.columns["variant"]] if "variant" in table.columns else []
    for column in sorted(map(table.column, varying), key=lambda column: _SETTING_WORDS.isdisjoint(column.words)):
        if "variant" not in table.chosen and _is_setting(column, groups, settings):
            settings.append(column.path)
    if settings:
        table.derive("variant", partial(_described, paths=settings), *settings)
    if settings and "variant" not in table.chosen:
        table.warn(
            f"the replies to one problem differ in {listed(settings)}, so each value is scored as a model of its own. "
            "--column variant= pools them as samples."
        )
    return varying


def _replies_by_problem(table: FileTable, paths: Sequence[str]) -> list[list[_Values]]:
    """The first problems are followed through the whole file, since it may hold one setting after another."""
    groups: dict[tuple[str, ...], list[_Values]] = defaultdict(list)
    held = 0
    with unheard():
        for row in table:
            asked = row.text("stem") + message_text(row.fields.get("question", ""), "user") or source_label(row)
            key = (asked or "", *map(row.text, ("earlier turns", "choices", "reference", "model", "step")))
            if asked and (key in groups or len(groups) < _PROBLEMS_FOLLOWED) and not table.flaw(row):
                groups[key].append({path: _value(row, path) for path in paths})
                if (held := held + len(paths)) >= _MAX_CELLS_HELD:
                    break
    return [group for group in groups.values() if len(group) > 1]


def _is_setting(column: Column, groups: Sequence[Sequence[_Values]], known: Sequence[str]) -> bool:
    """A setting takes the same values, as often, for every problem. So does a sample's number, which is none."""
    alike: dict[tuple[object, ...], list[str]] = defaultdict(list)
    for number, group in enumerate(groups):
        for reply in group:
            alike[number, *map(reply.get, known)].append(reply[column.path])
    mixed = [values for values in alike.values() if len(set(values)) > 1]
    if not mixed or not _SETTING_WORDS.isdisjoint(column.words):
        return bool(mixed)
    ((pattern, count),) = Counter(tuple(sorted(values)) for values in mixed).most_common(1)
    if all(map(str.isdecimal, pattern)) and not _COUNTER_WORDS.isdisjoint(column.words):
        return False
    # On a few problems, a yes or no about each reply falls evenly by chance.
    is_yes_or_no = {value.lower() for value in pattern} <= {"true", "false", "0", "1"}
    if count >= (_MANY if is_yes_or_no else 2) and count > _ALIKE_SHARE * len(alike):
        return True
    # Where only some problems were asked under each setting, its values still come in one order.
    ((order, count),) = Counter(tuple(value for value, _ in groupby(values)) for values in mixed).most_common(1)
    return count >= max(_MANY, 0.9 * len(mixed)) and len(order) == len(set(order)) and not is_yes_or_no


def _value(record: Record, path: str) -> str:
    text = " ".join(read_text(record.cell(path)).split())
    text = text.removesuffix(".0") if text[:-2].isdecimal() else text
    return text if len(text) <= _MAX_VALUE_CHARACTERS else f"{text[:20]}... {digest(text, 6)}"


def _described(record: Record, paths: Sequence[str]) -> str:
    return ", ".join(f"{path} {value}" for path in paths if not is_blank(value := _value(record, path)))
