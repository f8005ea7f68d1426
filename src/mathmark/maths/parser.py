"""Parse mathematics into a tree. The text is only ever data: nothing in it is run.

Conventions: `1/2x` is (1/2)x, `2^10` has the exponent 10, `\\sin 2x` is sin(2x), `4 3/5` and `4\\frac35` are
mixed numbers, currency signs are dropped, and a letter before brackets is a factor unless it looks like a
function (`f(x+1)`, `P(x)`, `u(1, 2)`). Words other than "and" and "or" are not mathematics: to read
"3 apples + 2 apples", drop the word tokens and call `parse_tokens`.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache

from mathmark.maths.cursor import CLOSERS, END, OPENERS
from mathmark.maths.literals import COUNTING, read_counting, read_literal, read_number
from mathmark.maths.operators import OperatorReader
from mathmark.maths.special import INDEXED, SPECIAL_FUNCTIONS
from mathmark.maths.spellings import CURRENCIES, RELATION_SIGNS
from mathmark.maths.tokens import Token, tokenize
from mathmark.maths.tree import (
    CONSTANTS,
    ORDERS,
    Call,
    DepthError,
    Group,
    Matrix,
    Node,
    Number,
    ParseError,
    Relation,
    Symbol,
    call,
    integer,
    variables,
)

_OR, _AND, _RELATION, _SET, _RATIO, _SUM, _PRODUCT = range(1, 8)
_BINDING = {
    **dict.fromkeys(RELATION_SIGNS, _RELATION),
    **dict.fromkeys(("union", "intersection", "without"), _SET),
    **dict.fromkeys((":", "mod", "over", "choose"), _RATIO),
    **dict.fromkeys(("+", "-", "+-", "-+"), _SUM),
    **dict.fromkeys(("*", "/"), _PRODUCT),
}
_CONNECTIVES = {"or": _OR, "and": _AND}
_OPERATIONS = {"*": "mul", "/": "div", "over": "div", ":": "ratio", "choose": "binom"}
_ASSOCIATIVE = ("add", "mul", "ratio", "union", "intersection", "and", "or")
_PREFIXES = {"-": "neg", "+-": "plus_minus", "-+": "minus_plus"}
_FACTOR_SIGNS = OPENERS | {"frac", "binom", "sqrt", "overline", "sum", "prod", "int", "lim", "..."}
_FENCES = {"⌊": ("⌋", "floor"), "⌈": ("⌉", "ceil"), "|": ("|", "abs")}
_CLOSERS_OF = {"{": ("}",), r"\{": (r"\}",), "⟨": ("⟩",)}
_BRACKETS = {"{": "{}", r"\{": "{}", "⟨": "<>"}
_INVERTIBLE = ("sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh")
_SIGNED = frozenset({"+", *CURRENCIES, *_PREFIXES})
_SUFFIXES = frozenset({"^", "°", "!", "%"})
# How tightly each sign binds, where that is the same whatever stands around it.
_SETTLED = _BINDING | dict.fromkeys((*CLOSERS, ",", END.text), 0) | dict.fromkeys(_FACTOR_SIGNS - {"("}, _PRODUCT)
# Before one of these a number or a letter is a whole atom, as most are.
_AFTER_ATOM = frozenset({*CLOSERS, *RELATION_SIGNS, "+", "-", "*", ",", END.text})
_VARIADIC = ("gcd", "lcm", "min", "max", "span")
_ATOMS: dict[str, Callable[[str], Node]] = {"number": read_number, "letter": lru_cache(maxsize=256)(Symbol)}
# Between a letter and a bracket, this settles that the letter is a function.
APPLIED_TO = Token("sign", "applied to")


def parse(text: str) -> Node:
    """Raises ParseError for text that isn't mathematics, and LimitError for text too long or deep."""
    return parse_tokens(tokenize(text))


def parse_tokens(tokens: Sequence[Token]) -> Node:
    parser = _Parser(tokens)
    try:
        node = _bare(parser.items())
    except RecursionError:
        raise DepthError from None
    if parser.peek() is not END:
        raise ParseError(f"unexpected '{parser.peek().text}'")
    return node


def _bare(items: tuple[Node, ...]) -> Node:
    return items[0] if len(items) == 1 else Group("", items)


def _matrix(rows: list[list[Node]]) -> Matrix:
    if len({len(row) for row in rows}) != 1:
        raise ParseError("the rows of a matrix differ in length")
    return Matrix(tuple(map(tuple, rows)))


