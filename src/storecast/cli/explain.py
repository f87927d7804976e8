"""`storecast explain`: why the published forecast of some series is as it is."""

from pathlib import Path

import click

from storecast.cli import options
from storecast.cli.pages import chosen_values, echo_parts, published_run


@click.command("explain")
@options.config_argument
@click.argument("keys", nargs=-1, required=True, metavar="KEY=VALUE...")
def explain_command(config: Path, keys: tuple[str, ...]) -> None:
    """Print the drivers of a series' published forecast, its overrides, and what was cleaned from its history.

    For example: storecast explain storecast.toml store=2 brand=Tropicana

    Fewer keys, or an attribute, give the sum of all the series that match.
    """
    run = published_run(options.configured(config))
    from storecast.report.explanation import explanation

    names = run["series"].columns if "series" in run else run.manifest.layout["keys"]
    with run.reading():
        echo_parts(explanation(run, chosen_values(keys, names)))
