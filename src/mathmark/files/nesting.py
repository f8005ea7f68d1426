"""Reach the values inside a cell that holds an object, by dotted paths such as reward_model.ground_truth."""

import ast
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

from mathmark.files.rows import Cell
from mathmark.files.structured import DECODER, as_cell

_OBJECT_OPENINGS = ('{"', "{'")
_OPENINGS = (*_OBJECT_OPENINGS, '[{"', "[{'")
_MAX_DEPTH = 4
_MAX_KEYS = 100
_MAX_LITERAL_CHARACTERS = 200_000


def unpacked(cell: Any, openings: tuple[str, ...] = _OPENINGS) -> Any:
    """The object or list that a CSV export wrote out as JSON or as Python does; any other cell as it is."""
    if not isinstance(cell, str) or not cell.startswith(openings):
        return cell
    try:
        return DECODER.decode(cell)
    except (ValueError, RecursionError):
        if len(cell) > _MAX_LITERAL_CHARACTERS:
            return cell
    try:
        with warnings.catch_warnings(action="ignore"):
            # numpy puts no commas between a list's items, and Python would run them together.
            value = ast.literal_eval(cell.replace("' '", "', '").replace("'\n '", "', '").replace("}\n {", "}, {"))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return cell
    return value if isinstance(value, list | dict) else cell


def cell_at(cells: Mapping[str, Any], path: str) -> Cell | None:
    """None where the row has no such value. A number picks an item of a list, and keys may hold dots."""
    if path in cells:
        return as_cell(cells[path])
    dot = path.find(".")
    while dot > 0:
        inner = unpacked(cells.get(path[:dot]))
        if isinstance(inner, list):
            inner = {str(place): item for place, item in enumerate(inner)}
        if isinstance(inner, dict) and (found := cell_at(inner, path[dot + 1 :])) is not None:
            return found
        dot = path.find(".", dot + 1)
    return None


def common_paths(rows: Iterable[Mapping[str, Any]], prefix: str = "", depth: int = _MAX_DEPTH) -> list[str]:
    """The path of everything inside the rows' objects. An object whose keys are data, and so many, is not entered."""
    objects = defaultdict(list)
    for cells in rows if depth else ():
        for name, cell in cells.items():
            if isinstance(inner := unpacked(cell, _OBJECT_OPENINGS), dict):
                objects[f"{prefix}{name}."].append(inner)
    paths = []
    for parent, own in objects.items():
        keys = dict.fromkeys(chain.from_iterable(own))
        if len(keys) <= _MAX_KEYS:
            paths += [*(f"{parent}{key}" for key in keys), *common_paths(own, parent, depth - 1)]
    return paths
