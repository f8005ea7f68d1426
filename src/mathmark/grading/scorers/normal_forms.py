"""The string normalisations of the MATH paper (Hendrycks et al.) and of Minerva (Lewkowycz et al.).

They keep those rules' quirks on purpose, since their job is to reproduce published numbers.
"""

import re

_HENDRYCKS_EDITS = (
    (r"\n|\\!", ""),
    (r"\\\\", r"\\"),
    (r"[td]frac", "frac"),
    (r"\\left|\\right|\^\{\\circ\}|\^\\circ|\\\$", ""),
    (r"\\text\{ .*", ""),
    (r"\\%", ""),
    (r"(^|[ {])\.", r"\g<1>0."),
    (r"^[^=]{0,2}=(?=[^=]*$)", ""),
    (r"\\sqrt([^{])", r"\\sqrt{\1}"),
    (r" ", ""),
    (r"\\frac([^{])([^{])", r"\\frac{\1}{\2}"),
    (r"\\frac([^{])(?=\{)", r"\\frac{\1}"),
    (r"^0\.5$", "1/2"),
    (r"^(0|-?[1-9]\d*)/(0|-?[1-9]\d*)$", r"\\frac{\1}{\2}"),
)
_MINERVA_UNITS = (
    "square|ways|integers|dollars|mph|inches|ft|hours|km|units|sue|points|feet|minutes|digits|cents|degrees"
    "|cm|gm|pounds|meters|meals|edges|students|childrentickets|multiples"
)
_MINERVA_EDITS = (
    (r"(?s)^.*=", ""),
    (r"an? ", ""),
    (r"\.\$", "$"),
    (r"\\\$|\\? ", ""),
    (r"mbox", "text"),
    (r",?\\text\{and\}", ","),
    (rf"(\\[A-Za-z]+)|{_MINERVA_UNITS}", r"\1"),
    (r"\\text\{(?:m?\}\^[23]|(?:m|s|\.|\ns?)?\})", ""),
    (r'\\l?dots|\\mathrm\{th\}|\^\\circ|\^\{\\circ\}|\\;|,\\!|\{,\}|"', ""),
    (r"^[^$\n]*\$([^$\n]*)\$.*", r"\1"),
    (r"\\(?:text|textbf|overline)\{([^}\n]*)\}", r"\1"),
    (r"\\boxed\{(.*)\}", r"\1"),
    (r"frac([^{])(.)", r"frac{\1}{\2}"),
    (r"sqrt(\[[^\]]*\])?([^{\[])", r"sqrt\1{\2}"),
    (r"\$", ""),
)


def _edited(text: str, edits: tuple[tuple[str, str], ...]) -> str:
    for pattern, replacement in edits:
        text = re.sub(pattern, replacement, text)
    return text


def hendrycks_form(answer: str) -> str:
    return _edited(answer, _HENDRYCKS_EDITS)


def minerva_form(answer: str) -> str:
    answer = _edited(answer, _MINERVA_EDITS)
    digits = answer.replace(",", "")
    return digits if digits.isdigit() else answer
