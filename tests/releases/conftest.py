import json
import os
import socket
import tarfile
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from support.workspace import judgement


@pytest.fixture
def stored_format():
    """Which release's files a test gets, unless it has a parameter of this name."""
    return 1


@pytest.fixture
def release(tmp_path, stored_format):
    """Unpack, as `home` under tmp_path, what the release stored, and give what it showed of that."""
    with tarfile.open(Path(__file__).parent / f"format-{stored_format}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return json.loads((tmp_path / "record.json").read_text())


@pytest.fixture
def server(workspace, release, monkeypatch):
    """Cache keys and stored settings name the port of the release's server, so connections to it go to ours."""
    then, now = (("127.0.0.1", urlsplit(url).port) for url in (release["url"], workspace.server.url))
    connect = socket.socket.connect
    monkeypatch.setattr(socket.socket, "connect", lambda self, to: connect(self, now if to == then else to))
    for name in ("OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL"):
        monkeypatch.setenv(name, os.environ[name].replace(workspace.server.url, release["url"]))
    workspace.server.answer = lambda request: judgement(request) if request.wants_json else r"So \boxed{1}."
    return workspace.server
