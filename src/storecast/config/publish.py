"""The `[publish]` table: where a published forecast goes, beside the output folder."""

from pydantic import Field, field_validator

from storecast.config.address import Destination
from storecast.config.section import Names, Section

_USUAL = ("forecasts", "totals", "horizon_totals", "rollups", "orders")


class PublishConfig(Section):
    url: Destination | None = None
    tables: Names = Field(_USUAL, min_length=1)
    prefix: str = "storecast_"
    """What the names of a database's tables start with. It may start with a schema, as in `planning.`."""

    @field_validator("tables")
    @classmethod
    def _with_forecasts(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        """Every run has forecasts, so that table always tells which run a destination holds."""
        return tuple(dict.fromkeys(("forecasts", *names)))

    @property
    def required(self) -> tuple[str, ...]:
        """The tables that a run must have, so that a mistyped name is an error."""
        return tuple(name for name in self.tables if name not in _USUAL)
