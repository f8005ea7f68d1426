"""Agreement, certainty, false accepts and CPU time of the grader on labelled replies, beside Math-Verify.

Usage: python benchmarks/grader.py LABELLED.jsonl... [--source NAME]... [--third working|held-out] [--peer-rows N]
Rows need id, source, question, reference, response and correct. Where the source is `example`, many answers are
right, so `undecided` agrees with either label.
"""

import argparse
import hashlib
import json
import logging
import random
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from mathmark.grading import Verdict, grade
from mathmark.grading.scorers import Case, load_scorer

Row = dict[str, str]


def row_options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--source", action="append", help="keep only these sources")
    parser.add_argument("--third", choices=["working", "held-out"], help="keep only this side of the split")
    parser.add_argument("--split-by", choices=["id", "question"], default="id", help="what is hashed for the split")
    return parser


def chosen_rows(options: argparse.Namespace) -> list[Row]:
    def third_of(row: Row) -> str:
        key = row[options.split_by] or row["id"]
        return "working" if hashlib.sha256(key.encode()).digest()[0] % 3 else "held-out"

    rows = [json.loads(line) for file in options.files for line in file.read_text(encoding="utf-8").splitlines()]
    rows = [row for row in rows if not options.source or row["source"] in options.source]
    return [row for row in rows if options.third in (None, third_of(row))]


def verdict_of(row: Row) -> Verdict:
    return grade(row["reference"], row["response"], row["question"])


def is_error(row: Row, verdict: Verdict) -> bool:
    return verdict.correct != row["correct"] and (row["source"], verdict.outcome) != ("example", "undecided")


def report(name: str, marked: list[tuple[Row, Verdict]]) -> None:
    errors = [verdict for row, verdict in marked if is_error(row, verdict)]
    counts = {
        "agreement": len(marked) - len(errors),
        "wrong and sure": sum(verdict.sure for verdict in errors),
        "unsure": sum(not verdict.sure for _, verdict in marked),
        "false accepts": sum(verdict.correct for verdict in errors),
    }
    figures = (f"{label} {count} ({count / len(marked):.1%})" for label, count in counts.items())
    print(f"{name:22} {len(marked):5} rows ", *figures, sep="  ")


def measure(name: str, accepts: Callable[[Row], bool], rows: list[Row]) -> float:
    """Print the agreement, and return the milliseconds of CPU a row."""
    for row in rows[:: max(1, len(rows) // 20)]:
        accepts(row | {"reference": r"\sqrt{2}"})  # Lazy imports stay out of the timing.
    start = time.process_time()
    errors = [row for row in rows if accepts(row) != row["correct"]]
    milliseconds = (time.process_time() - start) / len(rows) * 1000
    false_accepts = sum(not row["correct"] for row in errors)
    print(
        f"{name:12} agreement {1 - len(errors) / len(rows):.1%}  false accepts {false_accepts}  "
        f"false rejects {len(errors) - false_accepts}  {milliseconds:.2f} ms a row"
    )
    return milliseconds


def by_scorer(name: str) -> Callable[[Row], bool]:
    return lambda row: load_scorer(name)(Case(row["reference"], row["response"])).correct


def main() -> None:
    parser = row_options(__doc__)
    parser.add_argument("--peer-rows", type=int, default=200, help="how many rows Math-Verify marks; 0 for none")
    parser.add_argument("--scorers", action="store_true", help="measure the other rule-based scorers too")
    parser.add_argument("--errors", action="store_true", help="list the rows that mathmark gets wrong")
    options = parser.parse_args()
    rows = chosen_rows(options)
    marked = [(row, verdict_of(row)) for row in rows]
    report("all", marked)
    for source in sorted(options.source or ()):
        report(source, [pair for pair in marked if pair[0]["source"] == source])
    print("unsure by rule:", dict(Counter(verdict.rule for _, verdict in marked if not verdict.sure).most_common()))
    for name in ("exact", "sympy", "last-number") if options.scorers else ():
        measure(name, by_scorer(name), rows)
    if options.peer_rows:
        from mathmark.grading.scorers.math_verify_job import mark

        logging.disable(logging.WARNING)
        sample = random.Random(0).sample(rows, min(len(rows), options.peer_rows))
        print(f"on {len(sample)} of the rows:")
        our_time = measure("mathmark", lambda row: verdict_of(row).correct, sample)
        peer_time = measure("math-verify", lambda row: mark(row["reference"], row["response"], 5)[1], sample)
        print(f"Math-Verify takes {peer_time / our_time:.0f} times the CPU")
    for row, verdict in marked if options.errors else ():
        if is_error(row, verdict):
            print(row["id"], verdict.rule, verdict.reason)


if __name__ == "__main__":
    main()
