"""The password of `mathmark serve`, kept where the user's other commands find it and nobody else can."""

import html
import os
import secrets
import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlsplit


def new_password() -> str:
    """In the form of Prefect's auth string."""
    return f"mathmark:{secrets.token_urlsafe(24)}"


@dataclass(frozen=True)
class SignIn:
    password: str
    password_file: Path
    # The address that signs a browser in, and a file that leads there, for where the password must not show.
    link: str
    page: Path


@contextmanager
def saved_password(port: int) -> Iterator[SignIn]:
    """Each start has a new one, so that one which a client sent to a later owner of the port is worth nothing."""
    password = os.environ.get("PREFECT_SERVER_API_AUTH_STRING") or new_password()
    folder = _folder(port)
    link = f"http://127.0.0.1:{port}/sign-in#{quote(password, ':')}"
    sign_in = SignIn(password, folder / "password", link, folder / "sign-in.html")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(0o700, parents=True)
    try:
        page = f'<!doctype html><meta http-equiv="refresh" content="0;url={html.escape(link)}">'
        for path, text in ((sign_in.password_file, password), (sign_in.page, page)):
            path.touch(0o600)
            path.write_text(text, encoding="utf-8")
        yield sign_in
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def password_for(api_url: str) -> str | None:
    """That of this user's `mathmark serve`, if the address is one's."""
    address = urlsplit(api_url)
    if address.hostname in ("127.0.0.1", "localhost"):
        with suppress(OSError):
            return (_folder(address.port or 80) / "password").read_text(encoding="utf-8")
    return None


def _folder(port: int) -> Path:
    """Not in mathmark's home, since `notify` is run from anywhere. A cluster's hosts share the user's folder."""
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
    return state.resolve() / "mathmark" / f"serve-{socket.gethostname()}-{port}"
