"""Coverage and width of `audited_scores`, by simulation through its SQL. Every judge here is simulated.

    python benchmarks/audit.py [--trials 2000] [--labels FILE.jsonl]

`--labels` takes people's verdicts, as `question` and `correct`. Each trial then draws its problems from that file.
"""

import argparse
import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.audits import JUDGES, audit, clustered, judged

# Problems, samples of each, the true mean score, and the marks of a problem.
DESIGNS = [
    (500, 1, 0.5, 1), (500, 1, 0.02, 1), (100, 4, 0.3, 1), (100, 4, 0.97, 1),
    (30, 16, 0.5, 1), (30, 16, 0.9, 1), (60, 4, 0.4, 7),
]  # fmt: skip


def populations(rng: np.random.Generator, trials: int, labels: Path | None) -> Iterator[tuple[str, float, Any]]:
    if labels is None:
        for problems, samples, truth, out_of in DESIGNS:
            replies = clustered(rng, trials, problems, samples, truth, out_of)
            yield f"{problems} x {samples}, {truth:.0%}, out of {out_of}", truth, replies
        return
    by_question = defaultdict(list)
    for row in map(json.loads, labels.read_text().splitlines()):
        by_question[row["question"]].append(float(row["correct"]))
    known = list(by_question.values())
    drawn = [known[place] for place in rng.integers(len(known), size=trials * len(known))]
    problem = np.repeat(np.arange(len(drawn)), list(map(len, drawn)))
    yield labels.name, float(np.concatenate(known).mean()), (problem // len(known), problem, np.concatenate(drawn))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--labels", type=Path)
    parser.add_argument("--reviews", type=int, nargs="+", default=[50, 150])
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    for name, truth, (trial, problem, scores) in populations(rng, options.trials, options.labels):
        for judge, reviews in product(JUDGES, options.reviews):
            found = audit(trial, problem, scores, judged(rng, problem, scores, judge), reviews, truth)
            print(f"{name}; {judge}; {reviews}:", *(f"{key} {value:.3f}" for key, value in found.items()), flush=True)
