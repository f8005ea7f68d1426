"""How text is kept as text in spreadsheets. Writers apply each rule and readers undo it."""

import re

_FORMULA_START = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")
_PLAIN_NUMBER = re.compile(r"[-+]\d+(?:\.\d+)?(?:[eE][-+]?\d+)?", re.ASCII)
_UNFIT_FOR_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_XML_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)
_CONTINUATION = re.compile(r"(.+) \(continued \d+\)")


def looks_like_formula(text: str) -> bool:
    return _FORMULA_START.match(text) is not None and _PLAIN_NUMBER.fullmatch(text) is None


def guard(text: str) -> str:
    """Put an apostrophe before CSV text that a spreadsheet would run, or that looks guarded already."""
    return f"'{text}" if looks_like_formula(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA_START.match(text) else text


def escape_xml(text: str) -> str:
    """Spell control characters as the xlsx format does, since XML cannot hold them."""
    return _UNFIT_FOR_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def unescape_xml(text: str) -> str:
    return _XML_ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)


def continuation_name(column: str, part: int) -> str:
    """The extra column that takes what an xlsx cell has no room for."""
    return f"{column} (continued {part})"


def continued_column(name: str) -> str | None:
    found = _CONTINUATION.fullmatch(name)
    return found[1] if found else None
