"""The peak memory of everything that reads a whole response cache, for many long replies against a tenth as many.

python benchmarks/cache_memory.py [REPLIES]
"""

import multiprocessing
import resource
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from mathmark.models.cache.keys import CacheKeys
from mathmark.models.cache.origin import Origin
from mathmark.models.cache.replies import ResponseCache
from mathmark.models.cache.upkeep import ReplyFilter, check_cache, delete_replies, replies_by_run
from mathmark.models.gateway import Gateway
from mathmark.models.providers import resolve
from mathmark.models.records import Message, ModelCall, Reply
from mathmark.models.spec import ModelSpec

MODEL = ModelSpec(name="openai/any")
TEXT = "x = 1 + 1\n" * 10_000


def calls(count: int) -> Iterator[ModelCall]:
    return (ModelCall(MODEL, (Message("user", f"Question {n}"),)) for n in range(count))


def fill(path: Path, count: int) -> None:
    keys = CacheKeys(resolve(MODEL))
    with closing(ResponseCache(path)) as cache:
        for n, call in enumerate(calls(count)):
            reply = Reply(
                text=TEXT,
                finish_reason="stop",
                request="{}",
                created_at=datetime.now(UTC) - timedelta(days=n % 2),
                **dict.fromkeys(("reasoning", "answered_by", "latency_s", "cost_usd")),
                **dict.fromkeys(("input_tokens", "output_tokens", "reasoning_tokens")),
            )
            cache.put({keys.of(call): reply}, Origin("first", "", MODEL.name, ""))


def stream(path: Path, count: int) -> None:
    found = 0
    with Gateway(path, run_id="next", cache_only=True) as gateway, gateway.stream([enumerate(calls(count))]) as results:
        while not results.finished:
            found += sum(isinstance(result, Reply) for _, result in results.take())
    assert found == count


def check(path: Path, _: int) -> None:
    assert check_cache(path) is None


def rebuild(path: Path, count: int) -> None:
    with closing(ResponseCache(path)) as cache:
        cache.spent("first")
        cache.rebuild("a benchmark")
        assert cache.query("SELECT count(*) FROM replies")[0][0] == count


def prune(path: Path, count: int) -> None:
    chosen = ReplyFilter(None, datetime.now(UTC) - timedelta(hours=12))
    (run,) = replies_by_run(path, chosen)
    assert run["replies"] == count // 2 and delete_replies(path, chosen, [run["run_id"]])


STEPS = {step.__name__: step for step in (fill, stream, check, rebuild, prune)}


def peak_mb(step: str, path: Path, count: int) -> float:
    STEPS[step](path, count)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main(count: int) -> None:
    context = multiprocessing.get_context("fork")
    with tempfile.TemporaryDirectory() as folder:
        for step in STEPS:
            peaks = []
            for size in (count // 10, count):
                with ProcessPoolExecutor(1, context) as process:
                    peaks.append(process.submit(peak_mb, step, Path(folder, str(size)), size).result())
            print(f"{step:8} {peaks[0]:5.0f} MB {peaks[1]:5.0f} MB  x{peaks[1] / peaks[0]:.2f}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
