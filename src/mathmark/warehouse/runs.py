"""The record of each run: finding it, and saving its state."""

import json
import secrets
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from mathmark.errors import InputError
from mathmark.files.atomic import published
from mathmark.home import Home
from mathmark.warehouse.layout import table_files
from mathmark.warehouse.migrations import open_for_writing
from mathmark.warehouse.redaction import without_secrets

WHOLE_RUN = "evaluating"
FAILED_IN_FILE = "the calls that the imported file records as failed"
REPORTING = "writing the report"
# Under a daily schedule, a run of new replies must not be finished with the next day's.
NEW_REPLIES_CONTINUE_FOR = timedelta(hours=12)

_JSON_COLUMNS = ("settings", "inputs", "protocol")


def _now() -> datetime:
    return datetime.now(UTC)


def new_run_id() -> str:
    return f"{_now():%Y%m%d-%H%M%S}-{secrets.token_hex(4)}"


@dataclass(frozen=True, kw_only=True)
class Run:
    run_id: str = field(default_factory=new_run_id)
    name: str | None
    kind: str
    status: str = "incomplete"
    note: str | None = None
    started_at: datetime = field(default_factory=_now)
    finished_at: datetime | None = None
    # Work that was started and not finished: WHOLE_RUN, REPORTING, or a later regrading or judging.
    pending: list[str] = field(default_factory=list)
    scorer: str
    # For a run made by a deployment, its Prefect flow run.
    occasion: str | None = None
    # Equal for runs that ask the same of the same data; a repeated command finds its unfinished run by it.
    fingerprint: str
    settings: dict[str, Any]
    # The raw files that the run read, so that a resume reads the same bytes.
    inputs: dict[str, Any]
    protocol: dict[str, Any] = field(default_factory=dict)
    # The first attempts that were planned, where that is known.
    expected_replies: int | None = None
    tags: list[str] | None = None
    # The ledger's total at known prices, when a command last ended.
    spent_usd: float | None = None
    # It came from a pack, so its settings are another person's.
    unpacked: bool = False

    def __post_init__(self) -> None:
        # The protocol is there to be shown. Only the settings, which a resume needs, keep a secret in `extra`.
        object.__setattr__(self, "protocol", without_secrets(self.protocol))

    @property
    def is_partial(self) -> bool:
        """Replies or verdicts may be missing. The view `partial_runs` has the same rule."""
        return WHOLE_RUN in self.pending or FAILED_IN_FILE in self.pending

    @property
    def is_whole(self) -> bool:
        """Complete, or lacking only its report."""
        return self.status == "complete" or self.pending == [REPORTING]

    @property
    def can_resume(self) -> bool:
        return self.status == "incomplete" and self.pending != [FAILED_IN_FILE]


def list_runs(home: Home) -> list[Run]:
    """Newest first."""
    from mathmark.warehouse.queries import connect, fetch

    with connect(home) as connection:
        rows = fetch(connection, "SELECT * FROM runs ORDER BY started_at DESC")
    return [Run(**row | {column: json.loads(row[column]) for column in _JSON_COLUMNS}) for row in rows]


def find_run(home: Home, wanted: str | None = None) -> Run:
    """The run with this id, or with an id that starts or ends so, or the newest of this name.

    With nothing wanted, it is the newest run that has replies to look at.
    """
    runs = list_runs(home)
    if wanted in (None, "latest"):
        runs = [run for run in runs if run.kind != "probe"]
    if not runs:
        raise InputError(f"There are no runs in {home.root}. Start one with `mathmark run`, or set MATHMARK_HOME.")
    if wanted is None or wanted == "latest":
        return runs[0]
    if named := [run for run in runs if wanted in (run.run_id, run.name)]:
        return named[0]
    matches = [run for run in runs if run.run_id.startswith(wanted) or run.run_id.endswith(wanted)]
    if len(matches) != 1:
        problem = f"{len(matches)} runs match" if matches else "No run matches"
        raise InputError(f"{problem} {wanted!r}. `mathmark runs` lists their ids and names.")
    return matches[0]


def stored_runs(home: Home) -> list[Run]:
    """As `list_runs`, without building the views of a home that has no run yet."""
    return list_runs(home) if table_files(home, "runs") else []


def unfinished_run(home: Home, fingerprint: str, suits: Callable[[Run], bool] = lambda run: True) -> str | None:
    """The run that these settings continue. One made for an occasion is that occasion's, even if complete."""
    for run in stored_runs(home):
        watching = run.settings.get("new_replies") and not run.settings.get("batch")
        too_old = watching and _now() - run.started_at > NEW_REPLIES_CONTINUE_FOR
        is_open = run.occasion or (run.can_resume and not too_old)
        if run.fingerprint == fingerprint and is_open and not run.unpacked and suits(run):
            return run.run_id
    return None


def save_run(home: Home, run: Run) -> None:
    from mathmark.warehouse.store import RunStore

    open_for_writing(home)
    with published(_record_copy(home, run.run_id)) as temporary:
        temporary.write_bytes(TypeAdapter(Run).dump_json(run, indent=2))
    home.hide_own_files()
    row = asdict(run) | {column: json.dumps(getattr(run, column)) for column in _JSON_COLUMNS}
    RunStore(home, run.run_id).publish("runs", "run", [row])


def recover_run(home: Home, run_id: str) -> Run:
    """Read a run from the readable copy of its record, for when the warehouse's own is damaged."""
    return TypeAdapter(Run).validate_json(_record_copy(home, run_id).read_bytes())


def _record_copy(home: Home, run_id: str) -> Path:
    return home.runs / run_id / "run.json"
