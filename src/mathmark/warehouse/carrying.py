"""Carry reviews to another run that holds the identical reply to the same problem."""

from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import UTC, datetime, timedelta

from mathmark.errors import InputError
from mathmark.hashing import digest
from mathmark.home import Home
from mathmark.warehouse.queries import connect, fetch
from mathmark.warehouse.reviews import Row
from mathmark.warehouse.runs import new_run_id
from mathmark.warehouse.store import RunStore
from mathmark.warehouse.texts import reply_texts

CARRIED = "carried"

_REPLIES = """
    SELECT
        response_id, problem_id, [reference, rubric, coalesce(marks, bonus_marks)::TEXT, tolerance] AS standard,
        marks_from, marks_awarded
    FROM (
        SELECT response_id, dataset, problem_id FROM responses
        WHERE run_id = $run AND error IS NULL AND {key} IN (SELECT unnest($keys))
    )
    JOIN (FROM current_problems WHERE run_id = $run) USING (dataset, problem_id)
    LEFT JOIN (SELECT * EXCLUDE (dataset, problem_id) FROM reply_marks WHERE run_id = $run) USING (response_id)
"""
_REVIEWS = "FROM current_reviews WHERE run_id = ? ORDER BY reviewed_at"


def carry_reviews(home: Home, source: str, target: str) -> Counter[str]:
    """How many reviews were CARRIED, and how many were left for each reason. None in `target` is replaced."""
    if source == target:
        raise InputError(f"Run {source} is both where the reviews are and where they would go. Name another with --to.")
    with connect(home) as connection:

        def replies(run_id: str, key: str, keys: Collection[str]) -> dict[str, Row]:
            rows = fetch(connection, _REPLIES.format(key=key), {"run": run_id, "keys": list(keys)})
            return {row["response_id"]: row for row in rows}

        reviews = fetch(connection, _REVIEWS, [source])
        if not reviews:
            raise InputError(f"Run {source} has no reviews to carry.")
        reviewed = replies(source, "response_id", {review["response_id"] for review in reviews})
        candidates = replies(target, "problem_id", {reply["problem_id"] for reply in reviewed.values()})
        taken = {(row["response_id"], row["reviewer"].lower()) for row in fetch(connection, _REVIEWS, [target])}
    identities, twins = _identities(home, source, reviewed), defaultdict(list)
    for response_id, identity in _identities(home, target, candidates).items():
        twins[identity].append(candidates[response_id])

    counts: Counter[str] = Counter()
    # Of one reviewer's reviews of identical replies, the newest goes.
    rows: dict[tuple[str, str], Row] = {}
    for review in reviews:
        same = twins[identities.get(review["response_id"], "")]
        alike = [twin for twin in same if twin["standard"] == reviewed[review["response_id"]]["standard"]]
        free = [twin for twin in alike if (twin["response_id"], review["reviewer"].lower()) not in taken]
        for twin in free:
            row = _carried(review, reviewed[review["response_id"]], twin)
            rows[twin["response_id"], review["reviewer"].lower()] = row | {"carried_from": source}
        counts[
            CARRIED if free
            else "the reviewer has reviewed it there already" if alike
            else "the reference, scheme or marks differ" if same
            else "no reply there is identical"
        ] += 1  # fmt: skip
    if rows:
        # Their order decides between two reviews that settle.
        now, ordered = datetime.now(UTC), sorted(rows.values(), key=lambda row: row["reviewed_at"])
        dated = (row | {"reviewed_at": now + timedelta(microseconds=at)} for at, row in enumerate(ordered))
        RunStore(home, target).publish("reviews", new_run_id(), dated)
    return counts


def _identities(home: Home, run_id: str, replies: dict[str, Row]) -> dict[str, str]:
    texts = reply_texts(home, run_id, replies, ["response"])
    return {key: digest([replies[key]["problem_id"], text]) for key, text in texts}


def _carried(review: Row, reply: Row, twin: Row) -> Row:
    # Only replies that the two runs share get a review, and those are no random sample.
    row = review | {"response_id": twin["response_id"], "undoes": False, "audit_seed": None}
    # A reviewer who agreed with a judge's 6 of 10 did not mean 0 where no judge has marked.
    if review["marks"] is None and reply["marks_from"] == "judge" and twin["marks_from"] != "judge":
        row["marks"] = reply["marks_awarded"]
    return row
