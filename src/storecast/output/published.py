"""The forecasts published before, any file of which a disk or a careless copy may have damaged."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any

import polars as pl

from storecast.errors import InputError
from storecast.output.folder import OutputFolder
from storecast.output.long_tables import checked, height
from storecast.output.manifest import FILE, Manifest
from storecast.output.saved_run import SavedRun


@dataclass
class Published:
    """The published forecasts that a new run can be compared with. What cannot be read is passed over."""

    folder: OutputFolder
    layout: dict[str, Any]
    damaged: list[Path] = field(default_factory=list)
    _tables: dict[tuple[Path, str], pl.LazyFrame] = field(default_factory=dict, init=False)

    @cached_property
    def runs(self) -> dict[Path, Manifest]:
        """In order of publication."""
        published, readable = self._published, self._manifests
        self.damaged += [run / FILE for run in published if run not in readable]
        return {
            run: readable[run] for run in published if run in readable and readable[run].layout == self.layout
        }

    @property
    def warnings(self) -> list[str]:
        return [f"{file} is damaged, and was passed over." for file in dict.fromkeys(self.damaged)]

    def scan(self, run: Path, name: str) -> pl.LazyFrame | None:
        """Not read yet, so it may prove damaged. None if it was never there, or was deleted to free space."""
        return saved.scan(name) if name in (saved := SavedRun(run)) else None

    def table(self, run: Path, name: str) -> pl.LazyFrame | None:
        """Like `scan`, but None for a damaged one too."""
        if (run, name) not in self._tables and name in SavedRun(run):
            try:
                self._tables[run, name] = checked(run, name)
            except InputError:
                self.damaged.append(run / f"{name}.parquet")
        return self._tables.get((run, name))

    def last(self, name: str, runs: list[Path] | None = None) -> tuple[Manifest, pl.LazyFrame] | None:
        """The table from the last of `runs` that has it; by default, of those since the layout last changed."""
        for run in reversed(self._unbroken() if runs is None else runs):
            if (table := self.table(run, name)) is not None and height(table):
                return self.runs[run], table
        return None

    def before(self, as_of: date) -> pl.LazyFrame | None:
        """The last forecasts with an earlier as-of date, which is what a planner last worked with."""
        found = self.last("forecasts", [run for run, manifest in self.runs.items() if manifest.as_of < as_of])
        return found[1] if found else None

    @cached_property
    def _manifests(self) -> dict[Path, Manifest]:
        return self.folder.manifests(self._published)

    @cached_property
    def _published(self) -> list[Path]:
        return self.folder.published()

    def _unbroken(self) -> list[Path]:
        other = {run for run, manifest in self._manifests.items() if manifest.layout != self.layout}
        since = takewhile(lambda run: run not in other, reversed(self._published))
        return [run for run in since if run in self.runs][::-1]
