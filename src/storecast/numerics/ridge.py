"""Thousands of weighted ridge regressions, one a series, in a few matrix operations."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from storecast.numerics.arrays import Array

_BLOCK_CELLS = 2_000_000


def ridge(
    shared: Array,
    own: Sequence[Array],
    target: Array,
    weight: Array,
    penalty: Array,
    solve: Callable[[Array, Array], Array] = np.linalg.solve,
) -> Array:
    """[series, feature] coefficients, each shrunk toward 0 with its positive `penalty`.

    The features are the columns of `shared` ([period, feature], the same for all series) and then the matrices
    in `own` ([series, period]). `target` and `weight` are [series, period]; a cell with weight 0 may be NaN.
    """
    size = len(penalty)
    coefficients = np.empty((len(target), size))
    step = max(1, _BLOCK_CELLS // max(size * size, target.shape[1] * (len(own) + 1)))
    products = overlaps(shared)
    for start in range(0, len(target), step):
        rows = slice(start, start + step)
        weights = weight[rows].astype(np.float64)
        columns = [column[rows] for column in own]
        weighted = np.where(weights > 0, target[rows], 0) * weights
        moments = np.column_stack([weighted @ shared, *((weighted * x).sum(axis=1) for x in columns)])
        # Series with the same known cells and features share a design, so one factorisation serves them.
        alike = np.ones(len(weights), bool)
        usual = np.argsort(weights.sum(axis=1))[len(weights) // 2]
        for matrix in (weights, *columns):
            alike &= (matrix == matrix[usual]).all(axis=1)
        distinct = np.r_[usual, np.flatnonzero(~alike)]
        grams = Grams.of(shared, products, [x[distinct] for x in columns], weights[distinct]).matrices()
        grams[:, np.arange(size), np.arange(size)] += penalty
        block = coefficients[rows]
        block[alike] = solve(grams[0], moments[alike].T).T
        block[~alike] = solve(grams[1:], moments[~alike, :, None])[..., 0]
    return coefficients


def fitted(shared: Array, own: Sequence[Array], coefficients: Array) -> Array:
    """[series, period] values of the regressions that `ridge` solved."""
    values: Array = coefficients[:, : shared.shape[1]] @ shared.T
    for position, column in enumerate(own, shared.shape[1]):
        values += coefficients[:, position, None] * column
    return values


def overlaps(shared: Array) -> tuple[Array, Array, Array]:
    """The pairs of columns that ever overlap, which for dummies is few, and their products by period."""
    used = (shared != 0).astype(np.float32)
    left, right = np.nonzero(np.triu(used.T @ used))
    return left, right, shared[:, left] * shared[:, right]


class Grams(NamedTuple):
    """Each series' Gram matrix by its distinct entries, which for dummies take a fraction of its room."""

    entries: Array
    """[series, entry]."""
    places: Array
    """[feature, feature] positions in `entries`."""

    @classmethod
    def of(
        cls, shared: Array, products: tuple[Array, Array, Array], own: list[Array], weight: Array
    ) -> "Grams":
        common, (left, right, by_period) = shared.shape[1], products
        # Pairs that never overlap read a first entry of 0.
        places = np.zeros((common + len(own),) * 2, int)
        places[left, right] = places[right, left] = 1 + np.arange(len(left))
        entries = [np.zeros((len(weight), 1)), weight @ by_period]
        if own:
            stacked = np.stack(own, axis=1, dtype=weight.dtype)
            weighted = stacked * weight[:, None]
            cross = (weighted.reshape(-1, weight.shape[1]) @ shared).reshape(len(weight), len(own), common)
            rows = np.concatenate([cross, weighted @ stacked.transpose(0, 2, 1)], axis=2)
            places[common:] = 1 + len(left) + np.arange(rows[0].size).reshape(len(own), -1)
            places[:common, common:] = places[common:, :common].T
            entries.append(rows.reshape(len(weight), -1))
        return cls(np.hstack(entries), places)

    def matrices(self, rows: slice = slice(None)) -> Array:
        """[series, feature, feature]."""
        return self.entries[rows].take(self.places, axis=1)
