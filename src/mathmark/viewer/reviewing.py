"""The queue of replies that people should look at, and their verdicts."""

import logging
import threading
from functools import lru_cache

from duckdb import DuckDBPyConnection
from pydantic import BaseModel, ConfigDict, Field

from mathmark.analysis.entries import Entry, Row
from mathmark.errors import InputError, MathmarkError
from mathmark.home import Home
from mathmark.report.marking import marked_pieces
from mathmark.viewer.browsing import LIMITS, Key, entry_names, leading_problems, whole_in
from mathmark.viewer.filters import Filters
from mathmark.viewer.narrowing import FINDINGS, some_problems, whole_runs
from mathmark.viewer.snapshots import Snapshot, is_running
from mathmark.warehouse.layout import require_writable
from mathmark.warehouse.queries import connect, fetch
from mathmark.warehouse.reviews import Review, record_reviews
from mathmark.warehouse.runs import find_run

logger = logging.getLogger(__name__)

QUEUED_AT_ONCE = 500
_EARLY_PROBLEMS = 2_000
_QUIET_S = 30
# That of `review export`, so that a sheet and the viewer continue one audit.
_AUDIT_SEED = 0

# The doubtful rows, then the proofs that only a judge has marked.
_QUEUE = f"""
    SELECT
        run_id, model, dataset, strategy, response_id, problem_id, source_row, sample, attempt,
        count(*) OVER () AS total
    FROM results LEFT JOIN review_queue USING (run_id, response_id)
    WHERE outcome <> 'call_failed' AND (doubts IS NOT NULL OR (marked_by = 'judge' AND NOT overridden))
    ORDER BY doubts IS NULL, dataset, source_row, model, strategy, run_id, sample, attempt
    LIMIT {QUEUED_AT_ONCE}
"""
_AUDIT_QUEUE = f"""
    SELECT *, count(*) OVER () AS total FROM audit_queue({_AUDIT_SEED})
    ORDER BY turn, lot, run_id LIMIT {QUEUED_AT_ONCE}
"""
_AUDITED = "SELECT count(DISTINCT (run_id, response_id)) AS audited FROM audit_reviews WHERE list_contains($1, run_id)"
_STANDING = """
    SELECT scorer, scorer_outcome, doubts, who_said_what, marked_by, results.overridden, accepted
    FROM results LEFT JOIN review_queue USING (run_id, response_id) LEFT JOIN disagreements USING (run_id, response_id)
    LEFT JOIN (SELECT run_id, response_id, accepted FROM reasoning_scores) USING (run_id, response_id)
    WHERE run_id = $1 AND response_id = $2
"""
_REVIEWS = """
    SELECT reviewer, correct, marks, note, settles, audit_seed IS NOT NULL AS audit FROM current_reviews
    WHERE run_id = $1 AND response_id = $2 ORDER BY reviewed_at
"""
# All that an auditor is sent of a reply, beside its text.
_UNMARKED = ("ref", "model", "sample", "thinking", "tools")


