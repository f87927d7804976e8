"""Normal equations that may be singular, solved as R's `lm` solves them."""

import numpy as np

from storecast.numerics.arrays import Array

_DEPENDENT = 1e-9


def solve_in_order(gram: Array, moments: Array, floors: Array | float = 0.0) -> Array:
    """Like `np.linalg.solve`, but a column that depends on earlier ones gets a coefficient of 0.

    A minimum-norm solution would fit the history alike, and forecast differently. A column is also dropped if
    what is left of its mean square is under its entry in `floors`; the first column is the intercept.
    """
    size = gram.shape[-1]
    lower = np.zeros_like(gram)
    kept = np.zeros(gram.shape[:-1], bool)
    least = np.maximum(_DEPENDENT * np.diagonal(gram, axis1=-2, axis2=-1), floors * gram[..., :1, 0])
    for column in range(size):
        # One step of a Cholesky factorisation: what the earlier columns leave of this one.
        explained = lower[..., column:, :column] @ lower[..., column, :column, None]
        left = gram[..., column:, column] - explained[..., 0]
        kept[..., column] = left[..., 0] > least[..., column]
        lower[..., column:, column] = (
            left / np.sqrt(np.where(kept[..., column], left[..., 0], np.inf))[..., None]
        )
    independent = np.where(kept[..., :, None] & kept[..., None, :], gram, np.eye(size))
    return np.linalg.solve(independent, moments * kept[..., None])
