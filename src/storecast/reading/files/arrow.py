"""Arrow's types that polars refuses or leaves opaque, as Parquet files and databases deliver them."""

import re
from typing import TYPE_CHECKING, Any

import polars as pl

if TYPE_CHECKING:
    import pyarrow

_EXTENSION = b"ARROW:extension:name"
_POSTGRES = b"ADBC:postgresql:typname"


def is_foreign(field: "pyarrow.Field") -> bool:
    return bool(_extension(field) or re.search(r"tz=[+-]", str(field.type)))


def from_arrow(table: "pyarrow.Table") -> pl.DataFrame:
    """The columns are made one by one, so that what no one asks for cannot spoil the rest."""
    return pl.DataFrame(
        [_series(field, column).alias(field.name) for field, column in zip(table.schema, table, strict=True)]
    )


def _extension(field: "pyarrow.Field") -> str:
    return str(getattr(field.type, "extension_name", (field.metadata or {}).get(_EXTENSION, b"").decode()))


def _series(field: "pyarrow.Field", column: Any) -> pl.Series:
    import pyarrow
    import pyarrow.compute

    if _extension(field) == "pandas.period":
        periods = pyarrow.table([column], schema=pyarrow.schema([field]))
        return _period_dates(periods)
    if hasattr(column.type, "storage_type"):
        column = pyarrow.chunked_array([chunk.storage for chunk in column.chunks], column.type.storage_type)
    if pyarrow.types.is_nested(column.type) or pyarrow.types.is_interval(column.type):
        return pl.repeat(None, len(column), dtype=pl.Binary, eager=True)  # No role can take such a column.
    if re.search(r"tz=[+-]", str(column.type)):
        if column.type.tz[1:].strip("0:"):
            return pl.Series(pyarrow.compute.local_timestamp(column))
        column = column.cast(pyarrow.timestamp(column.type.unit, "UTC"))
    values = pl.Series(column)
    kind = (field.metadata or {}).get(_POSTGRES, b"").decode() or _extension(field).removeprefix("arrow.")
    if kind == "uuid" and values.dtype == pl.Binary:
        return values.bin.encode("hex").str.replace("(.{8})(.{4})(.{4})(.{4})", "${1}-${2}-${3}-${4}-")
    return _numeric(values) if kind == "numeric" else values


def _period_dates(periods: "pyarrow.Table") -> pl.Series:
    """A pandas week is named after its last day, and any other period after its first."""
    import pandas.core.arrays.arrow.extension_types  # noqa: F401  It teaches Arrow the type.
    import pyarrow

    known = periods.cast(pyarrow.ipc.read_schema(periods.schema.serialize()))
    column = known.to_pandas().iloc[:, 0].dt
    stamps = column.end_time.dt.normalize() if column.freq.name.startswith("W") else column.start_time
    return pl.Series(pyarrow.array(stamps))


def _numeric(text: pl.Series) -> pl.Series:
    """Postgres sends NUMERIC as text. Whole numbers stay exact, as they may be long ids."""
    whole = text.str.replace(r"\.0*$", "").cast(pl.Int128, strict=False)
    return whole if whole.null_count() == text.null_count() else text.cast(pl.Float64, strict=False)
