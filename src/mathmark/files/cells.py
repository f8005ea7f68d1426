"""Read a cell as text, a number or a verdict. A blank is None; anything unreadable raises InputError."""

import json
import math
import re
import unicodedata
from typing import Any

from mathmark.errors import InputError
from mathmark.files.structured import as_cell

_MISSING = frozenset({"", "-", "–", "—", "?", "n/a", "#n/a", "na", "nan", "null", "<na>"})
_YES = "true t 1 1.0 yes y correct c right pass passed ok wahr ja richtig vrai oui verdadero sí si vero ✓ ✔ ✅"
_NO = "false f 0 0.0 no n incorrect i wrong fail failed falsch nein faux non falso onwaar ✗ ✘ ❌"
VERDICTS = dict.fromkeys([*_YES.split(), "waar"], True) | dict.fromkeys(_NO.split(), False)
_COUNT = re.compile(r"(\d{1,15})(?:[.,]0{1,2})?|\d{1,3}(?:[,. \xa0\u202f']\d{3}){1,4}")


def read_text(cell: Any) -> str:
    """A list or an object comes back as JSON."""
    value = cell if type(cell) is str and cell.isascii() else as_cell(cell)
    return value if isinstance(value, str) else str(as_cell(json.dumps(value, ensure_ascii=False, default=_described)))


def _described(value: object) -> str:
    return f"<{len(value):,} bytes>" if isinstance(value, bytes) else str(value)


def is_blank(text: str) -> bool:
    """Empty, or one of the usual ways to write that there is no value."""
    return text.strip().casefold() in _MISSING


def read_number(cell: Any) -> float | None:
    """A mark or a score. These have no thousands, so a comma is a decimal mark."""
    text = read_text(cell)
    try:
        number = float(unicodedata.normalize("NFKC", text).replace(",", ".").replace("−", "-"))
    except ValueError:
        number = math.nan
    return number if math.isfinite(number) else _blank_or_refuse(text, "a number")


def read_count(cell: Any) -> int | None:
    """A whole number from 0, also when written as 12.0 or 1,200."""
    text = read_text(cell).strip()
    if found := _COUNT.fullmatch(text):
        return int(found[1] or re.sub(r"\D", "", text))
    return _blank_or_refuse(text, "a whole number")


def read_verdict(cell: Any) -> bool | None:
    text = read_text(cell)
    verdict = VERDICTS.get(text.strip().casefold())
    return _blank_or_refuse(text, "a yes or a no") if verdict is None else verdict


def _blank_or_refuse(text: str, wanted: str) -> Any:
    if not is_blank(text) and text.strip() != "None":
        raise InputError(f"{text[:40]!r} is not {wanted}")
    return None
