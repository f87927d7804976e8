"""The process of a server: `python -m storecast.deployments.app SOCKET PARENT embedded|full|reports [CONFIG...]`."""

import gc
import socket
import sys
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from storecast.deployments.access import is_loopback
from storecast.lifetime import follow_parent

if TYPE_CHECKING:
    from starlette.types import ASGIApp, Receive, Scope, Send


def same_origin(app: "ASGIApp", origins: list[str], has_password: bool) -> "ASGIApp":
    """Refuse other web pages. CORS only hides answers from them, and covers no websocket or rebound name."""
    from starlette.datastructures import Headers
    from starlette.responses import PlainTextResponse

    async def guarded(scope: "Scope", receive: "Receive", send: "Send") -> None:
        if scope["type"] != "lifespan":
            headers = Headers(scope=scope)
            host, origin = headers.get("host", ""), headers.get("origin")
            foreign = origin is not None and origin not in origins and urlsplit(origin).netloc != host
            if foreign or not (has_password or is_loopback(urlsplit(f"//{host}").hostname or "")):
                return await PlainTextResponse("Other origins are not allowed.", 403)(scope, receive, send)
        await app(scope, receive, send)

    return guarded


def with_reports(app: "ASGIApp", reports: "ASGIApp") -> "ASGIApp":
    async def routed(scope: "Scope", receive: "Receive", send: "Send") -> None:
        ours = scope["type"] == "http" and f"{scope['path']}/".startswith("/reports/")
        await (reports if ours else app)(scope, receive, send)

    return routed


def _app(mode: str, configs: list[Path], auth: str | None) -> "ASGIApp":
    if configs:
        from storecast.deployments.reports import reports_app

        reports = reports_app(configs, auth)
        if mode == "reports":
            return reports
    from prefect.server.api.server import create_app

    from storecast.deployments.database import queue_writers

    queue_writers()
    app = create_app(final=True, ephemeral=mode == "embedded")
    return with_reports(app, reports) if configs else app


def main(descriptor: int, parent: int, mode: str, configs: list[Path]) -> None:
    reprieve = follow_parent(parent)
    gc.set_threshold(50_000)  # At the default, collecting takes a fifth of the start.
    import uvicorn
    from filelock import FileLock
    from prefect.settings import get_current_settings

    settings = get_current_settings()

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            # Starting migrates the database, which must be neither shared nor left half done.
            with FileLock(settings.home / "storecast.lock"), reprieve:
                await super().startup(sockets)

    api = settings.server.api
    auth = None if api.auth_string is None else api.auth_string.get_secret_value()
    config = uvicorn.Config(
        same_origin(_app(mode, configs, auth), api.cors_allowed_origins.split(","), auth is not None),
        lifespan="on",
        log_level="error",
        timeout_graceful_shutdown=3,
    )
    Server(config).run([socket.socket(fileno=descriptor)])


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3], [*map(Path, sys.argv[4:])])
