"""Spoil the reading of each paper that has no doubt, and count how often the audit notices.

    python benchmarks/papers_spoilt.py FOLDER

FOLDER is as for papers.py. Each question in turn is merged with the one above, dropped, taken for a solution, and taken
for shared text, as rules might do with a paper unlike any that they were written for.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from mathmark.files.folders import Folder
from mathmark.files.rows import SourceFile
from mathmark.papers.blocks import Kind
from mathmark.papers.corrections import recast
from mathmark.papers.formats import read_document
from mathmark.papers.reading import reading_of
from mathmark.papers.structure import roles_of

MISTAKES: tuple[Kind, ...] = ("text", "cover", "solution", "shared")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    spoilt, noticed = Counter[str](), Counter[str]()
    for name, want in json.loads((folder / "expected.json").read_text(encoding="utf-8")).items():
        path = folder / name / want["file"]
        source = SourceFile(path, path.name, encoding=want.get("encoding", "utf-8"))
        document = read_document(source, Folder(path.parent))
        roles = roles_of(document)
        reading = reading_of(document, roles)
        for question in [] if reading.doubts else reading.questions:
            for kind in MISTAKES:
                spoilt[kind] += 1
                noticed[kind] += bool(reading_of(document, recast(roles, [question.block], kind)).doubts)
    for kind in MISTAKES:
        print(f"taken for {kind}: {noticed[kind]} of {spoilt[kind]} noticed")


if __name__ == "__main__":
    main()
