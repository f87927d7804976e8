"""`storecast init`: a first config, guessed from the sales."""

import shlex
from pathlib import Path

import click

from storecast.errors import InputError


@click.command("init")
@click.argument("file")
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    default="storecast.toml",
    show_default=True,
    help="The config to write.",
)
@click.option("--force", is_flag=True, help="Replace that config if it exists.")
@click.option("--table", help="The database's table or view with the sales.")
@click.option("--query", help="A SELECT that gives the sales.")
@click.option("--encoding", help="For text that is not UTF-8, such as cp1252.")
@click.option("--date-format", help="For dates that could be read two ways, such as %d/%m/%Y.")
@click.option(
    "--decimal", type=click.Choice([".", ","]), help="The decimal mark, where 1,234 could be either."
)
@click.option("--sheet", help="The workbook's sheet with the sales.")
@click.option("--timezone", help="For timestamps held in UTC, such as Europe/Berlin.")
def init_command(file: str, output: Path, force: bool, **spelling: str | None) -> None:
    """Write a config from a look at a sales file, folder, glob or database."""
    if output.exists() and not force:
        raise InputError(f"{output} exists already. Name another with --output, or replace it with --force.")
    from storecast.starter.draft import draft_config

    starter = draft_config(file, output, **spelling)
    output.parent.mkdir(parents=True, exist_ok=True)
    with output.open("w" if force else "x", encoding="utf-8") as config:
        config.write(starter.text)
    click.echo(f"{starter.text}\nWrote {output}.")
    if starter.todo:
        click.echo("\n".join(["Before it can run, settle this:", *starter.todo]))
    named = shlex.quote(str(output))
    click.echo(f"Next: `storecast check {named}`, then `storecast forecast {named}`.")
