"""What a sink is handed."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from storecast.config.publish import PublishConfig
from storecast.errors import InputError
from storecast.output.folder import OutputFolder

RUN = "run"
"""The column with the run's name."""
MARK = "Published by storecast"


@dataclass(frozen=True)
class Delivery:
    settings: PublishConfig
    run: Path
    tables: dict[str, pl.LazyFrame]
    replace: bool

    def check_successor(self, place: str, held: str) -> None:
        """Two configs with one destination would wipe out each other's forecasts."""
        own = [run.name for run in OutputFolder(self.run.parents[1]).all()]
        if held not in own and not self.replace:
            raise InputError(
                f"{place} holds the run {held}, which this output folder lacks. If another config sent it, give "
                "each a prefix or url of its own in [publish]. If not, use `storecast publish --replace`."
            )
