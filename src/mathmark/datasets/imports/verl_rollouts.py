"""The generations that verl dumps in training and validation, whose prompts are decoded chat templates."""

import re
from collections.abc import Iterator, Sequence

from mathmark.datasets.specs import FileSpec
from mathmark.files.rows import Row

_TURN = re.compile(r"(?:<\|im_end\|>\s*)?(?:^|<\|im_start\|>|(?<=\n))(system|user|assistant|model)\n+")
_REPLY_OPENING = re.compile(
    r"(?:<\|im_end\|>)?\s*(?:<\|im_start\|>)?(?:assistant|model)\n\s*(?:<think>\s*(?:</think>\s*)?)?\Z"
)


def recognises(top: Sequence[Row]) -> bool:
    names = top[0].cells.keys()
    return {"input", "output"} <= names and ("gts" in names or {"score", "step"} <= names)


def convert(rows: Iterator[Row], top: Sequence[Row], spec: FileSpec) -> Iterator[Row]:
    for row in rows:
        prompt = row.cells.get("input")
        if isinstance(prompt, str) and (opening := _REPLY_OPENING.search(prompt, max(0, len(prompt) - 100))):
            _, *pieces = _TURN.split(prompt[: opening.start()])
            chat = [{"role": role, "content": said} for role, said in zip(pieces[::2], pieces[1::2], strict=True)]
            row.cells["input"] = chat if "user" in pieces[::2] else prompt
        yield row
