"""Multiple choice: where a table keeps its options, how they are shown, and which one its answer names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from string import ascii_uppercase
from typing import Any

from mathmark.datasets.columns.names import FIRST_OPTION
from mathmark.errors import InputError
from mathmark.files.cells import read_text
from mathmark.files.columns import FileTable, Record
from mathmark.files.nesting import unpacked
from mathmark.files.resolver import most
from mathmark.files.rows import Cell, name_key
from mathmark.hashing import digest

LETTER = re.compile(r"\(?[A-Ja-j][.)]?")
_LIST_OPENINGS = ('["', "['", '[{"', "[{'", '{"', "{'", "[\n", *(f"[{digit}" for digit in "-0123456789"))
_OWN_LABEL = re.compile(r"\s*[(\[（]?([A-Za-z])\s?[)\]）.．:、]\s*(?=\S)")
_LABEL_IN_TEXT = re.compile(r"(?<![A-Za-z\\])([A-Ja-j])\s?[)\]）.．:、}]")
_OPTION_HEADER = re.compile(r"(|options?|choices?|opt|op|alternative|candidate|ending|answer|ans)([a-j]|\d{1,2})")
_DISTRACTOR_HEADER = re.compile(r"(?:distractor|(?:incorrect|wrong)(?:answer|option|choice)?)s?[a-j\d]?")
_WHOLE_NUMBER = re.compile(r"(\d{1,2})(?:\.0)?")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_SURE_SHARE = 0.8


def shown_options(cell: Cell, reference: str) -> str:
    """One option a line, lettered once. Text that is already lettered stays as its author wrote it."""
    options = _options(cell)
    if isinstance(unpacked(cell, _LIST_OPENINGS), str) and not (options and LETTER.fullmatch(reference)):
        return read_text(cell)
    return "\n".join(f"({label}) {text}" for label, text in options.items() if text.strip())


def label_of(text: str, cell: Cell) -> str | None:
    """The letter of the option that has this text."""
    return next((label for label, option in _options(cell).items() if option.strip() == text), None)


def lettered_count(text: str) -> int:
    """How many options a text labels A, B, C and so on."""
    count = 0
    for label in _LABEL_IN_TEXT.findall(text):
        count += label.upper() == chr(ord("A") + count)
    return count


def read_options(table: FileTable, *, read_numbers: bool = True) -> None:
    """Find the options, and turn an answer that is an option's position into its letter."""
    columns = table.columns
    stated = next((field for field in FIRST_OPTION if field in columns), None)
    if "choices" not in table.chosen and not ("choices" in columns and table.column(columns["choices"]).filled):
        _find_options(table)
    if stated and "choices" not in columns:
        raise InputError(
            f"--column {stated}=... needs options, and {table.name} has none. Add --column choices=HEADER."
        )
    if "choices" in columns and "reference" in columns and (stated or read_numbers):
        first = FIRST_OPTION[stated] if stated else _first_position(table)
        if first is not None:
            table.derive("reference", partial(_as_letters, first=first))


def _options(cell: Any) -> dict[str, str]:
    cell = unpacked(cell, _LIST_OPENINGS)
    if isinstance(cell, str):
        pieces = next((pieces for mark in ("\n", "|", ";", ",") if len(pieces := cell.strip().split(mark)) > 1), [])
        cell = [] if lettered_count(cell) > 1 else [piece.strip() for piece in pieces]
    if isinstance(cell, dict) and isinstance(cell.get("text"), list):
        cell = cell["text"]
    if isinstance(cell, dict):
        is_lettered = not all(str(label).isdecimal() for label in cell)
        labels, cell = list(map(str, cell)) if is_lettered else ascii_uppercase, list(cell.values())
    else:
        labels = ascii_uppercase
    texts = [read_text(_option_text(option)) for option in cell]
    found = [_OWN_LABEL.match(text) for text in texts]
    if all(own and own[1].upper() == label.upper() for own, label in zip(found, labels, strict=False)):
        texts = [text[own.end() :] for text, own in zip(texts, found, strict=True) if own]
    return dict(zip(labels, texts, strict=False))


def _option_text(option: Any) -> Any:
    if isinstance(option, dict):
        return next((option[key] for key in ("text", "content", "value") if key in option), option)
    return option


def _find_options(table: FileTable) -> None:
    spare = {name_key(column.path): column.path for column in table.unused() if not column.is_inside}
    if headers := _option_headers(table, spare):
        use_as_options(table, headers)
    elif "reference" in table.columns:
        wrong = [header for key, header in spare.items() if _DISTRACTOR_HEADER.fullmatch(key)]
        if wrong and (any(isinstance(cell, list) for cell in table.column(wrong[0]).filled) or len(wrong) > 1):
            table.derive("choices", partial(_among_distractors, headers=wrong), *wrong)
            table.derive("reference", _letter_of_text)


def use_as_options(table: FileTable, headers: Sequence[str]) -> None:
    def options(record: Record) -> Cell:
        texts = [read_text(record.cell(header)).strip() for header in headers]
        while texts and not texts[-1]:
            texts.pop()
        return texts

    table.derive("choices", options, *headers)


