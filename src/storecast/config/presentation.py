"""The `[report]` and `[export]` tables."""

from pydantic import Field

from storecast.config.section import Names, Section

MAX_MARKS = 6
WHOLE = "Whole chain"
WHOLE_FROM = 100
"""Amounts of this size and up are shown without decimals."""


class ReportConfig(Section):
    enabled: bool = True
    megabytes: float = Field(10, ge=1, le=500)
    """The most that a forecast report may weigh. Past it, the smallest series get no chart."""
    unit: str | None = None
    """What sales are counted in, for the axes; by default the target column's name."""
    marks: Names | None = Field(None, max_length=MAX_MARKS)
    """Known columns to mark under the charts; by default the flags and text columns."""


class ExportConfig(Section):
    id: str = "id"
    """The header of the id column; without `id_parts`, also the column of the `future` file that holds the ids."""
    id_parts: Names = ()
    """Keys and the date, which are joined by underscores to make each id."""
    value: str | None = None
    """The header of the forecast column; by default the target's name."""
