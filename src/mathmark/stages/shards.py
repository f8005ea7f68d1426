"""A shard is one file of replies. Whatever is worked out from it lies in files whose names end with its name."""

import time
from collections.abc import Sequence
from typing import Any

from mathmark.experiment.plan import ReplyKey
from mathmark.models.records import Failure, Reply
from mathmark.warehouse.store import RunStore, TableFile

MAX_ROWS = 10_000
MAX_CHARACTERS = 8_000_000
# A verdict is due this long after its reply, or after a tenth of the run's age if that is longer.
VERDICT_DUE_S = 10.0
# Few enough that the shards in the queue are graded in the other half of that time.
_ROWS_A_SECOND = 50

# Tables with files for each shard.
_DERIVED = ("verdicts", "step_checks", "step_findings", "judgements", "tool_calls", "auxiliary_calls")
_OF_THE_WHOLE_RUN = ("prepare", "probe")

# A row of `responses`, with its rows of the table `tool_calls` under that name.
ResponseRow = dict[str, Any]
_FIELDS_AS_COLUMNS = (
    *("reasoning", "finish_reason", "answered_by", "request", "created_at", "cached"),
    *("input_tokens", "output_tokens", "reasoning_tokens", "latency_s", "cost_usd"),
)


def response_row(key: ReplyKey, result: Reply | Failure, **columns: Any) -> ResponseRow:
    """Whether a run asked for the reply or a file brought it."""
    if isinstance(result, Failure):
        own = {"finish_reason": "failed", "error": result.message, "cached": False}
    else:
        own = {name: getattr(result, name) for name in _FIELDS_AS_COLUMNS} | {"response": result.text}
    return {"response_id": key.response_id, **key._asdict(), **own, **columns}


def publish_shard(store: RunStore, name: str, replies: Sequence[ResponseRow]) -> TableFile:
    calls = [{"response_id": row["response_id"], **call} for row in replies for call in row.get("tool_calls", ())]
    if calls:
        store.publish("tool_calls", name, calls)
    return store.publish("responses", name, replies)


class ShardCutter:
    """Gathers replies as they arrive. Shards grow with the run's age, so that a long run makes few files."""

    def __init__(self, store: RunStore, prefix: str) -> None:
        self._store, self._prefix = store, prefix
        taken = [int(name.removeprefix(prefix)) for name in store.names("responses", prefix)]
        self._number = max(taken, default=-1) + 1
        self._began = self._first_arrival = time.monotonic()
        self._replies: list[ResponseRow] = []
        self._characters = 0

    def __len__(self) -> int:
        return len(self._replies)

    def add(self, reply: ResponseRow) -> None:
        if not self._replies:
            self._first_arrival = time.monotonic()
        self._replies.append(reply)
        self._characters += sum(len(reply.get(column) or "") for column in ("response", "reasoning", "request"))
        self._characters += sum(len(call["arguments"]) + len(call["result"]) for call in reply.get("tool_calls", ()))

    @property
    def is_due(self) -> bool:
        now = time.monotonic()
        allowed_s = max(VERDICT_DUE_S, (now - self._began) / 10)
        return bool(self._replies) and (
            now - self._first_arrival >= 0.4 * allowed_s
            or len(self._replies) >= min(MAX_ROWS, _ROWS_A_SECOND * allowed_s)
            or self._characters >= MAX_CHARACTERS
        )

    def cut(self) -> TableFile:
        shard = publish_shard(self._store, f"{self._prefix}{self._number:04}", self._replies)
        self._number, self._replies, self._characters = self._number + 1, [], 0
        return shard


def remove_orphans(store: RunStore) -> None:
    """Drop what was worked out from a shard that is gone, since its replies come back in another."""
    endings = {*store.names("responses"), *_OF_THE_WHOLE_RUN}
    for table in _DERIVED:
        for name in store.names(table):
            words = name.split("-")
            if not any("-".join(words[start:]) in endings for start in range(len(words))):
                store.remove(table, name)


def without_failed_calls(store: RunStore, shard: TableFile) -> TableFile | None:
    """Take failed calls out of a shard, so that they can be asked again. None if nothing else was in it."""
    rows = store.rows([shard], ["response_id", "error"])
    failed = {row["response_id"] for row in rows if row["error"] is not None}
    if not failed:
        return shard
    # The shard itself goes last: after a kill in between, its failed calls are found again.
    for table in ("verdicts", "tool_calls"):
        for name in store.names(table):
            if f"-{name}".endswith(f"-{shard.name}"):
                store.drop_rows(TableFile(table, name, ""), failed)
    if len(failed) < len(rows):
        return store.drop_rows(shard, failed)
    store.remove("responses", shard.name)
    return None
