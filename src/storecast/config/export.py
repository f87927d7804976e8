"""The `[export]` table: the shape of a competition's submission file."""

from storecast.config.section import Names, Section


class ExportConfig(Section):
    id: str = "id"
    """The header of the id column; without `id_parts`, also the column of the `future` file that holds the ids."""
    id_parts: Names = ()
    """Keys and the date, which are joined by underscores to make each id."""
    value: str | None = None
    """The header of the forecast column; by default the target's name."""
