"""The caller's frames: into polars on the way in, and back to their library and their types on the way out."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import numpy as np
import polars as pl

from storecast.config.data import DataConfig
from storecast.errors import InputError
from storecast.reading.labels import read_labels

Frame = Any
"""Of pandas or polars."""


def is_pandas(value: object) -> bool:
    """Asked by name, so that those who use polars do not wait for pandas to load."""
    return any(each.__module__.partition(".")[0] == "pandas" for each in type(value).__mro__) and hasattr(
        value, "columns"
    )


def is_frame(value: object) -> bool:
    return isinstance(value, pl.DataFrame | pl.LazyFrame) or is_pandas(value)


def as_polars(frame: Frame) -> pl.DataFrame:
    if not is_pandas(frame):
        collected: pl.DataFrame = frame.lazy().collect()
        return collected
    return pl.DataFrame([_from_pandas(column).alias(name) for name, column in _flat(frame).items()])


def _flat(frame: Frame) -> Frame:
    """A pandas frame with text for names, and its index among the columns if it has a name or holds dates."""
    if frame.columns.nlevels > 1 or frame.columns.map(str).has_duplicates:
        raise InputError(
            "A pandas frame needs one name for each column, and no name twice. Rename its columns."
        )
    if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)
    elif frame.index.names == [None] and hasattr(frame.index, "month") and "index" not in frame.columns:
        frame = frame.reset_index()
    return frame.rename(columns=str)


def _from_pandas(column: Any) -> pl.Series:
    import pandas as pd

    if isinstance(column.dtype, pd.PeriodDtype):
        # A week goes by its last day, as `week_label` has it by default.
        column = column.dt.to_timestamp(how="end" if column.dtype.name.startswith("period[W") else "start")
        column = column.dt.normalize()
    with suppress(TypeError, ValueError, OverflowError, NotImplementedError, pl.exceptions.PolarsError):
        return cast(pl.Series, pl.from_pandas(column.reset_index(drop=True)))
    # Values of mixed types are read as a file's text would be.
    return cast(pl.Series, pl.from_pandas(column.astype("string")))


@dataclass
class Frames:
    """Those of one call, by the address that stands for each in the config."""

    given: dict[str, Frame] = field(default_factory=dict)
    polars: dict[str, pl.DataFrame] = field(default_factory=dict)

    def plain(self, value: Any, name: str) -> Any:
        """`value` as a config would hold it; each frame in it is kept here, and leaves its address."""
        if is_frame(value):
            address = f"frame://{name}"
            self.polars[address] = as_polars(value)
            self.given[address] = _flat(value) if is_pandas(value) else self.polars[address]
            return address
        if isinstance(value, Mapping):
            return {key: self.plain(inner, f"{name}/{key}") for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return [self.plain(inner, f"{name}/{place}") for place, inner in enumerate(value)]
        return str(value.absolute()) if isinstance(value, Path) else value

    def restored(self, tables: Mapping[str, pl.DataFrame], data: DataConfig) -> dict[str, Frame]:
        """`tables` in the library of the sales, with labels and dates in the types that they came in."""
        if (sales := self.given.get(data.sales)) is None:
            return dict(tables)
        pandas, old_name = is_pandas(sales), {new: old for old, new in data.rename.items()}
        made: dict[str, Frame] = {
            name: table.to_pandas() if pandas else table for name, table in tables.items()
        }
        alike = [sales, *(frame for frame in self.given.values() if is_pandas(frame) == pandas)]
        for column in dict.fromkeys([data.date, *data.labels]):
            if column in data.known and column not in (data.group, data.region, *data.attributes):
                continue
            source = old_name.get(column, column)
            if (came := next((frame[source] for frame in alike if source in frame.columns), None)) is None:
                continue
            came = came.drop_duplicates() if pandas else came.unique(maintain_order=True)
            for name, table in tables.items():
                if column not in table.columns:
                    continue
                values = (_dates if column == data.date else _labels)(table[column], came)
                if pandas:
                    made[name][column] = values
                else:
                    made[name] = made[name].with_columns(values.alias(column))
        return made


def _labels(text: pl.Series, came: Any) -> Any:
    """The distinct values that `came`, at the places of their `text`. One that only a plan has is converted."""
    pandas = not isinstance(came, pl.Series)
    read = read_labels(_from_pandas(came) if pandas else came)
    names = read.names.gather(read.codes)
    new = text.unique().drop_nulls().sort()
    new = new.filter(~new.is_in(names.implode()))
    if len(new):
        try:
            came = _extended(came, new) if pandas else pl.concat([came, new.cast(came.dtype)])
        except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
            return text.to_pandas() if pandas else text
    names = pl.concat([names, new])
    first = names.arg_unique()
    places = text.replace_strict(names.gather(first), first, default=None, return_dtype=pl.Int64)
    if pandas:
        return came.reset_index(drop=True).reindex(places.fill_null(-1).to_numpy()).reset_index(drop=True)
    return came.gather(places)


def _extended(came: Any, new: pl.Series) -> Any:
    import pandas as pd

    if isinstance(came.dtype, pd.CategoricalDtype):
        more = pd.Index(new.to_pandas()).astype(came.cat.categories.dtype)
        came = came.cat.add_categories(more.difference(came.cat.categories))
        return pd.concat([came, pd.Series(more, dtype=came.dtype)])
    return pd.concat([came, new.to_pandas().astype(came.infer_objects().dtype).astype(came.dtype)])


def _dates(days: pl.Series, came: Any) -> Any:
    """Timestamps come back as midnight in their zone. Dates that came as text come back as dates."""
    if isinstance(came, pl.Series):
        return _midnights(days, came.dtype)
    if came.dtype.name.startswith("period["):
        return days.to_pandas().dt.to_period(came.dt.freq)
    kind = _from_pandas(came).dtype
    if kind == pl.Date:
        return days.to_pandas(date_as_object=True).astype(came.dtype)
    stamps = _midnights(days, kind).to_pandas()
    return (
        stamps.astype(came.dtype) if isinstance(kind, pl.Datetime) and came.dtype != np.dtype("O") else stamps
    )


def _midnights(days: pl.Series, kind: pl.DataType) -> pl.Series:
    if not isinstance(kind, pl.Datetime):
        return days
    plain = days.cast(pl.Datetime(kind.time_unit))
    # Some zones put their clocks forward at midnight.
    first, second = (
        each.dt.replace_time_zone(kind.time_zone, ambiguous="earliest", non_existent="null")
        for each in (plain, plain.dt.offset_by("1h"))
    )
    return first.zip_with(first.is_not_null(), second)
