"""The viewer's addresses."""

import logging
from collections.abc import Callable
from functools import cache

import duckdb
from pydantic import BaseModel, Field, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from mathmark.errors import InputError, MathmarkError
from mathmark.home import Home
from mathmark.report.html import BROWSER_SCRIPTS, STYLES, static_text, templates
from mathmark.report.libraries import library
from mathmark.viewer import browsing, overview, reviewing
from mathmark.viewer.filters import Filters
from mathmark.viewer.guards import HOSTS, Guard
from mathmark.viewer.snapshots import Snapshot
from mathmark.warehouse.layout import is_writable

logger = logging.getLogger(__name__)

# Each is joined from files of the report's and then of the viewer's.
_JOINED = {
    "viewer.js": (("page.js", "charts.js", *BROWSER_SCRIPTS), ("server.js", "runs.js", "review.js", "viewer.js")),
    "paper.js": (("page.js", "maths.js", "reply.js"), ("server.js", "paper.js")),
    "viewer.css": (STYLES, ("viewer.css",)),
    "paper.css": (STYLES, ("viewer.css", "paper.css")),
}
_UNKEPT = {"cache-control": "no-store"}
_REPEATED = ("run", "word", "ref")


class _Asked(BaseModel):
    """The parameters of a request, beside its filters."""

    run: list[str] = []
    start: int = Field(0, ge=0, lt=2**31)
    size: int = Field(browsing.PROBLEMS_A_PAGE, ge=1, le=10_000)
    # A data set's name, a slash, and a problem's id.
    problem: str = ""
    ref: list[str] = []
    early: bool = False

    @property
    def key(self) -> browsing.Key:
        dataset, _, problem_id = self.problem.rpartition("/")
        return dataset, problem_id


_Answer = Callable[[Snapshot, _Asked, Filters], object]
_ANSWERS: dict[str, _Answer] = {
    "figures": lambda runs, asked, filters: overview.figures(runs),
    "outline": lambda runs, asked, filters: browsing.outline(runs),
    "page": lambda runs, asked, filters: browsing.page(runs, filters, asked.start, asked.size),
    "count": lambda runs, asked, filters: browsing.count(runs, filters),
    "problem": lambda runs, asked, filters: next(iter(browsing.problems(runs, filters, [asked.key])), None),
    "whole": lambda runs, asked, filters: browsing.whole(runs, asked.key, asked.ref),
    "queue": lambda runs, asked, filters: reviewing.queue(runs, asked.early),
    "review": lambda runs, asked, filters: reviewing.for_review(runs, asked.key, "".join(asked.ref[:1])),
    "audit-queue": lambda runs, asked, filters: reviewing.audit_queue(runs),
    "audit": lambda runs, asked, filters: reviewing.for_audit(runs, asked.key, "".join(asked.ref[:1])),
}


def build_app(home: Home, token: str, desk: reviewing.Desk, pass_mark: float | None = None) -> Starlette:
    answers = _ANSWERS | {"results": lambda runs, asked, filters: overview.results(runs, pass_mark)}

    def answer(request: Request) -> Response:
        given = request.query_params
        parameters = {**given, **{name: given.getlist(name) for name in _REPEATED}}
        asked, name = _Asked.model_validate(parameters), request.path_params["name"]
        if name == "runs":
            return JSONResponse(overview.runs(home, asked.run, asked.size), headers=_UNKEPT)
        if name not in answers:
            raise HTTPException(404)
        found = answers[name](Snapshot.of(home, asked.run), asked, Filters.model_validate(parameters))
        return JSONResponse(found, headers=_UNKEPT)

    async def review(request: Request) -> Response:
        given = reviewing.Given.model_validate_json(await request.body())
        return JSONResponse(await run_in_threadpool(desk.record, given))

    routes = [Route("/api/reviews", review, methods=["POST"]), Route("/api/{name}", answer)]
    return guarded_app("viewer.html", token, routes, writable=is_writable(home))


def guarded_app(template: str, token: str, routes: list[Route], **facts: object) -> Starlette:
    def front(request: Request) -> Response:
        page = templates("mathmark.viewer").get_template(template)
        return HTMLResponse(page.render(name=template.removesuffix(".html"), token=token, **facts), headers=_UNKEPT)

    return Starlette(
        routes=[Route("/", front), Route("/static/{name}", _static), *routes],
        middleware=[Middleware(TrustedHostMiddleware, HOSTS, www_redirect=False), Middleware(Guard, token)],
        exception_handlers=dict.fromkeys((MathmarkError, ValidationError, duckdb.Error, OSError), _explained),
    )


def _static(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in (*_JOINED, "vega.js", "mathjax.js"):
        raise HTTPException(404)
    # The address holds this start's token, so a kept copy never outlives an upgrade.
    kept = {"cache-control": "private, max-age=86400"}
    return Response(
        _static_text(name), media_type="text/css" if name.endswith("css") else "text/javascript", headers=kept
    )


@cache
def _static_text(name: str) -> str:
    if name in _JOINED:
        shared, own = _JOINED[name]
        return "".join([*map(static_text, shared), *(static_text(file, "mathmark.viewer") for file in own)])
    return library(name.removesuffix(".js"))


def _explained(request: Request, error: Exception) -> Response:
    if isinstance(error, ValidationError):
        message = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        return JSONResponse({"error": message}, 400)
    if not isinstance(error, InputError):
        logger.warning("%s", error)
    return JSONResponse({"error": str(error)}, 400 if isinstance(error, InputError) else 500)
