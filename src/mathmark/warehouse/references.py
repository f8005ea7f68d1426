"""Correct a stored run's references. The problems stay as they were read, and each correction is a new row."""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from mathmark.datasets.references import reference_and_solution
from mathmark.datasets.text import standardise
from mathmark.errors import InputError
from mathmark.files.rows import listed
from mathmark.hashing import digest
from mathmark.home import Home
from mathmark.warehouse.layout import table_and_run, table_files
from mathmark.warehouse.queries import connect, fetch
from mathmark.warehouse.reviews import Row, not_undone
from mathmark.warehouse.runs import new_run_id
from mathmark.warehouse.store import RunStore

logger = logging.getLogger(__name__)

MAX_REFERENCE_CHARACTERS = 10_000
PROTOCOL_KEY = "corrected_references"

_NAMED = """
    SELECT
        dataset, problem_id, reference, marked_by, problem_type,
        coalesce(source_id, 'row ' || source_row) AS label
    FROM problems
    WHERE run_id = $run AND dataset = coalesce($dataset, dataset) AND (
        problem_id = $name
        OR regexp_replace(lower(source_id), '[\\s()]', '', 'g') = $name
        OR 'row' || source_row = $name
        OR (dataset, problem_id) IN (
            SELECT dataset, problem_id FROM responses WHERE run_id = $run AND response_id = $name
        )
    )
    ORDER BY dataset, source_row
"""


def find_problem(home: Home, run_id: str, name: str, dataset: str | None) -> Row:
    """By the paper's own label such as 1(b), by "row 7", by its id, or by the id of a reply to it."""
    with connect(home) as connection:
        key = re.sub(r"[\s()]", "", name.lower())
        found = fetch(connection, _NAMED, {"run": run_id, "dataset": dataset, "name": key})
    if not found:
        raise InputError(
            f"Run {run_id} has no problem {name!r}{f' in {dataset!r}' if dataset else ''}. "
            "Name it as `mathmark results` does, by its label or by a reply's id."
        )
    if len(found) > 1:
        choices = listed([f"{each['problem_id']} in {each['dataset']}" for each in found])
        raise InputError(f"{name!r} names {len(found)} problems. Give one of their ids, or --dataset: {choices}.")
    return found[0]


def correction_of(store: RunStore, problem: Row, reference: str | None, reviewer: str, note: str | None) -> Row:
    """The row that gives the problem this reference or, with None, takes its last correction back."""
    own = not_undone(row for row in _history(store) if _key(row) == _key(problem))
    row = {name: problem[name] for name in ("dataset", "problem_id", "label")}
    row |= {"original": problem["reference"], "reviewer": reviewer, "note": note, "undoes": reference is None}
    if reference is None:
        if not own:
            raise InputError(f"The reference of problem {problem['label']} has no correction to undo.")
        return own[-2] | {"undoes": True} if len(own) > 1 else row | {"reference": None, "marked_by": None}
    if len(reference) > MAX_REFERENCE_CHARACTERS:
        raise InputError(f"The reference is over the limit of {MAX_REFERENCE_CHARACTERS:,} characters.")
    answer, _ = reference_and_solution(standardise(reference), "")
    if answer is None:
        raise InputError(f"{reference[:60]!r} is no final answer. Give the answer alone, as in the file's own column.")
    if answer == ((own[-1]["reference"] if own else None) or problem["reference"]):
        raise InputError(f"The reference of problem {problem['label']} is {answer} already.")
    # A problem that went to the judge only for want of a reference now has one.
    lacked_one = problem["reference"] is None and problem["problem_type"] != "proof"
    marked_by = "rules" if lacked_one else problem["marked_by"]
    return row | {"reference": None if answer == problem["reference"] else answer, "marked_by": marked_by}


def record_correction(store: RunStore, correction: Row) -> None:
    store.publish("reference_corrections", new_run_id(), [correction | {"corrected_at": datetime.now(UTC)}])


def carry_corrections(store: RunStore, inputs: Mapping[str, Any], name: str, problems: Sequence[Row]) -> int:
    """Give a run, before it publishes these problems under `name`, the corrections that other runs made to them.

    A correction holds for a problem of one file, known by its path or its checksum, while the file keeps the
    reference that was corrected. Those of unpacked runs are another person's, and are left out. Gives their number.
    """
    if name in store.names("problems"):
        return 0
    earlier = defaultdict(list)
    for run_id in {table_and_run(path)[1] for path in table_files(store.home, "reference_corrections")}:
        other = RunStore(store.home, run_id)
        for record in other.stored("runs") if run_id != store.run_id else ():
            for row in _history(other) if not record["unpacked"] else ():
                file = _file_of(json.loads(record["inputs"]), row["dataset"])
                earlier[row["problem_id"], row["original"]].append((row, file))
    carried = []
    for problem in problems if earlier else ():
        own = _file_of(inputs, problem["dataset"])
        rows = [row for row, file in earlier.get((problem["problem_id"], problem["reference"]), ()) if file & own]
        # A copy keeps its date, so the last word in any run stands, be that an undo.
        if rows and (newest := max(rows, key=lambda row: row["corrected_at"]))["reference"] is not None:
            carried.append(newest | {"dataset": problem["dataset"], "undoes": False})
    if carried:
        store.publish("reference_corrections", f"carried-{name}", carried)
        labels = listed([str(row["label"]) for row in carried])
        logger.info("The references of %s were corrected in earlier runs, and those corrections hold here.", labels)
    return len(carried)


def _file_of(inputs: Mapping[str, Any], dataset: str) -> set[str]:
    """An import that names no data set has its problems from the file of replies."""
    file = inputs.get(f"dataset:{dataset}") or inputs.get("replies")
    return {file["origin"], file["sha256"]} if file else set()


def corrections(store: RunStore) -> dict[tuple[str, str], Row]:
    """Those that stand, by data set and problem. The view `corrected_references` has the same rule."""
    newest = {_key(row): row for row in _history(store)}
    return {key: row for key, row in newest.items() if row["reference"] is not None}


def corrections_digest(store: RunStore) -> str | None:
    standing = sorted((*key, row["reference"]) for key, row in corrections(store).items())
    return digest(standing, 8) if standing else None


def with_corrections(protocol: Mapping[str, Any], store: RunStore) -> dict[str, Any]:
    """A run's protocol, saying which references are not those of its files."""
    described = {
        f"{row['dataset']} {row['label']} ({row['problem_id'][:6]})": (
            f"{row['original'] or 'none'} became {row['reference']}, by {row['reviewer']}"
            + (f": {row['note']}" if row["note"] else "")
        )
        for row in corrections(store).values()
    }
    others = {key: value for key, value in protocol.items() if key != PROTOCOL_KEY}
    return others | ({PROTOCOL_KEY: described} if described else {})


def _history(store: RunStore) -> list[Row]:
    return sorted(store.stored("reference_corrections"), key=lambda row: row["corrected_at"])


def _key(row: Row) -> tuple[str, str]:
    return row["dataset"], row["problem_id"]
