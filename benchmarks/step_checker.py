"""What each rule of the step checker finds and wrongly flags, and what it costs.

    python benchmarks/step_checker.py STEPS.jsonl [--slips FILE] [--right FILE...] [--timed FILE] [--show]

Rows of STEPS have `id`, `source`, `question`, `steps`, `first_error` and `false_calculation`; a third are held out by
their id. The other files have `question` and `response`. Rows of --slips also have `has_slip`. Rows of --right are
replies with a right answer or accepted proofs, with `has_false_claim` where one is known to hold a slip; a row whose
`correct` is false is left out. --timed is any replies, or problems with a `solution`. --show prints the findings on
right working for reading, except those of held-out rows.
"""

import argparse
import hashlib
import json
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import harmonic_mean, mean, median

from mathmark.reasoning.steps import check_steps, split_steps
from mathmark.reasoning.steps.rules.ruling import KINDS

COLUMNS = ("first wrong step", "it alone", "known slip", "other right working")


def read(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]


def is_held_out(row):
    return "steps" in row and int(hashlib.sha256(row["id"].encode()).hexdigest(), 16) % 3 == 0


def checked(rows):
    return [(row, check_steps(row.get("steps") or split_steps(row["response"]), row["question"])) for row in rows]


def first_step(findings):
    return findings[0].step if findings else None


def share(outcomes):
    return f"{sum(outcomes)}/{len(outcomes)} ({sum(outcomes) / max(len(outcomes), 1):.1%})"


def process_bench(results):
    """Each part's F1 as its paper has it: the harmonic mean of the accuracies on wrong and on right solutions."""
    groups = defaultdict(lambda: ([], []))
    for row, findings in results:
        if row["source"].startswith("processbench/"):
            groups[row["source"]][row["first_error"] is None].append(first_step(findings) == row["first_error"])
    return {source: 100 * harmonic_mean([mean(each or [0]) for each in pair]) for source, pair in groups.items()}


def report_steps(name, results):
    scores = process_bench(results) or {"": 0}
    wrong = [first_step(findings) == row["first_error"] for row, findings in results if row["first_error"] is not None]
    slips = [row["first_error"] in {f.step for f in findings} for row, findings in results if row["false_calculation"]]
    alarms = [bool(findings) for row, findings in results if row["first_error"] is None]
    parts = ", ".join(f"{source.partition('/')[2]} {score:.1f}" for source, score in sorted(scores.items()))
    print(f"{name}: ProcessBench F1 {mean(scores.values()):.1f} ({parts}); first wrong steps {share(wrong)}")
    print(f"  false calculations {share(slips)}; right solutions flagged {share(alarms)}")


def report_right(name, results):
    known = [bool(findings) for row, findings in results if row.get("has_false_claim")]
    others = [{f.kind for f in findings} for row, findings in results if not row.get("has_false_claim")]
    print(f"{name}: known slips found {share(known)}; other replies flagged {share([bool(kinds) for kinds in others])}")
    print(f"  for more than their last digits {share([bool(kinds - {'rounding'}) for kinds in others])}")


def report_rules(results):
    """Counts solutions. Whether a finding on other right working is wrong is for a reader to say: see --show."""
    counts = defaultdict(Counter)
    for row, findings in results:
        label = row.get("first_error")
        if label is None:
            for rule in {finding.rule for finding in findings}:
                counts[rule][COLUMNS[2 if row.get("has_false_claim") or row.get("has_slip") else 3]] += 1
        elif first_step(findings) == label:
            rules = {finding.rule for finding in findings if finding.step == label}
            for rule in rules:
                counts[rule].update(COLUMNS[: 2 if len(rules) == 1 else 1])
    print(f"{'rule':22}", *COLUMNS, sep="  ")
    for rule in KINDS:
        print(f"{rule:22}", *(f"{counts[rule][column]:{len(column)}}" for column in COLUMNS), sep="  ")


def report_time(rows):
    """Run it first, since sides that were parsed before are remembered."""
    check_steps(["√2 = 3"])  # Sets up mpmath before the clock starts.
    costs = []
    for row in rows:
        steps = split_steps(row.get("response") or row["solution"])
        started = time.process_time()
        check_steps(steps, row.get("question") or row["problem"])
        costs.append(1000 * (time.process_time() - started))
    print(f"CPU a reply: median {median(costs):.2f} ms, mean {mean(costs):.2f} ms, most {max(costs):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", type=Path)
    parser.add_argument("--slips", type=Path)
    parser.add_argument("--right", type=Path, nargs="+", default=[])
    parser.add_argument("--timed", type=Path)
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    if options.timed:
        report_time(read(options.timed))
    results = checked(read(options.steps))
    for name, is_wanted in (("development", False), ("held out", True)):
        report_steps(name, [(row, findings) for row, findings in results if is_held_out(row) == is_wanted])
    if options.slips:
        slips = checked(read(options.slips))
        found, alarms = ([bool(each) for row, each in slips if row["has_slip"] == wanted] for wanted in (True, False))
        print(f"textbook slips found {share(found)}; right replies flagged {share(alarms)}")
        results += slips
    for path in options.right:
        right = checked(row for row in read(path) if row.get("correct", True))
        report_right(path.name, right)
        results += right
    report_rules(results)
    for row, findings in results if options.show else ():
        if row.get("first_error") is None and not (is_held_out(row) or row.get("has_slip")):
            for finding in findings[:3]:
                print(f"{row.get('id', '')} step {finding.step}, {finding.rule}: {finding.claim!r}. {finding.witness}")


if __name__ == "__main__":
    main()
