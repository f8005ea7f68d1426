"""Small files of problems and replies, written and read as the product does."""

import json

from mathmark.datasets.problems import load_problems
from mathmark.datasets.records import RawFile
from mathmark.datasets.specs import DatasetSpec


def write_file(path, content):
    """`content` is text, or rows to write as JSONL."""
    text = content if isinstance(content, str) else "".join(json.dumps(row) + "\n" for row in content)
    path.write_text(text, encoding="utf-8")
    return path


def load_bank(path, **options):
    return load_problems(RawFile(path, "", path.name), DatasetSpec(source=str(path), **options))
