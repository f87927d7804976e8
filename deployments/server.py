"""Starting a server that ends with this process, which Prefect's own embedded one does not."""

import os
import re
import secrets
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import getproxies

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
from pydantic import SecretStr

from storecast.config.service import REPORTS_URL
from storecast.deployments.access import is_loopback, require_password
from storecast.errors import InputError, RunError
from storecast.flows.outage import is_away, reason
from storecast.tasks import own_home

_START_SECONDS, _STOP_SECONDS = 300, 30


def configured_api() -> str | None:
    """Fit to be shown: without a password that the address may hold."""
    url = get_current_settings().api.url
    return url and re.sub("//[^/]*@", "//", url)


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
        with _prefect_server("127.0.0.1", 0, f"storecast:{secrets.token_urlsafe()}", "embedded", ()):
            yield


@contextmanager
def external_server(url: str) -> Iterator[None]:
    """Fail in a sentence if the server cannot be used, now or within the block."""
    if is_loopback(host := urlsplit(url).hostname or ""):
        _bypass_proxy(host)
    try:
        with get_client(sync_client=True) as client:
            client.hello()
        yield
    except httpx.HTTPError as error:
        advice = "Check that it runs, and check" if is_away(error) else "Check"
        raise RunError(
            f"The Prefect server at {url} cannot be used: {reason(error)}. {advice} "
            "PREFECT_API_URL and PREFECT_API_AUTH_STRING."
        ) from None


@contextmanager
def full_server(host: str, port: int, configs: Sequence[Path]) -> Iterator["subprocess.Popen[bytes]"]:
    """A server with its UI and scheduler, and the reports of `configs`."""
    auth = _text(get_current_settings().server.api.auth_string)
    require_password(host, auth)
    with _prefect_server(host, port, auth, "full", configs) as process:
        yield process


@contextmanager
def reports_server(host: str, port: int, configs: Sequence[Path]) -> Iterator["subprocess.Popen[bytes]"]:
    """The reports alone, behind the password of a Prefect server that runs elsewhere."""
    settings = get_current_settings()
    auth = _text(settings.server.api.auth_string or settings.api.auth_string)
    require_password(host, auth)
    with _server(host, port, auth, "reports", configs) as (process, port):
        seen_as = socket.gethostname() if host in ("", "0.0.0.0", "::") else host
        os.environ.setdefault(REPORTS_URL, f"{_address(seen_as, port)}/reports")
        yield process


@contextmanager
def _prefect_server(
    host: str, port: int, auth: str | None, mode: str, configs: Sequence[Path]
) -> Iterator["subprocess.Popen[bytes]"]:
    # With no host, a link holds wherever the UI is opened from.
    os.environ.setdefault(REPORTS_URL, "/reports")
    _bypass_proxy(_reach(host))
    with _server(host, port, auth, mode, configs) as (process, port):
        url = f"{_address(_reach(host), port)}/api"
        with temporary_settings({PREFECT_API_URL: url, PREFECT_API_AUTH_STRING: auth}):
            try:
                yield process
            finally:
                # Logs and task states travel in the background, and must arrive before the server stops.
                APILogWorker.drain_all(timeout=_STOP_SECONDS)
                EventsWorker.drain_all(timeout=_STOP_SECONDS)


@contextmanager
def _server(
    host: str, port: int, auth: str | None, mode: str, configs: Sequence[Path]
) -> Iterator[tuple["subprocess.Popen[bytes]", int]]:
    """The process, and the port that it got."""
    with ExitStack() as stack:
        # Bound here, so that no other process can take the port while the server loads.
        with _listen(host, port) as listener:
            port, arguments = listener.getsockname()[1], (listener.fileno(), os.getpid(), mode, *configs)
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.app", *map(str, arguments)],
                pass_fds=[listener.fileno()],
                env=_environment(_address(_reach(host), port), auth, mode),
                # Ctrl-C must reach the runs first, while the server can still record their end.
                start_new_session=True,
            )
            stack.callback(_stop, process)
        _wait(_reach(host), port)
        yield process, port


def _text(secret: SecretStr | None) -> str | None:
    return None if secret is None else secret.get_secret_value()


def _reach(host: str) -> str:
    return {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)


def _address(host: str, port: int) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def _bypass_proxy(host: str) -> None:
    """For this process and its children. A proxy cannot reach this machine's server, and would see its password."""
    listed = getproxies().get("no", "")
    if listed != "*":
        os.environ["no_proxy"] = os.environ["NO_PROXY"] = f"{listed},{host}".lstrip(",")


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Use another --port, or set PREFECT_API_URL to "
            "use a server that runs already."
        ) from None


def _environment(address: str, auth: str | None, mode: str) -> Mapping[str, str]:
    home = own_home()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    defaults = {
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": address,
        "PREFECT_SERVER_UI_API_URL": "/api",
        # Prefect's default is inside its installation, which may be read-only.
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui"),
        # One at a time, a backfill's task states fall minutes behind, and are lost if the server stops.
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "100",
        # Prefect rounds this down to whole seconds, and at 0 its loop takes a whole core.
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
    }
    fixed = {"PREFECT_HOME": str(home)} | ({"PREFECT_SERVER_API_AUTH_STRING": auth} if auth else {})
    if not os.environ.get("PREFECT_HOME"):
        # The user's profile, too, may name a database of their own Prefect.
        fixed["PREFECT_PROFILES_PATH"] = str(home / "profiles.toml")
        if mode == "embedded":
            fixed["PREFECT_SERVER_DATABASE_CONNECTION_URL"] = f"sqlite+aiosqlite:///{home / 'prefect.db'}"
    return defaults | os.environ | fixed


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
