"""A reading as a Markdown file that can be edited, and that is read back exactly as it stands."""

import re
from collections.abc import Iterator
from dataclasses import replace

from mathmark.papers.blocks import Block, BlockRole, Document, Doubt, Kind, PaperError
from mathmark.papers.marks import AMOUNT, amount_of
from mathmark.papers.outline import Item, Reading

FIRST_LINE = "<!-- A reading by mathmark."
_GUIDE = f"""{FIRST_LINE} It is taken as it stands, so correct it here and give this file to --dataset.
"## Question 3 [4 marks]" starts a question, "### (a)" a part and "#### (i)" a part of that. Each may have [bonus],
[judge] or [tolerance 0.1]. "## For questions 1, 2" holds shared text, and "## Choice: best 2 of 3, 4, 5" is a rule.
Nothing in a comment is asked. -->"""
_SECTIONS: dict[str, Kind] = {"Solution": "solution", "Answer": "answer", "Rubric": "rubric", "Refers to": "quoted"}
_STEM = re.compile(r"(#{3,7}) +For (?:the parts below|every part)\s*")
_HEADING = re.compile(r"(?P<level>#{2,7}) +(?:Question +(?P<number>[^\s\[]+)|\((?P<part>[^\s()]+)\))(?P<rest>.*)")
_SECTION = re.compile(rf"\*\*(?P<name>{'|'.join(_SECTIONS)}):\*\* ?(?P<rest>.*)")
_OUTSIDE = re.compile(r"## +(?:For questions? +(?P<labels>.+)|Choice: *(?P<rule>.+))")
_TAG = re.compile(
    rf"\[(?:(?P<marks>{AMOUNT}) marks?|(?P<flag>bonus|judge)|tolerance (?P<tolerance>\S+)"
    r"|set aside: (?P<flaw>[^\]]+))\]"
)
# In front of a line of text that would otherwise be taken for one of the above.
_ESCAPE = "<!---->"
_COMMENT = re.compile(r"^<!--(?!-->).*?-->[ \t]*$", re.DOTALL | re.MULTILINE)


def as_markdown(reading: Reading) -> str:
    pieces = [_GUIDE, *(_comment(f"Doubt at {doubt}") for doubt in reading.doubts)]
    pieces += [_comment("\n".join(["Not asked:", *(each.shown for each in reading.left_out)]))] * bool(reading.left_out)
    pieces += [f"## Choice: {reading.name_of(rule)}" for rule in reading.choices]
    for shared in reading.shared:
        labels = ", ".join(reading.questions[each].label for each in shared.questions)
        pieces += [f"## For questions {labels}", _escaped(shared.text)] * bool(labels)
    for question in reading.questions:
        pieces += _written(question, 2)
    return "\n\n".join(filter(None, pieces)) + "\n"


def _written(item: Item, level: int) -> Iterator[str]:
    tags = {
        f"{item.marks or 0:.10g} marks": item.marks is not None,
        "bonus": item.bonus,
        "judge": item.needs_judge,
        f"tolerance {item.tolerance}": item.tolerance,
        f"set aside: {item.flaw.replace(']', ')')}": item.flaw,
    }
    title = f"Question {item.label}" if level == 2 else f"({item.label})"
    yield item.lead_in and f"{'#' * level} For the parts below\n\n{_escaped(item.lead_in)}"
    yield " ".join(["#" * level, title, *(f"[{tag}]" for tag, holds in tags.items() if holds)])
    yield _escaped(item.text)
    yield from (_section("Refers to", each) for each in item.quoted)
    yield from map(_section, ("Answer", "Solution", "Rubric"), (item.answer, item.solution, item.rubric))
    for part in item.parts:
        yield from _written(part, level + 1)
    yield item.closing and f"{'#' * (level + 1)} For every part\n\n{_escaped(item.closing)}"


def _section(name: str, text: str) -> str:
    return text and f"**{name}:** {_escaped(text)}"


def _escaped(text: str) -> str:
    return re.sub(r"(?m)^(?=##|<!--|\*\*[\w ]+:\*\*)", _ESCAPE, text)


def _comment(text: str) -> str:
    return f"<!-- {text.replace('-->', '- ->')} -->"


def read_saved(text: str) -> Document:
    blocks: list[Block] = []
    roles: list[BlockRole] = []
    # The blocks that open the latest question and its parts, and the labels that each shared text is for.
    path: list[int] = []
    reaches: dict[int, list[str]] = {}
    doubts = []
    for number, line in enumerate(_COMMENT.sub(lambda found: "\n" * found[0].count("\n"), text).split("\n"), 1):
        block = Block("", number, number)
        if found := _HEADING.fullmatch(line):
            depth = 0 if found["number"] else len(found["level"]) - 2
            if not found["number"] and not 0 < depth <= len(path):
                remedy = 'A part is "### (a)", and one of that "#### (i)".'
                raise PaperError(number, f"this part has no question above it. {remedy}")
            tags = {
                name: given for tag in _TAG.finditer(found["rest"]) for name, given in tag.groupdict().items() if given
            }
            role = BlockRole(
                ("question", "part", "subpart")[min(depth, 2)], path[depth - 1] if depth else None,
                amount_of(tags["marks"]) if "marks" in tags else None, label=found["number"] or found["part"],
                bonus="[bonus]" in line, needs_judge="[judge]" in line, flaw=tags.get("flaw", ""),
            )  # fmt: skip
            block = replace(block, text=_TAG.sub("", found["rest"]).strip(), tolerance=tags.get("tolerance", ""))
            path[depth:] = [len(blocks)]
        elif (found := _STEM.fullmatch(line)) and len(found[1]) - 2 <= len(path):
            role = BlockRole("text", path[len(found[1]) - 3])
        elif (found := _SECTION.fullmatch(line)) and path:
            role = BlockRole(_SECTIONS[found["name"]], path[-1])
            block = replace(block, text=found["rest"].removeprefix(_ESCAPE))
        elif found := _OUTSIDE.fullmatch(line):
            role, path = BlockRole("choice" if found["rule"] else "shared"), []
            block = replace(block, text=(found["rule"] or "").strip())
            reaches |= {len(blocks): re.split(r",\s*", found["labels"].strip())} if found["labels"] else {}
        elif blocks and roles[-1].kind != "choice" and not line.startswith("##"):
            longer = f"{blocks[-1].text}\n{line.removeprefix(_ESCAPE)}"
            blocks[-1] = replace(blocks[-1], text=longer, last_line=number if line else blocks[-1].last_line)
            continue
        elif line.strip():
            reason = "it is under no heading that the top of the file explains, and is not asked."
            role, block = BlockRole("unknown", doubt=reason), replace(block, text=line)
        else:
            continue
        blocks.append(block)
        roles.append(role)
    starts = {role.label: index for index, role in enumerate(roles) if role.kind == "question"}
    for index, labels in reaches.items():
        roles[index] = BlockRole("shared", reach=tuple(starts[each] for each in labels if each in starts))
        doubts += [Doubt.about(blocks[index], f"there is no question {each}.") for each in labels if each not in starts]
    return Document([replace(each, text=each.text.strip()) for each in blocks], roles, doubts=doubts)
