"""Work on vectors with an entry for each row of a long file, which are too long for 64-bit temporaries."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from storecast.numerics.arrays import Array

STRETCH = 1 << 17
PART_ROWS = 1 << 20
_LONGEST_RUN = 255


def stretches(count: int) -> Iterator[slice]:
    return (slice(start, start + STRETCH) for start in range(0, count, STRETCH))


def looked_up(values: Array, places: Array, first: int = 0) -> Array:
    """`values[places - first]`."""
    found = np.empty(len(places), values.dtype)
    for rows in stretches(len(places)):
        values.take(np.subtract(places[rows], first, dtype=np.intp), out=found[rows], mode="clip")
    return found


def tally(codes: Array, count: int, first: int = 0) -> Array:
    """[count] how often each code from `first` on occurs."""
    counts = np.zeros(count, np.int64)
    for rows in stretches(len(codes)):
        np.add.at(counts, np.subtract(codes[rows], first, dtype=np.intp), 1)
    return counts


def appended(held: Array, count: int, values: Array) -> Array:
    """The first `count` of `held` and then `values`, in place if its type holds them. `held` must have no views."""
    held = held.astype(np.promote_types(held.dtype, values.dtype), copy=False)
    held.resize(count + len(values), refcheck=False)
    held[count:] = values
    return held


def spans(starts: Array, lengths: Array) -> Array:
    """The positions in each span, one span after another."""
    ends = np.cumsum(lengths, dtype=starts.dtype)
    places = np.repeat(starts - (ends - lengths), lengths)
    places += np.arange(len(places), dtype=places.dtype)
    return places


@dataclass(frozen=True)
class Grouped:
    """Rows in any order, of which those of a few groups are found without a pass over the others."""

    codes: Array
    """[row] int32, below `count`."""
    count: int

    def rows(self, groups: Array) -> tuple[Array | slice, Array]:
        """The rows of the sorted, distinct `groups`, each group's in their order; and each row's place in `groups`."""
        if len(groups) == self.count:
            return slice(None), self.codes
        bounds, starts, lengths = self._index
        counts = bounds[groups + 1] - bounds[groups]
        runs = spans(bounds[groups], counts)
        places = np.repeat(np.arange(len(groups), dtype=np.int32), counts)
        return spans(starts[runs], lengths[runs]), np.repeat(places, lengths[runs])

    def parts(self) -> Iterator[Array]:
        """All the rows, in parts of whole groups. A part has about `PART_ROWS` rows."""
        ends = np.cumsum(tally(self.codes, self.count)) // PART_ROWS
        for groups in np.split(np.arange(self.count), np.flatnonzero(np.diff(ends)) + 1):
            rows = self.rows(groups)[0]
            yield np.arange(len(self.codes)) if isinstance(rows, slice) else rows

    @cached_property
    def _index(self) -> tuple[Array, Array, Array]:
        """The runs of rows with one code, sorted by counting: [group + 1] its first run, [run] start and length."""
        bounds = np.zeros(self.count + 1, np.int32)
        for starts, _ in self._runs():
            np.add.at(bounds[1:], self.codes[starts], np.int32(1))
        np.cumsum(bounds, out=bounds)
        free, all_starts, all_lengths = (
            bounds.copy(),
            *(np.empty(bounds[-1], t) for t in (np.int32, np.uint8)),
        )
        for starts, lengths in self._runs():
            order = np.argsort(codes := self.codes[starts], kind="stable")
            codes = codes[order]
            firsts = np.flatnonzero(np.diff(codes, prepend=-1))
            groups, counts = codes[firsts], np.diff(firsts, append=len(codes))
            places = spans(free[groups].astype(np.intp), counts)
            all_starts[places], all_lengths[places] = starts[order], lengths[order]
            free[groups] += counts
        return bounds, all_starts, all_lengths

    def _runs(self) -> Iterator[tuple[Array, Array]]:
        for rows in stretches(len(self.codes)):
            begins = np.diff(self.codes[rows], prepend=-1) != 0
            begins[::_LONGEST_RUN] = True
            starts = np.flatnonzero(begins)
            yield starts + rows.start, np.diff(starts, append=len(begins))
