"""Which series each row belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from storecast.arrays import Array
from storecast.data.findings import quoted, some
from storecast.data.rows import Rows

_DIRECT = 20_000_000


@dataclass(frozen=True)
class Series:
    keys: pl.DataFrame
    """The distinct keys of a table, sorted."""
    codes: Array
    """[row] int32 positions in `keys`."""

    def among(self, keys: pl.DataFrame) -> Array:
        """[row] positions in `keys`; -1 for a series that is not there."""
        return np.asarray(positions(self.keys, keys)[self.codes])


def series_of(rows: Rows) -> Series:
    keys = pl.DataFrame()
    codes: Array = np.zeros(len(rows), np.int32)
    for name, labels in rows.keys.items():
        count = len(labels.names)
        possible = max(1, keys.height) * count
        if possible <= _DIRECT:
            codes = codes * np.int32(count) + labels.codes
            used = np.zeros(possible, bool)
            used[codes] = True
            present = np.flatnonzero(used)
            codes = codes if used.all() else (np.cumsum(used, dtype=np.int32) - 1)[codes]
        else:
            present, codes = np.unique(codes.astype(np.int64) * count + labels.codes, return_inverse=True)
        earlier = keys[present // count].get_columns() if keys.width else []
        keys = pl.DataFrame([*earlier, labels.names.gather(present % count).alias(name)])
    return Series(keys, codes.astype(np.int32, copy=False))


def positions(wanted: pl.DataFrame, keys: pl.DataFrame) -> Array:
    """For each row of `wanted`, the row of `keys` that matches it in all of `keys`' columns, or -1."""
    if not keys.width:
        return np.zeros(max(1, wanted.height), np.int32)
    found = wanted.join(keys.with_row_index("\0"), on=keys.columns, how="left", maintain_order="left")
    return found["\0"].cast(pl.Int32).fill_null(-1).to_numpy()


def describe(columns: Sequence[str], values: Sequence[object]) -> str:
    return ", ".join(f"{name} {quoted(value)}" for name, value in zip(columns, values, strict=True))


def lookalikes(keys: pl.DataFrame) -> list[str]:
    """Notes on ids that may be one id typed in two ways. They stay apart: 85123A and 85123a can be two products."""
    notes = []
    for column in keys:
        ids = column.unique().sort().alias("id").to_frame()
        core = pl.col("id").str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s|^0+|\.0*$", "")
        alike = (
            ids.group_by(core.alias("core"), maintain_order=True)
            .agg("id")
            .filter(pl.col("id").list.len() > 1)
        )
        if alike.height:
            examples = [" and ".join(map(quoted, names)) for names in alike["id"].head(3)]
            notes.append(
                f"Ids in {quoted(column.name)} that differ only in case, spaces, zeros or a final point are separate "
                f"series: {some(examples, alike.height)}."
            )
    return notes
