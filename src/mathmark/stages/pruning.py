"""Choose which cached replies to delete, and tell what that loses."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from mathmark.home import Home
from mathmark.models.cache.upkeep import ReplyFilter, delete_replies, replies_by_run
from mathmark.warehouse.runs import stored_runs


@dataclass(frozen=True, kw_only=True)
class Pruning:
    home: Home
    chosen: ReplyFilter
    # Of the runs that paid for the replies to be deleted.
    run_ids: list[str]
    replies: int
    cost_usd: float
    # Those of the replies whose run is not in the warehouse, so that no copy may be left.
    only_copies: int
    # How many replies are kept for each unfinished run.
    spared: dict[str, int]

    def carry_out(self) -> bool:
        """False if there was no room to shrink the file afterwards."""
        return not self.run_ids or delete_replies(self.home.cache, self.chosen, self.run_ids)


def plan_pruning(home: Home, model: str | None, older_than: timedelta) -> Pruning:
    chosen = ReplyFilter(model, datetime.now(UTC) - older_than)
    rows = replies_by_run(home.cache, chosen)
    runs = {run.run_id: run for run in stored_runs(home)}
    unfinished = {run_id for run_id, run in runs.items() if run.can_resume}
    going = [row for row in rows if row["run_id"] not in unfinished]
    return Pruning(
        home=home,
        chosen=chosen,
        run_ids=[row["run_id"] for row in going],
        replies=sum(row["replies"] for row in going),
        cost_usd=sum(row["cost_usd"] for row in going),
        only_copies=sum(row["replies"] for row in going if row["run_id"] not in runs),
        spared={row["run_id"]: row["replies"] for row in rows if row["run_id"] in unfinished},
    )
