"""What each rule of the comparison alone decides on labelled replies.

Usage: python benchmarks/grader_rules.py LABELLED.jsonl... [--source NAME]... [--third working|held-out]
A rule is taken out of the table, and the rows on which it had a result are marked again.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from grader import chosen_rows, is_error, row_options, verdict_of

from mathmark.grading.compare.rules import RULES


def main() -> None:
    rows = chosen_rows(row_options(__doc__).parse_args())
    reached: dict[str, set[int]] = defaultdict(set)
    verdicts = []

    def watched(name: str, rule: Callable[..., Any]) -> Callable[..., Any]:
        def run(*args: Any) -> Any:
            if (result := rule(*args)) is not None:
                reached[name].add(len(verdicts))
            return result

        return run

    for table in RULES.values():
        table.update({name: watched(name, rule) for name, rule in table.items()})
    for row in rows:
        verdicts.append(verdict_of(row))
    print(f"{len(rows)} rows\n{'rule':24}{'mends':>7}{'spoils':>7}{'doubts an error':>17}{'doubts the right':>18}")
    for table in RULES.values():
        for name, rule in table.items():
            places, table[name] = sorted(reached[name] - {len(rows)}), lambda *_: None
            changes = [(is_error(rows[k], verdicts[k]), verdicts[k], verdict_of(rows[k])) for k in places]
            table[name] = rule
            turned = [error for error, verdict, without in changes if verdict.correct != without.correct]
            doubted = [
                error
                for error, verdict, without in changes
                if verdict.correct == without.correct and without.sure and not verdict.sure
            ]
            print(f"{name:24}{turned.count(False):7}{sum(turned):7}{sum(doubted):17}{doubted.count(False):18}")


if __name__ == "__main__":
    main()