def _option_headers(table: FileTable, spare: dict[str, str]) -> list[str]:
    """A run such as A, B, C, D or choice0, choice1... Plain letters can be a formula's, so the answers must fit."""
    runs: dict[str, dict[int, str]] = defaultdict(dict)
    for key, header in spare.items():
        if (found := _OPTION_HEADER.fullmatch(key)) and (found[1] or found[2].isalpha()):
            runs[found[1]][int(found[2]) if found[2].isdecimal() else ord(found[2]) - ord("a")] = header
    for prefix, run in runs.items():
        places = sorted(run)
        if len(places) < 2 or places[0] > 1 or places[-1] - places[0] >= len(places):
            continue
        headers = [run[place] for place in places]
        if prefix not in ("", "answer", "ans") or most(table.top(), partial(_is_answered_by, headers), _SURE_SHARE):
            return headers
    return []


def _is_answered_by(headers: list[str], record: Record) -> bool:
    texts = [read_text(record.cell(header)).strip() for header in headers]
    answer = record.text("reference")
    if not any(texts) or not answer:
        return "reference" in record.fields or len(headers) > 3
    positions = _positions(record)
    return bool(LETTER.fullmatch(answer) or answer in texts or (positions and max(positions) <= len(texts)))


def _among_distractors(record: Record, headers: list[str]) -> Cell:
    """The file lists the right option first, so the order comes from the texts' digests."""
    cells = [record.cell(header) for header in headers]
    wrong = [read_text(item).strip() for cell in cells for item in (cell if isinstance(cell, list) else [cell])]
    if not any(wrong):
        return ""
    texts = dict.fromkeys(filter(None, [record.text("reference"), *wrong]))
    return sorted(texts, key=lambda text: digest([record.text("question"), text]))


def _letter_of_text(record: Record) -> Cell:
    return label_of(record.text("reference"), record.fields["choices"]) or record.text("reference")


def _positions(record: Record) -> list[int]:
    cell = record.fields.get("reference", "")
    found = [_WHOLE_NUMBER.fullmatch(read_text(item).strip()) for item in (cell if isinstance(cell, list) else [cell])]
    return [int(number[1]) for number in found if number] if all(found) else []


def _option_count(record: Record) -> int:
    cell = record.fields.get("choices") or ""
    return len(_options(cell)) or lettered_count(read_text(cell))


def _first_position(table: FileTable) -> int | None:
    """0 or 1 where the answers are positions among the options, and None where they are letters or values."""
    answered = [record for record in table.top() if record.text("reference") and _option_count(record)]
    rows = [row for row in answered if (places := _positions(row)) and max(places) <= _option_count(row)]
    if 2 * len(rows) <= len(answered):
        return None
    header = table.columns["reference"]
    fitting = [
        first
        for first in (0, 1)
        if all(first <= place < first + _option_count(row) for row in rows for place in _positions(row))
    ]
    if (numbered := _own_first_number(rows[0].fields["choices"])) is not None:
        fitting = [numbered]
    is_position = numbered is not None or name_key(header).endswith(("index", "idx"))
    if not is_position and most(answered, _is_an_options_value, _SURE_SHARE):
        if len(rows) < len(answered) or not fitting or all(_names_itself(row, fitting[-1]) for row in rows):
            return None
        cause = "could be either an option's own value or its position"
    elif len(fitting) == 1:
        return fitting[0]
    else:
        cause = "are positions among the options, but do not show whether the first is 0 or 1"
    raise InputError(
        f"{table.name}: the numbers under {header!r} {cause}. Say which, with --column option_from_0={header} "
        f"(0 is the first option), --column option_from_1={header}, or --column option_text={header} (the value)."
    )


def _own_first_number(cell: Any) -> int | None:
    """Where the options carry numbers of their own."""
    labels = cell.get("label", cell) if isinstance(cell, dict) else []
    return {"0": 0, "1": 1}.get(read_text(next(iter(labels), "")))


def _value(text: str) -> str:
    """The one number in a text such as "$2$ cm", or else the text."""
    numbers = _NUMBER.findall(text)
    return numbers[0].removesuffix(".0") if len(numbers) == 1 else text.strip()


def _is_an_options_value(record: Record) -> bool:
    return _value(record.text("reference")) in map(_value, _options(record.fields["choices"]).values())


def _names_itself(record: Record, first: int) -> bool:
    """Both readings pick the same option."""
    (place, *_), texts = _positions(record), list(_options(record.fields["choices"]).values())
    return _value(texts[place - first]) == str(place)


def _as_letters(record: Record, first: int) -> Cell:
    places, count = _positions(record), _option_count(record)
    if not places or not count:
        return record.fields.get("reference", "")
    if not all(first <= place < first + count for place in places):
        record.row.fault = f"its answer is option {max(places)}, counted from {first}, but it has {count} options"
        return ""
    labels = list(_options(record.fields["choices"]) or ascii_uppercase)
    return ", ".join(labels[place - first] for place in places)