def _join(name: str, left: Node, right: Node) -> Call:
    if type(left) is Call and left.name == name and name in _ASSOCIATIVE:
        return Call(name, (*left.args, right))
    return Call(name, (left, right))


class _Parser(OperatorReader):
    open_bars = 0

    def items(self) -> tuple[Node, ...]:
        found = [self.expression()]
        while self.at(",", ";"):
            self.position += 1
            found.append(self.expression())
        return tuple(found)

    def rows(self) -> tuple[Node, ...]:
        """Items, or one matrix where semicolons divide them into rows, as in [1, 2; 3, 4]."""
        rows = [[self.expression()]]
        while self.at(",", ";"):
            if self.take().text == ";":
                rows.append([])
            rows[-1].append(self.expression())
        if len(rows) > 1 and len(rows[0]) > 1:
            return (_matrix(rows),)
        return tuple(item for row in rows for item in row)

    def expression(self, looser_than: int = 0) -> Node:
        left = self.signed() if self.tokens[self.position].text in _SIGNED else self.factor()
        while (binding := self.binding()) > looser_than:
            sign = self.tokens[self.position].text
            if binding == _SUM:
                self.position += 1
                term = self.expression(_SUM)
                left = _join("add", left, term if sign == "+" else Call(_PREFIXES[sign], (term,)))
            elif binding == _RELATION:
                left = self.relation(left)
            elif sign == "angle":
                self.position += 1
                left = _join("mul", left, call("exp", call("mul", Symbol("i"), self.term())))
            elif sign not in _BINDING and self.starts_factor():
                left = _join("mul", left, self.factor())
            else:
                self.position += 1
                left = _join(_OPERATIONS.get(sign, sign), left, self.expression(binding))
        return left

    def term(self) -> Node:
        return self.expression(_SUM)

    def binding(self) -> int:
        token = self.tokens[self.position]
        if token.kind != "sign":
            return _CONNECTIVES.get(token.text, 0) if token.kind == "word" else _PRODUCT
        if token.text in _SETTLED:
            return _SETTLED[token.text]
        if self.at("(") and self.peek(1).text == "mod":
            # Read a (mod n) as a mod n.
            self.tokens[self.position : self.position + 2] = self.peek(1), self.peek()
            return _RATIO
        return _PRODUCT if self.starts_factor() else _BINDING.get(token.text, 0)

    def starts_factor(self) -> bool:
        token = self.tokens[self.position]
        if token.kind == "sign":
            opens_bar = token.text == "|" and not self.open_bars
            if token.text == "angle":
                # The argument of a complex number, as against the name of an angle.
                return self.peek(1).kind != "letter" or not self.peek(1).text.isupper()
            return token.text in _FACTOR_SIGNS or opens_bar or token.text.startswith("begin ")
        return token.kind != "word"

    def relation(self, first: Node) -> Relation:
        sides, signs = [first], []
        while self.at(*RELATION_SIGNS):
            signs.append(self.take().text)
            sides.append(self.expression(_RELATION))
        return Relation(tuple(sides), tuple(signs))

    def signed(self) -> Node:
        """A factor with its signs."""
        token = self.tokens[self.position]
        if token.text not in _SIGNED or token.kind != "sign":
            return self.factor()
        self.position += 1
        return call(_PREFIXES[token.text], self.signed()) if token.text in _PREFIXES else self.signed()

    def factor(self) -> Node:
        token, following = self.tokens[self.position], self.tokens[self.position + 1]
        if following.text in _AFTER_ATOM and token.kind in _ATOMS:
            self.position += 1
            return _ATOMS[token.kind](token.text)
        node = self.atom()
        return self.suffixed(node) if self.tokens[self.position].text in _SUFFIXES else node

    def suffixed(self, node: Node) -> Node:
        while (sign := self.tokens[self.position]).text in _SUFFIXES and sign.kind == "sign":
            if sign.text == "^" and "°" not in (self.peek(1).text, self.peek(2).text):
                self.position += 1
                exponent = self.exponent()
                if isinstance(node, Symbol) and self.skip("_"):
                    node = Symbol(f"{node.name}_{self.script()}")
                node = Call("pow", (node, exponent))
            elif self.skip("°") or self.skip("^", "°") or self.skip("^", "{", "°", "}"):
                node = self.angle(node)
            elif self.skip("^"):
                node = call("pow", node, self.exponent())
            elif self.at("%") and self.peek().spaced and self.peek(1).kind == "number":
                self.tokens[self.position] = Token("sign", "mod")
            elif self.skip("%"):
                node = call("percent", node)
            else:
                self.take()
                node = call("double_factorial" if self.skip("!") else "factorial", node)
        return node

    def angle(self, degrees: Node) -> Node:
        for parts in (60, 3600):
            if found := self.skip("#", "'") or self.skip("#", "^", "{", "'", "}"):
                degrees = _join("add", degrees, call("div", read_number(found[0].text), integer(parts)))
                self.skip("'")
        return call("degrees", degrees)

    def exponent(self) -> Node:
        if self.at("-", "+"):
            return call("neg", self.exponent()) if self.take().text == "-" else self.exponent()
        node = self.argument()
        if self.at("^") and "°" not in (self.peek(1).text, self.peek(2).text):
            self.take()
            return call("pow", node, self.exponent())
        return node

    def argument(self) -> Node:
        """What a command takes: one group or one token."""
        token, inside, closer = self.tokens[self.position : self.position + 3]
        if token.kind in _ATOMS:
            self.position += 1
            return _ATOMS[token.kind](token.text)
        if token.text == "{" and closer.text == "}" and inside.kind in _ATOMS:
            self.position += 3
            return _ATOMS[inside.kind](inside.text)
        return self.atom()

    def two_arguments(self, name: str) -> Node:
        self.split_digit()
        first = self.argument()
        self.split_digit()
        return Call(name, (first, self.argument()))

    def atom(self) -> Node:
        token, second, third = self.tokens[self.position : self.position + 3]
        if "d" in (token.text, second.text, third.text) and (derivative := self.derivative()):
            return derivative
        self.position += token is not END
        if token.kind == "number":
            return read_literal(token.text, self)
        if token.kind == "letter":
            return self.letter(token.text)
        if token.kind == "function":
            return self.function(token.text)
        if token.kind == "word":
            raise ParseError(f"'{token.text}' is a word, not mathematics")
        if token.text in _FENCES:
            return self.fenced(token.text)
        return self.bracketed(token.text) if token.text in OPENERS else self.command(token.text)

    def command(self, name: str) -> Node:
        match name:
            case "frac" | "binom":
                return self.two_arguments("div" if name == "frac" else name)
            case "sqrt":
                index = self.atom() if self.at("[") else integer(2)
                return call("root", call("neg", self.argument()) if self.skip("-") else self.radicand(), index)
            case "overline":
                return call("conjugate", self.argument())
            case "sum" | "prod":
                return self.series(name)
            case "int":
                return self.integral()
            case "lim":
                return self.limit()
            case "empty":
                return Group("{}", ())
            case "...":
                return Symbol(name)
        if name.startswith("begin ") and name.endswith(("matrix", "array")):
            return call("det", self.matrix()) if name == "begin vmatrix" else self.matrix()
        raise ParseError(f"unexpected '{name}'")

    def radicand(self) -> Node:
        return self.atom() if self.peek().kind == "letter" and self.peek(1).text == "_" else self.argument()

    def letter(self, name: str) -> Node:
        if name in COUNTING and (counted := read_counting(COUNTING[name], self, self.argument)):
            return counted
        while self.at("_", "'") or (self.peek(2).text == "'" and self.skip("^", "{", "'", "}")):
            name += f"_{self.script()}" if self.skip("_") else "'"
            self.skip("'")
        if self.at("^") and any(self.skip("^", star) or self.skip("^", "{", star, "}") for star in "*⋆"):
            name += "_star"
        if self.at(APPLIED_TO.text):
            self.take()
            return call("apply", Symbol(name), *self.parenthesised())
        if not self.at("(") or name in CONSTANTS:
            return Symbol(name)
        if name in ORDERS:
            args = self.parenthesised()
            is_order = len(args) == 1 and variables(args[0])
            return Call(ORDERS[name], args) if is_order else call("apply", Symbol(name), *args)
        has_commas = self.peek(2).text == "," or (name in ("C", "N") and self.peek(3).text == ",")
        if name[0] in "fg" or has_commas or (self.peek(2).text == ")" and self.peek(1).text != name):
            args = self.parenthesised()
            if name in ("C", "P") and len(args) == 2 and all(isinstance(arg, Number) for arg in args):
                return Call(COUNTING[name], args)
            return Call("binom", args) if name == "C" and len(args) == 2 else call("apply", Symbol(name), *args)
        return Symbol(name)

    def parenthesised(self) -> tuple[Node, ...]:
        self.take()
        outer_bars, self.open_bars = self.open_bars, 0
        items = self.items()
        self.open_bars = outer_bars
        self.expect(")", "]", "}", r"\}", "⟩")
        return items

    def special_function(self, name: str) -> Node:
        primes = 0
        while found := self.skip("'") or self.skip("^", "{", "'", "}") or self.skip("^", "{", "'", "'", "}"):
            primes += sum(token.text == "'" for token in found)
        scripts = self.scripts()
        if name == "polygamma" and not scripts.get("_"):
            scripts = {"_": scripts.get("^") or integer(primes)}
        elif primes or ("_" in scripts and name not in INDEXED):
            raise ParseError(f"{name} takes no such script")
        orders = [scripts.pop(sign) for sign in ("_^" if name == "laguerre" else "_") if sign in scripts]
        args = (*orders, *(self.parenthesised() if self.at("(", "[") else (self.argument(),)))
        other = {("gamma", 2): "upper_gamma", ("polylog", 1): "li", ("dirichlet_beta", 2): "beta"}
        node = Call(other.get((name, len(args)), name), args)
        return call("pow", node, scripts["^"]) if scripts else node

    def function(self, name: str) -> Node:
        if name in SPECIAL_FUNCTIONS or name == "gamma":
            return self.special_function(name)
        base = (self.argument(),) if name == "log" and self.skip("_") else ()
        if name == "log" and self.peek(1).text == "(" and (found := self.skip("10") or self.skip("2")):
            base = (read_number(found[0].text),)
        power = self.exponent() if self.skip("^") else None
        if power == integer(-1) and name in _INVERTIBLE:
            name, power = f"a{name}", None
        if self.at("(", "[") or (name in _VARIADIC and self.at(r"\{", "{", "⟨")):
            args = self.parenthesised()
        else:
            args = (self.argument() if name in ("sqrt", "cbrt") else self.unbracketed_argument(),)
        counts = {"binom": (2,), "log": (1, 2 - len(base))}.get(name, (1,))
        if name not in _VARIADIC and len(args) not in counts:
            raise ParseError(f"{name} takes {counts[0]} argument(s), not {len(args)}")
        if name in ("sqrt", "cbrt"):
            name, base = "root", (integer(2 if name == "sqrt" else 3),)
        node = call("exp", call("mul", Symbol("i"), *args)) if name == "cis" else Call(name, args + base)
        return node if power is None else call("pow", node, power)

    def unbracketed_argument(self) -> Node:
        is_closed = self.at("{", "|")
        node = self.signed()
        while not is_closed and (self.peek().kind == "letter" or self.at("frac", "sqrt")):
            node = _join("mul", node, self.factor())
        return node

    def fenced(self, opener: str) -> Node:
        closer, name = _FENCES[opener]
        self.open_bars += opener == "|"
        inside = self.expression()
        self.open_bars -= opener == "|"
        self.expect(closer)
        return call(name, inside)

    def bracketed(self, opener: str) -> Node:
        closers = _CLOSERS_OF.get(opener, (")", "]"))
        if "{" in opener and self.skip(closers[0]):
            return Group("{}", ())
        is_builder = "{" in opener and self.mark_such_that(opener != "{")
        outer_bars, self.open_bars = self.open_bars, 0
        items = self.rows() if opener == "[" else self.items()
        if is_builder:
            self.expect("such that")
            items = (call("set_builder", _bare(items), Call("and", self.items())),)
        self.open_bars = outer_bars
        closer = self.expect(*closers)
        brackets = _BRACKETS.get(opener) or opener + closer
        if len(items) > 1 or (opener == r"\{" and not is_builder):
            return Group(brackets, items)
        if brackets in ("(]", "[)"):
            raise ParseError("brackets do not match")
        return items[0]

    def matrix(self) -> Matrix:
        rows = []
        while not self.skip("end"):
            row = [self.expression()]
            while self.skip("&"):
                row.append(self.expression())
            rows.append(row)
            if not self.at("end"):
                self.expect("\\\\")
        return _matrix(rows)
