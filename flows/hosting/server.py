"""The Prefect servers that mathmark starts, each as a child process that exits with its parent.

Given a port, this is the whole server of `mathmark serve`. Given none, it is the private API of one command: it
prints its port when ready, keeps a throwaway database, and runs no background services. Prefect's own temporary
server would outlive a parent that is killed, and share one database among all runs.

Whoever can reach a server can start runs that hold the user's keys. Prefect asks for the password that the parent
puts in PREFECT_SERVER_API_AUTH_STRING, and `_guarded` turns away the pages of other sites.
"""

import asyncio
import gc
import os
import shutil
import socket
import sys
import tempfile
from base64 import b64encode
from contextlib import nullcontext
from functools import partial
from hmac import compare_digest
from operator import attrgetter
from typing import TYPE_CHECKING

from mathmark.processes import exit_with_parent

if TYPE_CHECKING:
    from starlette.types import ASGIApp, Receive, Scope, Send

# Prefect's UI keeps its password in the browser's storage. An address's fragment is never sent, so no log has it.
_SIGN_IN = """<!doctype html><script>
localStorage.setItem("prefect-password", btoa(decodeURIComponent(location.hash.slice(1))));
location.replace("/");
</script>"""


def _guarded(app: "ASGIApp") -> "ASGIApp":
    from starlette.datastructures import Headers
    from starlette.responses import HTMLResponse, PlainTextResponse
    from starlette.websockets import WebSocketClose

    async def guard(scope: "Scope", receive: "Receive", send: "Send") -> None:
        answer = app
        if scope["type"] != "lifespan":
            headers = Headers(scope=scope)
            # Any port will do, since a tunnel may change it.
            host = headers.get("host", "")
            if host.partition(":")[0] not in ("127.0.0.1", "localhost") or (
                headers.get("origin") not in (None, f"http://{host}")
            ):
                refusal = PlainTextResponse("This server answers only its own pages, at 127.0.0.1.", 403)
                answer = refusal if scope["type"] == "http" else WebSocketClose()
            elif scope["path"] == "/sign-in":
                answer = HTMLResponse(_SIGN_IN)
        await answer(scope, receive, send)

    return guard


def _serve_in_full(port: int) -> None:
    os.environ["PREFECT_UI_API_URL"] = "/api"
    import uvicorn
    from prefect.server.api.server import create_app

    uvicorn.run(_guarded(create_app(final=True)), host="127.0.0.1", port=port, log_level="warning")


def _serve_privately() -> None:
    folder = tempfile.mkdtemp(prefix="mathmark-prefect-")
    remove_folder = partial(shutil.rmtree, folder, ignore_errors=True)
    exit_with_parent(partial(os.read, sys.stdin.fileno(), 1), remove_folder)
    os.environ |= {
        "PREFECT_HOME": folder,
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{folder}/prefect.db",
        "PREFECT_SERVER_UI_ENABLED": "false",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        # It calls nobody, so it need not load the system's certificates for each client that Prefect makes.
        "SSL_CERT_FILE": "",
        "SSL_CERT_DIR": folder,
    }
    # Start-up makes millions of objects that all stay alive.
    gc.disable()
    try:
        asyncio.run(_private_api())
    finally:
        remove_folder()


async def _private_api() -> None:
    import uvicorn
    from prefect.server.database import provide_database_interface
    from sqlalchemy.orm import configure_mappers
    from sqlalchemy.schema import CreateIndex, CreateTable

    database = provide_database_interface()
    async with (await database.engine()).begin() as connection:
        # The tables as they are today: replaying every migration would take seconds.
        for table in database.Base.metadata.tables.values():
            await connection.execute(CreateTable(table))
            for index in filter(attrgetter("unique"), table.indexes):
                await connection.execute(CreateIndex(index, if_not_exists=True))
    configure_mappers()
    config = uvicorn.Config(_guarded(_routes_of_a_run_first()), lifespan="off", log_level="critical")
    gc.freeze()
    gc.enable()
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    await uvicorn.Server(config).serve([listener])


def _routes_of_a_run_first() -> "ASGIApp":
    """Prefect's whole app is slow to build, so it waits for a request that these routes do not take.

    A request without the password is one of those, and is refused there.
    """
    from fastapi import FastAPI
    from prefect.server.api import admin, artifacts, events, flow_runs, flows
    from prefect.server.api.server import create_app
    from starlette.routing import Mount, Router

    routers = [module.router for module in (flows, flow_runs, artifacts, admin, events)]
    few = Router([Mount("/api", FastAPI(routes=[route for router in routers for route in router.routes]))])
    paths = tuple(f"/api{router.prefix}/" for router in routers)
    password = b"Basic " + b64encode(os.environ["PREFECT_SERVER_API_AUTH_STRING"].encode())

    # SQLite refuses the second of two transactions that both read and then write.
    one_at_a_time = asyncio.Lock()

    async def api(scope: "Scope", receive: "Receive", send: "Send") -> None:
        # A websocket gives its password in its first message, which its route checks.
        is_socket, given = scope["type"] == "websocket", dict(scope["headers"]).get(b"authorization", b"")
        if scope["path"].startswith(paths) and (is_socket or compare_digest(given, password)):
            async with nullcontext() if is_socket else one_at_a_time:
                await few(scope, receive, send)
        else:
            await create_app(ephemeral=True)(scope, receive, send)

    return api


if __name__ == "__main__":
    _serve_in_full(int(sys.argv[1])) if sys.argv[1:] else _serve_privately()
