"""Inside the sandbox: pass code to the kernel, collect what it prints, and hold it and its children to the limits.

No model's code runs in this process. It ends, with all below it, at a limit or when its input closes.
"""

import codecs
import ctypes
import json
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

_LOOK_EVERY_S = 0.05
_PR_SET_DUMPABLE, _PR_SET_CHILD_SUBREAPER = 4, 36
# Linux's default size of a pipe, times the 16 that a process may enlarge it by.
_WHOLE_PIPE = 1 << 20
_ENVIRONMENT = {
    "HOME": "/tmp",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "PYTHONINTMAXSTRDIGITS": "0",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "1",
}


class Process(NamedTuple):
    pid: int
    threads: int
    # With those of its children that have ended.
    cpu_s: float
    resident_bytes: int

    def own_bytes(self) -> int:
        """Counts a page that several processes share only once among them."""
        with suppress(OSError, IndexError):
            return int(Path(f"/proc/{self.pid}/smaps_rollup").read_text().split("\nPss:")[1].split()[0]) << 10
        return self.resident_bytes if Path(f"/proc/{self.pid}").exists() else 0


def descendants() -> list[Process]:
    children: dict[int, list[Process]] = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            stat = (folder / "stat").read_bytes().rpartition(b")")[2].split()
            cpu_s = sum(map(int, stat[11:15])) / os.sysconf("SC_CLK_TCK")
            process = Process(int(folder.name), int(stat[17]), cpu_s, int(stat[21]) * os.sysconf("SC_PAGE_SIZE"))
            children.setdefault(int(stat[1]), []).append(process)
    found = children.pop(os.getpid(), [])
    for process in found:
        found += children.pop(process.pid, [])
    return found


def signal_all(number: int) -> None:
    """Also reaches the children that were started meanwhile."""
    reached: set[int] = set()
    while others := {process.pid for process in descendants()} - reached:
        reached |= others
        for pid in others:
            with suppress(ProcessLookupError):
                os.kill(pid, number)


def cpu_seconds(processes: list[Process]) -> float:
    ended = os.times()
    return ended.children_user + ended.children_system + sum(process.cpu_s for process in processes)


class PrintedText:
    """The start and the end of what was printed."""

    def __init__(self, limit: int) -> None:
        self._limit, self._kept, self._length = limit, "", 0
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def read(self, pipe: int) -> None:
        with suppress(BlockingIOError):
            text = self._decoder.decode(os.read(pipe, _WHOLE_PIPE))
            self._length += len(text)
            self._kept += text
            if len(self._kept) > self._limit:
                self._kept = self._kept[: self._limit // 2] + self._kept[-self._limit // 2 :]

    def __str__(self) -> str:
        if self._length <= self._limit:
            return self._kept
        gap = f"\n[{self._length - self._limit:,} characters left out: the output limit is {self._limit:,}.]\n"
        return self._kept[: self._limit // 2] + gap + self._kept[self._limit // 2 :]


class Kernel:
    def __init__(self, source: str, settings: dict[str, Any]) -> None:
        self._settings = settings
        (requests_in, requests), (self._done, done_out), (self._printed, printed_out) = os.pipe(), os.pipe(), os.pipe()
        self._requests = os.fdopen(requests, "w")
        os.set_blocking(self._printed, False)
        paths = {name: os.environ[name] for name in ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH") if name in os.environ}
        self._process = subprocess.Popen(
            [sys.executable, "-u", "-c", source, str(done_out), str(requests_in), json.dumps(settings)],
            stdin=subprocess.DEVNULL,
            stdout=printed_out,
            stderr=printed_out,
            pass_fds=(done_out, requests_in),
            cwd="/tmp",
            env=_ENVIRONMENT | paths,
        )
        os.close(requests_in)

    def run(self, code: str, cpu_s: float, wall_s: float) -> tuple[str, str | None]:
        """What the code printed, and why it was stopped if it was."""
        output = PrintedText(self._settings["output_characters"])
        cpu_limit, deadline = cpu_seconds(descendants()) + cpu_s, time.monotonic() + wall_s
        signal_all(signal.SIGCONT)
        with suppress(BrokenPipeError):
            print(json.dumps(code), file=self._requests, flush=True)
        stopped, is_done, look_at = None, False, 0.0
        while not (stopped or is_done):
            ready = select.select([self._printed, self._done, sys.stdin], [], [], _LOOK_EVERY_S)[0]
            if sys.stdin in ready:
                sys.exit()
            is_done = self._done in ready and bool(os.read(self._done, _WHOLE_PIPE))
            if is_done:
                # Nothing runs between calls, where no limit is watched.
                signal_all(signal.SIGSTOP)
            output.read(self._printed)
            if is_done or time.monotonic() >= look_at:
                look_at = time.monotonic() + _LOOK_EVERY_S
                stopped = self._limit_passed(cpu_limit, deadline)
        output.read(self._printed)
        return str(output), stopped

    def _limit_passed(self, cpu_limit: float, deadline: float) -> str | None:
        # Orphans are handed to this process, and count until they are collected.
        with suppress(ChildProcessError):
            while pid := os.waitpid(-1, os.WNOHANG)[0]:
                if pid == self._process.pid:
                    return "ended"
        processes, memory = descendants(), self._settings["memory_mb"] << 20
        if sum(process.threads for process in processes) > self._settings["processes"]:
            return "processes"
        if sum(each.resident_bytes for each in processes) > memory and sum(map(Process.own_bytes, processes)) > memory:
            return "memory"
        if cpu_seconds(processes) > cpu_limit:
            return "time"
        return "waiting" if time.monotonic() > deadline else None


def main() -> None:
    opening = json.loads(sys.stdin.readline())
    if user := opening["user"]:
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)
    libc = ctypes.CDLL(None)
    libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    # Keeps the code out of this process's memory and pipes.
    libc.prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)

    def answer(output: str, stopped: str | None) -> None:
        print(json.dumps({"output": output, "stopped": stopped}), flush=True)

    try:
        kernel = Kernel(opening["kernel"], opening["settings"])
        if not descendants():
            sys.exit("It has no /proc in which to watch the code's processes.")
        answer("", None)
        for line in sys.stdin:
            output, stopped = kernel.run(**json.loads(line))
            answer(output, stopped)
            if stopped:
                break
    finally:
        signal_all(signal.SIGKILL)


if __name__ == "__main__":
    main()
