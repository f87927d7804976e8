from datetime import date
from pathlib import Path

import click

from storecast.cli import options
from storecast.cli.running import execute, running


@click.command("forecast")
@options.config_argument
@click.option("--as-of", type=options.DAY, help="The last day known; by default the end of the data.")
@options.models_option
@options.horizon_option
@options.stores_option
@click.option("--trial", is_flag=True, help="Save the run, and leave the published forecast as it is.")
@click.option("--override", is_flag=True, help="Publish even if a check fails.")
@options.workers_option
@options.no_prefect_option
def forecast_command(
    config: Path,
    as_of: date | None,
    models: list[str] | None,
    horizon: int | None,
    stores: list[str] | None,
    trial: bool,
    override: bool,
    workers: int | None,
    no_prefect: bool,
) -> None:
    """Forecast, check and publish."""
    with running():
        settings = options.configured(config, models, workers, horizon)
        from storecast.runs.spec import RunSpec

        dates = [as_of] if as_of else []
        spec = RunSpec("forecast", settings, dates, stores=stores or (), trial=trial, override=override)
        execute(spec, no_prefect=no_prefect)
