"""The `[data]` table: where the sales are, and what their columns mean."""

from typing import Literal

from pydantic import Field

from storecast.config.section import Location, Names, Section


class DataConfig(Section):
    sales: Location
    keys: Names = Field(min_length=1)
    date: str
    target: str
    group: str | None = None
    known: Names = ()
    future: Location | None = None
    open: str | None = None
    absent: Literal["zero", "unknown"] | None = None
    holiday: str | None = None
    country: str | None = None
    week_label: Literal["end", "start"] = "end"
