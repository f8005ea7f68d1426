"""A problem's pictures: found in its text and cells, checked, and stored once under their checksums."""

import base64
import hashlib
import io
import re
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from mathmark.files.atomic import published
from mathmark.files.folders import Folder
from mathmark.files.notices import Notices

# What every provider takes.
MAX_BYTES = 5_000_000
MAX_SIDE = 8_000
MAX_A_PROBLEM = 20
MEDIA_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".webp": "image/webp"}

_SIGNATURES = {".png": rb"\x89PNG\r\n\x1a\n", ".jpg": rb"\xff\xd8\xff", ".webp": rb"(?s)RIFF....WEBP"}
_CONVERTED = ("GIF", "BMP", "TIFF")
_IN_TEXT = re.compile(
    r"\\includegraphics\*?(?:\[[^\]]{0,200}\])?\{(?P<latex>[^{}]{1,500})\}"
    r"|!\[(?P<about>[^\]\n]{0,500})\]\(<?(?P<markdown>[^()<>\n\"]+?)>?(?: +\"[^\"\n]*\")?\)"
    r"|<img\s[^<>]{0,300}?src=[\"'](?P<html>[^\"'<>]+)[\"'][^<>]{0,300}>"
)
_LABEL = re.compile(r"\[Picture \d+(?:: [^\]\n]*)?\]")
_BASE64 = re.compile(r"(?:data:image/[\w.+-]+;base64,|(?=iVBORw0KGgo|/9j/))([A-Za-z0-9+/=\s]{20,})")
_REMEDY = "Mend that, or ask without pictures by --strip-diagrams."


class UnusablePicture(Exception):
    """Why a picture cannot be sent."""


@dataclass(slots=True)
class Shown:
    """A problem's texts with a label in place of each picture, and the pictures' stored names."""

    texts: list[str]
    names: list[str] = field(default_factory=list)
    # Of the pictures that could not be had: each one's name in the file, and why.
    faults: dict[str, str] = field(default_factory=dict)
    # Those among them that a table's cells name, and that may be all that tells two rows apart.
    missing: str = ""


class Pictures:
    def __init__(
        self, store: Path, folder: Folder, notices: Notices, attached: Mapping[str, bytes] | None = None
    ) -> None:
        self._store, self._folder, self._notices, self._attached = store, folder, notices, attached or {}
        self._named: dict[str, str] = {}
        # The problems that lack a picture, by id, and what to do about it.
        self.unfit: dict[str, str] = {}

    def shown(self, texts: Sequence[str], cells: Sequence[Any], row: int) -> Shown:
        """`cells` are pictures from a table's columns: their bytes, or their names."""
        shown = Shown([])

        def number(picture: bytes | str) -> int | None:
            try:
                name = self._keep(picture, row) if isinstance(picture, bytes) else self._by_name(picture, row)
            except UnusablePicture as fault:
                shown.faults["a picture in the file" if isinstance(picture, bytes) else picture[:100]] = str(fault)
                return None
            shown.names += [name] * (name not in shown.names)
            return shown.names.index(name) + 1

        def label(found: re.Match[str]) -> str:
            place = number(found["latex"] or found["markdown"] or found["html"])
            return found[0] if place is None else f"[Picture {place}{': ' + found['about'] if found['about'] else ''}]"

        for cell in cells:
            number(cell)
        shown.missing = " ".join(shown.faults)
        shown.texts = [_IN_TEXT.sub(label, text) if may_show_pictures(text) else text for text in texts]
        if len(shown.names) > MAX_A_PROBLEM:
            shown.faults[f"picture {MAX_A_PROBLEM + 1}"] = f"a problem can have at most {MAX_A_PROBLEM}"
        return shown

    def copied(self, text: str, folder: Path) -> str:
        """The text, for a file beside `folder`, into which its pictures are copied. Any that is lacking stays named."""

        def link(found: re.Match[str]) -> str:
            try:
                kept = self._store / self._by_name(found["latex"] or found["markdown"] or found["html"], 0)
            except UnusablePicture:
                return found[0]
            copy = keep_picture(kept.read_bytes(), kept.suffix, folder)
            return f"![{found['about'] or ''}]({quote(folder.name)}/{copy.name})"

        return _IN_TEXT.sub(link, text)

    def note_faults(self, shown: Shown, problem_id: str, row: int) -> None:
        for name, fault in shown.faults.items():
            self._notices.add(f"a picture cannot be sent, since {fault}. {_REMEDY}", row, name)
            self.unfit[problem_id] = f"its picture {name!r} cannot be sent, since {fault}. {_REMEDY}"

    def _by_name(self, name: str, row: int) -> str:
        if embedded := decoded(name):
            return self._keep(embedded, row)
        if name not in self._named:
            self._named[name] = self._keep(self._read(name), row)
        return self._named[name]

    def _read(self, name: str) -> bytes:
        for spelling in _spellings(name):
            if spelling in self._attached:
                return self._attached[spelling]
            if path := self._folder.find(spelling):
                return path.read_bytes()
        raise UnusablePicture(self._folder.why_not(name))

    def _keep(self, content: bytes, row: int) -> str:
        content, suffix = _sendable(content)
        if len(content) > MAX_BYTES:
            raise UnusablePicture(f"it is larger than {MAX_BYTES // 1_000_000} MB")
        size = size_of(io.BytesIO(content))
        if size is None:
            self._notices.add("a picture seems to be damaged. It is sent as it is, and a model may refuse it.", row)
        elif max(size) > MAX_SIDE:
            raise UnusablePicture(f"it is more than {MAX_SIDE:,} pixels wide or high")
        return keep_picture(content, suffix, self._store).name


