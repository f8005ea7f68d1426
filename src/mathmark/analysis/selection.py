"""The chance that a rule picks a right answer from k of a problem's samples, over all the ways to draw k.

Whether a sample is right never decides which is picked. A tie counts as a fair draw among those tied.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations, groupby
from math import comb

import numpy as np
from numpy.typing import NDArray

# Votes go through every draw of k samples up to this many, which is all of them for 16 samples...
EVERY_DRAW = 13_000
# ...and otherwise through this many, the same ones each time.
FIXED_DRAWS = 2_000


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
    names = list(dict.fromkeys(answer for answer in answers if answer is not None))
    gave = np.array([[answer == name for answer in answers] for name in names], dtype=float).reshape(-1, len(right))
    is_right = np.array(right, dtype=float)
    draws, starts = _draws(len(right), tuple(ks))
    # A row for each answer and a column for each draw.
    voters = gave @ draws
    support = (gave * weights) @ draws
    leads = (voters > 0) & (support >= support.max(axis=0, initial=0) * (1 - 1e-12))
    # Equal answers nearly always share a verdict; a reviewer's override can part them.
    worth = ((gave * is_right) @ draws) / np.maximum(voters, 1)
    tied = leads.sum(axis=0)
    chances = (leads * worth).sum(axis=0) / np.maximum(tied, 1)
    if None in answers:
        chances[tied == 0] = is_right @ draws[:, tied == 0] / draws[:, tied == 0].sum(axis=0)
    return list((np.add.reduceat(chances, starts[:-1]) / (starts[1:] - starts[:-1])).tolist())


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
    return np.array([[comb(below, k - 1) / comb(samples, k) for below in range(samples)] for k in ks])


@lru_cache(maxsize=8)
def _draws(samples: int, ks: tuple[int, ...]) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """A column of zeros and ones for each draw, and the column at which each k starts."""
    blocks = []
    for k in ks:
        if comb(samples, k) <= EVERY_DRAW:
            chosen = np.array(list(combinations(range(samples), k)))
        else:
            # NumPy keeps this generator's stream the same from release to release.
            chosen = np.random.RandomState(0).random_sample((FIXED_DRAWS, samples)).argsort(axis=1)[:, :k]
        block = np.zeros((len(chosen), samples))
        np.put_along_axis(block, chosen, 1, axis=1)
        blocks.append(block)
    return np.concatenate(blocks).T.copy(), np.cumsum([0, *map(len, blocks)])
