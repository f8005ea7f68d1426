"""Tables in memory. Each is written to the raw folder, and from there is read like any file."""

import base64
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from mathmark.errors import InputError

PREFIX = "table:"
DEFAULT_NAME = "problems"


def write_table(table: Any, folder: Path) -> Path:
    """A pandas DataFrame, anything that speaks Arrow, a dict of columns, or rows that are dicts."""
    if hasattr(table, "with_format"):
        # A Hugging Face data set, with its selection of rows applied.
        table = table.with_format("arrow")[:]
    if hasattr(table, "iloc") and hasattr(table, "columns"):
        # Not through Arrow, which refuses a column that holds both 3 and "1/2".
        if table.columns.has_duplicates:
            raise InputError("Two of the DataFrame's columns have the same name. Rename one of them.")
        named = [name for name in table.index.names if name is not None and name not in table.columns]
        frame = table.reset_index(named) if named else table
        table = {str(name): frame[name].array for name in frame.columns}
    elif hasattr(table, "__arrow_c_stream__") and hasattr(table, "schema"):
        import pyarrow as pa
        import pyarrow.parquet as pq

        pq.write_table(pa.table(table), path := folder / "table.parquet")
        return path
    with (path := folder / "table.jsonl").open("w", encoding="utf-8") as stream:
        for number, row in enumerate(_rows(table), 1):
            if not isinstance(row, Mapping):
                raise InputError(
                    f"Row {number} is a {type(row).__name__}. A row must be a dict, such as "
                    '{"question": "...", "answer": "..."}.'
                )
            try:
                stream.write(json.dumps(dict(row), default=_as_json) + "\n")
            except (TypeError, ValueError, RecursionError) as error:
                raise InputError(f"Row {number} cannot be stored: {error}.") from None
    return path


def _rows(table: Any) -> Iterable[Any]:
    if not isinstance(table, Iterable):
        raise InputError(f"A {type(table).__name__} is no table. Give a list of dicts, a DataFrame or an Arrow table.")
    if not isinstance(table, Mapping):
        return table
    lengths = {None if isinstance(each, str) or not hasattr(each, "__len__") else len(each) for each in table.values()}
    if None in lengths or len(lengths) > 1:
        raise InputError("A dict is read as columns, which must be lists of one length. Put a single row in a list.")
    return (dict(zip(table, cells, strict=True)) for cells in zip(*table.values(), strict=True))


def _as_json(value: Any) -> Any:
    if isinstance(value, bytes):
        return f"data:image/png;base64,{base64.b64encode(value).decode()}"
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if getattr(value, "ndim", 0):
        return list(value)
    if hasattr(value, "dtype"):
        # As numpy prints it, a 32-bit 0.1 is not widened to 0.10000000149.
        return float(str(value)) if getattr(value.dtype, "kind", "") == "f" else value.item()
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if type(value).__str__ is object.__str__:
        raise TypeError(f"a {type(value).__name__} has no text. Leave it out, or give a picture as bytes or a path")
    # A Fraction, a Decimal, a SymPy expression or a path.
    return str(value)
