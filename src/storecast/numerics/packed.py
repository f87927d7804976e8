"""Matrices that are too large to hold as they are, kept as runs of equal values and unpacked some rows at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from storecast.numerics.arrays import Array
from storecast.numerics.grouped import spans

PART_CELLS = 4_000_000
"""The most cells that are unpacked at once."""


def row_ranges(count: int, width: int) -> list[slice]:
    """`count` rows in order, in parts of about one size."""
    parts = max(1, -(-count // max(1, PART_CELLS // max(1, width))))
    return [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]


def built(count: int, width: int, block: Callable[[slice], Array]) -> Array:
    """The matrix whose rows `block` gives: a plain array if it is one part, and else a `Packed` in its place.

    `width` only sizes the parts. Each block must be as wide as the others.
    """
    first, *others = row_ranges(count, width)
    if not others:
        return block(first)
    parts = [Packed.of(block(rows)) for rows in (first, *others)]
    counts, lengths, values = (np.concatenate(each) for each in zip(*map(_runs, parts), strict=True))
    return cast(Array, Packed((count, parts[0].shape[1]), parts[0].dtype, _starts(counts), lengths, values))


def blocks(matrix: Array) -> Iterator[Array]:
    """Its rows in order, a plain part at a time."""
    return (matrix[rows] for rows in row_ranges(*matrix.shape))


def mapped(change: Callable[..., Array], *matrices: Array, width: int = 0) -> Array:
    """`change(*matrices)`, for a change that treats each row alone. Give `width` if the result is wider than they."""
    width = max(width, *(each.shape[1] for each in matrices))
    return built(len(matrices[0]), width, lambda rows: change(*(each[rows] for each in matrices)))


def by_row(measure: Callable[..., Array], *matrices: Array) -> Array:
    """`measure(*matrices)`, which gives a number or a few for each row, as a plain array."""
    parts = row_ranges(len(matrices[0]), max(each.shape[1] for each in matrices))
    return np.concatenate([measure(*(each[rows] for each in matrices)) for rows in parts])


@dataclass(frozen=True, eq=False, repr=False)
class Packed(NDArrayOperatorsMixin):
    """A read-only matrix. Indexing gives plain arrays; any other use first unpacks all of it."""

    shape: tuple[int, int]
    dtype: np.dtype[Any]
    starts: Array
    """[row + 1] the position of each row's first run."""
    lengths: Array
    values: Array
    """[run] in the narrowest type that holds them exactly."""

    ndim = 2

    @classmethod
    def of(cls, matrix: Array) -> "Packed":
        bits = np.ascontiguousarray(matrix).view(f"u{matrix.itemsize}")  # So that NaN equals NaN.
        begins = np.ones(matrix.shape, bool)
        np.not_equal(bits[:, 1:], bits[:, :-1], out=begins[:, 1:])
        places = np.flatnonzero(begins)
        lengths = np.diff(places, append=matrix.size).astype(np.min_scalar_type(matrix.shape[1]))
        values = _narrowed(bits.ravel()[places].view(matrix.dtype))
        return cls((len(matrix), matrix.shape[1]), matrix.dtype, _starts(begins.sum(axis=1)), lengths, values)

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    def take(self, rows: Array | slice) -> "Packed":
        """Those rows, still packed."""
        first = self.starts[:-1][rows]
        starts = _starts(counts := self.starts[1:][rows] - first)
        lengths, values = (np.empty(starts[-1], each.dtype) for each in (self.lengths, self.values))
        for part in row_ranges(len(first), self.shape[1]):
            runs, places = spans(first[part], counts[part]), slice(starts[part.start], starts[part.stop])
            lengths[places], values[places] = self.lengths[runs], self.values[runs]
        return Packed((len(first), self.shape[1]), self.dtype, starts, lengths, values)

    def __getitem__(self, index: Any) -> Array:
        """By rows, by `[:, columns]`, or by `[rows, columns]` as NumPy pairs them."""
        rows, columns = index if isinstance(index, tuple) else (index, slice(None))
        if isinstance(rows, slice):
            chosen = np.arange(len(self))[rows]
            parts = (self.take(chosen[part]) for part in row_ranges(len(chosen), self.shape[1]))
            first, *others = (np.ascontiguousarray(part._unpacked()[:, columns]) for part in parts)
            return np.concatenate([first, *others]) if others else first
        rows = np.flatnonzero(rows) if np.asarray(rows).dtype == bool else np.asarray(rows)
        if rows.ndim == 1 and isinstance(columns, slice):
            return self.take(rows)._unpacked()[:, columns]
        distinct, places = np.unique(rows, return_inverse=True)
        return np.asarray(self.take(distinct)._unpacked()[places.reshape(rows.shape), columns])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self._unpacked(), dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(each, Packed) for each in options.get("out", ())):
            return NotImplemented
        plain = (np.asarray(each) if isinstance(each, Packed) else each for each in inputs)
        return getattr(ufunc, method)(*plain, **options)

    def _unpacked(self) -> Array:
        return np.repeat(self.values.astype(self.dtype), self.lengths).reshape(self.shape)


def _runs(part: Packed) -> tuple[Array, Array, Array]:
    return np.diff(part.starts), part.lengths, part.values


def _starts(counts: Array) -> Array:
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def _narrowed(values: Array) -> Array:
    for kind in (np.float16, np.float32) if values.dtype.kind == "f" else ():
        with np.errstate(over="ignore"):
            if np.array_equal(narrow := values.astype(kind), values, equal_nan=True):
                return narrow
    return values
