"""Read tables of many layouts, and compare each with its known right reading.

Usage: python benchmarks/table_layouts.py FOLDER/expected.json...

A JSON file maps the names of tables in its folder to what is known of each: `use` ("dataset" or "import"), the
`dataset` to join to, `rows`, `references`, the text that each question contains (`question_contains`), text that some
question must or none may hold (`must_contain`, `must_not_contain`), and the count of `correct` replies. In place of
`use` and `dataset` it may give a command's `args`, and in place of `rows`, `problems`.
"""

import json
import logging
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mathmark
from mathmark.datasets.imports import read_replies
from mathmark.datasets.records import ImportedReply
from mathmark.datasets.sources import load_unkept
from mathmark.datasets.specs import DatasetSpec, FileSpec, Selection
from mathmark.errors import InputError

TABLES = (".json", ".jsonl", ".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".arrow")


def differences(path: Path, known: dict[str, Any]) -> Iterator[str]:
    args = known.get("args", [])
    dataset = known.get("dataset") or (args[-1] if "--dataset" in args else None)
    replies = []
    if known.get("use") == "import" or args[:1] == ["grade"]:
        bank = load_unkept(DatasetSpec(source=str(path.parent / dataset)), Selection()) if dataset else None
        replies = [each for each in read_replies(FileSpec(source=str(path)), bank) if isinstance(each, ImportedReply)]
        problems = [reply.problem for reply in replies]
    else:
        problems = load_unkept(DatasetSpec(source=str(path)), Selection()).problems
    texts = [problem.full_text for problem in problems]
    found = {"rows": len(problems), "problems": len(problems), "references": [each.reference for each in problems]}
    if "correct" in known:
        marked = [each for each in replies if each.problem.reference]
        verdicts = (mathmark.grade(each.problem.reference, each.text, each.problem.full_text) for each in marked)
        found["correct"] = sum(verdict.correct for verdict in verdicts)
    yield from (f"{key}: {value}, not {known[key]}" for key, value in found.items() if known.get(key, value) != value)
    pairs = [*zip(known.get("question_contains", []), texts, strict=False)]
    pairs += [(words, "\n".join(texts)) for words in known.get("must_contain", [])]
    yield from (f"lacks {words!r}" for words, text in pairs if words not in text)
    yield from (f"holds {words!r}" for words in known.get("must_not_contain", []) if words in "\n".join(texts))


def main() -> None:
    logging.disable(logging.WARNING)
    for listing in map(Path, sys.argv[1:]):
        outcomes: Counter[str] = Counter()
        for name, known in json.loads(listing.read_text(encoding="utf-8")).items():
            if name.endswith(TABLES):
                try:
                    faults = list(differences(listing.parent / name, known))
                    outcome = "misread" if faults else "right"
                except InputError as error:
                    outcome, faults = "refused", [str(error)]
                outcomes[outcome] += 1
                if faults:
                    print(f"  {name} is {outcome}: {'; '.join(faults)}")
        print(f"{listing}: {dict(outcomes)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["MATHMARK_HOME"] = home
        main()
