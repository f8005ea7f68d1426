"""Ask a model for the roles of a paper's blocks. It gives numbers and roles and no text, so no formula can change."""

from pydantic import BaseModel

from mathmark.errors import InputError
from mathmark.judging.structured import Inquiry, json_call, object_schema
from mathmark.models.spec import ModelSpec
from mathmark.papers.blocks import OPENING_KINDS, BlockRole, Document, Kind
from mathmark.papers.corrections import OWNED_KINDS, owners_of

MAX_BLOCKS = 2000

_MEANINGS: dict[Kind, str] = {
    "question": "opens a top-level question",
    "part": "opens a part of a question, such as (a), that is answered on its own",
    "subpart": "opens a part of a part, such as (i)",
    "text": "goes on with the latest question or part",
    "stem": "stands between or below a question's parts, and belongs to the question itself",
    "option": "is a choice or a listed condition in the latest question or part",
    "solution": "is working or a proof that students would not see",
    "answer": "is only a final answer that students would not see",
    "rubric": "tells markers how to award marks",
    "marks": "only states the marks of a question or part",
    "heading": "opens a section of questions or of solutions",
    "shared": "gives definitions, data or formulae for several questions",
    "cover": "is not asked: a title, rules of the exam, layout, or anything else",
}
INSTRUCTIONS = "\n".join(
    [
        "A mathematics paper has been cut into numbered blocks. Give every block its role, once and in order. "
        "Do not solve or copy anything. `inside` names the markup around a block, and `opens` the markup that "
        "begins with it. The roles:",
        *(f"{kind}: {meaning}" for kind, meaning in _MEANINGS.items()),
        "`of` is 0, unless the block belongs to an earlier question or part than the latest, as in a key at the end. "
        "It is then the number of the block that opens that question or part.",
    ]
)
_ENTRY = {"block": {"type": "integer"}, "role": {"type": "string", "enum": list(_MEANINGS)}, "of": {"type": "integer"}}
_SCHEMA = object_schema({"roles": {"type": "array", "items": object_schema(_ENTRY)}})


class _Entry(BaseModel):
    block: int
    role: Kind
    of: int = 0


class _Answer(BaseModel):
    roles: list[_Entry]


def roles_inquiry(reader: ModelSpec, document: Document) -> Inquiry[list[BlockRole]]:
    """The model is not told what the rules think, or its agreement would settle nothing."""
    count = len(document.blocks)
    if count > MAX_BLOCKS:
        raise InputError(f"{document.name} has {count:,} blocks, and --reader takes {MAX_BLOCKS:,}. Split the paper.")
    blocks = []
    for number, block in enumerate(document.blocks, 1):
        evidence = {
            "inside": [frame.name or frame.kind for frame in block.inside],
            "opens": block.opens and (block.opens.name or block.opens.kind),
            "heading_level": block.level,
            "in_file_of_solutions": number > (document.solutions_from or count),
        }
        blocks.append({"block": number, "text": block.shown} | {key: each for key, each in evidence.items() if each})
    return Inquiry(json_call(reader, INSTRUCTIONS, {"blocks": blocks}, _SCHEMA), lambda text: _roles_in(text, count))


def _roles_in(text: str, count: int) -> list[BlockRole]:
    entries = sorted(_Answer.model_validate_json(text).roles, key=lambda entry: entry.block)
    if [entry.block for entry in entries] != list(range(1, count + 1)):
        raise ValueError(f"it must give each block from 1 to {count} exactly once")
    if not any(entry.role == "question" for entry in entries):
        raise ValueError("no block opens a question")
    roles = [BlockRole(each.role, each.of - 1 if each.of and each.role in OWNED_KINDS else None) for each in entries]
    for index, (role, owner) in enumerate(zip(roles, owners_of(roles), strict=True)):
        if role.kind not in _MEANINGS:
            raise ValueError(f"{role.kind} is not one of the roles")
        above = ("question",) if role.kind == "part" else OPENING_KINDS
        if role.kind in OWNED_KINDS and not (owner is not None and 0 <= owner < index and roles[owner].kind in above):
            raise ValueError(f"block {index + 1} must belong to an earlier block that opens a {' or '.join(above)}")
    return roles
