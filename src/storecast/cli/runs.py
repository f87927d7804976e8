from pathlib import Path

import click

from storecast.cli import options
from storecast.cli.printing import echo_table


@click.command("runs")
@options.config_argument
def runs_command(config: Path) -> None:
    """List the runs in the output folder, oldest first."""
    path = options.configured(config).output.folder
    from storecast.output.folder import OutputFolder

    runs = OutputFolder(path).listing()
    if runs.is_empty():
        click.echo(f"{path} has no runs yet.")
    else:
        echo_table(runs)


@click.command("rollback")
@options.config_argument
@click.argument("run", required=False)
def rollback_command(config: Path, run: str | None) -> None:
    """Publish the forecast before the latest again, or RUN."""
    path = options.configured(config).output.folder
    from storecast.output.folder import OutputFolder
    from storecast.output.manifest import Manifest

    folder = OutputFolder(path)
    folder.verify()
    with folder.locked():
        published = folder.roll_back(run)
    click.echo(f"{path / 'latest'} is now {published.name}, as of {Manifest.read(published).as_of}.")