def keep_picture(content: bytes, suffix: str, store: Path) -> Path:
    path = store / f"{hashlib.sha256(content).hexdigest()}{suffix}"
    if not path.exists() or path.read_bytes() != content:
        with published(path) as temporary:
            temporary.write_bytes(content)
    return path


def size_of(file: Path | io.BytesIO) -> tuple[int, int] | None:
    """Width and height, from the header alone; None if that is damaged."""
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file, formats=("PNG", "JPEG", "WEBP")) as picture:
            return picture.size
    except Image.DecompressionBombError:
        return MAX_SIDE + 1, MAX_SIDE + 1
    except (OSError, ValueError, SyntaxError):
        return None


def may_show_pictures(text: str) -> bool:
    return "![" in text or "\\includegraphics" in text or "<img" in text


def find_pictures_in(text: str, folder: Folder) -> int:
    """Look in `folder` for each picture that a text names, and count the names."""
    names = [found["latex"] or found["markdown"] or found["html"] for found in _IN_TEXT.finditer(text)]
    for name in names:
        find_picture(name, folder)
    return len(names)


def find_picture(name: str, folder: Folder) -> None:
    next(filter(folder.find, _spellings(name)), None)


def without_pictures(text: str, stand_in: str = "") -> str:
    """Without its pictures, or the labels that stand for them."""
    return _LABEL.sub(stand_in, _IN_TEXT.sub(stand_in, text))


def decoded(text: str) -> bytes | None:
    if text.startswith(("data:image/", "iVBORw0KGgo", "/9j/")) and (found := _BASE64.fullmatch(unquote(text))):
        with suppress(ValueError):
            return base64.b64decode(found[1])
    return None


def _spellings(name: str) -> list[str]:
    bare = unquote(name).partition("?")[0].strip()
    return [name, bare, *(f"{bare}{suffix}" for suffix in (".png", ".jpg", ".pdf") if not Path(bare).suffix)]


def _sendable(content: bytes) -> tuple[bytes, str]:
    for suffix, signature in _SIGNATURES.items():
        if re.match(signature, content):
            return content, suffix
    if content.startswith(b"%PDF"):
        from mathmark.files.pdfs import UnreadablePdf, page_pictures

        try:
            return next(page_pictures(content))
        except UnreadablePdf as fault:
            raise UnusablePicture(str(fault)) from None
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(content), formats=_CONVERTED) as picture:
            if max(picture.size) > MAX_SIDE:
                raise UnusablePicture(f"it is more than {MAX_SIDE:,} pixels wide or high")
            picture.convert("RGBA").save(png := io.BytesIO(), "PNG")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise UnusablePicture("it is not a PNG, JPEG, WebP, GIF, BMP, TIFF or PDF file") from None
    return png.getvalue(), ".png"
