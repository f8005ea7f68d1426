"""The many ways of writing each sign, function and letter, each mapped to one name."""

import unicodedata


def _by_spelling(table: dict[str, str]) -> dict[str, str]:
    return {spelling: name for name, spellings in table.items() for spelling in spellings.split()}


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


SIGNS = _by_spelling(
    {
        "-": "− – — ‐ ‑ ﹣",
        "*": r"\times \cdot \ast \bullet \cdotp × · ⋅ ∙ • ∗ ✕",
        "/": r"\div \slash ÷ ∕ ⁄",
        "^": "**",
        "+-": r"\pm ± +/-",
        "-+": r"\mp ∓",
        "=": r":= \coloneqq ==",
        "==": r"\equiv ≡",
        "~": r"\approx \simeq \sim \approxeq \doteq \cong ≈ ≃ ∼ ≅",
        "!=": r"\ne \neq ≠ =/=",
        "<": r"\lt",
        ">": r"\gt",
        "<=": r"\le \leq \leqslant \leqq ≤ ⩽ ≦",
        ">=": r"\ge \geq \geqslant \geqq ≥ ⩾ ≧",
        "in": r"\in ∈",
        "notin": r"\notin ∉",
        "=>": r"\Rightarrow \implies \Longrightarrow \therefore ⇒ ⟹ ∴",
        "->": r"\to \rightarrow \mapsto \longrightarrow → ↦",
        "union": r"\cup \bigcup \cupdot \sqcup ∪ ⋃",
        "intersection": r"\cap \bigcap ∩",
        "without": r"\setminus \backslash \smallsetminus ∖",
        "empty": r"\emptyset \varnothing \empty ∅ Ø",
        "%": r"\% \percent",
        "°": r"\degree \circ \textdegree º ˚ ∘",
        "$": r"\$ \textdollar",
        "£": r"\pounds",
        "€": r"\euro",
        "¥": r"\yen",
        "...": r"\ldots \cdots \dots \dotsc \dotsb … ⋯",
        "|": r"\vert \lvert \rvert \mid \| \Vert \lVert \rVert ∣",
        ":": r"\colon ∶",
        "'": r"\prime ′ ’",
        ",": "、",
        ".": "。",
        "(": r"\lparen",
        ")": r"\rparen",
        "[": r"\lbrack",
        "]": r"\rbrack",
        r"\{": r"\lbrace",
        r"\}": r"\rbrace",
        "⟨": r"\langle 〈",
        "⟩": r"\rangle 〉",
        "⌊": r"\lfloor",
        "⌋": r"\rfloor",
        "⌈": r"\lceil",
        "⌉": r"\rceil",
        "frac": r"\frac \dfrac \tfrac \cfrac \nicefrac \sfrac",
        "binom": r"\binom \dbinom \tbinom",
        "sqrt": r"\sqrt √",
        "overline": r"\overline \bar",
        "sum": r"\sum ∑",
        "prod": r"\prod ∏",
        "int": r"\int ∫",
        "lim": r"\lim",
        "angle": r"\angle \measuredangle ∠",
        "mod": r"\mod \bmod \pmod",
        "¬": r"\neg \lnot",
        "∃": r"\exists",
        "∝": r"\propto",
        "∤": r"\nmid",
        "⋆": r"\star",
        "⊕": r"\oplus",
        "⊗": r"\otimes",
        "⊆": r"\subseteq",
        "⊂": r"\subset",
        "⊥": r"\perp \bot",
        "⇔": r"\iff \Leftrightarrow \leftrightarrow \Longleftrightarrow ↔ ⟺",
        "over": r"\over",
        "choose": r"\choose",
    }
)

FUNCTIONS = _by_spelling(
    {
        **{name: name for name in words("sin cos tan cot sec csc sinh cosh tanh coth sech csch")},
        **{name: name for name in words("exp ln log lg gcd lcm min max abs floor ceil factorial det cis")},
        **{f"a{name}": f"a{name} arc{name}" for name in words("sin cos tan cot sec csc")},
        **{f"a{name}": f"a{name} ar{name} arc{name}" for name in words("sinh cosh tanh")},
        "sqrt": "sqrt",
        "cbrt": "cbrt",
        "binom": "binom binomial comb",
        "sign": "sgn",
        "re": "Re",
        "im": "Im",
    }
) | {"cosec": "csc", "tg": "tan", "ctg": "cot", "arctg": "atan", "ceiling": "ceil", "Abs": "abs"}

