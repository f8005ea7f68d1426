"""A paper whose reading is being corrected: what its page shows, its edits, and saving it."""

import os
import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from mathmark.datasets.bundles import open_bundle
from mathmark.datasets.exams.drafts import drafts_of
from mathmark.datasets.exams.loading import Reader, document_of, problems_of, save_reading, with_table_of_answers
from mathmark.datasets.problems import marks_in_words
from mathmark.datasets.records import ProblemSet
from mathmark.datasets.sources import fetch
from mathmark.datasets.specs import DatasetSpec, Selection
from mathmark.errors import InputError
from mathmark.files.notices import unheard
from mathmark.home import Home
from mathmark.papers.blocks import OPENING_KINDS, Block, BlockRole, Document, Doubt, Kind
from mathmark.papers.corrections import OWNED_KINDS, cut, owners_of, recast, remarked
from mathmark.papers.outline import Item, Reading
from mathmark.papers.reading import reading_of
from mathmark.papers.saved import FIRST_LINE
from mathmark.report.pictures import embedded_pictures
from mathmark.viewer.app import guarded_app


class Edit(BaseModel):
    # Of the reading that the page showed, since another tab may have changed it.
    version: int
    action: Literal["recast", "remark", "cut", "undo", "save"]
    blocks: list[int] = []
    kind: Kind = "text"
    of: int | None = None
    marks: float = Field(0, ge=0, le=1e6)
    at: int = 0
    name: str = ""
    overwrite: bool = False


@dataclass(frozen=True)
class _Step:
    document: Document
    roles: list[BlockRole]
    reading: Reading


class Correcting:
    """`scratch` holds copies of the paper and its pictures, so the originals are read once and never written."""

    def __init__(self, spec: DatasetSpec, reader: Reader, scratch: Path) -> None:
        self._spec, self._scratch, self._paper = spec, Home(scratch), Path(spec.source).expanduser()
        self._bundle = open_bundle(fetch(spec, self._scratch.raw, Selection()), spec.solutions)
        self._folder = (self._paper.parent if os.access(self._paper.parent, os.W_OK) else Path()).resolve()
        document = document_of(self._bundle, spec)
        self._steps = [self._step(document, reader(document))]
        self._saved, self._version, self._lock = self._steps[0], 0, threading.RLock()
        self._written: dict[Path, bytes] = {}

    @property
    def is_saved(self) -> bool:
        return self._saved is self._steps[-1]

    def app(self, token: str) -> Starlette:
        async def edit(request: Request) -> Response:
            return JSONResponse(await run_in_threadpool(self.edit, Edit.model_validate_json(await request.body())))

        def paper(request: Request) -> Response:
            return JSONResponse(self.shown(), headers={"cache-control": "no-store"})

        return guarded_app(
            "paper.html", token, [Route("/api/paper", paper), Route("/api/edit", edit, methods=["POST"])]
        )

    def edit(self, edit: Edit) -> dict[str, Any]:
        with self._lock:
            if edit.version != self._version:
                raise InputError("The reading was changed in another tab. Reload this page.")
            if edit.action == "save":
                return self._save(edit.name, edit.overwrite)
            if edit.action == "undo":
                self._steps = self._steps[:-1] or self._steps
            else:
                self._steps.append(self._step(*_edited(self._steps[-1], edit)))
            self._version += 1
            return self.shown()

    def shown(self) -> dict[str, Any]:
        with self._lock, unheard():
            step = self._steps[-1]
            reading, blocks = step.reading, step.document.blocks
            try:
                found = problems_of(reading, self._bundle, self._spec) if reading.questions else ProblemSet([], [])
            except InputError:
                found = ProblemSet([], [])
            problems = {
                each.source_id: {key: value for key, value in asdict(each).items() if value is not None}
                for each in found.problems
            }
            prompts, seen = [], set[Item]()
            for draft in drafts_of(reading):
                start = next((item for item in draft.path if item not in seen), draft.item).block
                prompts.append({"name": draft.name, "start": start, "problem": problems.get(draft.name)})
                seen.update(draft.path)
            items = _named(reading.questions)
            return {
                "version": self._version,
                "paper": self._paper.name,
                "suggested": f"{self._paper.stem}-reading.md",
                "can_undo": len(self._steps) > 1,
                "is_saved": self.is_saved,
                "total": marks_in_words(found),
                "blocks": [
                    {"text": block.text, "label": block.shown.removesuffix(block.text), "blanks": block.blanks}
                    | {"file": block.file, "line": block.line, "kind": role.kind, "owner": owner}
                    for block, role, owner in zip(blocks, step.roles, owners_of(step.roles), strict=True)
                ],
                "items": {at: {"name": name, "marks": item.all_marks()} for at, (name, item) in items.items()},
                "prompts": sorted(prompts, key=lambda each: each["start"]),
                "pictures": embedded_pictures(self._scratch, problems.values()),
                "doubts": [asdict(each) | {"block": _place(each, blocks)} for each in reading.doubts],
                "notes": [*reading.notes.items(), *((each, []) for each in dict.fromkeys(found.unfit.values()))],
            }

    def _step(self, document: Document, roles: list[BlockRole]) -> _Step:
        return _Step(document, roles, with_table_of_answers(reading_of(document, roles), self._bundle, self._spec))

    def _save(self, name: str, overwrite: bool) -> dict[str, Any]:
        """Only an earlier reading is ever replaced, and only by leave unless it is as this page last wrote it."""
        out, step = self._folder / name, self._steps[-1]
        if Path(name).name != name or Path(name).suffix.lower() != ".md" or not name.isprintable():
            raise InputError(f"Give a name that ends in .md, with no folder. It is saved in {self._folder}.")
        if not step.reading.questions:
            raise InputError("There is no question to save. Choose the block where one starts, and split there.")
        if out.exists():
            if any(out.samefile(Path(each).expanduser()) for each in (self._spec.source, self._spec.solutions) if each):
                raise InputError(f"{name} is the paper or its solutions, which are never changed. Choose another name.")
            if not out.is_file() or FIRST_LINE.encode() not in (held := out.read_bytes())[:200]:
                raise InputError(f"{out} exists and is not a saved reading. Choose another name.")
            if not overwrite and held != self._written.get(out):
                return {"exists": str(out)}
        save_reading(step.reading, self._bundle, out)
        self._written[out], self._saved = out.read_bytes(), step
        return self.shown() | {"saved": str(out)}


