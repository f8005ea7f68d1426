"""Choose which cached replies to delete, and tell what that loses."""

from datetime import UTC, datetime, timedelta

from mathmark.home import Home
from mathmark.models.cache.upkeep import ReplyFilter, delete_replies, replies_by_run
from mathmark.warehouse.runs import stored_runs


class Pruning:
    def __init__(self, home: Home, model: str | None, older_than: timedelta) -> None:
        self._home, self._chosen = home, ReplyFilter(model, datetime.now(UTC) - older_than)
        rows, runs = replies_by_run(home.cache, self._chosen), {run.run_id: run for run in stored_runs(home)}
        unfinished = {run_id for run_id, run in runs.items() if run.can_resume}
        # How many replies are kept for each unfinished run.
        self.spared = {row["run_id"]: row["replies"] for row in rows if row["run_id"] in unfinished}
        going = [row for row in rows if row["run_id"] not in unfinished]
        self._run_ids = [row["run_id"] for row in going]
        self.replies = sum(row["replies"] for row in going)
        self.cost_usd = sum(row["cost_usd"] for row in going)
        # Their run is not in the warehouse, so that no copy may be left.
        self.only_copies = sum(row["replies"] for row in going if row["run_id"] not in runs)

    def carry_out(self) -> bool:
        """False if there was no room to shrink the file afterwards."""
        return not self._run_ids or delete_replies(self._home.cache, self._chosen, self._run_ids)
