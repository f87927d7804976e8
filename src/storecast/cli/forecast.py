from pathlib import Path
from typing import Any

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
@options.override_option
@options.workers_option
@options.no_prefect_option
def forecast_command(
    config: Path, models: list[str], horizon: int | None, workers: int | None, no_prefect: bool, **spec: Any
) -> None:
    """Forecast, check and publish."""
    with running():
        settings = options.configured(config, models, workers, horizon)
        from storecast.runs.spec import RunSpec

        dates = [as_of] if (as_of := spec.pop("as_of")) else []
        execute(RunSpec("forecast", settings, dates, **spec), no_prefect=no_prefect)
