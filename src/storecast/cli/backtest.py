from datetime import date
from pathlib import Path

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
@click.option("--override", is_flag=True, help="Publish even if a check fails.")
@options.workers_option
@options.no_prefect_option
def backtest_command(
    config: Path,
    as_of: tuple[date, ...],
    first: date | None,
    last: date | None,
    step: int | None,
    models: list[str] | None,
    horizon: int | None,
    stores: list[str] | None,
    override: bool,
    workers: int | None,
    no_prefect: bool,
) -> None:
    """Score the models on past folds. Finished work is reused."""
    with running():
        settings = options.configured(config, models, workers, horizon)
        from storecast.runs.spec import RunSpec

        spec = RunSpec("backtest", settings, as_of, first, last, step, stores or (), override=override)
        execute(spec, no_prefect=no_prefect)
