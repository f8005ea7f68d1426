"""Grade a data set's own worked solutions against its answers: every one should be correct.

Usage: python benchmarks/grader_solutions.py MATH500.jsonl GSM8K.jsonl ...
"""

import json
import sys
from pathlib import Path

from mathmark.grading import grade


def main() -> None:
    for path in map(Path, sys.argv[1:]):
        rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
        accepted = 0
        for number, row in enumerate(rows, 1):
            reference = row["answer"].rpartition("####")[2]
            verdict = grade(reference, row.get("solution", row["answer"]), row.get("problem", row.get("question")))
            accepted += verdict.correct
            if not verdict.correct:
                print(f"{path.name} row {number}: {verdict.reason}")
        print(f"{path.name}: {accepted} of {len(rows)}")


if __name__ == "__main__":
    main()
