"""A file, or a sheet of one, whose header is known and whose columns are not yet read."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import polars as pl

from storecast.errors import InputError
from storecast.reading.files.arrow import from_arrow, is_foreign
from storecast.reading.limits import check_rows, check_size

OVERFLOW = "\0overflow"
"""A CSV row's first field past the header's last."""
_UNREADABLE = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)
T = TypeVar("T")


@dataclass(frozen=True)
class Sheet:
    name: str
    header: Sequence[str]
    body: pl.LazyFrame
    """The columns are named by position: "0", "1" and so on."""
    first_row: int = 1
    """The number that an editor shows beside the body's first row."""
    separator: str = ","
    slower: Sequence[Callable[[], pl.LazyFrame]] = ()
    """More tolerant readings of the body, to be tried in turn if it cannot be parsed."""

    def read(
        self, columns: Callable[[pl.Schema], Sequence[pl.Expr]], gather: Callable[[Iterator[pl.DataFrame]], T]
    ) -> T:
        """`gather` is given the rows in batches, at least one. If those fail, it may be called again."""
        try:
            return gather(_batches(self.body.select(columns(self.body.collect_schema()))))
        except _UNREADABLE as error:
            if not self.slower:
                raise damaged(self.name, error) from None
        return replace(self, body=self.slower[0](), slower=self.slower[1:]).read(columns, gather)

    def with_column(self, at: int, name: str, cells: pl.Expr) -> "Sheet":
        """With `cells` as the column at `at`, which may be the next after the last."""
        return replace(
            self,
            header=[*self.header[:at], name, *self.header[at + 1 :]],
            body=self.body.with_columns(cells.alias(str(at))),
            slower=[partial(_with_cells, body, cells.alias(str(at))) for body in self.slower],
        )


def _batches(rows: pl.LazyFrame) -> Iterator[pl.DataFrame]:
    batches = rows.collect_batches(engine="streaming")
    first = next(batches, None)
    yield rows.collect_schema().to_frame() if first is None else first
    yield from batches


def _with_cells(body: Callable[[], pl.LazyFrame], cells: pl.Expr) -> pl.LazyFrame:
    return body().with_columns(cells)


def frame_sheet(name: str, frame: pl.LazyFrame) -> Sheet:
    try:
        header = frame.collect_schema().names()
        check_rows(name, frame.select(pl.len()).collect().item())
    except _UNREADABLE as error:
        raise damaged(name, error) from None
    return Sheet(name, header, frame.select(pl.nth(at).alias(str(at)) for at in range(len(header))))


def parquet_sheet(name: str, content: bytes) -> Sheet:
    import pyarrow
    import pyarrow.parquet

    try:
        footer = pyarrow.parquet.read_metadata(pyarrow.BufferReader(content))
    except (pyarrow.ArrowException, OSError) as error:
        raise damaged(name, error) from None
    unpacked = sum(footer.row_group(number).total_byte_size for number in range(footer.num_row_groups))
    # Parquet may rightly pack very well, so only the size itself is limited.
    check_size(name, unpacked, unpacked)
    try:
        if any(map(is_foreign, footer.schema.to_arrow_schema())):
            return frame_sheet(
                name, from_arrow(pyarrow.parquet.read_table(pyarrow.BufferReader(content))).lazy()
            )
    except (pyarrow.ArrowException, OSError) as error:
        raise damaged(name, error) from None
    return frame_sheet(name, pl.scan_parquet(content))


def damaged(name: str, error: BaseException) -> InputError:
    return InputError(
        f"{name}: cannot be read ({str(error).splitlines()[0][:200]}). Export or copy it again."
    )