# These name a function only before a bracket or an order: Li is also a surname, and gamma a variable.
FUNCTIONS_IF_CALLED = _by_spelling(
    {
        **{name: f"{name} {name.title()}" for name in words("erf erfc erfi span")},
        **{name: name.title() for name in words("ei si ci chi")},
        "shi": "Shi shi",
        **{name: name for name in words("li besselj bessely besseli besselk ellipk ellipe digamma polygamma")},
        "gamma": r"\Gamma Γ Gamma gamma",
        "zeta": r"\zeta ζ zeta Zeta",
        "polylog": "Li polylog PolyLog",
        "lambertw": "LambertW lambertw",
        "clsin": "Cl",
        "airyai": "Ai",
        "sinh": "sh",
        "cosh": "ch",
    }
)

_GREEK = {
    unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda"): letter
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
_GREEK |= {name.title(): letter.upper() for name, letter in _GREEK.items() if letter in "γδθλξπσφψω"}
_GREEK |= {"hbar": "ℏ", "ell": "ℓ"}
GREEK_NAMES = frozenset(_GREEK)

LETTERS = _by_spelling({name: rf"\{name} \var{name} {letter}" for name, letter in _GREEK.items()}) | _by_spelling(
    {
        "infinity": r"\infty \infin ∞",
        "mu": "µ",
        "phi": "ϕ",
        "epsilon": "ϵ",
        "i": r"\imath",
        "P": r"\Pr",
        "T": r"\top \intercal",
        "aleph": r"\aleph ℵ",
        "d": r"\partial ∂",
        "odot": r"\odot",
        "nabla": r"\nabla ∇",
        "Reals": r"\R \Reals ℝ",
        "Integers": r"\Z ℤ",
        "Naturals": r"\N ℕ",
        "Rationals": r"\Q ℚ",
        "Complexes": "ℂ",
    }
)

RELATION_SIGNS = ("=", "!=", "<", "<=", ">", ">=", "~", "==", "in", "notin")
CURRENCIES = ("$", "£", "€", "¥", "₹")
NUMBER_SETS = {"R": "Reals", "Z": "Integers", "N": "Naturals", "Q": "Rationals", "C": "Complexes"}
WORDS = _by_spelling(
    {"or": r"\lor \vee ∨ 或", "and": r"\land \wedge \& ∧ 且 和", "for": r"\forall ∀", "angstrom": r"\AA Å \mathring{A}"}
)

# Commands whose braces hold prose rather than a product of letters.
TEXT_COMMANDS = words(
    r"\text \textbf \textit \textrm \textsf \texttt \textnormal \textup \mbox \hbox \emph \mathrm "
    r"\operatorname \unit \si"
)

# Commands that change only how things look.
DECORATIONS = words(
    r"\left \right \middle \big \Big \bigg \Bigg \bigl \bigr \Bigl \Bigr \biggl \biggr \Biggl \Biggr "
    r"\displaystyle \textstyle \scriptstyle \limits \nolimits \mathbf \mathit \mathsf \mathtt \mathcal \bm "
    r"\mathscr \mathfrak \boldsymbol \bold \bf \rm \it \vec \overrightarrow \hat \boxed \fbox \underline "
    r"\large \Large \small \hline \nonumber \noindent \( \) \[ \] \! $ ` " + '" “ ”'
)
SPACES = words(r"\, \; \: \> \quad \qquad \enspace \thinspace \space \newline ~")

# Letter runs of two or three characters are products of variables, except for these.
SHORT_WORDS = words(
    "an as at be by do he if in is it no of on or so to up we "
    "all and any are ate but buy can car cat cup day did dog egg end few for get got had has her him his how "
    "its let man may men new nor not now odd off old one our out own pay pen per put red row saw see set she "
    "six sum ten the too two use was way who why win won yes yet you boy box bag age ago job toy bus "
    "cm mm km kg mg ml mL ft yd lb lbs oz mph kph hr hrs rad deg mol sq gal rpm Hz kHz MHz eV keV MeV kJ kW "
    "kPa atm erg USD kgs kms cms yds yrs kmh kWh mpg tsp EUR GBP"
)


WORDS_OR_PRODUCTS = words("an as at be by he is it on to up we")
