"""Operations on series × period matrices in which NaN means unknown."""

from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def divide(top: Array | float, bottom: Array | float, otherwise: Array | float = np.nan) -> Array:
    """`top / bottom`, and `otherwise` wherever that is not a finite number."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        ratio = np.asarray(np.divide(top, bottom))
    if isinstance(otherwise, np.ndarray):
        return np.where(np.isfinite(ratio), ratio, otherwise)
    np.copyto(ratio, otherwise, where=~np.isfinite(ratio))
    return ratio


def fill(values: Array, otherwise: Array | float = 0.0) -> Array:
    """`values`, with `otherwise` in the unknown cells."""
    if isinstance(otherwise, np.ndarray):
        return np.where(np.isnan(values), otherwise, values)
    # Twice as quick as `where`.
    filled = np.array(values, np.result_type(np.asarray(values), otherwise))
    np.copyto(filled, otherwise, where=np.isnan(filled))
    return filled


def known_mean(values: Array, axis: int = -1) -> Array:
    """The mean of the known cells; NaN, with no warning, where there are none."""
    return divide(fill(values, 0).sum(axis), (~np.isnan(values)).sum(axis, dtype=values.dtype))


def known_median(values: Array, axis: int = -1) -> Array:
    """The median of the known cells; NaN where there are none."""
    ordered = np.sort(values, axis)
    count = (~np.isnan(values)).sum(axis, keepdims=True)
    low = np.take_along_axis(ordered, np.maximum(count - 1, 0) // 2, axis)
    high = np.take_along_axis(ordered, count // 2, axis)
    return np.asarray((low + high) / 2).squeeze(axis)


def peaks(values: Array) -> Array:
    """[series] the largest absolute value, found without a copy of the matrix; NaN where none is known."""
    return np.asarray(np.fmax(np.fmax.reduce(values, axis=1), -np.fmin.reduce(values, axis=1)))


def last_true(mask: Array) -> Array:
    """For each cell, the latest period at or before it where `mask` holds; -1 if none."""
    return np.maximum.accumulate(np.where(mask, np.arange(mask.shape[1], dtype=np.int32), -1), axis=1)


def carry_forward(values: Array) -> Array:
    """Each unknown cell takes its series' latest known value; those before the first stay unknown."""
    return np.take_along_axis(values, np.maximum(last_true(~np.isnan(values)), 0), axis=1)


def latest(values: Array, count: int) -> Array:
    """[series, count]: each series' last `count` known values, oldest first, led by NaN if it has fewer."""
    recent = np.full((len(values), count), np.nan, values.dtype)
    tail = values[:, -count:]
    recent[:, count - tail.shape[1] :] = tail
    # Most gaps are the time before a series began, with nothing known to bring forward.
    known = ~np.isnan(values)
    gappy = np.flatnonzero(np.isnan(tail).any(axis=1) & (known[:, :-1] > known[:, 1:]).any(axis=1))
    known_last = np.argsort(known[gappy], axis=1, kind="stable")[:, -count:]
    recent[gappy, count - tail.shape[1] :] = np.take_along_axis(values[gappy], known_last, axis=1)
    return recent


def group_sums(values: Array, groups: Array, weights: Array | None = None) -> Array:
    """[group, ...]: the sums of the rows that share a code in `groups` (0 to n - 1), each times its weight."""
    from scipy.sparse import csc_array

    if groups.min(initial=0) < 0:  # SciPy would write outside its array.
        raise ValueError("a group's code is below 0")
    count, ones = len(groups), np.ones(len(groups), np.int32 if values.dtype == bool else values.dtype)
    members = csc_array(
        (ones if weights is None else weights, groups, np.arange(count + 1)),
        (groups.max(initial=-1) + 1, count),
    )
    sums: Array = members @ values.reshape(count, prod(values.shape[1:]))
    return sums.reshape(len(sums), *values.shape[1:])


def group_means(values: Array, groups: Array) -> Array:
    """[group, ...]: the means of each group's known cells."""
    known = ~np.isnan(values)
    counts = group_sums(known, groups).astype(values.dtype)
    return divide(group_sums(fill(values, 0), groups), counts)


def dense_codes(labels: Array) -> Array:
    """Codes from 0 to n - 1, in the sorted order of `labels`."""
    return np.unique(labels, return_inverse=True)[1].astype(np.int32)


def moving_mean(values: Array, span: int) -> Array:
    """The mean of the known cells among the `span` periods around each; NaN where there are none."""
    from scipy.ndimage import uniform_filter1d

    span |= 1
    known = ~np.isnan(values)
    # Only rows with gaps of their own need counts of their own.
    known = known.reshape(-1, values.shape[-1])
    usual = known.any(axis=0)
    gappy = np.flatnonzero((known != usual).any(axis=1))
    counts = uniform_filter1d(np.vstack([usual, known[gappy]], dtype=values.dtype), span, mode="constant")
    np.copyto(counts, np.nan, where=counts < 0.5 / span)
    means = np.ascontiguousarray(fill(values))
    rows = uniform_filter1d(means, span, output=means, mode="constant").reshape(known.shape)
    own = rows[gappy] / counts[1:]
    rows /= counts[0]
    rows[gappy] = own
    return means


def moving_median(values: Array, span: int) -> Array:
    """The median of the `span` periods around each. An unknown cell repeats a neighbour, and the ends are mirrored."""
    from scipy.ndimage import median_filter

    half = span // 2
    whole = fill(carry_forward(carry_forward(values)[:, ::-1])[:, ::-1])
    whole = np.pad(whole, ((0, 0), (half, half)), "symmetric")
    # SciPy has a much quicker method for one long row.
    medians = median_filter(whole.ravel(), 2 * half + 1).reshape(whole.shape)
    return np.asarray(medians[:, half : half + values.shape[1]])


def known_quantile(values: Array, level: float, spare: int = 0) -> Array:
    """[series] the known value at that level, but below the `spare` largest; NaN where none is known."""
    count = (~np.isnan(values)).sum(axis=1)
    place = np.maximum(np.minimum((level * count).astype(int), count - 1 - spare), 0)
    return np.asarray(np.sort(values, axis=1)[np.arange(len(values)), place])


def block_sums(values: Array, size: int) -> Array:
    """[series, block] float32 sums of `size` periods each. The last block ends with the last period."""
    if size == 1:
        return values.astype(np.float32)
    whole = np.zeros((len(values), -(-values.shape[1] // size) * size), np.float32)
    whole[:, whole.shape[1] - values.shape[1] :] = values
    return np.asarray(whole.reshape(-1, size) @ np.ones(size, np.float32)).reshape(len(values), -1)


def from_blocks(blocks: Array, size: int, length: int) -> Array:
    """[series, length] the value of the block that `block_sums` puts each period in."""
    return blocks if size == 1 else blocks[:, (np.arange(length) + -length % size) // size]
