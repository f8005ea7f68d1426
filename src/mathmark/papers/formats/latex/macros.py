"""A paper's own commands and environments: how each is defined, and what a use of it stands for."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from mathmark.papers.formats.latex.tokens import Place, Stream, TexToken, Tokens, made, written

NO_VALUE = "-NoValue-"
STARRED = "-Starred-"


@dataclass(frozen=True, slots=True)
class Parameter:
    # As xparse has them: m for mandatory, o for optional, g for optional in braces, s for a star.
    kind: str = "m"
    default: Tokens | None = None
    # What \def wants in front of the argument, and what ends it.
    before: Tokens = field(default_factory=list)
    until: TexToken | None = None

    def read(self, stream: Stream, place: Place) -> Tokens:
        for token in self.before:
            stream.take(token.text)
        if self.kind == "s":
            return made(STARRED, place) if stream.take("*") else []
        if self.kind in ("o", "g"):
            given = stream.option() if self.kind == "o" else stream.group()
            return given if given is not None else made(NO_VALUE, place) if self.default is None else self.default
        return stream.until(self.until) if self.until else stream.argument()


@dataclass(frozen=True, slots=True)
class Macro:
    body: Tokens
    parameters: tuple[Parameter, ...] = ()
    # An environment's closing code.
    ending: Tokens = field(default_factory=list)

    def arguments(self, stream: Stream, place: Place) -> list[Tokens]:
        return [parameter.read(stream, place) for parameter in self.parameters]

    def uses(self, number: int) -> int:
        return sum(token.text == f"#{number}" for token in self.body)

    def is_internal(self) -> bool:
        """Written in TeX's own machinery, which would tell a model less than the command's name does."""
        machinery = ("csname", "expandafter", "aftergroup", "bgroup", "begin", "end")
        commands = (token.text[1:] for token in self.body + self.ending if token.kind not in ("begin", "end"))
        is_expl3 = re.search(r"\\\w+_\w+:[NnVx]", written(self.body))
        return bool(is_expl3) or any(name in machinery or ("@" in name and name != "@") for name in commands)


def filled(body: Tokens, arguments: list[Tokens], place: Place) -> Tokens:
    result: Tokens = []
    for token in body:
        if token.kind != "parameter":
            result.append(TexToken(token.kind, token.text.replace("\n", " "), token.name, place))
        elif token.text.startswith("##"):
            result.append(TexToken(token.kind, token.text[1:], "", place))
        elif 0 < int(token.text[1:]) <= len(arguments):
            result += arguments[int(token.text[1:]) - 1]
    return result


def _name(stream: Stream) -> str:
    return written(stream.argument()).strip().removeprefix("\\")


def _counted_parameters(stream: Stream) -> tuple[Parameter, ...]:
    count, default = written(stream.option()).strip(), stream.option()
    parameters = [Parameter()] * (int(count) if re.fullmatch("[0-9]", count) else 0)
    if parameters and default is not None:
        parameters[0] = Parameter("o", default)
    return tuple(parameters)


def _listed_parameters(stream: Stream) -> tuple[Parameter, ...]:
    listing, parameters = Stream(stream.argument()), []
    while letter := listing.argument():
        kind = letter[0].text
        if kind.isalpha():
            default = listing.argument() if kind in "OG" else None
            parameters.append(Parameter(kind.lower() if kind in "oOgGs" else "m", default))
    return tuple(parameters)


def _command(parameters_of: Callable[[Stream], tuple[Parameter, ...]]) -> Callable[[Stream, Place], tuple[str, Macro]]:
    def read(stream: Stream, _place: Place) -> tuple[str, Macro]:
        stream.take("*")
        name, parameters = _name(stream), parameters_of(stream)
        return name, Macro(stream.argument(), parameters)

    return read


def _environment(
    parameters_of: Callable[[Stream], tuple[Parameter, ...]],
) -> Callable[[Stream, Place], tuple[str, Macro]]:
    def read(stream: Stream, place: Place) -> tuple[str, Macro]:
        name, macro = _command(parameters_of)(stream, place)
        return name.removesuffix("*"), Macro(macro.body, macro.parameters, stream.argument())

    return read


def _environ(stream: Stream, place: Place) -> tuple[str, Macro]:
    r"""The environ package writes \BODY for the content, and an environment without it hides its content."""
    name, macro = _command(_counted_parameters)(stream, place)
    cut = next((index for index, token in enumerate(macro.body) if token.name == "BODY"), None)
    if cut is None:
        return name, Macro(made(r"\iffalse", place), macro.parameters, [*made(r"\fi", place), *macro.body])
    return name, Macro(macro.body[:cut], macro.parameters, macro.body[cut + 1 :])


def _primitive(stream: Stream, _place: Place) -> tuple[str, Macro]:
    name, pattern = _name(stream), []
    for token in stream:
        if token.kind == "open":
            stream.push([token])
            break
        if token.kind != "space":
            pattern.append(token)
    starts = [index for index, token in enumerate(pattern) if token.kind == "parameter"]
    parameters = []
    for number, index in enumerate(starts):
        before = pattern[starts[number - 1] + 2 if number else 0 : index]
        is_delimited = index + 1 < len(pattern) and index + 1 not in starts
        parameters.append(Parameter(before=before, until=pattern[index + 1] if is_delimited else None))
    return name, Macro(stream.argument(), tuple(parameters))


def _operator(stream: Stream, place: Place) -> tuple[str, Macro]:
    stream.take("*")
    return _name(stream), Macro(made(rf"\operatorname{{{written(stream.argument())}}}", place))


def _delimiters(stream: Stream, place: Place) -> tuple[str, Macro]:
    name, left, right = _name(stream), stream.argument(), stream.argument()
    return name, Macro([*left, *made("#3", place), *right], (Parameter("s"), Parameter("o"), Parameter()))


COMMAND_DEFINERS: dict[str, Callable[[Stream, Place], tuple[str, Macro]]] = {
    **dict.fromkeys(
        ("newcommand", "renewcommand", "providecommand", "DeclareRobustCommand", "newrobustcmd"),
        _command(_counted_parameters),
    ),
    **{f"{verb}DocumentCommand": _command(_listed_parameters) for verb in ("New", "Renew", "Provide", "Declare")},
    **dict.fromkeys(("def", "gdef", "edef", "xdef"), _primitive),
    "DeclareMathOperator": _operator,
    "DeclarePairedDelimiter": _delimiters,
}
ENVIRONMENT_DEFINERS: dict[str, Callable[[Stream, Place], tuple[str, Macro]]] = {
    **dict.fromkeys(("newenvironment", "renewenvironment"), _environment(_counted_parameters)),
    **{f"{verb}DocumentEnvironment": _environment(_listed_parameters) for verb in ("New", "Renew", "Declare")},
    **dict.fromkeys(("NewEnviron", "RenewEnviron"), _environ),
}
