"""Recall, false alarms and CPU time of the step checker on step-labelled solutions.

    python benchmarks/step_checker.py STEPS.jsonl [--replies REPLIES.jsonl]

Rows of STEPS have `id`, `source`, `steps`, `first_error` and `false_calculation`. Rows of REPLIES have
`response` and `is_correct`; their findings are printed for reading.
"""

import argparse
import hashlib
import json
import re
import time
from fractions import Fraction
from operator import add, mul, sub, truediv
from pathlib import Path

from mathmark.reasoning.steps import check_steps, split_steps

NUMBER = r"\$?(\d+(?:\.\d+)?)"
ONE_OPERATION = re.compile(rf"{NUMBER} *([-+*/]) *{NUMBER} *= *{NUMBER}")
OPERATIONS = {"+": add, "-": sub, "*": mul, "/": truediv}


def by_checker(steps):
    return {finding.step for finding in check_steps(steps)}


def by_regex(steps):
    """The baseline: every `a op b = c`, taken at its word."""
    return {
        number
        for number, step in enumerate(steps)
        for a, sign, b, c in ONE_OPERATION.findall(step)
        if Fraction(b) and OPERATIONS[sign](Fraction(a), Fraction(b)) != Fraction(c)
    }


def read(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]


def is_held_out(row):
    return int(hashlib.sha256(row["id"].encode()).hexdigest(), 16) % 3 == 0


def share(outcomes):
    return f"{sum(outcomes)}/{len(outcomes)} ({sum(outcomes) / max(len(outcomes), 1):.1%})"


def measure(name, method, rows):
    started = time.process_time()
    flagged = [(row, method(row["steps"])) for row in rows]
    seconds = time.process_time() - started
    print(f"{name}: {1000 * seconds / len(rows):.2f} ms of CPU a solution")
    for part, wanted in (("development", {False}), ("held out", {True}), ("all", {False, True})):
        results = [(row, steps) for row, steps in flagged if is_held_out(row) in wanted]
        slips = [(row, row["first_error"] in steps) for row, steps in results if row["false_calculation"]]
        hardest = [found for row, found in slips if row["source"].startswith("processbench")]
        alarms = [bool(steps) for row, steps in results if row["first_error"] is None]
        print(
            f"  {part:<12} found {share([found for _, found in slips])}, in ProcessBench {share(hardest)}, "
            f"right solutions flagged {share(alarms)}"
        )
    return seconds


def show_findings(replies):
    results = [(reply, check_steps(split_steps(reply["response"]))) for reply in replies]
    for row, (_, findings) in enumerate(results, start=1):
        for finding in findings:
            print(f"row {row}, step {finding.step}: {finding.claim!r} should be {finding.true_value}")
    print(
        f"{sum(len(findings) for _, findings in results)} findings; "
        f"replies flagged {share([bool(findings) for _, findings in results])}; right answer, false working "
        f"{share([bool(findings) for reply, findings in results if reply['is_correct']])}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", type=Path)
    parser.add_argument("--replies", type=Path)
    arguments = parser.parse_args()
    rows = read(arguments.steps)
    check_steps(["√2 = 3"])  # Loads mpmath before the clock starts.
    ratio = measure("checker", by_checker, rows) / measure("regex", by_regex, rows)
    print(f"The checker takes {ratio:.0f} times the regex's CPU.")
    if arguments.replies:
        show_findings(read(arguments.replies))


if __name__ == "__main__":
    main()
