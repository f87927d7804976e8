"""What a run says about itself, in its `manifest.json`."""

import json
import platform
from datetime import UTC, date, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field

from storecast.config import Config
from storecast.engine.request import Request
from storecast.errors import InputError
from storecast.panel.cut import Window
from storecast.panel.dataset import Dataset
from storecast.panel.periods import Periods

FORMAT = 1
FILE = "manifest.json"
Kind = Literal["forecast", "backtest"]

_LIBRARIES = ("storecast", "polars", "numpy", "scipy", "scikit-learn", "lightgbm", "statsmodels", "holidays")


def layout(config: Config, dataset: Dataset) -> dict[str, Any]:
    return {
        "keys": dataset.keys.columns,
        "date": dataset.date_name,
        "target": config.data.target,
        "frequency": dataset.periods.frequency,
    }


def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


class Manifest(BaseModel):
    """Unknown fields are ignored, so a release may add some without a new format version."""

    format_version: int = FORMAT
    kind: Kind
    started: datetime
    """When it had read its inputs."""
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    as_of: date
    """A backtest's is that of its last fold."""
    sales_until: date
    """The last day of sales that the run knew."""
    layout: dict[str, Any]
    """The keys, date, target and frequency. Only runs with the same layout are compared."""
    scheduled: bool = False
    trial: bool = False
    failed_checks: tuple[str, ...] = ()
    override: bool = False
    stores: tuple[str, ...] = ()
    models: tuple[str, ...]
    config: dict[str, Any] = Field(default_factory=dict)
    inputs: dict[str, str] = Field(default_factory=dict)
    versions: dict[str, str] = Field(default_factory=_versions)
    jobs: dict[str, int] = Field(default_factory=dict)
    shards: int = 1
    timings: dict[str, float] = Field(default_factory=dict)
    fit_seconds: dict[str, float] = Field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """The warnings that are about the data."""
    periods: Periods | None = None
    length: int = 0
    """The periods that its history spans. A backtest's runs on through its folds."""
    windows: tuple[Window, ...] = ()
    roles: tuple[str | None, ...] = ()
    """The columns of the store, the group and the region."""

    @classmethod
    def of(cls, request: Request, kind: Kind, **fields: Any) -> Self:
        dataset, windows, hierarchy = request.dataset, request.windows, request.dataset.hierarchy
        length = max(window.width if kind == "backtest" else window.history for window in windows)
        return cls(
            kind=kind,
            as_of=windows[-1].as_of,
            sales_until=dataset.periods.last_day(min(windows[-1].history, dataset.length)),
            layout=layout(request.config, dataset),
            models=tuple(request.models),
            config=request.config.model_dump(mode="json"),
            inputs=dataset.inputs,
            notes=dataset.notes,
            periods=dataset.periods,
            length=min(length, dataset.length),
            windows=windows,
            roles=(hierarchy.store, hierarchy.group, hierarchy.region),
            **fields,
        )

    @property
    def refused(self) -> bool:
        return bool(self.failed_checks) and not self.override

    @property
    def name(self) -> str:
        """The run's folder. Names sort by time."""
        return f"{self.created:%Y%m%dT%H%M%S.%f}Z-{self.kind}"

    @classmethod
    def read(cls, run: Path) -> Self:
        try:
            fields = json.loads((run / FILE).read_bytes())
            found = fields["format_version"]
            if found <= FORMAT:
                return cls.model_validate(fields)
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(
                f"{run / FILE} is damaged. Restore it, or move that run out of the output folder."
            ) from None
        raise InputError(
            f"{run} has format version {found}, and this storecast reads up to {FORMAT}. Upgrade storecast."
        )
