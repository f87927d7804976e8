"""The forecast flows. Their docstrings are the help that Prefect's forms show."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from prefect import flow
from prefect.client.schemas import State
from prefect.runtime import flow_run

from storecast.flows.form import Horizon, form_config
from storecast.flows.run import carry_out, close_its_tasks
from storecast.runs.spec import RunSpec


@flow(name="forecast", persist_result=False, on_crashed=[close_its_tasks])
def forecast_flow(
    config: str,
    as_of: date | None = None,
    models: Sequence[str] = (),
    horizon: Horizon | None = None,
    stores: Sequence[str] = (),
    trial: bool = False,
    override: bool = False,
) -> State[Any]:
    """Forecast, check and publish.

    Args:
        config: The path of the config file.
        as_of: The last day known; by default the end of the data. A date before that of the published
            forecast is saved, but not published.
        models: The models to run; by default the config's. The first is published.
        horizon: How many periods to forecast; by default those of the `future` file, or else the config's.
        stores: Only these stores, as the data names them. Such a run is never published.
        trial: Save the run, and leave the published forecast as it is.
        override: Publish even if a check fails.
    """

    def asked() -> RunSpec:
        settings, dates = form_config(config, models, horizon), [as_of] if as_of else []
        return RunSpec("forecast", settings, dates, stores=stores, trial=trial, override=override)

    return carry_out(asked)


@flow(name="scheduled-forecast", persist_result=False, on_crashed=[close_its_tasks])
def scheduled_flow(config: str) -> State[Any]:
    """Forecast as of the day before this run's scheduled time, check and publish.

    Args:
        config: The path of the config file.
    """

    def asked() -> RunSpec:
        settings = form_config(config)
        as_of = scheduled_as_of(flow_run.scheduled_start_time, settings.schedule.timezone)
        return RunSpec("forecast", settings, [as_of], scheduled=True)

    return carry_out(asked)


def scheduled_as_of(scheduled: datetime, timezone: str) -> date:
    """The last day that was over, in the business's zone. A late run keeps its scheduled time, and so this."""
    return scheduled.astimezone(ZoneInfo(timezone)).date() - timedelta(1)
