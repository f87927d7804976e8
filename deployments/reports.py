"""Each run's report and tables over HTTP, read-only.

An address is only ever matched against the names of chains, runs and files, and never joined to a path.
"""

import hmac
import threading
from base64 import b64encode
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from jinja2 import Environment
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from storecast.config.file import read_tables
from storecast.config.service import OutputConfig, ScheduleConfig
from storecast.errors import InputError
from storecast.output.export.spreadsheet import FORMATS, write_table
from storecast.output.folder import LINKS, OutputFolder
from storecast.output.long_tables import checked
from storecast.output.manifest import FILE, Manifest

REPORT = "report.html"
# The sandbox gives a page an origin of its own, so it cannot read the password that the UI keeps either.
_HEADERS = {
    "Content-Security-Policy": (
        "sandbox allow-scripts allow-downloads allow-modals allow-popups; default-src 'none'; img-src data:; "
        "script-src 'unsafe-inline'; style-src 'unsafe-inline'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_PAGE = Environment(autoescape=True).from_string("""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{{ title }}</title>
<style>
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
th, td { padding: .25rem 1.5rem .25rem 0; text-align: left; overflow-wrap: anywhere }
</style>
{% if up %}<a href="../">{{ up }}</a>{% endif %}<h1>{{ title }}</h1>
<table>{% for row in rows %}<tr>{% for cell in row %}<td>
{%- if cell is string %}{{ cell }}{% else %}<a href="./{{ cell[1] | urlencode }}">{{ cell[0] }}</a>{% endif -%}
</td>{% endfor %}</tr>{% else %}<tr><td>Nothing yet.</td></tr>{% endfor %}</table>
</html>""")


def reports_app(configs: Sequence[Path], auth: str | None) -> Starlette:
    """The pages under /reports, behind the password `auth` if there is one."""
    expected = b"Basic " + b64encode((auth or "").encode())

    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        given = request.headers.get("authorization", "").encode("latin-1")
        if auth is None or hmac.compare_digest(given, expected):
            response = await answer(request)
        else:
            challenge = {"WWW-Authenticate": 'Basic realm="storecast", charset="UTF-8"'}
            response = PlainTextResponse("Sign in with the server's name and password.", 401, challenge)
        response.headers.update(_HEADERS)
        return response

    pages = _Pages(configs)
    routes = {
        "": pages.chains,
        "{chain}/": pages.runs,
        "{chain}/{run}/": pages.files,
        "{chain}/{run}/{file}": pages.file,
    }
    return Starlette(
        routes=[Route(f"/reports/{path}", page) for path, page in routes.items()],
        middleware=[Middleware(BaseHTTPMiddleware, dispatch=guard)],
        exception_handlers={InputError: lambda _, error: PlainTextResponse(str(error), 422)},
    )


class _Pages:
    def __init__(self, configs: Sequence[Path]) -> None:
        self._configs = configs
        self._converting = threading.Lock()  # One table in memory at a time.

    def chains(self, _: Request) -> Response:
        return _page("Chains", None, [[(name, f"{name}/")] for name in self._folders()])

    def runs(self, request: Request) -> Response:
        folder = self._folder(request)
        links = [[(f"Latest {kind}", f"{name}/")] for kind, name in LINKS.items() if folder.current(kind)]
        runs = [
            [(run, f"{run}/"), f"as of {as_of}" if as_of else "", status, models]
            for run, as_of, status, models in folder.listing().reverse().iter_rows()
        ]
        return _page(request.path_params["chain"], "Chains", [*links, *runs])

    def files(self, request: Request) -> Response:
        chain, run = request.path_params["chain"], self._run(request)
        manifest, files = Manifest.read(run), _files(run)
        rows: list[list[Any]] = [[("Report", REPORT)]] if REPORT in files else []
        tables = [file.stem for file in files.values() if file.suffix == ".parquet"]
        for table in sorted(tables, key=lambda table: table not in ("forecasts", "leaderboard")):
            rows.append([table, *((kind, f"{table}.{kind}") for kind in (*FORMATS, "parquet"))])
        return _page(f"{chain}: {manifest.kind} as of {manifest.as_of}", chain, [*rows, [(FILE, FILE)]])

    def file(self, request: Request) -> Response:
        run, name = self._run(request), request.path_params["file"]
        files, (table, _, kind) = _files(run), name.rpartition(".")
        if name in files and kind != "parquet":
            return FileResponse(files[name])
        if f"{table}.parquet" not in files or kind not in (*FORMATS, "parquet"):
            raise HTTPException(404, "This run has no such file.")
        saved_as = f"{request.path_params['chain']}-{Manifest.read(run).as_of}-{name}"
        if kind == "parquet":
            return FileResponse(files[name], filename=saved_as)
        with self._converting:
            scratch = TemporaryDirectory()
            write_table(checked(run, table), table, kind, Path(scratch.name, kind))
        return FileResponse(
            Path(scratch.name, kind), filename=saved_as, background=BackgroundTask(scratch.cleanup)
        )

    def _folders(self) -> dict[str, OutputFolder]:
        """Read anew, as a run does. The other tables may need code or secrets that only the runs have."""
        folders = {}
        for path in self._configs:
            with suppress(InputError, ValidationError):
                tables = read_tables(path)
                name = ScheduleConfig.model_validate(tables.get("schedule", {})).named_after(path).chain
                output = OutputConfig.model_validate(
                    tables.get("output", {}), context={"folder": path.parent}
                )
                folders[name] = OutputFolder(output.folder)
        return folders

    def _folder(self, request: Request) -> OutputFolder:
        if folder := self._folders().get(request.path_params["chain"]):
            return folder
        raise HTTPException(404, "No chain of this name is served, or its config cannot be read.")

    def _run(self, request: Request) -> Path:
        folder, name = self._folder(request), request.path_params["run"]
        kind = next((kind for kind, link in LINKS.items() if link == name), None)
        run = folder.current(kind) if kind else next((run for run in folder.all() if run.name == name), None)
        if run is None or run.resolve().parent != folder.runs.resolve():
            raise HTTPException(404, "There is no such run: none is published yet, or it has been deleted.")
        return run


def _files(run: Path) -> dict[str, Path]:
    """Those that a run writes. A link could lead anywhere."""
    own = (run / REPORT, run / FILE, *sorted(run.glob("*.parquet")))
    return {file.name: file for file in own if file.is_file() and not file.is_symlink()}


def _page(title: str, up: str | None, rows: Sequence[Sequence[object]]) -> Response:
    """A cell is text, or a link's text and address."""
    return HTMLResponse(_PAGE.render(title=title, up=up, rows=rows))
