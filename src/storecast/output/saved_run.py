"""The one reader of a run's folder, and the writer of its tables."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from storecast.config import Config
from storecast.config.data import DataConfig
from storecast.config.forecast import ForecastConfig
from storecast.config.presentation import ReportConfig
from storecast.config.service import OutputConfig
from storecast.errors import InputError
from storecast.output.history import saved_dataset, saved_feeds, saved_hierarchy
from storecast.output.manifest import Manifest
from storecast.panel.dataset import Dataset
from storecast.panel.hierarchy import Hierarchy, around

UNREADABLE = (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException)
"""What reading a damaged Parquet file raises."""


class SavedRun(Mapping[str, pl.DataFrame]):
    """Its tables by name, each read on first use. The run that writes it hands in what it holds already."""

    def __init__(self, path: Path, held: Mapping[str, pl.DataFrame] | None = None) -> None:
        self.path, self._tables = path, dict(held or {})

    def __iter__(self) -> Iterator[str]:
        return iter(sorted({*self._tables, *(file.stem for file in self.path.glob("*.parquet"))}))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __contains__(self, name: object) -> bool:
        return name in self._tables or (self.path / f"{name}.parquet").is_file()

    def __getitem__(self, name: str) -> pl.DataFrame:
        if name not in self._tables:
            self._tables[name] = self.read(name)
        return self._tables[name]

    def read(self, name: str) -> pl.DataFrame:
        file = self.path / f"{name}.parquet"
        try:
            return pl.scan_parquet(file, glob=False).collect(engine="streaming")
        except UNREADABLE:
            raise InputError(f"{file} is missing or damaged. Restore it, or run again.") from None

    def scan(self, name: str) -> pl.LazyFrame:
        """For the tables with a row a series and date, which a large chain's process cannot hold."""
        held = self._tables.get(name)
        return pl.scan_parquet(self.path / f"{name}.parquet", glob=False) if held is None else held.lazy()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Damage to a scanned table shows only once its rows are read."""
        try:
            yield
        except UNREADABLE as error:
            cause = str(error).partition("\n")[0]
            raise InputError(
                f"A table in {self.path} is missing or damaged ({cause}). Restore it, or run again."
            ) from None

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401  A damaged table still raises.

    @cached_property
    def manifest(self) -> Manifest:
        return Manifest.read(self.path)

    @cached_property
    def dataset(self) -> Dataset:
        with self.reading():
            return saved_dataset(self.manifest, self, self.scan)

    @cached_property
    def hierarchy(self) -> Hierarchy:
        """Without reading the history, which the run must have."""
        return saved_hierarchy(self.manifest, self["series"])

    @cached_property
    def config(self) -> Config:
        """The tables that describe the run. Not validated, since a later release may be stricter."""
        stored = self.manifest.config
        return Config.model_construct(
            data=DataConfig.model_construct(**stored["data"]),
            forecast=ForecastConfig.model_construct(**stored["forecast"]),
            report=ReportConfig.model_construct(**stored["report"]),
            output=OutputConfig(),
        )


class Excerpt(SavedRun):
    """A run whose scans and dataset have only the series `keys`."""

    def __init__(self, whole: SavedRun, keys: pl.DataFrame) -> None:
        super().__init__(whole.path)
        self._whole, self._keys = whole, keys

    def scan(self, name: str) -> pl.LazyFrame:
        table, keys = self._whole.scan(name), self._keys
        if not set(keys.columns) <= set(table.collect_schema()):
            return table
        return around(table, keys).join(keys.lazy(), on=keys.columns, how="semi", maintain_order="left")

    @cached_property
    def dataset(self) -> Dataset:
        feeds = saved_feeds(self.manifest, self._whole.hierarchy, self._whole.scan("history"))
        return replace(saved_dataset(self.manifest, self, self.scan), feeds=feeds)


def write_tables(tables: Mapping[str, pl.DataFrame | pl.LazyFrame], folder: Path) -> None:
    for name, table in tables.items():
        try:
            with (path := folder / f"{name}.parquet").open("wb") as file:
                table.lazy().sink_parquet(file)
        except pl.exceptions.ComputeError as error:  # How polars tells of a full disk.
            raise OSError(f"{path} could not be written: {error}") from None
