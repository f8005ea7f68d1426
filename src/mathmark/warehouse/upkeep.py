"""Change a run's name or tags, and count what deleting it would lose."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from mathmark.errors import InputError
from mathmark.home import Home
from mathmark.models.cache.upkeep import reusable_replies
from mathmark.warehouse.queries import connect, fetch
from mathmark.warehouse.removal import at_rest
from mathmark.warehouse.runs import Run, find_run, list_runs, save_run

MAX_NAME_CHARACTERS = 200

# The cache knows a reply by the moment at which it was made.
_HOLDINGS = """
    WITH replies AS (
        SELECT created_at, kind = 'import' AS imported FROM responses JOIN runs USING (run_id)
        WHERE run_id = $1 AND error IS NULL
        UNION ALL SELECT created_at, false FROM auxiliary_calls WHERE run_id = $1
    )
    SELECT
        list(DISTINCT created_at) FILTER (NOT imported AND created_at IS NOT NULL) AS made,
        count(*) FILTER (imported) AS imported,
        (SELECT count(*) FROM current_reviews WHERE run_id = $1) AS reviews,
        (SELECT count(*) FROM corrected_references WHERE run_id = $1) AS "corrected references"
    FROM replies
"""


def rename(home: Home, run_id: str, name: str) -> Run:
    name = _checked(name, "name")
    if name == "latest" or name in {run.run_id for run in list_runs(home)}:
        raise InputError(f"{name!r} already stands for a run. Choose another name.")
    with at_rest(home, run_id):
        save_run(home, run := replace(find_run(home, run_id), name=name))
    return run


def retag(home: Home, run_id: str, tags: Sequence[str], *, remove: bool = False) -> Run:
    given = {_checked(tag, "tag") for tag in tags}
    with at_rest(home, run_id):
        run = find_run(home, run_id)
        before = set(run.tags or ())
        save_run(home, run := replace(run, tags=sorted(before - given if remove else before | given)))
    return run


def irreplaceable(home: Home, run: Run) -> Counter[str]:
    """What the same command would not bring back if the run were deleted."""
    with connect(home) as connection:
        [counts] = fetch(connection, _HOLDINGS, [run.run_id])
    made, imported = counts.pop("made") or [], counts.pop("imported")
    has_sources = all((home.raw / file["path"]).exists() for file in run.inputs.values())
    replies = len(made) - reusable_replies(home.cache, made) + (0 if has_sources else imported)
    return +Counter({"replies": replies, **counts})


def _checked(text: str, what: str) -> str:
    if not (text := text.strip()) or len(text) > MAX_NAME_CHARACTERS or not text.isprintable():
        raise InputError(f"A {what} is one line of 1 to {MAX_NAME_CHARACTERS} characters.")
    return text
