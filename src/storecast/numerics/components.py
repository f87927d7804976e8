"""Standardised features, and their principal components."""

import numpy as np

from storecast.numerics.arrays import Array

_RANK = 1e-9


def standardise(train: Array, new: Array) -> tuple[Array, Array]:
    """Both [row, feature] tables in standard deviations of `train`, none of whose columns is constant."""
    mean, spread = train.mean(axis=0, dtype=np.float64), train.std(axis=0, dtype=np.float64)
    return (train - mean) / spread, (new - mean) / spread


def principal_components(train: Array, new: Array, count: int) -> tuple[Array, Array]:
    """Both tables on the leading components of the standardised `train`, never more than its rank."""
    train, new = standardise(train, new)
    axes = leading_axes(train, count)
    return train @ axes, new @ axes


def leading_axes(matrix: Array, count: int) -> Array:
    """[column, axis]: the first `count` right singular vectors of `matrix`, or as many as its rank."""
    wide = matrix.shape[0] < matrix.shape[1]
    # The eigenvectors of the smaller Gram matrix take a fraction of the time of a full SVD.
    variance, vectors = np.linalg.eigh(matrix @ matrix.T if wide else matrix.T @ matrix)
    kept = np.flatnonzero(variance > _RANK * variance.max(initial=0))[::-1][:count]
    axes: Array = matrix.T @ vectors[:, kept] / np.sqrt(variance[kept]) if wide else vectors[:, kept]
    return axes
