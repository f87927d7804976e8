"""The grid search flow. Its docstring is the help that Prefect's form shows."""

from typing import Annotated, Any

from prefect import flow
from pydantic import Field

from storecast.evaluation.search import Search
from storecast.flows.run import watched
from storecast.report.markdown import markdown_table
from storecast.runs.spec import Run, read
from storecast.runs.tuning import Tuned, tune, tuning_spec
from storecast.settings import load_config
from storecast.tasks.artifacts import show
from storecast.tasks.fit import task_map


@flow(name="tune", persist_result=False)
def tune_flow(
    config: str,
    model: str,
    grid: dict[str, list[Any]],
    shuffled: Annotated[int, Field(ge=2, le=100)] | None = None,
    stores: list[str] | None = None,
) -> str:
    """Score combinations of a model's options on the backtest's folds, and return the best as TOML.

    Args:
        config: The path of the config file.
        model: The model's name.
        grid: For each option, the values to try.
        shuffled: Also report the RMSE of this many shuffled folds. Nothing is chosen by it.
        stores: Only these stores, as the data names them.
    """
    search = Search.over(load_config(config), model, grid, shuffled)
    return _search(search, read(tuning_spec(search, stores or ()))).winner


def tune_as_flow(search: Search, run: Run) -> Tuned:
    """A flow run for a search whose inputs are read already, so that bad input never waits for Prefect."""
    results = []

    @flow(name="tune", persist_result=False)
    def prepared() -> None:
        results.append(_search(search, run))

    prepared()
    return results[0]


def _search(search: Search, run: Run) -> Tuned:
    with watched(run.spec), task_map(search.config.run) as map_jobs:
        tuned = tune(search, run, map_jobs)
    # An indented block is shown as it is, whatever the options hold.
    winner = "".join(f"    {line}\n" for line in tuned.winner.splitlines())
    show(run.spec, "tune", "grid search", markdown_table(tuned.leaderboard), winner)
    return tuned
