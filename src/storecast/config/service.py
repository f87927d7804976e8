"""The tables that say where and how runs happen."""

from pathlib import Path
from typing import Literal, Self
from zoneinfo import ZoneInfo

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator, model_validator

from storecast.config.section import Location, Section

ONE_NATIVE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
"""The environment of a process that fits: jobs fill the cores, and more threads only fight over them."""


class OutputConfig(Section):
    path: Location = Field("out", validate_default=True)
    keep: PositiveInt | None = None
    """How many runs of each kind to keep; by default all."""

    @field_validator("path")
    @classmethod
    def _on_a_disk(cls, path: str) -> str:
        if "://" in path:
            raise ValueError("must be a folder on a local or mounted disk; only [run] work may be on S3")
        return path

    @property
    def folder(self) -> Path:
        return Path(self.path).absolute()


class RunConfig(Section):
    workers: PositiveInt | None = None
    """By default, the cores this process may use."""
    runner: Literal["auto", "threads", "processes", "dask"] = "auto"
    scheduler: str | None = None
    """A Dask scheduler's address; without one, Dask runs on a local cluster."""
    work: Location | None = None
    """Where fits are stored; by default `work` in the output folder."""
    keep_fits_days: PositiveFloat = 60
    """Fits that no run has used for this long are deleted."""
    deadline_minutes: PositiveFloat = 360
    """A served run that takes longer is stopped."""
    retries: NonNegativeInt = 2
    """Further tries of a job that could not reach its files, and of a scheduled run that the gate stopped."""

    @model_validator(mode="after")
    def _scheduler_is_used(self) -> Self:
        if self.scheduler and self.runner != "dask":
            raise ValueError('a scheduler is used only with runner = "dask"; set that, or remove scheduler')
        return self


class ScheduleConfig(Section):
    name: str | None = Field(None, pattern=r"^[\w .-]+$")
    """What the deployments' names start with; by default the config file's name."""
    cron: str = "0 6 * * 1"
    timezone: str = "UTC"
    retry_minutes: PositiveFloat = 30
    """How long a scheduled run waits for late data before it tries again."""

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError(f'{name!r} is not a time zone; use a name such as "Europe/Berlin"') from None
        return name


class GateConfig(Section):
    late_days: NonNegativeInt = 3
    """A scheduled run fails if a period that ended this many days before its as-of date has no sales."""
    min_loaded: float = Field(0.7, ge=0, le=1)
    """The least share of its usual rows that the last period must have."""
    max_new: float = Field(0.5, ge=0, le=1)
    """The greatest share of the series that may be new."""
    max_jump: float = Field(2, gt=1)
    """The greatest factor by which the forecast total may lie outside what the chain has sold before."""