class Given(BaseModel):
    """A review as the page sends it."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, allow_inf_nan=False)

    ref: str = Field(max_length=200)
    reviewer: str = Field(min_length=1, max_length=200)
    correct: bool | None = None
    marks: float | None = None
    note: str | None = Field(None, max_length=20_000)
    undo: bool = False
    settles: bool = False
    audit: bool = False


@lru_cache(maxsize=2)
def queue(snapshot: Snapshot, early: bool) -> Row:
    """With `early`, it holds what is in the first problems: something to start on while a large run is searched."""
    leading = leading_problems(snapshot, Filters())
    early = early and len(leading) > _EARLY_PROBLEMS
    with some_problems(snapshot, leading[:_EARLY_PROBLEMS], FINDINGS) if early else whole_runs(snapshot) as connection:
        return _listed(snapshot, fetch(connection, _QUEUE)) | {"early": early}


@lru_cache(maxsize=2)
def audit_queue(snapshot: Snapshot) -> Row:
    with whole_runs(snapshot) as connection:
        [audited] = fetch(connection, _AUDITED, [list(snapshot.run_ids)])
        return _listed(snapshot, fetch(connection, _AUDIT_QUEUE)) | audited


def _listed(snapshot: Snapshot, rows: list[Row]) -> Row:
    names = entry_names(snapshot)
    items = [
        {
            "ref": f"{row['run_id']}/{row['response_id']}",
            "problem": f"{row['dataset']}/{row['problem_id']}",
            "model": names.get(Entry.of(row), row["model"]),
            "row": row["source_row"],
        }
        for row in rows
    ]
    return {"items": items, "total": rows[0]["total"] if rows else 0}


def for_review(snapshot: Snapshot, key: Key, ref: str) -> Row:
    """The problem with this one reply, why it is in doubt, and the reviews that stand."""
    run_id, _, response_id = ref.partition("/")
    with some_problems(snapshot, [key], FINDINGS, [response_id]) as connection:
        problem = _whole(connection, snapshot, ref)
        [standing] = fetch(connection, _STANDING, [run_id, response_id])
        return {"problem": problem, **standing, "reviews": fetch(connection, _REVIEWS, [run_id, response_id])}


def for_audit(snapshot: Snapshot, key: Key, ref: str) -> Row:
    """The problem with this one reply, and nothing that a machine made of it."""
    run_id, _, response_id = ref.partition("/")
    with some_problems(snapshot, [key], FINDINGS, [response_id]) as connection:
        problem = _whole(connection, snapshot, ref)
        [(text,)] = connection.execute("SELECT response FROM responses WHERE run_id = ?", [run_id]).fetchall()
        reviews = fetch(connection, _REVIEWS, [run_id, response_id])
    reply = {name: value for name, value in problem["replies"][0].items() if name in _UNMARKED}
    problem["replies"] = [reply | {"pieces": marked_pieces(text or "", (), (), LIMITS.reply)}]
    return {"problem": problem, "reviews": [review for review in reviews if review["audit"]]}


def _whole(connection: DuckDBPyConnection, snapshot: Snapshot, ref: str) -> Row:
    if problem := whole_in(connection, snapshot, [ref]):
        return problem
    raise InputError("These runs have no such reply.")


class Desk:
    """Takes reviews. A run's report and summary are written again once its reviewer pauses, and at the end."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._recording, self._rewriting = threading.Lock(), threading.Lock()
        self._outdated: set[str] = set()
        self._timer: threading.Timer | None = None

    def record(self, given: Given) -> Row:
        """Returns the reply's `reviews` as they now stand, and whether it is `disputed`."""
        require_writable(self._home)
        run_id, _, response_id = given.ref.partition("/")
        Snapshot.of(self._home, [run_id], tables=())
        said = given.model_dump(include={"reviewer", "correct", "marks", "note", "undo"})
        review = Review(run_id, response_id, place="Not saved", audit_seed=_AUDIT_SEED if given.audit else None, **said)
        # An undo reads the reviews before it, so two must not overlap.
        with self._recording:
            self._outdated.update(record_reviews(self._home, [review], settles=given.settles))
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(_QUIET_S, self.rewrite_outputs)
            self._timer.daemon = True
            self._timer.start()
        with connect(self._home) as connection:
            sql = "FROM review_conflicts WHERE run_id = ? AND response_id = ?"
            return {
                "disputed": bool(fetch(connection, sql, [run_id, response_id])),
                "reviews": fetch(connection, _REVIEWS, [run_id, response_id]),
            }

    def rewrite_outputs(self) -> None:
        with self._rewriting:
            with self._recording:
                run_ids, self._outdated = self._outdated, set()
                if self._timer:
                    self._timer.cancel()
            for run_id in run_ids:
                self._rewrite(run_id)

    def _rewrite(self, run_id: str) -> None:
        from mathmark.stages.summary import write_outputs

        try:
            run = find_run(self._home, run_id)
            # A run that is going on writes its own when it ends.
            if not is_running(self._home, run):
                logger.info("Report: %s", write_outputs(self._home, run).report)
        except (MathmarkError, OSError) as error:
            logger.warning("The reviews are stored, but the report of %s was not written again: %s", run_id, error)
