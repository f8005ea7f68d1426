"""Calls to put to the loopback server, and ways to script and read what comes of them."""

import time
from collections import Counter

from mathmark.models.records import Failure, Message, ModelCall


def question(model, text="1 + 1?", **options):
    return ModelCall(model, (Message("user", text),), **options)


def questions(model, count):
    return [question(model, f"Question {n}") for n in range(count)]


def outcomes(results):
    """How many results are replies ("ok"), and how many are failures of each kind."""
    return Counter(result.kind if isinstance(result, Failure) else "ok" for result in results)


def in_turn(*answers):
    """An `answer` that gives these in order, and then the last one for ever."""
    left = list(answers)
    return lambda request: left.pop(0) if len(left) > 1 else left[0]


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)
