from pathlib import Path

import click

from storecast.cli import options
from storecast.cli.running import running
from storecast.errors import InputError


@click.command("deploy")
@click.argument("configs", metavar="CONFIG...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--pool", metavar="NAME", required=True, help="A work pool of the server at PREFECT_API_URL.")
def deploy_command(configs: tuple[Path, ...], pool: str) -> None:
    """Deploy weekly, manual and backfill runs to a Prefect work pool.

    Its workers need storecast, and each CONFIG with its data at the same path as here.
    """
    loaded = [(path.absolute(), options.configured(path)) for path in configs]
    with running():
        from storecast.deployments.catalogue import Chain, check, deploy
        from storecast.deployments.server import configured_api, external_server

        chains = [Chain(*pair) for pair in loaded]
        check(chains)
        if not (url := configured_api()):
            raise InputError("Set PREFECT_API_URL to the Prefect server that has the work pool.")
        with external_server(url):
            deploy(chains, pool)
    click.echo(f"The workers of {pool} take these runs. To start one: prefect worker start --pool {pool}")