def _edited(step: _Step, edit: Edit) -> tuple[Document, list[BlockRole]]:
    document, roles, chosen = step.document, step.roles, sorted(set(edit.blocks))
    items = {at: item for at, (_, item) in _named(step.reading.questions).items()}
    if not chosen or chosen[0] < 0 or chosen[-1] >= len(roles):
        raise InputError("Choose a block first.")
    if edit.action == "cut":
        text = document.blocks[chosen[0]].text
        if not (text[: edit.at].strip() and text[edit.at :].strip()):
            raise InputError("Click inside a block's text, where its second half should begin.")
        return cut(document, roles, chosen[0], edit.at)
    if edit.action == "remark":
        if chosen[0] not in items:
            raise InputError("Marks belong to a question or a part.")
        return document, remarked(roles, chosen[0], edit.marks)
    if edit.of is not None and (edit.of not in items or edit.of >= chosen[0]):
        raise InputError("A block can only belong to a question or part above it.")
    if edit.kind in OPENING_KINDS:
        # Several questions can become parts at once, and dropped text that is chosen with them is asked again.
        starts = [at for at in chosen if at in items and roles[at].kind == roles[chosen[0]].kind] or chosen[:1]
        restored = [at for at in chosen[1:] if roles[at].kind in ("cover", "unknown", "layout")]
        return document, recast(recast(roles, restored, "text"), starts, edit.kind, edit.of)
    roles = recast(roles, chosen, edit.kind, edit.of)
    owners = owners_of(roles)
    if edit.kind in OWNED_KINDS and owners[chosen[0]] is None:
        raise InputError("There is no question above it to belong to.")
    # What is merged into a question or a part brings its marks.
    for owner in items if edit.kind == "text" else ():
        brought = [items[at].marks or 0 for at in chosen if at in items and owners[at] == owner]
        has_parts = any(each == owner and role.kind in OPENING_KINDS for role, each in zip(roles, owners, strict=True))
        if any(brought) and not has_parts:
            roles = remarked(roles, owner, (items[owner].marks or 0) + sum(brought))
    return document, roles


def _named(items: Sequence[Item], above: str = "") -> dict[int, tuple[str, Item]]:
    """Each question and part, by the block that opens it."""
    named: dict[int, tuple[str, Item]] = {}
    for item in items:
        name = f"{above}({item.label})" if above else f"{item.label} "
        named |= {item.block: (name.strip(), item)} | _named(item.parts, name)
    return named


def _place(doubt: Doubt, blocks: Sequence[Block]) -> int | None:
    near = [
        at for at, each in enumerate(blocks) if each.file == doubt.file and each.line <= doubt.line <= each.last_line
    ]
    return next((at for at in near if Doubt.about(blocks[at], doubt.reason) == doubt), near[0] if near else None)
