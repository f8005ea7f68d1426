"""All that one run has spent, on every model and in every command, kept in a file that only the run writes."""

import json
import logging
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from io import FileIO
from pathlib import Path

from mathmark.errors import MathmarkError
from mathmark.models.records import Failure, Reply, Usage

log = logging.getLogger(__name__)

# The account of spending that is known from other records, and only as a total.
EARLIER = ""


@dataclass
class Account:
    """The spending on one model."""

    replies_usd: float = 0.0
    # Requests that may be billed though they gave no reply.
    unanswered_calls: int = 0
    unanswered_usd: float = 0.0
    # What was used while the price was unknown, and its cost once a price is given.
    unpriced_input: int = 0
    unpriced_output: int = 0
    priced_later_usd: float = 0.0

    def add(self, usage: Usage, *, answered: bool, times: int = 1) -> None:
        if usage.cost_usd is None:
            self.unpriced_input += times * (usage.input_tokens or 0)
            self.unpriced_output += times * (usage.output_tokens or 0)
        elif answered:
            self.replies_usd += times * usage.cost_usd
        else:
            self.unanswered_calls += times
            self.unanswered_usd = round(self.unanswered_usd + times * usage.cost_usd, 12)


class Ledger:
    """A request is entered as unanswered before it leaves, so the file is right whenever the process is killed.

    Calls outside a run, such as a transcription's, have no folder for the file and are counted in memory.
    """

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._file: FileIO | None = None
        self._size = 0
        self._is_saved = False
        self._lock = threading.Lock()
        self._in_flight_usd = 0.0
        self._charged: set[int] = set()
        self._accounts = defaultdict(Account, _read(path) if path else {})
        self.is_new = not self._accounts

    @property
    def spent_usd(self) -> float:
        """At known prices, and without the requests in flight."""
        with self._lock:
            total = sum(a.replies_usd + a.unanswered_usd + a.priced_later_usd for a in self._accounts.values())
            return round(total - self._in_flight_usd, 12)

    @property
    def unanswered(self) -> tuple[int, float]:
        """Their number and estimated cost, those in flight included."""
        with self._lock:
            accounts = self._accounts.values()
            return sum(a.unanswered_calls for a in accounts), sum(a.unanswered_usd for a in accounts)

    def include(self, replies_usd: float) -> None:
        """Another record shows that the run's replies cost so much. Count any of it that is not counted yet."""
        counted = sum(a.replies_usd + a.priced_later_usd for a in self._accounts.values())
        self._accounts[EARLIER].replies_usd += max(0.0, round(replies_usd - counted, 12))

    def include_unanswered(self, calls: int, usd: float) -> None:
        """Those of format 2, which kept them in the cache."""
        if calls:
            self._accounts[EARLIER].unanswered_calls, self._accounts[EARLIER].unanswered_usd = calls, usd

    def account(self, model: str) -> Account:
        with self._lock:
            return self._accounts[model]

    def add(self, model: str, usage: Usage, *, answered: bool) -> None:
        with self._lock:
            self._accounts[model].add(usage, answered=answered)
            self._is_saved = False

    def charged_once(self, key: str, result: Reply | Failure) -> Reply | Failure:
        """A reply is marked as cached if its cost has been handed on before."""
        if isinstance(result, Failure) or result.cached:
            return result
        # A third of the memory of the whole key.
        short = int(key[:20], 16)
        with self._lock:
            is_first = short not in self._charged
            self._charged.add(short)
        return result if is_first else replace(result, cached=True)

    @contextmanager
    def in_flight(self, model: str, if_killed: Usage) -> Iterator[None]:
        """`save` before the request leaves. The file keeps the entry until the next, which replaces it in one step."""

        def enter(times: int) -> None:
            with self._lock:
                self._accounts[model].add(if_killed, answered=False, times=times)
                self._in_flight_usd = round(self._in_flight_usd + times * (if_killed.cost_usd or 0.0), 12)
                self._is_saved = False

        enter(1)
        try:
            yield
        finally:
            enter(-1)

    def save(self) -> None:
        """One small write in place: a kill cannot split it, and it needs no more room on a full disk."""
        if self._is_saved or self._path is None or not (self._file or self._path.parent.exists()):
            return
        with self._lock:
            content = json.dumps(self._accounts, default=vars).encode().ljust(self._size)
            try:
                if self._file is None:
                    self._path.touch()
                    self._file = FileIO(self._path, "r+")
                    content = content.ljust(self._path.stat().st_size)
                self._file.seek(0)
                self._file.write(content)
            except OSError as error:
                raise MathmarkError(
                    f"The run's spending cannot be written to {self._path} ({error}), so no more requests are sent. "
                    "Free some disk space and check that the folder is writable, then run `mathmark resume`."
                ) from error
            self._size, self._is_saved = len(content), True

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None


def _read(path: Path) -> dict[str, Account]:
    try:
        return {model: Account(**amounts) for model, amounts in json.loads(path.read_bytes() or b"{}").items()}
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError, AttributeError):
        log.warning("%s is damaged. The run's spending is counted again from its stored replies.", path)
        return {}
