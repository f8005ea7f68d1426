"""Set each reference against changed and respelled copies of itself.

Usage: python benchmarks/grader_mutations.py LABELLED.jsonl... [--third working|held-out] [--show]
A changed copy should be no sure match, and a respelled one no sure refusal. Some changes leave the answer right, as
with + C for - C or another name for the unknown, so the matches are counted by rule, and --show lists them.
"""

from collections import Counter

import timing  # noqa: F401  (puts the tests' support on the path)
from grader import chosen_rows, row_options

from mathmark.grading import grade
from support.mutations import mutations, respellings


def main() -> None:
    parser = row_options(__doc__)
    parser.add_argument("--show", action="store_true", help="list the copies that are counted")
    options = parser.parse_args()
    questions = {row["reference"].strip().strip("$"): row["question"] for row in chosen_rows(options)}
    questions = {text: question for text, question in questions.items() if "$" not in text and "boxed" not in text}
    for name, copies, outcome in (("changed", mutations, "correct"), ("respelled", respellings, "wrong")):
        total, rules = 0, Counter[str]()
        for reference, question in questions.items():
            for copy in sorted(set(copies(reference)) - {reference}):
                verdict = grade(reference, rf"\boxed{{{copy}}}", question)
                total += 1
                if verdict.sure and verdict.outcome == outcome:
                    rules[verdict.rule] += 1
                    if options.show:
                        print(f"{verdict.rule}: {reference!r} {copy!r}")
        print(f"{name}: {rules.total()} of {total} copies of {len(questions)} references are surely {outcome}")
        print("  by rule:", dict(rules.most_common()))


if __name__ == "__main__":
    main()
