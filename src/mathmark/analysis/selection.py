"""The chance that a rule picks a right answer from k of a problem's samples, over all the ways to draw k.

Whether a sample is right never decides which is picked. A tie counts as a fair draw among those tied.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations, groupby
from math import comb

import numpy as np
from numpy.typing import NDArray

# Votes go through every draw of k samples up to this many, which is all of them for 16 samples...
EVERY_DRAW = 13_000
# ...and otherwise through this many, the same ones each time.
FIXED_DRAWS = 2_000
# Draws are counted a batch at a time, so that no array has more cells than this.
_CELLS_A_BATCH = 2**15

_Numbers = NDArray[np.integer]


def pass_at_k(right: Sequence[bool], ks: Sequence[int]) -> list[float]:
    """Chen and others' unbiased estimate of the chance that any of k samples is right."""
    return [1 - comb(len(right) - sum(right), k) / comb(len(right), k) for k in ks]


def best_of_k(right: Sequence[bool], scores: Sequence[float], ks: Sequence[int]) -> list[float]:
    """Pick the sample with the highest score."""
    worth = []
    for _, tied in groupby(sorted(zip(scores, right, strict=True)), key=lambda sample: sample[0]):
        verdicts = [is_right for _, is_right in tied]
        worth += [sum(verdicts) / len(verdicts)] * len(verdicts)
    return list((_chances_of_ranks(len(right), tuple(ks)) @ worth).tolist())


def vote(
    right: Sequence[bool], answers: Sequence[int | None], weights: Sequence[float], ks: Sequence[int]
) -> list[float]:
    """Pick the answer whose samples weigh most; no weight is below zero. A sample with no answer abstains."""
    numbers = {answer: number for number, answer in enumerate(dict.fromkeys(answers))}
    groups = np.array([numbers[answer] for answer in answers])
    # Those who abstain form a group that weighs less than nothing, and so leads only in a draw that has no other.
    weight = np.where([answer is None for answer in answers], -1.0, weights)
    is_right = np.array(right, dtype=float)
    batches, draws_of_k = _draws(len(right), tuple(ks))
    chances = []
    for drawn, sizes in batches:
        # The arrays below have a cell for each sample of each draw.
        samples, starts = drawn.astype(np.intp), sizes.cumsum() - sizes
        ballots = groups[samples] + (np.arange(len(sizes)) * len(numbers)).repeat(sizes)
        support = np.bincount(ballots, weight[samples])[ballots]
        top = np.maximum.reduceat(support, starts)
        leads = support >= (top - 1e-12 * np.abs(top)).repeat(sizes)
        # Each leading answer counts once, shared among its voters, since a reviewer may have parted their verdicts.
        shares = leads / np.bincount(ballots)[ballots]
        chances.append(np.add.reduceat(shares * is_right[samples], starts) / np.add.reduceat(shares, starts))
    return list((np.add.reduceat(np.concatenate(chances), draws_of_k.cumsum() - draws_of_k) / draws_of_k).tolist())


def majority_vote(right: Sequence[bool], answers: Sequence[int | None], ks: Sequence[int]) -> list[float]:
    """Problems whose samples split alike share one calculation."""
    verdicts: dict[int | None, list[bool]] = {None: []}
    for answer, is_right in zip(answers, right, strict=True):
        verdicts.setdefault(answer, []).append(is_right)
    silent = tuple(sorted(verdicts.pop(None)))
    return _majority_of(silent, tuple(sorted(tuple(sorted(group)) for group in verdicts.values())), tuple(ks))


@lru_cache(maxsize=4096)
def _majority_of(silent: tuple[bool, ...], groups: tuple[tuple[bool, ...], ...], ks: tuple[int, ...]) -> list[float]:
    right = [*silent, *(is_right for group in groups for is_right in group)]
    answers = [None] * len(silent) + [number for number, group in enumerate(groups) for _ in group]
    return vote(right, answers, [1.0] * len(right), ks)


@lru_cache(maxsize=64)
def _chances_of_ranks(samples: int, ks: tuple[int, ...]) -> NDArray[np.float64]:
    """For each k, the chance that each sample, from the lowest score up, is the best one drawn."""
    k, below = np.array(ks)[:, None], np.arange(samples - 1, 0, -1)
    # The top sample has k / samples, and each step down multiplies that by a ratio of two binomial coefficients.
    return np.hstack([k / samples, np.maximum(below - k + 1, 0) / below]).cumprod(axis=1)[:, ::-1]


@lru_cache(maxsize=8)
def _draws(samples: int, ks: tuple[int, ...]) -> tuple[list[tuple[_Numbers, _Numbers]], _Numbers]:
    """Batches of draws, each as its draws' samples end to end and their sizes; and the number of draws of each k."""
    blocks = list(_draws_of_each_k(samples, ks))
    counts = np.array([len(block) for block in blocks])
    drawn, sizes = np.concatenate(blocks, axis=None), np.repeat(ks, counts)
    step = max(1, _CELLS_A_BATCH // samples)
    cuts = np.arange(step, len(sizes), step)
    return list(zip(np.split(drawn, sizes.cumsum()[cuts - 1]), np.split(sizes, cuts), strict=True)), counts


def _draws_of_each_k(samples: int, ks: Sequence[int]) -> Iterator[_Numbers]:
    """A row for each draw."""
    small, shuffles = np.min_scalar_type(samples), None
    for k in ks:
        if comb(samples, k) <= EVERY_DRAW:
            yield np.fromiter(combinations(range(samples), k), (small, (k,)))
            continue
        if shuffles is None:
            # NumPy keeps this generator's stream the same from release to release.
            random = np.random.RandomState(0)
            shuffles = np.array([random.random_sample(samples).argsort().astype(small) for _ in range(FIXED_DRAWS)])
        yield shuffles[:, :k]
