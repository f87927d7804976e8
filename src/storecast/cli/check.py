"""`storecast check`: what was understood of the data, or every problem with it."""

from pathlib import Path

import click

from storecast.cli import options
from storecast.errors import InputError


@click.command("check")
@options.config_argument
def check_command(config: Path) -> None:
    """Read and validate the data and the planner's files, and say what was understood."""
    settings = options.configured(config)

    from storecast.engine.request import forecast_request
    from storecast.ingest.load import load_dataset
    from storecast.planning.load import with_plan
    from storecast.planning.orders.load import summary
    from storecast.planning.orders.policy import check_horizon
    from storecast.starter.summary import summarise

    dataset, accounts = with_plan(load_dataset(settings.data), settings)
    for topic, finding in (*summarise(dataset, settings.data, settings.forecast.horizon), *summary(dataset)):
        click.echo(f"{topic:<16}{finding}")
    for name, account in accounts.items():
        click.echo(f"\n{name.title():<16}" + "\n  ".join(account.lines()))
    try:
        check_horizon(forecast_request(settings, dataset))
    except InputError as error:
        # Not an error of the data: a config may be meant for backtests alone.
        click.echo(f"\nThe data is readable, but `storecast forecast` would stop:\n{error}")
    else:
        click.echo("\nReady to forecast.")
