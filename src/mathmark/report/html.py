"""Write the report: one HTML file that needs no network."""

import base64
import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from jinja2 import ChoiceLoader, Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from mathmark.files.atomic import output_file
from mathmark.report.content import Section
from mathmark.report.embedded import embedded_replies, script_json
from mathmark.report.libraries import library
from mathmark.report.outline import build_sections
from mathmark.report.source import Source

BROWSER_SCRIPTS = ("maths.js", "reply.js", "browser.js")
STYLES = ("report.css", "browser.css")


def write_report(source: Source, out: Path) -> Path:
    """`source` is one that `opened` gave."""
    with TemporaryFile() as spool:
        sections, browser = build_sections(source), embedded_replies(source, spool)
        specs = figure_specs(sections)
        names = ["page.js", "charts.js", *((*BROWSER_SCRIPTS, "embedded.js") if browser else ()), "report.js"]
        scripts = ([library("vega")] if specs else []) + list(map(static_text, names))
        write_page(source, out, "report.html", scripts, STYLES, sections=sections, specs=specs, browser=browser)
    return out


def write_page(
    source: Source, out: Path, template: str, scripts: Sequence[str], styles: Sequence[str], **values: Any
) -> None:
    """The template may also hold the `typesetter`, as text for one of the scripts to start."""
    typesetter = library("mathjax")
    page = (
        templates()
        .get_template(template)
        .generate(
            source=source,
            style=Markup("".join(map(static_text, styles))),
            scripts=list(map(Markup, scripts)),
            typesetter=Markup(typesetter),
            script_hashes=" ".join(map(policy_hash, [*scripts, typesetter])),
            **values,
        )
    )
    with output_file(out) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        file.writelines(map(source.redacted, page))


def figure_specs(sections: Sequence[Section]) -> dict[str, Any]:
    return {figure.name: figure.spec for section in sections for figure in section.figures if figure.on_page}


def templates(*packages: str) -> Environment:
    """The templates of these packages, and the report's."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in (*packages, "mathmark.report")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # Compiling the templates takes a fifth of a small report's time. Jinja refuses a folder that others can write to.
    with suppress(RuntimeError):
        environment.bytecode_cache = FileSystemBytecodeCache(pattern="mathmark-%s.cache")
    environment.filters |= {"script_json": lambda value: Markup(script_json(value)), "prose": _prose}
    return environment


def static_text(name: str, package: str = "mathmark.report") -> str:
    return files(package).joinpath(f"static/{name}").read_text(encoding="utf-8")


def policy_hash(script: str) -> str:
    """The page's content security policy lets these scripts run and no other."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


def _prose(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))
