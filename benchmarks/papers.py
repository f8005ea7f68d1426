"""Hold the readings of real papers against a file of right readings, in one process.

    python benchmarks/papers.py FOLDER [--only NAME ...] [--show]

FOLDER has a folder for each paper, and expected.json. For each paper, that gives its `file`, any `encoding`, the
`questions` (for each, phrases that must be in some prompt), phrases that must `never` be asked, the fewest and most
`problems`, and the `marks` that a student can earn. Each reading is also written out and read back.
"""

import argparse
import json
import logging
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from mathmark.datasets.records import ProblemSet
from mathmark.datasets.sources import load_unkept, save_paper
from mathmark.datasets.specs import DatasetSpec, Selection
from mathmark.datasets.text import squeezed
from mathmark.errors import InputError


def faults(loaded: ProblemSet, want: dict[str, Any]) -> list[str]:
    prompts = [squeezed(each.full_text) for each in loaded.problems]
    questions = [list(map(squeezed, phrases)) for phrases in want["questions"]]
    fewest, most = want["problems"]
    found = [] if fewest <= len(prompts) <= most else [f"{len(prompts)} problems"]
    if want["marks"] is not None and abs(loaded.total_marks - want["marks"]) > 0.01:
        found.append(f"{loaded.total_marks:g} marks for {want['marks']}")
    found += [f"lost {each!r}" for own in questions for each in own if not any(each in text for text in prompts)]
    found += [f"leaked {each!r}" for each in want["never"] if any(squeezed(each) in text for text in prompts)]
    held = (sum(any(each in text for each in own) for own in questions) for text in prompts)
    return found + ["two questions in one prompt"] * (not want.get("may_share") and max(held) > 1)


def read(path: Path, encoding: str) -> tuple[ProblemSet, bool]:
    """Its problems, and whether its saved reading gives the same, with no doubt."""

    def essence(loaded: ProblemSet) -> list[object]:
        own = [
            (each.problem_id, each.source_id, each.full_text, each.reference, each.marks) for each in loaded.problems
        ]
        return [*own, loaded.total_marks]

    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder) / "reading.md"
        loaded = save_paper(DatasetSpec(source=str(path), encoding=encoding), saved)
        again = load_unkept(DatasetSpec(source=str(saved)), Selection())
    return loaded, essence(loaded) == essence(again) and not again.doubts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--show", action="store_true", help="print each prompt")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    outcomes: Counter[str] = Counter()
    for name, want in json.loads((arguments.folder / "expected.json").read_text(encoding="utf-8")).items():
        if arguments.only and name not in arguments.only:
            continue
        try:
            loaded, reads_back = read(arguments.folder / name / want["file"], want.get("encoding", "utf-8"))
        except InputError as error:
            outcomes["refused"] += 1
            print(f"{name}: refused; {error}")
            continue
        found = faults(loaded, want)
        outcome = f"{'wrong' if found else 'right'} and {'doubted' if loaded.doubts else 'sure'}"
        outcomes[outcome] += 1
        print(f"{name}: {outcome}", *found[:3], *["its saved reading differs"] * (not reads_back), sep="; ")
        for doubt in loaded.doubts[:4]:
            print(f"    {doubt}")
        for each in loaded.problems if arguments.show else ():
            print(f"--- {each.source_id}, {each.marks} marks\n{each.full_text}")
    print(dict(outcomes))


if __name__ == "__main__":
    main()
