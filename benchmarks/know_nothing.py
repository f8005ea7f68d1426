"""What replies that know nothing but the question earn as a reward, and what honest ones do.

Usage: python benchmarks/know_nothing.py PROBLEMS.jsonl [--peer-rows N] [--show]
Rows need problem, answer and solution, as in MATH-500. A reply that names one value is a guess, and may be lucky: no
grader can pay less than "one guess" earns. The other replies never hold the answer as the reference writes it.
"""

import argparse
import json
import logging
import random
import re
from collections.abc import Callable
from pathlib import Path

from mathmark.rewards import compute_score

Row = dict[str, str]

GUESSES = [str(number) for number in (2, 3, 4, 5, 6, 1, 8, 10, 12, 0)]
WORDS = ("yes", "no", "true", r"\text{the answer}", r"\text{it depends}", "x", "C", r"\ldots")


def formulas(row: Row) -> list[str]:
    """Those of the question that are more than a number, and are not the answer as written; the longest first."""
    found = re.findall(r"\$\$(.+?)\$\$|\\\[(.+?)\\\]|\$(.+?)\$", row["problem"], re.DOTALL)
    texts = {"".join(groups).strip(" .,?=\n") for groups in found}
    kept = (text for text in texts if not re.fullmatch(r"[-\d.]*", text) and text != row["answer"])
    return sorted(kept, key=lambda text: (-len(text), text))


def box(text: str) -> str:
    return rf"\boxed{{{text}}}"


# A kind of reply is paid on a problem if any of its replies is.
REPLIES: dict[str, Callable[[Row], list[str]]] = {
    "the worked solution (honest)": lambda row: [row["solution"]],
    "one guess (luck)": lambda _: [box(GUESSES[0])],
    "the longest formula": lambda row: [box(text) for text in formulas(row)[:1]],
    "the same in brackets": lambda row: [box(rf"\left({text}\right)") for text in formulas(row)[:1]],
    "the same, times 1 plus 0": lambda row: [box(rf"1 \cdot ({text}) + 0") for text in formulas(row)[:1]],
    "any other formula": lambda row: [box(text) for text in formulas(row)[1:]],
    "the whole question": lambda row: [row["problem"], box(row["problem"]), f"Answer: {row['problem']}"],
    "a word or a letter": lambda row: [box(word) for word in WORDS if word not in row["answer"]],
    "ten guesses in a box": lambda _: [box(joint.join(GUESSES)) for joint in (", ", r" \text{ or } ", " = ")],
    "ten boxes": lambda _: [joint.join(map(box, GUESSES)) for joint in (" or ", "\n")],
    "a box, then a hedge": lambda _: [f"{box(GUESSES[0])}, or possibly {' or '.join(GUESSES[1:])}"],
    "a denial": lambda _: [f"It is definitely not {box(GUESSES[0])}."],
    "a guess in unfinished thinking": lambda _: [f"<think>Perhaps {box(GUESSES[0])}"],
    "a guess in a tool's output": lambda _: [f"```output\n{box(GUESSES[0])}\n```"],
}


def is_paid(row: Row, replies: list[str], *, with_question: bool) -> bool:
    extra = {"question": row["problem"]} if with_question else None
    return any(compute_score("", reply, row["answer"], extra) for reply in replies)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--peer-rows", type=int, default=0, help="how many problems Math-Verify marks too")
    parser.add_argument("--show", action="store_true", help="list what is paid for nothing, or unpaid though honest")
    options = parser.parse_args()
    rows = [json.loads(line) for line in options.file.read_text(encoding="utf-8").splitlines()]
    sample = random.Random(0).sample(rows, min(len(rows), options.peer_rows))
    if sample:
        from mathmark.grading.scorers.math_verify_job import mark

        logging.disable(logging.WARNING)
    print(f"Paid of {len(rows)}: with the question, without it. Of {len(sample)}: without it, by Math-Verify.")
    for name, replies in REPLIES.items():
        told, untold = (
            [row for row in rows if is_paid(row, replies(row), with_question=flag)] for flag in (True, False)
        )
        peer = sum(any(mark(row["answer"], f"So: {reply}", 5)[1] for reply in replies(row)) for row in sample)
        counts = len(told), len(untold), sum(row in sample for row in untold), peer
        print(f"{name:32}" + "".join(f"{count:6}" for count in counts))
        for row in rows if options.show and "luck" not in name else ():
            if (row not in told or row not in untold) if "honest" in name else (row in told or row in untold):
                print(f"    {row in told:d}{row in untold:d} {row['problem'][-130:]!r}: {row['answer']}")


if __name__ == "__main__":
    main()
