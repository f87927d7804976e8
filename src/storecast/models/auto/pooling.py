"""One regression a series, shrunk toward its group's, which is shrunk toward the chain's."""

from collections.abc import Sequence

import numpy as np

from storecast.numerics.arrays import Array, divide, fill, group_sums
from storecast.numerics.ridge import Grams, overlaps

_DOUBT_PERIODS = 0.5
"""Every effect of the chain starts from this many periods in which it did nothing."""
_LASTING = 0.5
"""The share of the series' differences that is theirs. The rest is spells of luck that look like effects."""
# A squared t-statistic past which a series or group is let go its own way, as Easter eggs must be at Easter.
_STRIKING = 8.0
_AT_ONCE = 128
"""The matrices of all series would be the largest thing that a fit holds."""


def pooled_ridge(
    shared: Array, own: Sequence[Array], target: Array, weight: Array, groups: Array, correlation: float
) -> Array:
    """[series, feature] coefficients. The first four arguments are those of `ridge`, weights being 1 / variance.

    `correlation` is that of the errors of two series in one group: the higher, the less a group's many series say.
    """
    weighted = fill(target) * weight
    moments = np.column_stack([weighted @ shared, *(np.einsum("st,st->s", weighted, x) for x in own)])
    grams = Grams.of(shared, overlaps(shared), list(own), weight)
    worth = 1 / (1 + correlation * (np.bincount(groups) - 1))
    group_grams = Grams(group_sums(grams.entries, groups) * worth[:, None], grams.places)
    group_moments = group_sums(moments, groups) * worth[:, None]

    one_period = weight.sum(axis=1) @ worth[groups] / max(1, weight.any(axis=0).sum())
    whole = group_grams.entries.sum(axis=0)[grams.places]
    coefficients = _chain(whole, group_moments.sum(axis=0), _DOUBT_PERIODS * one_period)
    coefficients = np.tile(coefficients, (len(worth), 1))
    if len(worth) > 1:
        coefficients = _straying(coefficients, group_grams, group_moments)
    return _straying(coefficients[groups], grams, moments).astype(np.float32)


def _chain(gram: Array, moment: Array, doubt: float) -> Array:
    """Each coefficient is shrunk toward zero by as much as it is in doubt."""
    inverse = np.linalg.inv(gram + (doubt + 1) * np.eye(len(gram)))
    evidence = (inverse @ moment) ** 2 / np.diag(inverse)
    penalty = doubt + 1 + np.diag(gram) / np.maximum(evidence, 0.01)
    return np.linalg.solve(gram + np.diag(penalty), moment)


def _straying(prior: Array, grams: Grams, moments: Array) -> Array:
    """How far each may stray from `prior` is read, feature by feature, from how much all differ beyond their noise."""
    diagonal = np.arange(prior.shape[1])
    information = grams.entries[:, grams.places.diagonal()]
    blocks = [slice(first, first + _AT_ONCE) for first in range(0, len(prior), _AT_ONCE)]
    slope = moments - np.concatenate([np.matvec(grams.matrices(rows), prior[rows]) for rows in blocks])
    surprise = divide(slope**2, information, 0.0) - (information > 1e-9)
    # Those with the least noise would otherwise decide alone.
    say = 1 / (1 + information / np.maximum(information.mean(axis=0), 1e-9))
    usual = np.maximum(divide((say * surprise).sum(axis=0), (say * information).sum(axis=0), 0.0), 0)
    variance = _LASTING * usual + divide(np.maximum(surprise - _STRIKING, 0), 2 * information, 0.0)

    def strayed(rows: slice) -> Array:
        matrices = grams.matrices(rows)
        matrices[:, diagonal, diagonal] += 1 / np.clip(variance[rows], 1e-6, 1)
        return np.linalg.solve(matrices, slope[rows, :, None])[..., 0]

    return np.asarray(prior + np.concatenate([strayed(rows) for rows in blocks]))


def code_means(values: Array, codes: Array, say: Array) -> Array:
    """[code, column] the mean over the series that share a code, each weighted by its `say`."""
    return divide(group_sums(fill(values), codes, say), group_sums(~np.isnan(values), codes, say))


def peer_means(values: Array, codes: Array, say: Array) -> Array:
    """[series, column] the `code_means` of each one's code."""
    return np.asarray(code_means(values, codes, say)[codes])


def shared_correlation(errors: Array, groups: Array) -> float:
    """The mean correlation of two series of one group, from errors of about unit size."""
    counts = group_sums(~np.isnan(errors), groups).astype(np.float64)
    errors = np.clip(fill(errors), -3, 3)
    squares = np.square(errors).sum(dtype=np.float64)
    products = np.square(group_sums(errors, groups)).sum(dtype=np.float64) - squares
    return float(np.clip(divide(products * counts.sum(), (counts * (counts - 1)).sum() * squares, 0.0), 0, 1))
