"""How often the subject rules agree with a data set's own subjects.

    python benchmarks/subject_rules.py path/to/math500.jsonl [--misses]

Odd-numbered rows are for tuning the rules. Even-numbered rows are held out, so their misses are never listed.
"""

import argparse
import math
import tempfile
from collections import Counter
from pathlib import Path

from mathmark.datasets.problems import load_problems
from mathmark.datasets.sources import fetch
from mathmark.datasets.specs import DatasetSpec, Selection


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path")
    parser.add_argument("--misses", action="store_true", help="list the tuning half's misses")
    arguments = parser.parse_args()

    labelled = DatasetSpec(source=arguments.path)
    unlabelled = DatasetSpec(source=arguments.path, columns={"subject": "", "problem_type": ""})
    with tempfile.TemporaryDirectory() as folder:
        raw = fetch(labelled, Path(folder), Selection())
        problems = zip(*(load_problems(raw, spec).problems for spec in (labelled, unlabelled)), strict=True)
    pairs = [(given, guessed.subject) for given, guessed in problems if given.subject_source == "user"]
    if not pairs:
        parser.error("the file has no subjects to compare with")

    for name, half in (("tuning", pairs[0::2]), ("held out", pairs[1::2])):
        totals = Counter(given.subject for given, _ in half)
        agreed = Counter(guess for given, guess in half if guess == given.subject)
        share = agreed.total() / len(half)
        error = math.sqrt(share * (1 - share) / len(half))
        print(f"{name}: {agreed.total()} of {len(half)} = {share:.1%} (standard error {error:.1%})")
        print(f"  always the commonest subject: {max(totals.values()) / len(half):.1%}")
        for subject, total in sorted(totals.items()):
            print(f"  {subject}: {agreed[subject]} of {total}")
    if arguments.misses:
        for given, guess in pairs[0::2]:
            if guess != given.subject:
                print(f"{given.subject} -> {guess}: {' '.join(given.question.split())[:200]}")


if __name__ == "__main__":
    main()
