"""Changes to the roles that the rules gave: a lecturer's corrections, and a model's second opinion."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from mathmark.papers.blocks import BLANK, END_BLANK, MARKERS_KINDS, NO_BLANK, OPENING_KINDS, BlockRole, Document, Kind
from mathmark.papers.text import is_empty

# The kinds of block that belong to a question or a part.
OWNED_KINDS = ("part", "subpart", "text", "stem", "option", "marks", "quoted", *MARKERS_KINDS)
# Kinds that differ in name, and not in what is asked.
_ALIKE = {"option": "text", "stem": "text", "layout": "cover", "unknown": "cover"}


class _Latest(dict[str, int]):
    """The blocks that open the latest question and parts, while roles are gone through in order."""

    def owner(self, role: BlockRole) -> int | None:
        if role.kind not in OWNED_KINDS or role.of is not None:
            return role.of if role.kind in OWNED_KINDS else None
        above = {"part": "question", "stem": "question", "subpart": "part"}.get(role.kind, "any")
        return self.get(above, self.get("question"))

    def passed(self, index: int, role: BlockRole) -> None:
        if role.kind == "question":
            self.clear()
        if role.kind in OPENING_KINDS:
            self.update({role.kind: index, "any": index})


def owners_of(roles: Sequence[BlockRole]) -> list[int | None]:
    """For each block, the one that opens the question or part that it belongs to."""
    latest, owners = _Latest(), []
    for index, role in enumerate(roles):
        owners.append(latest.owner(role))
        latest.passed(index, role)
    return owners


def without_obvious_owners(roles: Sequence[BlockRole]) -> list[BlockRole]:
    """So that changing one role, as a split does, carries the text below it along."""
    unnamed = [replace(role, of=None) for role in roles]
    stems = owners_of([replace(role, kind="stem") if role.kind == "text" else role for role in unnamed])
    return [
        plain
        if role.of in (None, obvious)
        else replace(plain, kind="stem")
        if role.kind == "text" and role.of == stem
        else role
        for role, plain, obvious, stem in zip(roles, unnamed, owners_of(unnamed), stems, strict=True)
    ]


def reconciled(
    document: Document, by_rules: Sequence[BlockRole], by_model: Sequence[BlockRole], reader: str
) -> list[BlockRole]:
    """Where the two agree, the rules' guess is settled. Elsewhere the model's role holds, as a doubt."""
    latest, roles = _Latest(), []
    for index, (block, ours, theirs) in enumerate(zip(document.blocks, by_rules, by_model, strict=True)):
        is_alike = _ALIKE.get(ours.kind, ours.kind) == _ALIKE.get(theirs.kind, theirs.kind)
        is_blank = is_empty(block.shown) and not block.blanks and not {ours.kind, theirs.kind} & set(OPENING_KINDS)
        if is_alike and latest.owner(ours) == latest.owner(theirs):
            role = theirs if ours.kind == "unknown" else replace(ours, doubt="")
        elif is_blank:
            role = ours
        else:
            difference = "give it to another question or part" if is_alike else f"as {ours.kind}"
            role = replace(theirs, doubt=f"{reader} reads it as {theirs.kind}, and the rules {difference}.")
        roles.append(role)
        latest.passed(index, role)
    return roles


def recast(roles: Sequence[BlockRole], chosen: Collection[int], kind: Kind, of: int | None = None) -> list[BlockRole]:
    """A question or part that is dropped, or moved to a solution, takes all that belongs to it along."""
    owners, moved = owners_of(roles), set(chosen)
    if kind == "cover" or kind in MARKERS_KINDS:
        for index, owner in enumerate(owners):
            moved |= {index} if owner in moved else set()
    changed: list[BlockRole] = []
    for index, role in enumerate(without_obvious_owners(roles)):
        if index in chosen and role.kind == kind:
            role = replace(role, of=role.of if of is None else of, doubt="")
        elif index in moved and kind in OPENING_KINDS:
            role = replace(role, kind=kind, of=of, label="", doubt="", reach=None)
        elif index in moved:
            stays = of is None and kind in MARKERS_KINDS and role.kind in MARKERS_KINDS
            role = BlockRole(kind, role.of if stays else of)
        # Its question or part is no longer one.
        if role.of is not None and role.of in moved and kind not in OPENING_KINDS:
            heir = owners_of(changed)[role.of]
            role = BlockRole("cover") if heir is None else replace(role, of=heir)
        changed.append(role)
    return changed


def remarked(roles: Sequence[BlockRole], opening: int, marks: float) -> list[BlockRole]:
    changed = [
        BlockRole("layout") if role.kind == "marks" and owner == opening else role
        for role, owner in zip(roles, owners_of(roles), strict=True)
    ]
    changed[opening] = replace(roles[opening], marks=marks)
    return changed


def cut(document: Document, roles: Sequence[BlockRole], index: int, at: int) -> tuple[Document, list[BlockRole]]:
    """One block as two, which are asked as before until the second gets another role."""
    block, role = document.blocks[index], roles[index]
    head, tail = block.text[:at].rstrip(), block.text[at:].lstrip()
    blanks = sum(map(head.count, (BLANK, END_BLANK, NO_BLANK)))
    gap = block.text[len(head) : len(block.text) - len(tail)]
    halves = [
        replace(block, text=head, blanks=block.blanks[:blanks]),
        replace(block, text=tail, blanks=block.blanks[blanks:], gap=gap, opens=None, level=0, starts_page=False),
    ]

    def moved(number: int | None) -> int | None:
        return number + 1 if number is not None and number > index else number

    second = BlockRole("text") if role.kind in OPENING_KINDS else replace(role, label="", doubt="")
    changed = [
        replace(each, of=moved(each.of), reach=each.reach and tuple(n + (n > index) for n in each.reach))
        for each in [*roles[: index + 1], second, *roles[index + 1 :]]
    ]
    return replace(
        document,
        blocks=[*document.blocks[:index], *halves, *document.blocks[index + 1 :]],
        solutions_from=moved(document.solutions_from),
        targets={name: replace(each, block=moved(each.block)) for name, each in document.targets.items()},
    ), changed
