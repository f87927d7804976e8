"""Bagged regression trees, grown by scikit-learn's own builder.

On a store's few hundred rows, `RandomForestRegressor` spends most of its time checking and cloning in Python, under
the GIL. The builder is private, which is why scikit-learn is pinned to one minor version.
"""

import numpy as np

from storecast.numerics.arrays import Array
from storecast.numerics.imports import IMPORTING

_NO_LIMIT = 2**31 - 1


def bagged_trees(
    train: Array, target: Array, new: Array, *, trees: int, features: float, split: int, rows: int, seed: int
) -> Array:
    """The mean prediction for `new` of trees that each see at most `rows` draws, and a share of `features` a split."""
    with IMPORTING:
        from sklearn.tree._criterion import MSE
        from sklearn.tree._splitter import BestSplitter
        from sklearn.tree._tree import DepthFirstTreeBuilder, Tree

    train, new = np.asfortranarray(train, np.float32), np.ascontiguousarray(new, np.float32)
    # The builder takes a variance under 1e-16 for none, whatever the unit of sales.
    level, spread = target.mean(), target.std()
    column = ((target - level) / spread)[:, None]
    count, width = train.shape
    draws, splits = np.random.default_rng(seed), np.random.RandomState(seed)
    splitter = BestSplitter(MSE(1, count), max(1, int(features * width)), 1, 0.0, splits, None)
    builder = DepthFirstTreeBuilder(splitter, split, 1, 0.0, _NO_LIMIT, 0.0)
    classes = np.ones(1, np.intp)
    total = np.zeros(len(new))
    for _ in range(trees):
        drawn = np.bincount(draws.integers(count, size=min(count, rows)), minlength=count)
        tree = Tree(width, classes, 1)
        builder.build(tree, train, column, drawn.astype(np.float64))
        total += tree.predict(new).ravel()
    return np.asarray(level + spread * total / trees)
