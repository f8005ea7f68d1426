"""Measure the memory of `mathmark select` on a synthetic run, at two sizes.

    python benchmarks/select_memory.py [--replies SMALL LARGE]

Each problem has 300 characters and eight replies of 1,500, half of which are right. No model or grader is run.
"""

import argparse
import random
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from timing import MATHMARK, timed

from mathmark.files.writing import write_rows
from mathmark.home import Home
from mathmark.warehouse.runs import Run, save_run
from mathmark.warehouse.store import RunStore

SAMPLES, PROBLEMS_A_SHARD = 8, 1000
COMMANDS = {
    "rows": ("--min-rate", 0.1, "--max-rate", 0.9),
    "traces": ("--traces",),
    "shortest traces": ("--traces", "--shortest", "--no-findings"),
}
PROBLEM = {"dataset": "bank", "reference": "1", "marked_by": "rules", "has_diagram": False, "length_level": 1}
REPLY = {"model": "m", "dataset": "bank", "strategy": "cot", "attempt": 0, "cached": False, "finish_reason": "stop"}
MARKING = {"grading_id": "g", "reason": "", "words": 1, "steps": 1, "false_calculations": 0, "checker_version": "1"}


def build(home, count):
    rng = random.Random(0)
    questions = [rng.randbytes(150).hex() for _ in range(count // SAMPLES)]
    write_rows(home.raw / "bank.jsonl", ["question", "answer"], ([question, "1"] for question in questions))
    fields = {"name": None, "kind": "evaluation", "status": "complete", "scorer": "mathmark", "fingerprint": ""}
    inputs = {"dataset:bank": {"path": "bank.jsonl", "sha256": "", "origin": "bank.jsonl"}}
    run = Run(**fields, settings={}, inputs=inputs, protocol={"datasets": {"bank": {}}})
    store = RunStore(home, run.run_id)
    for start in range(0, len(questions), PROBLEMS_A_SHARD):
        problems = [
            PROBLEM
            | dict.fromkeys(("problem_id", "stem_id"), text[:16])
            | {"source_row": row, "question": text, "original_question": text}
            for row, text in enumerate(questions[start : start + PROBLEMS_A_SHARD], start + 1)
        ]
        replies = [
            REPLY
            | MARKING
            | {"response_id": rng.randbytes(8).hex(), "problem_id": problem["problem_id"], "sample": sample}
            | {"response": rng.randbytes(750).hex(), "outcome": rng.choice(("correct", "wrong"))}
            for problem in problems
            for sample in range(SAMPLES)
        ]
        for table in ("problems", "responses", "verdicts", "step_checks"):
            store.publish(table, f"part-{start}", problems if table == "problems" else replies)
    grading = {"grading_id": "g", "scorer": "mathmark", "scorer_version": "1", "graded_at": datetime.now(UTC)}
    store.publish("gradings", "g", [grading])
    save_run(home, run)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replies", type=int, nargs=2, default=[100_000, 1_000_000], metavar=("SMALL", "LARGE"))
    peaks = {name: [] for name in COMMANDS}
    for count in parser.parse_args().replies:
        with tempfile.TemporaryDirectory() as folder:
            home = Home.at(Path(folder) / "home")
            build(home, count)
            for name, flags in COMMANDS.items():
                result = timed(MATHMARK, "select", *flags, "--out", f"{folder}/out.jsonl", MATHMARK_HOME=home.root)
                print(f"{name} of {count:,} replies: {result}", flush=True)
                peaks[name].append(result.total_mb)
    for name, (small, large) in peaks.items():
        print(f"{name}: {small:.0f} MB, then {large:.0f} MB; ratio {large / small:.2f}")


if __name__ == "__main__":
    main()
