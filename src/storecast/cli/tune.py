"""`storecast tune`: a grid search over one model's options."""

import tomllib
from pathlib import Path
from typing import Any

import click

from storecast.cli import options
from storecast.cli.printing import echo_table
from storecast.cli.running import running, started_prefect


def _values(text: str) -> list[Any]:
    """TOML values with commas between; a word needs no quotes, which a shell would strip anyway."""
    try:
        values: list[Any] = tomllib.loads(f"values = [{text}]")["values"]
    except tomllib.TOMLDecodeError:
        if "[" in text:
            raise click.BadParameter(
                f"cannot read {text!r}. Write lists as in a config: 'by=[\"weekday\"],[]'"
            ) from None
        return (
            [value for part in text.split(",") for value in _values(part)] if "," in text else [text.strip()]
        )
    return values


def _grid(_: click.Context, __: click.Parameter, settings: tuple[str, ...]) -> dict[str, list[Any]]:
    grid: dict[str, list[Any]] = {}
    for setting in settings:
        name, _equals, text = setting.partition("=")
        if not text.strip():
            raise click.BadParameter(f"{setting!r} has no values. Write it like trees=100,200")
        grid.setdefault(name.strip(), []).extend(_values(text))
    return grid


@click.command("tune")
@options.config_argument
@click.argument("model")
@click.option(
    "--grid", multiple=True, metavar="OPTION=A,B", callback=_grid, help="Values to try; may be repeated."
)
@click.option(
    "--shuffled",
    type=click.IntRange(2, 100),
    metavar="K",
    help="Also show the RMSE of K shuffled folds, which flatters.",
)
@options.stores_option
@options.workers_option
@options.no_prefect_option
def tune_command(
    config: Path,
    model: str,
    grid: dict[str, list[Any]],
    shuffled: int | None,
    stores: list[str],
    workers: int | None,
    no_prefect: bool,
) -> None:
    """Score combinations of MODEL's options on the backtest's folds, and print the best.

    For example: storecast tune storecast.toml svm --grid c=100,1000 --grid kernel=rbf,linear
    """
    with running():
        settings = options.configured(config, workers=workers)
        from storecast.engine.pool import Pool
        from storecast.evaluation.search import Search
        from storecast.lifetime import deadline
        from storecast.runs.spec import read
        from storecast.runs.tuning import tune, tuning_spec

        search = Search.over(settings, model, grid, shuffled)
        run = read(tuning_spec(search, stores))
        if no_prefect:
            with deadline(settings.run.deadline_minutes), Pool(settings.run) as pool:
                tuned = tune(search, run, pool.map)
        else:
            with started_prefect(settings):
                from storecast.flows.tune import tune_as_flow

                tuned = tune_as_flow(search, run)
    metric = settings.forecast.metric
    shown = dict.fromkeys(
        ["model", metric, "wape", "bias", "seconds", *(["shuffled_rmse"] if shuffled else [])]
    )
    click.echo(f"Candidates, by {metric} (the mean over folds)")
    echo_table(tuned.leaderboard.select(list(shown)))
    click.echo(
        f"\nThe tables are in {tuned.path}. The best options, to paste into {config}:\n\n{tuned.winner}"
    )
