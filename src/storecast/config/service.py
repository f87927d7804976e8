"""The tables that say where and how runs happen."""

import os
import re
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, field_validator, model_validator

from storecast.config.section import Folder, Section, Zone

ONE_NATIVE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
"""The environment of a process that fits: jobs fill the cores, and more threads only fight over them."""

REPORTS_URL = "STORECAST_REPORTS_URL"
"""The variable that tells a run where a browser finds the reports."""


class OutputConfig(Section):
    path: Folder = Field("out", validate_default=True)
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
    work: Folder | None = None
    """Where fits are stored; by default `work` in the output folder."""
    shard_size: int = Field(3_000_000, ge=100, le=500_000_000)
    """The series-periods that one worker holds. A larger chain is divided."""
    keep_fits_days: PositiveFloat = 60
    """Fits that no run has used for this long are deleted."""
    deadline_minutes: float = Field(360, gt=0, le=525_600)
    """A run that takes longer is stopped."""

    @model_validator(mode="after")
    def _scheduler_is_used(self) -> Self:
        if self.scheduler and self.runner != "dask":
            raise ValueError('a scheduler is used only with runner = "dask"; set that, or remove scheduler')
        if self.runner == "dask" and not find_spec("prefect_dask"):
            raise ValueError('runner = "dask" needs storecast installed with its dask extra: ".[dask]"')
        return self


class ScheduleConfig(Section):
    name: str | None = Field(None, pattern=r"^[\w .-]+$")
    """The chain's name in deployments, artifacts and addresses; by default the config file's name."""
    cron: str = "0 6 * * 1"
    timezone: Zone = "UTC"
    retries: int = Field(0, ge=0, le=50)
    """How many more times a scheduled run reads data that is missing or fails a check, before it fails."""
    retry_minutes: PositiveFloat = 30

    @property
    def chain(self) -> str:
        return self.name or "storecast"

    def named_after(self, config: Path) -> Self:
        # `init` and `demo` call every config storecast.toml, and then only the folder tells them apart.
        stem = (
            Path(os.path.normpath(config.absolute())).parent.name
            if config.stem == "storecast"
            else config.stem
        )
        return self.model_copy(update={"name": self.name or re.sub("[%&<>]", "_", stem)})


class GateConfig(Section):
    late_days: int | None = Field(None, ge=0, le=3660)
    """How long after its end a period's sales may be missing; the default depends on the frequency."""
    min_loaded: float = Field(0.7, ge=0, le=1)
    """The least share of its usual rows, and of its usual sales a row, that the last period must have.

    Its inverse is the most, and 0 turns the check off.
    """
    max_restated: float = Field(0.15, gt=0, le=1)
    """The greatest share of the sales that the published run saw by which today's may differ."""
    max_new: float = Field(0.5, ge=0, le=1)
    """The greatest share of the current series that may be new."""
    max_jump: float = Field(2, gt=1)
    """The greatest factor between the forecast total and the published one, or the chain's best period."""
