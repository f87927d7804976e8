import os
import socket
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NoReturn

import click

from storecast.cli import options
from storecast.cli.running import running
from storecast.errors import InputError, RunError

_PORT, _REPORTS_PORT = 4200, 4210


@click.command("serve")
@click.argument("configs", metavar="CONFIG...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other address needs a password.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help=f"{_PORT} by default, and {_REPORTS_PORT} for reports alone.",
)
@click.option(
    "--server-only", is_flag=True, help="No runs: the Prefect server, and the reports of any CONFIG."
)
@click.option("--reports-only", is_flag=True, help="No runs and no Prefect server: only the reports.")
def serve_command(
    configs: tuple[Path, ...], host: str, port: int | None, server_only: bool, reports_only: bool
) -> None:
    """Serve weekly, manual and backfill runs, with Prefect's UI and each run's report.

    If PREFECT_API_URL is set, that server is used and none is started.
    """
    if (server_only and reports_only) or not (configs or server_only):
        raise click.UsageError(
            "Give one or more config files, and at most one of the options that end in -only."
        )
    paths = [path.absolute() for path in configs]
    # A server may start before its configs are written.
    settings = [] if server_only else [options.configured(path) for path in configs]
    # Each run takes all cores. Two at once keep a long backfill from holding up the weekly run.
    os.environ.setdefault("PREFECT_RUNNER_PROCESS_LIMIT", "2")
    with running(stopped=0), ExitStack() as stack:
        from storecast.config.service import REPORTS_URL
        from storecast.deployments.catalogue import OWNER, Chain, check
        from storecast.deployments.server import configured_api, external_server, full_server, reports_server
        from storecast.deployments.serving import serve

        chains = [Chain(*pair) for pair in zip(paths, settings, strict=False)]
        check(chains)
        if reports_only:
            server = stack.enter_context(reports_server(host, _REPORTS_PORT if port is None else port, paths))
            click.echo(f"The reports are at {os.environ[REPORTS_URL]}/. Ctrl-C stops serving.")
            _stopped(server.wait())
        if not server_only and (external := configured_api()):
            stack.enter_context(external_server(external))
            _serve_reports(stack, host, port, paths)
            _announce()
            serve(chains, f"{OWNER}{socket.gethostname()}:{Path.cwd()}", None)
        else:
            server = stack.enter_context(full_server(host, _PORT if port is None else port, paths))
            _announce()
            if server_only:
                _stopped(server.wait())
            serve(chains, None, server)


def _serve_reports(stack: ExitStack, host: str, port: int | None, paths: Sequence[Path]) -> None:
    """Beside another's server, unless the reports have an address already."""
    from storecast.config.service import REPORTS_URL
    from storecast.deployments.server import reports_server

    if port is not None:
        stack.enter_context(reports_server(host, port, paths))
    elif REPORTS_URL not in os.environ:
        try:
            stack.enter_context(reports_server(host, _REPORTS_PORT, paths))
        except InputError as error:  # The forecasts matter more than their pages.
            click.echo(f"The reports are not served. {error}", err=True)


def _announce() -> None:
    from storecast.config.service import REPORTS_URL
    from storecast.deployments.server import configured_api

    ui, reports = str(configured_api()).removesuffix("/api"), os.environ.get(REPORTS_URL, "")
    also = f", and the reports at {ui if reports.startswith('/') else ''}{reports}/" if reports else ""
    click.echo(f"Prefect's UI is at {ui}{also}. Ctrl-C stops serving.")


def _stopped(status: int) -> NoReturn:
    raise RunError(f"The server stopped with status {status}.")
