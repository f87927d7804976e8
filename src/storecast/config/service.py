"""The tables that say where and how runs happen."""

from typing import Literal

from pydantic import Field, PositiveInt

from storecast.config.section import Location, Section


class OutputConfig(Section):
    path: Location = Field("out", validate_default=True)


class RunConfig(Section):
    workers: PositiveInt | None = None
    """By default, the cores this process may use."""
    runner: Literal["auto", "threads", "processes", "dask"] = "auto"
    work: Location | None = None
    """Where fits are stored; by default `work` in the output folder."""


class ScheduleConfig(Section):
    pass


class GateConfig(Section):
    pass
