"""Starting a Prefect server that ends with this process, which Prefect's own embedded one does not."""

import os
import secrets
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPConnection
from urllib.parse import urlsplit

import httpx
from prefect import get_client
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.settings import (
    PREFECT_API_AUTH_STRING,
    PREFECT_API_URL,
    get_current_settings,
    temporary_settings,
)

from storecast.deployments.access import is_loopback, require_password
from storecast.errors import InputError, RunError

_START_SECONDS, _STOP_SECONDS = 300, 30


def configured_api() -> str | None:
    return get_current_settings().api.url


@contextmanager
def any_server(scheduler: str | None = None) -> Iterator[None]:
    """The configured server; else one for this command alone, on a free port and with a random password."""
    if url := configured_api():
        with external_server(url):
            yield
    elif scheduler and not is_loopback(urlsplit(f"//{scheduler.rpartition('//')[2]}").hostname or ""):
        raise InputError(
            f"The Dask workers of {scheduler} cannot reach a Prefect server that is embedded here. "
            "Set PREFECT_API_URL to one that they can, or use --no-prefect."
        )
    else:
        with _server("127.0.0.1", 0, f"storecast:{secrets.token_urlsafe()}", "embedded"):
            yield


@contextmanager
def external_server(url: str) -> Iterator[None]:
    """Fail in a sentence if the server cannot be used, now or within the block."""
    try:
        with get_client(sync_client=True) as client:
            client.hello()
        yield
    except httpx.HTTPError as error:
        reason = str(error).partition("\n")[0] or type(error).__name__
        raise RunError(
            f"The Prefect server at {url} cannot be used: {reason}. Check that it runs, and check "
            "PREFECT_API_URL and PREFECT_API_AUTH_STRING."
        ) from None


@contextmanager
def full_server(host: str, port: int) -> Iterator["subprocess.Popen[bytes]"]:
    """A server with its UI and scheduler."""
    secret = get_current_settings().server.api.auth_string
    auth = None if secret is None else secret.get_secret_value()
    require_password(host, auth)
    with _server(host, port, auth, "full") as process:
        yield process


@contextmanager
def _server(host: str, port: int, auth: str | None, mode: str) -> Iterator["subprocess.Popen[bytes]"]:
    with ExitStack() as stack:
        # Bound here, so that no other process can take the port while the server loads.
        with _listen(host, port) as listener:
            reach, port = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), listener.getsockname()[1]
            address = f"http://{f'[{reach}]' if ':' in reach else reach}:{port}"
            process = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-m",
                    f"{__package__}.app",
                    f"{listener.fileno()}",
                    f"{os.getpid()}",
                    mode,
                ],
                pass_fds=[listener.fileno()],
                env=_environment(address, auth),
                # Ctrl-C must reach the runs first, while the server can still record their end.
                start_new_session=True,
            )
            stack.callback(_stop, process)
        _wait(reach, port)
        stack.enter_context(
            temporary_settings({PREFECT_API_URL: f"{address}/api", PREFECT_API_AUTH_STRING: auth})
        )
        try:
            yield process
        finally:
            # Logs and task states travel in the background, and must arrive before the server stops.
            APILogWorker.drain_all(timeout=_STOP_SECONDS)
            EventsWorker.drain_all(timeout=_STOP_SECONDS)


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Use another --port, or set PREFECT_API_URL to "
            "use a server that runs already."
        ) from None


def _environment(address: str, auth: str | None) -> Mapping[str, str]:
    settings = get_current_settings()
    defaults = {
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": address,
        "PREFECT_SERVER_UI_API_URL": "/api",
        # Prefect's default is inside its installation, which may be read-only.
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(settings.home / "ui"),
    }
    return defaults | os.environ | ({"PREFECT_SERVER_API_AUTH_STRING": auth} if auth else {})


def _wait(host: str, port: int) -> None:
    """The socket holds the request until the server is up, and drops it if the server dies."""
    connection = HTTPConnection(host, port, timeout=_START_SECONDS)
    try:
        connection.request("GET", "/api/health")
        connection.getresponse()
    except OSError:
        raise RunError("The Prefect server did not start; its own messages are above.") from None
    finally:
        connection.close()


def _stop(process: "subprocess.Popen[bytes]") -> None:
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(_STOP_SECONDS)
    process.kill()
    process.wait()
