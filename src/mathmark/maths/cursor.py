"""A position in a list of tokens."""

from collections.abc import Sequence

from mathmark.maths.spellings import RELATION_SIGNS
from mathmark.maths.tokens import Token
from mathmark.maths.tree import ParseError

END = Token("sign", "the end")
OPENERS = frozenset({"(", "[", "{", r"\{", "⟨", "⌊", "⌈"})
CLOSERS = frozenset({")", "]", "}", r"\}", "⟩", "⌋", "⌉"})


def depth_change(token: Token) -> int:
    """1 for a token that opens a bracket or environment, -1 for one that closes it."""
    if token.kind != "sign":
        return 0
    if token.text in OPENERS or token.text.startswith("begin "):
        return 1
    return -1 if token.text in CLOSERS or token.text == "end" else 0


class Cursor:
    def __init__(self, tokens: Sequence[Token]) -> None:
        # The ends let a reader look two tokens ahead from anywhere.
        self.tokens = [*tokens, END, END, END]
        self.position = 0
        self.has_divider = not {"|", ":"}.isdisjoint([token.text for token in tokens])

    def peek(self, ahead: int = 0) -> Token:
        return self.tokens[self.position + ahead]

    def take(self) -> Token:
        token = self.tokens[self.position]
        self.position += token is not END
        return token

    def at(self, *signs: str) -> bool:
        token = self.tokens[self.position]
        return token.text in signs and token.kind == "sign"

    def skip(self, *shape: str) -> list[Token]:
        """Take the next tokens if they have these texts, where `#` is any whole number and `?` any letter."""
        if self.tokens[self.position].text != shape[0] and shape[0] not in "#?":
            return []
        found = self.tokens[self.position : self.position + len(shape)]
        if len(found) < len(shape):
            return []
        for token, wanted in zip(found, shape, strict=True):
            is_whole = wanted == "#" and token.kind == "number" and token.text.isdigit()
            if not (is_whole or (token.kind == "letter" if wanted == "?" else token.text == wanted != "#")):
                return []
        self.position += len(shape)
        return found

    def expect(self, *signs: str) -> str:
        token = self.tokens[self.position]
        if token.text not in signs or token.kind != "sign":
            raise ParseError(f"expected '{signs[0]}' but found '{token.text}'")
        self.position += 1
        return token.text

    def split_digit(self) -> None:
        """Make the next digit a token of its own, as LaTeX does in \\frac12."""
        token = self.tokens[self.position]
        if token.kind == "number" and len(token.text) > 1 and token.text[:2].isdigit():
            pieces = [Token("number", token.text[0]), Token("number", token.text[1:])]
            self.tokens[self.position : self.position + 1] = pieces

    def script(self) -> str:
        """The text of a subscript: one token, or all that a pair of brackets holds."""
        if not self.at("{", "("):
            return self.take().text
        start, depth = self.position, 0
        while (token := self.take()) is not END:
            depth += depth_change(token)
            if depth == 0:
                inside = self.tokens[start + 1 : self.position - 1]
                return "".join(part.text for part in inside if part.text not in "{}")
        raise ParseError("a subscript is not closed")

    def mark_such_that(self, is_set: bool) -> bool:
        """Rename the bar or colon of a set-builder, so that it is read as neither modulus nor ratio."""
        if not self.has_divider or self.at("|") or not (is_set or self.peek().kind == "letter" or self.at("(")):
            return False
        depth, divider = 0, 0
        for index in range(self.position, min(len(self.tokens), self.position + 60)):
            token = self.tokens[index]
            depth += depth_change(token)
            if depth < 0:
                break
            if depth == 0 and not divider and token.text in ("|", ":"):
                divider = index
            elif divider and token.text in RELATION_SIGNS:
                self.tokens[divider] = Token("sign", "such that")
                return True
        return False
