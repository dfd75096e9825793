"""The page's web application. It keeps no state: every request carries its findings."""

from collections.abc import Callable
from importlib.resources import files
from pathlib import PurePath
from uuid import uuid4

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from sumout.model.errors import BudgetError, SumoutError
from sumout.view import answers, handouts, recipes
from sumout.view.outline import outline
from sumout.view.scene import Scene
from sumout.view.subject import Subject

_HOSTS = ["127.0.0.1", "localhost"]  # Any other name is a site that has pointed its DNS here.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Cache-Control": "no-store",  # Tomorrow, another model may have this address.
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}
_DOWNLOAD, _ANY_FILE = {"Content-Disposition": "attachment"}, "application/octet-stream"
_UNANSWERABLE = 422


def create_app(subject: Subject) -> Starlette:
    # A page may outlive its server, and must not draw the next one's numbers in its boxes.
    headers = {**_HEADERS, "Server-Run": uuid4().hex}

    def question(name: str, answer: Callable[[Scene], answers.Answer | str | bytes]) -> Route:
        def endpoint(request: Request) -> Response:
            try:
                found = answer(scene := Scene(subject, request.query_params.multi_items()))
            except SumoutError as error:
                clash = getattr(error, "variables", ())
                failure = {
                    "error": (clash and answers.clash_text(scene, clash)) or str(error),
                    "clash": clash,
                    "overBudget": isinstance(error, BudgetError),
                }
                return JSONResponse(failure, _UNANSWERABLE, headers)
            if isinstance(found, dict):
                return JSONResponse(found, headers=headers)
            return Response(found, headers=headers | _DOWNLOAD, media_type=_ANY_FILE)

        return Route(f"/api/{name}", endpoint)

    described = outline(subject)
    routes = [
        question("outline", lambda _: described),
        question("picture", answers.picture),
        question("meanings", answers.meanings),
        question("beliefs", answers.beliefs),
        question("decisions", answers.decisions),
        question("report", answers.report),
        question("diagnosis", answers.diagnosis),
        question("mpe", answers.best_explanation),
        question("table", answers.table),
        question("numbers", lambda scene: {"text": handouts.numbers(scene)}),
        question("command", lambda scene: {"text": recipes.commands(scene)}),
        question("python", lambda scene: {"text": recipes.python(scene)}),
        question("save.svg", lambda scene: handouts.picture(scene).svg),
        question("save.png", lambda scene: handouts.picture(scene).png),
        question("save.pdf", lambda scene: handouts.picture(scene).pdf),
        question("save.html", lambda scene: handouts.report(scene).to_html()),
        *_static_routes(),
    ]
    guard = Middleware(TrustedHostMiddleware, allowed_hosts=_HOSTS, www_redirect=False)
    return Starlette(routes=routes, middleware=[guard])


def _static_routes() -> list[Route]:
    """A route for each of the page's own files, so that no request ever names a path on disk."""
    return [
        Route(
            "/" + file.name.removesuffix("index.html"),
            Response(file.read_bytes(), headers=_HEADERS, media_type=media_type),
            methods=["GET"],
        )
        for file in (files("sumout.view") / "static").iterdir()
        if (media_type := _MEDIA_TYPES.get(PurePath(file.name).suffix))
    ]
