"""The process of a Prefect server: `python -m storecast.deployments.app SOCKET PARENT embedded|full`."""

import socket
import sys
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


def main(descriptor: int, parent: int, embedded: bool) -> None:
    reprieve = follow_parent(parent)
    import uvicorn
    from filelock import FileLock
    from prefect.server.api.server import create_app
    from prefect.settings import get_current_settings

    settings = get_current_settings()

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            # Starting migrates the database, which must be neither shared nor left half done.
            with FileLock(settings.home / "storecast.lock"), reprieve:
                await super().startup(sockets)

    api = settings.server.api
    app = create_app(final=True, ephemeral=embedded)
    config = uvicorn.Config(
        same_origin(app, api.cors_allowed_origins.split(","), api.auth_string is not None),
        lifespan="on",
        log_level="error",
        timeout_graceful_shutdown=3,
    )
    Server(config).run([socket.socket(fileno=descriptor)])


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3] == "embedded")
