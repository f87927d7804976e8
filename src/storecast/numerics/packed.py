"""Matrices that are too large to hold as they are, kept as runs of equal values and unpacked some rows at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from storecast.numerics.arrays import Array
from storecast.numerics.grouped import appended, spans, stretches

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
    parts = row_ranges(count, width)
    return block(parts[0]) if len(parts) == 1 else cast(Array, Packed.joined(map(block, parts)))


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
    """A read-only matrix. Indexing gives plain arrays; any other use first unpacks all of it.

    Rows that are equal, as those of a calendar or a store's weather are, are stored as one line.
    """

    shape: tuple[int, int]
    dtype: np.dtype[Any]
    lines: Array
    """[row] its line."""
    starts: Array
    """[line + 1] the position of each line's first run."""
    lengths: Array
    values: Array
    """[run] in the narrowest type that holds them exactly."""

    ndim = 2

    @classmethod
    def of(cls, matrix: Array) -> "Packed":
        return cls.joined([matrix])

    @classmethod
    def joined(cls, parts: Iterable[Array]) -> "Packed":
        """The rows of `parts`, of which only one is held at a time."""
        known, lines, counts = _Lines(), [], []
        lengths, values = np.zeros(0, bool), np.zeros(0, bool)
        for part in parts:
            own_counts, own_lengths, own_values, hashes = _runs(part)
            own_lines, fresh = known.add(hashes)
            kept = slice(None) if fresh.all() else np.repeat(fresh, own_counts)
            lengths = appended(lengths, len(lengths), own_lengths[kept])
            values = appended(values, len(values), _narrowed(own_values[kept]))
            lines.append(own_lines)
            counts.append(own_counts[fresh])
        rows = np.concatenate(lines)
        return cls(
            (len(rows), part.shape[1]), part.dtype, rows, _starts(np.concatenate(counts)), lengths, values
        )

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    def take(self, rows: Array | slice) -> "Packed":
        """Those rows, still packed."""
        chosen = self.lines[rows]
        distinct, lines = np.unique(chosen, return_inverse=True)
        first = self.starts[distinct]
        starts = _starts(counts := self.starts[distinct + 1] - first)
        lengths, values = (np.empty(starts[-1], each.dtype) for each in (self.lengths, self.values))
        for part in row_ranges(len(first), self.shape[1]):
            runs, places = spans(first[part], counts[part]), slice(starts[part.start], starts[part.stop])
            lengths[places], values[places] = self.lengths[runs], self.values[runs]
        return Packed(
            (len(lines), self.shape[1]), self.dtype, lines.astype(np.int32), starts, lengths, values
        )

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
        lines = np.repeat(self.values.astype(self.dtype), self.lengths).reshape(
            len(self.starts) - 1, self.shape[1]
        )
        return lines if np.array_equal(self.lines, np.arange(len(lines))) else lines[self.lines]


class _Lines:
    """Numbers rows by their hashes, in the order in which those first occur."""

    def __init__(self) -> None:
        self.hashes, self.numbers = np.zeros(0, np.uint64), np.zeros(0, np.int32)

    def add(self, hashes: Array) -> tuple[Array, Array]:
        """[row] its number, and whether it is the first to have it."""
        distinct, firsts = np.unique(hashes, return_index=True)
        places = np.searchsorted(self.hashes, distinct)
        new = places == np.searchsorted(self.hashes, distinct, "right")
        fresh = np.zeros(len(hashes), bool)
        fresh[firsts[new]] = True
        numbers = len(self.hashes) + np.cumsum(fresh)[firsts[new]] - 1
        self.hashes = np.insert(self.hashes, places[new], distinct[new])
        self.numbers = np.insert(self.numbers, places[new], numbers)
        return self.numbers[np.searchsorted(self.hashes, hashes)], fresh


def _runs(matrix: Array) -> tuple[Array, Array, Array, Array]:
    """[row] the number of its runs; [run] their lengths and values; and [row] a 64-bit hash of it."""
    bits = np.ascontiguousarray(matrix).view(f"u{matrix.itemsize}")  # So that NaN equals NaN.
    begins = np.ones(matrix.shape, bool)
    np.not_equal(bits[:, 1:], bits[:, :-1], out=begins[:, 1:])
    places, counts = np.flatnonzero(begins), np.count_nonzero(begins, axis=1)
    lengths = np.diff(places, append=matrix.size).astype(np.min_scalar_type(matrix.shape[1]))
    values = bits.ravel()[places]
    hashes = np.zeros(len(matrix), np.uint64)
    if matrix.size:
        places -= np.repeat(np.arange(len(matrix)) * matrix.shape[1], counts)
        mixed = _mixed(np.arange(1, matrix.shape[1] + 1, dtype=np.uint64))[places]
        mixed += values
        hashes = np.add.reduceat(_mixed(mixed), _starts(counts)[:-1])
    return counts, lengths, values.view(matrix.dtype), hashes


def _mixed(bits: Array) -> Array:
    """In place: SplitMix64's last step, after which each bit depends on all."""
    for rows in stretches(len(bits)):
        own = bits[rows]
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            own ^= own >> shift
            own *= np.uint64(factor)
    return bits


def _starts(counts: Array) -> Array:
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def _narrowed(values: Array) -> Array:
    for kind in (np.float16, np.float32) if values.dtype.kind == "f" else ():
        with np.errstate(over="ignore"):
            if np.array_equal(narrow := values.astype(kind), values, equal_nan=True):
                return narrow
    return values
