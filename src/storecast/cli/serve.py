import os
from pathlib import Path

import click

from storecast.cli import options
from storecast.cli.running import running
from storecast.errors import RunError


@click.command("serve")
@click.argument("configs", metavar="CONFIG...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other address needs a password.")
@click.option("--port", default=4200, show_default=True, type=click.IntRange(0, 65535))
@click.option("--server-only", is_flag=True, help="Only the Prefect server, for another `serve` to use.")
def serve_command(configs: tuple[Path, ...], host: str, port: int, server_only: bool) -> None:
    """Serve weekly, manual and backfill runs, with Prefect's UI.

    If PREFECT_API_URL is set, that server is used and none is started.
    """
    if bool(configs) == server_only:
        raise click.UsageError("Give either one or more config files, or --server-only.")
    loaded = [(path.absolute(), options.configured(path)) for path in configs]
    # Each run takes all cores. Two at once keep a long backfill from holding up the weekly run.
    os.environ.setdefault("PREFECT_RUNNER_PROCESS_LIMIT", "2")
    with running(stopped=0):
        from storecast.deployments.catalogue import Chain, check_apart, deployments
        from storecast.deployments.server import configured_api, external_server, full_server
        from storecast.deployments.serving import serve

        chains = [Chain(*pair) for pair in loaded]
        check_apart(chains)
        served = [
            (each, chain.config.run.deadline_minutes) for chain in chains for each in deployments(chain)
        ]
        external = None if server_only else configured_api()
        with external_server(external) if external else full_server(host, port) as server:
            click.echo(
                f"Prefect's UI is at {str(configured_api()).removesuffix('/api')}. Ctrl-C stops serving."
            )
            if server and server_only:
                raise RunError(f"The Prefect server stopped with status {server.wait()}.")
            serve(served, server)
