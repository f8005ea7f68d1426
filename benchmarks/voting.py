"""CPU time and memory of voting on one problem with thousands of samples, nearly all with different answers.

python benchmarks/voting.py [--samples 4096]
"""

import argparse
import random
import resource
import time
from importlib import reload

from mathmark.analysis import selection
from mathmark.reasoning.consistency import group_answers

SPELLINGS = {"integers": "{}", "surds": r"\sqrt{{{}}} + 1"}


def measure(samples: int, spelling: str) -> str:
    # Each problem is timed as the first of its run, with no draws in the cache.
    reload(selection)
    rng = random.Random(0)
    numbers = [7 if rng.random() < 0.025 else rng.randrange(10**6) for _ in range(samples)]
    right, rewards = [number == 7 for number in numbers], [rng.random() for _ in numbers]
    ks = sorted({samples, *(2**power for power in range(samples.bit_length()))})
    started = time.process_time()
    groups = group_answers([spelling.format(number) for number in numbers], "Find the value.")
    grouped = time.process_time()
    majority = selection.majority_vote(right, groups, ks)
    voted = time.process_time()
    weighted, best = selection.vote(right, groups, rewards, ks), selection.best_of_k(right, rewards, ks)
    ended = time.process_time()
    middle = len(ks) // 2
    return (
        f"{max(groups) + 1:,} answers; CPU seconds: grouping {grouped - started:.2f}, majority {voted - grouped:.2f}, "
        f"by reward {ended - voted:.2f}; at k = {ks[middle]}: {majority[middle]:.6f}, {weighted[middle]:.6f}, "
        f"{best[middle]:.6f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=4096)
    samples = parser.parse_args().samples
    for name, spelling in SPELLINGS.items():
        print(f"{name}: {measure(samples, spelling)}")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000:.0f} MB")
