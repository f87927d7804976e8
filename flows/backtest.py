"""The backtest flow, which is also the backfill. Its docstring is the help that Prefect's form shows."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from prefect import flow
from prefect.client.schemas import State
from pydantic import PositiveInt

from storecast.flows.form import Horizon, form_config
from storecast.flows.run import carry_out, close_its_tasks
from storecast.runs.spec import RunSpec


@flow(name="backtest", persist_result=False, on_crashed=[close_its_tasks])
def backtest_flow(
    config: str,
    first: date | None = None,
    last: date | None = None,
    step: PositiveInt | None = None,
    models: Sequence[str] = (),
    horizon: Horizon | None = None,
    stores: Sequence[str] = (),
    override: bool = False,
) -> State[Any]:
    """Forecast from past as-of dates, and score the forecasts. Finished fits are reused.

    Args:
        config: The path of the config file.
        first: The first as-of date. Without it, the config's folds are used.
        last: No as-of date is later than this; by default the last with sales after it.
        step: Periods from one as-of date to the next; by default a week, or a month for monthly data.
        models: The models to run; by default the config's.
        horizon: How many periods to forecast from each date; by default the config's.
        stores: Only these stores, as the data names them. Such a run does not replace the last backtest.
        override: Publish even if a check fails.
    """

    def asked() -> RunSpec:
        settings = form_config(config, models, horizon)
        return RunSpec("backtest", settings, (), first, last, step, stores, override=override)

    return carry_out(asked)
