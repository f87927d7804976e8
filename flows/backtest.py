"""The backtest flow, which is also the backfill. Its docstring is the help that Prefect's form shows."""

from collections.abc import Sequence
from datetime import date

from prefect import flow
from pydantic import PositiveInt

from storecast.flows.run import carry_out
from storecast.runs.spec import RunSpec
from storecast.settings import load_config


@flow(name="backtest", persist_result=False)
def backtest_flow(
    config: str,
    first: date | None = None,
    last: date | None = None,
    step: PositiveInt | None = None,
    models: Sequence[str] = (),
    horizon: int | None = None,
    stores: Sequence[str] = (),
    override: bool = False,
) -> str:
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
    settings = load_config(config, {"forecast": {"models": models or None, "horizon": horizon}})
    return carry_out(
        RunSpec("backtest", settings, first=first, last=last, step=step, stores=stores, override=override)
    )
