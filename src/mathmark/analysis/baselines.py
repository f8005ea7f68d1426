"""A baseline in a file: each problem's count of right replies, which is all that a paired test needs."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from duckdb import DuckDBPyConnection
from pydantic import AfterValidator, BaseModel, Field, ValidationError

from mathmark.analysis.caveats import caveats
from mathmark.analysis.entries import IS_ENTRY, Entry, Row, runs_of
from mathmark.analysis.protocols import entry_protocol
from mathmark.errors import InputError
from mathmark.files.atomic import output_file
from mathmark.warehouse.queries import fetch
from mathmark.warehouse.redaction import Redaction
from mathmark.warehouse.runs import Run

SUFFIX = ".json"
MAX_BYTES = 100_000_000
_SCORE = r"^[0-9]{1,6}(\.[0-9]{1,12})?/[1-9][0-9]{0,5}$"
_REMEDY = "Write one with `mathmark compare RUN --save-baseline FILE.json`."


def _possible(score: str) -> str:
    hits, tries = map(float, score.split("/"))
    if hits > tries:
        raise ValueError("more replies are right than were graded")
    return score


def _written(points: float, tries: int) -> str:
    return f"{points:.12f}".rstrip("0").rstrip(".") + f"/{tries}"


class SavedEntry(BaseModel):
    model: str
    dataset: str
    strategy: str
    run_id: str
    protocol: dict[str, Any]
    # What people had changed in the run, and whether it lacked replies.
    caveat: str = ""
    # It was saved with --marks.
    marks: bool = False
    # By problem id: "right/graded", where a proof is right by its share of the marks.
    scores: dict[str, Annotated[str, Field(pattern=_SCORE), AfterValidator(_possible)]]


class _File(BaseModel):
    mathmark_baseline: Literal[1]
    entries: list[SavedEntry] = Field(min_length=1)


def save_baseline(
    connection: DuckDBPyConnection, runs: Sequence[Run], entries: Sequence[Entry], path: Path, *, marks: bool = False
) -> int:
    """A line for each problem, in a fixed order, so that a new baseline makes a readable diff. Gives the entries."""
    sql, saved = f"SELECT problem_id, points, tries FROM problem_scores WHERE {IS_ENTRY} ORDER BY problem_id", []
    used = {run.run_id: run for run in runs_of(entries, runs)}
    said = {run_id: Redaction(runs)(caveats(connection, [run]).get(run_id, "")) for run_id, run in used.items()}
    for entry in sorted(entries, key=lambda entry: entry[1:]):
        scores = {row["problem_id"]: _written(row["points"], row["tries"]) for row in fetch(connection, sql, entry)}
        about: Row = {
            "protocol": entry_protocol(used[entry.run_id], entry),
            "caveat": said[entry.run_id],
            "marks": marks,
        }
        saved += [SavedEntry(**entry._asdict(), **about, scores=scores)] if scores else []
    if not saved:
        raise InputError("There is no graded reply to save as a baseline.")
    content = _File(mathmark_baseline=1, entries=saved).model_dump_json(indent=1, exclude_defaults=True) + "\n"
    with output_file(path) as temporary:
        temporary.write_text(content, encoding="utf-8")
    return len(saved)


def read_baseline(path: Path) -> dict[Entry, SavedEntry]:
    """The file's path stands for its entries' run."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than {MAX_BYTES:,} bytes, so it is no baseline. {_REMEDY}")
        content = _File.model_validate(json.loads(path.read_bytes()))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {_REMEDY}") from error
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the whole file"
        raise InputError(
            f"{path} is not a baseline that this mathmark reads ({where}: {first['msg']}). {_REMEDY}"
        ) from None
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON ({error}). {_REMEDY}") from None
    entries = {Entry(str(path), each.model, each.dataset, each.strategy): each for each in content.entries}
    if len(entries) < len(content.entries):
        raise InputError(f"{path} has two entries for one model, data set and strategy. {_REMEDY}")
    return entries
