"""A conversation's Python state, which outlasts any one interpreter.

The state is the code that has run to its end. An interpreter is brought up to date by running that code again: after
a resume, after a limit has ended it, or after it had to make room for others.
"""

import threading
from dataclasses import dataclass, field

from mathmark.tools.sandbox.commands import Sandbox, SandboxError
from mathmark.tools.sandbox.interpreter import Interpreter, Outcome, stopped_because

MAX_IDLE = 32

# Code that once ended just in time should not fail to when it is run again.
_REPLAY_ALLOWANCE = 2
_DIVERGED = "Note: Python was restarted. Earlier code printed something else when run again, so variables may differ.\n"


@dataclass(eq=False)
class Session:
    sandbox: Sandbox
    seed: str
    # Each piece of code, with the output that the model was given.
    history: list[tuple[str, str]] = field(default_factory=list)
    # How much of it the session's interpreter has run, if it has one.
    done: int = 0

    def record(self, code: str, outcome: Outcome) -> None:
        if not outcome.stopped:
            self.history.append((code, outcome.output.removeprefix(_DIVERGED)))


class Interpreters:
    """For any threads, each with a session of its own. There is one for each such thread, and `MAX_IDLE` more."""

    def __init__(self) -> None:
        self._idle: dict[Session, Interpreter] = {}
        self._busy: dict[Session, Interpreter] = {}
        self._lock = threading.Lock()
        self._is_closed = False

    def run(self, session: Session, code: str) -> Outcome:
        """The caller records the outcome. If it records another, it must `release` the session."""
        # A sandbox lost once may have been ended from outside. One lost twice was ended by the code.
        outcome = self._attempt(session, code) or self._attempt(session, code)
        self._require_open()
        return outcome or stopped_because("it ended its sandbox")

    def release(self, session: Session) -> None:
        with self._lock:
            python = self._idle.pop(session, None) or self._busy.pop(session, None)
        if python:
            python.close()

    def close(self) -> None:
        """Whatever is running raises SandboxError, so that its end is not taken for a result."""
        with self._lock:
            self._is_closed = True
            idle, busy = list(self._idle), list(self._busy.values())
        for python in busy:
            python.kill()
        for session in idle:
            self.release(session)

    def _attempt(self, session: Session, code: str) -> Outcome | None:
        try:
            python, has_diverged = self._up_to_date(session)
            try:
                outcome = python.run(code)
            except SandboxError:
                return None
            if not outcome.stopped:
                session.done += 1
                self._set_aside(session)
            return outcome._replace(output=_DIVERGED + outcome.output) if has_diverged else outcome
        finally:
            with self._lock:
                spent = self._busy.pop(session, None)
            if spent:
                spent.close()

    def _up_to_date(self, session: Session) -> tuple[Interpreter, bool]:
        python, has_diverged = self._take(session), False
        while session.done < len(session.history):
            code, output = session.history[session.done]
            again = python.run(code, session.sandbox.seconds * _REPLAY_ALLOWANCE)
            has_diverged |= again != Outcome(output)
            if again.stopped:
                del session.history[session.done]
                self.release(session)
                python = self._take(session)
            else:
                session.done += 1
        return python, has_diverged

    def _take(self, session: Session) -> Interpreter:
        with self._lock:
            self._require_open()
            waiting = self._idle.pop(session, None)
            python = self._busy[session] = waiting or Interpreter(session.sandbox, session.seed)
        if not waiting:
            session.done = 0
            python.start()
        return python

    def _set_aside(self, session: Session) -> None:
        with self._lock:
            self._require_open()
            self._idle[session] = self._busy.pop(session)
            oldest = self._idle.pop(next(iter(self._idle))) if len(self._idle) > MAX_IDLE else None
        if oldest:
            oldest.close()

    def _require_open(self) -> None:
        if self._is_closed:
            raise SandboxError("the run was stopped")
