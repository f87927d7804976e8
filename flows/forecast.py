"""The forecast flows. Their docstrings are the help that Prefect's forms show."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from prefect import flow
from prefect.runtime import flow_run

from storecast.flows.run import carry_out
from storecast.runs.spec import RunSpec
from storecast.settings import load_config


@flow(name="forecast", persist_result=False)
def forecast_flow(
    config: str,
    as_of: date | None = None,
    models: Sequence[str] = (),
    horizon: int | None = None,
    stores: Sequence[str] = (),
    trial: bool = False,
    override: bool = False,
) -> str:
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
    settings = load_config(config, {"forecast": {"models": models or None, "horizon": horizon}})
    dates = [as_of] if as_of else []
    return carry_out(RunSpec("forecast", settings, dates, stores=stores, trial=trial, override=override))


@flow(name="scheduled-forecast", persist_result=False)
def scheduled_flow(config: str) -> str:
    """Forecast as of the day before this run's scheduled time, check and publish.

    Args:
        config: The path of the config file.
    """
    settings = load_config(config)
    as_of = scheduled_as_of(flow_run.scheduled_start_time, settings.schedule.timezone)
    return carry_out(RunSpec("forecast", settings, [as_of], scheduled=True))


def scheduled_as_of(scheduled: datetime, timezone: str) -> date:
    """The last day that was over, in the business's zone. A late run keeps its scheduled time, and so this."""
    return scheduled.astimezone(ZoneInfo(timezone)).date() - timedelta(1)
