from pathlib import Path

import click

from storecast.cli import options
from storecast.cli.printing import echo_table
from storecast.errors import InputError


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
    settings = options.configured(config)
    from storecast.output.folder import OutputFolder
    from storecast.output.manifest import Manifest
    from storecast.output.sinks import send

    folder = OutputFolder(settings.output.folder)
    folder.verify()
    with folder.locked():
        published = folder.roll_back(run)
        send(settings.publish, published)
    places = " and ".join(map(str, filter(None, (folder.path / "latest", settings.publish.url))))
    verb = "are" if settings.publish.url else "is"
    click.echo(f"{places} {verb} now {published.name}, as of {Manifest.read(published).as_of}.")


@click.command("publish")
@options.config_argument
@click.option("--replace", is_flag=True, help="Even if it holds a run from another output folder.")
def publish_command(config: Path, replace: bool) -> None:
    """Send the published forecast to [publish] url again."""
    settings = options.configured(config)
    from storecast.output.folder import OutputFolder
    from storecast.output.sinks import send

    if settings.publish.url is None:
        raise InputError(f"{config}: [publish] url is not set. Name a database or an S3 folder there.")
    folder = OutputFolder(settings.output.folder)
    folder.verify()
    with folder.locked():
        if (published := folder.current("forecast")) is None:
            raise InputError(f"{folder.path} has no published forecast. Run `storecast forecast` first.")
        send(settings.publish, published, replace=replace)
    click.echo(f"Sent {published.name} to {settings.publish.url}.")
