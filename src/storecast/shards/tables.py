"""Tables with rows for each series: shards write them, and they are put in the chain's order a stretch at a time."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from io import BytesIO
from pathlib import Path

import polars as pl
from polars.io.plugins import register_io_source

from storecast.numerics.arrays import Array
from storecast.panel.hierarchy import positions

Tables = dict[str, pl.DataFrame | pl.LazyFrame]
"""Those that a large chain's process cannot hold are lazy."""

_ROW = " series"
_GROUP_ROWS = 16_384
"""Few, so that a stretch is read without much of the rest."""
_STRETCH_ROWS = 1_000_000


def encoded(table: pl.DataFrame, keys: pl.DataFrame, rows: Array) -> bytes:
    """Parquet, in the order of the series. `rows` are the positions of `keys` in the chain."""
    file, places = BytesIO(), pl.Series(_ROW, rows[positions(table, keys)], pl.UInt32)
    ordered = table.with_columns(places).sort(_ROW, maintain_order=True)
    ordered.write_parquet(file, compression="lz4", row_group_size=_GROUP_ROWS)
    return file.getvalue()


class LongTables:
    """They last as long as `folder`."""

    def __init__(self, folder: Path, series: int) -> None:
        self._folder, self._series = folder, series
        self._held: dict[str, pl.DataFrame] = {}
        self._files: dict[str, list[Path]] = defaultdict(list)

    def add(self, tables: Mapping[str, pl.DataFrame | bytes]) -> None:
        """A lone shard's frames, or what one of many has `encoded`."""
        for name, table in tables.items():
            if isinstance(table, bytes):
                self._files[name].append(file := self._folder / f"{name}-{len(self._files[name])}.parquet")
                file.write_bytes(table)
            else:
                self._held[name] = table

    def whole(self) -> Tables:
        return {**self._held, **{name: self._ordered(files) for name, files in self._files.items()}}

    def _ordered(self, files: list[Path]) -> pl.LazyFrame:
        parts = pl.scan_parquet(files, glob=False)
        step = max(1, self._series * _STRETCH_ROWS // max(1, parts.select(pl.len()).collect().item()))

        def stretches(
            columns: list[str] | None, wanted: pl.Expr | None, *_: int | None
        ) -> Iterator[pl.DataFrame]:
            for first in range(0, self._series, step):
                rows = parts.filter(pl.col(_ROW).is_between(first, first + step - 1))
                rows = rows.sort(_ROW, maintain_order=True).drop(_ROW)
                yield (rows if wanted is None else rows.filter(wanted)).select(columns or pl.all()).collect()

        return register_io_source(stretches, schema=parts.drop(_ROW).collect_schema())
