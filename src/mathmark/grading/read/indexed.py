"""Lists that are given by a rule: 1, 3, ..., 9, or a formula "for k = 0, 1, 2"."""

from mathmark.grading.patterns import lazy
from mathmark.maths.exact import exact_value
from mathmark.maths.parser import parse
from mathmark.maths.tokens import Token
from mathmark.maths.tree import Group, Node, Symbol, integer

_MAX_LISTED = 200
_MAX_CLAUSE = 50
_LIST = r"-?\d{1,3}(?:,(?:-?\d{1,3}|\.\.\.))+"
_CLAUSE = lazy(
    rf"(?:[,;]|[,;]?(?:for|where|with|\())?(?P<index>[jklmnr])(?:=|in)\\?\{{?(?P<values>{_LIST})\\?\}}?\)?"
    r"|(?:[,;]|[,;]?(?:for|where|with|\())(?P<low>\d)<=(?P<bounded>[jklmnr])(?P<sign><=?)(?P<high>\d{1,2})\)?"
)


def without_dots(items: tuple[Node, ...]) -> tuple[Node, ...]:
    """1, 3, ..., 9 in full. After a single number the step is 1."""
    if len(items) < 3 or items[-2] != Symbol("..."):
        return items
    values = [exact_value(item) for item in (*items[:-2], items[-1])]
    *first, last = [int(value) for value in values if value is not None and value.denominator == 1] or [0]
    step = first[1] - first[0] if len(first) > 1 else 1
    if len(first) != len(items) - 2 or not step:
        return items
    progression = range(first[0], last + (1 if last > first[0] else -1), step)[:_MAX_LISTED]
    is_regular = list(progression[: len(first)]) == first and progression[-1] == last
    return tuple(map(integer, progression)) if is_regular else items


def split_index(tokens: list[Token]) -> tuple[list[Token], str, tuple[Node, ...]] | None:
    """The formula, its index and the index's values, if the answer ends by listing them."""
    texts = [token.text for token in tokens]
    if "," not in texts and "<=" not in texts:
        return None
    for start in range(max(2, len(texts) - _MAX_CLAUSE), len(texts) - 3):
        is_apart = tokens[start].kind != "letter" or tokens[start].spaced
        clause = _CLAUSE.fullmatch("".join(texts[start:])) if is_apart and texts[start][0] in ",;(fwjklmnr" else None
        if clause is None:
            continue
        index = clause["index"] or clause["bounded"]
        formula = texts[texts.index("=") + 1 : start] if "=" in texts[:start] else texts[:start]
        if index not in formula:
            return None
        if clause["bounded"]:
            last = int(clause["high"]) + (clause["sign"] == "<=")
            return tokens[:start], index, tuple(map(integer, range(int(clause["low"]), last)))
        listed = parse(clause["values"].replace(",", ", "))
        values = without_dots(listed.items) if isinstance(listed, Group) else ()
        return (tokens[:start], index, values) if values and Symbol("...") not in values else None
    return None
