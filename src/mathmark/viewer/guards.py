"""Who may ask: any process and any web page on this machine can reach a loopback port."""

import secrets
from base64 import b64encode
from hashlib import sha256

from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# A page that points its own name at 127.0.0.1 still sends that name. Any port will do, so that a tunnel works.
HOSTS = ("127.0.0.1", "localhost")

_NO_TOKEN = "Open the address that `mathmark view` printed, with its token. Each start makes a new one."
# A bookmark has an earlier start's token. The server still refuses it, and the browser tries the one that the viewer's
# page last put in its storage, which no other origin can read. Another site's link is not sent on.
_TRY_THE_NEWEST = """
const address = new URL(location);
function retry() {
  const token = localStorage.getItem("token");
  if (!token || token === address.searchParams.get("token")) return;
  address.searchParams.set("token", token);
  location.replace(address);
}
if (document.body.dataset.own || performance.getEntriesByType("navigation")[0].type === "reload") {
  addEventListener("storage", retry);
  retry();
}
"""
_ITS_HASH = b64encode(sha256(_TRY_THE_NEWEST.encode()).digest()).decode()
_HEADERS = {
    "content-security-policy": f"default-src 'none'; script-src 'self' 'sha256-{_ITS_HASH}'; "
    "style-src 'self' 'unsafe-inline'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
    # The address holds the token.
    "referrer-policy": "same-origin",
}


class Guard:
    """The token is asked of every request. It is no cookie, since browsers send those to every port of a host."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                ours = [(name.encode(), value.encode()) for name, value in _HEADERS.items()]
                message["headers"] = [*message["headers"], *ours]
            await send(message)

        await (self._refusal(Request(scope)) or self._app)(scope, receive, with_headers)

    def _refusal(self, request: Request) -> Response | None:
        if not secrets.compare_digest(request.query_params.get("token", "").encode(), self._token.encode()):
            return _bookmark_page(request) if request.url.path == "/" else PlainTextResponse(_NO_TOKEN, 403)
        if request.method in ("GET", "HEAD"):
            return None
        own = f"http://{request.headers.get('host')}"
        if (
            request.headers.get("origin", own) != own
            or request.headers.get("sec-fetch-site", "same-origin") != "same-origin"
            # Another site's page cannot send this type without asking first, and is then given no leave.
            or request.headers.get("content-type", "").partition(";")[0].strip() != "application/json"
        ):
            return PlainTextResponse("Only the viewer's own page may write.", 403)
        return None


def _bookmark_page(request: Request) -> Response:
    own = "true" if request.headers.get("sec-fetch-site") in ("none", "same-origin") else ""
    return HTMLResponse(
        f'<!doctype html><title>mathmark</title><link rel="icon" href="data:,"><body data-own="{own}">'
        f"<p>{_NO_TOKEN} Once this browser has opened it, your bookmarks work again.</p>"
        f"<script>{_TRY_THE_NEWEST}</script>",
        403,
        {"cache-control": "no-store"},
    )
