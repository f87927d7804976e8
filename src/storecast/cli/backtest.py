from pathlib import Path
from typing import Any

import click

from storecast.cli import options
from storecast.cli.running import execute, running


@click.command("backtest")
@options.config_argument
@click.option("--as-of", type=options.DAY, multiple=True, help="A fold after this day; may be repeated.")
@click.option("--from", "first", type=options.DAY, help="Backfill: the first as-of date.")
@click.option("--to", "last", type=options.DAY, help="Backfill: no as-of date is later than this.")
@click.option("--step", type=click.IntRange(1), help="Backfill: periods apart; by default a week or a month.")
@options.models_option
@options.horizon_option
@options.stores_option
@options.override_option
@options.workers_option
@options.no_prefect_option
def backtest_command(
    config: Path, models: list[str], horizon: int | None, workers: int | None, no_prefect: bool, **spec: Any
) -> None:
    """Score the models on past folds. Finished work is reused."""
    with running():
        settings = options.configured(config, models, workers, horizon)
        from storecast.runs.spec import RunSpec

        execute(RunSpec("backtest", settings, **spec), no_prefect=no_prefect)
