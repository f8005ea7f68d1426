"""What a family of problems is made from, and what it makes."""

import random
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Dice:
    """Draws built on `random()` alone, the one method whose stream Python keeps between versions."""

    def __init__(self, seed: str) -> None:
        self._uniform = random.Random(seed).random

    def between(self, low: int, high: int) -> int:
        """An integer from `low` to `high`, both included."""
        return low + int(self._uniform() * (high - low + 1))

    def several(self, count: int, low: int, high: int) -> list[int]:
        return [self.between(low, high) for _ in range(count)]

    def nonzero(self, count: int, size: int) -> list[int]:
        return [self.pick((-1, 1)) * self.between(1, size) for _ in range(count)]

    def pick(self, options: Sequence[T]) -> T:
        return options[self.between(0, len(options) - 1)]

    def distinct(self, count: int, options: Sequence[T]) -> list[T]:
        left = list(options)
        return [left.pop(self.between(0, len(left) - 1)) for _ in range(count)]


class FreshProblem(NamedTuple):
    problem: str
    working: list[str]
    answer: int | Fraction


# A family returns None when the numbers it drew make a poor problem, and is then asked again.
Family = Callable[[Dice], FreshProblem | None]
