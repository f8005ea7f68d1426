"""Hold the readings of real papers against a file of right readings, in one process.

    python benchmarks/papers.py FOLDER [--only NAME ...] [--show] [--disguise names words]

FOLDER has a folder for each paper, and expected.json. For each paper, that gives its `file`, any `encoding`, the
`questions` (for each, phrases that must be in some prompt), phrases that must `never` be asked, the fewest and most
`problems`, and the `marks` that a student can earn. Each reading is also written out and read back.

--disguise reads a copy of each paper in which its own commands (names), or all the words that the reader knows (words),
are nonsense.
"""

import argparse
import json
import logging
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from disguises import Disguise

from mathmark.datasets.records import ProblemSet
from mathmark.datasets.sources import load_unkept, save_paper
from mathmark.datasets.specs import DatasetSpec, Selection
from mathmark.datasets.text import squeezed
from mathmark.errors import InputError

_SOURCES = (".tex", ".sty", ".cls", ".md", ".rmd", ".qmd", ".typ")


def faults(loaded: ProblemSet, want: dict[str, Any], disguise: Disguise) -> list[str]:
    prompts = [squeezed(disguise.undone(each.full_text)) for each in loaded.problems]
    questions = [list(map(squeezed, phrases)) for phrases in want["questions"]]
    fewest, most = want["problems"]
    found = [] if fewest <= len(prompts) <= most else [f"{len(prompts)} problems"]
    if want["marks"] is not None and abs(loaded.total_marks - want["marks"]) > 0.01:
        found.append(f"{loaded.total_marks:g} marks for {want['marks']}")
    found += [f"lost {each!r}" for own in questions for each in own if not any(each in text for text in prompts)]
    found += [f"leaked {each!r}" for each in want["never"] if any(squeezed(each) in text for text in prompts)]
    held = (sum(any(each in text for each in own) for own in questions) for text in prompts)
    return found + ["two questions in one prompt"] * (not want.get("may_share") and max(held) > 1)


def copy_in_disguise(folder: Path, copy: Path, encoding: str, kinds: list[str]) -> Disguise:
    shutil.copytree(folder, copy, copy_function=shutil.copyfile)
    disguise, files = Disguise(), [each for each in copy.rglob("*") if each.suffix.lower() in _SOURCES]
    for kind in kinds:
        texts = [each.read_text(encoding, errors="replace") for each in files]
        for file, text in zip(files, map(getattr(disguise, kind)(texts), texts), strict=True):
            file.write_text(text, encoding, errors="replace")
    return disguise


def read(path: Path, encoding: str, saved: Path) -> tuple[ProblemSet, bool]:
    """Its problems, and whether its saved reading gives the same, with no doubt."""

    def essence(loaded: ProblemSet) -> list[object]:
        own = [
            (each.problem_id, each.source_id, each.full_text, each.reference, each.marks) for each in loaded.problems
        ]
        return [*own, loaded.total_marks]

    loaded = save_paper(DatasetSpec(source=str(path), encoding=encoding), saved)
    again = load_unkept(DatasetSpec(source=str(saved)), Selection())
    return loaded, essence(loaded) == essence(again) and not again.doubts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--show", action="store_true", help="print each prompt")
    parser.add_argument("--disguise", nargs="+", choices=["names", "words"], default=[])
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    outcomes: Counter[str] = Counter()
    for name, want in json.loads((arguments.folder / "expected.json").read_text(encoding="utf-8")).items():
        if arguments.only and name not in arguments.only:
            continue
        try:
            with tempfile.TemporaryDirectory() as scratch:
                copy, encoding = Path(scratch) / name, want.get("encoding", "utf-8")
                disguise = copy_in_disguise(arguments.folder / name, copy, encoding, arguments.disguise)
                loaded, reads_back = read(copy / want["file"], encoding, Path(scratch) / "reading.md")
        except InputError as error:
            outcomes["refused"] += 1
            print(f"{name}: refused; {error}")
            continue
        found = faults(loaded, want, disguise)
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
