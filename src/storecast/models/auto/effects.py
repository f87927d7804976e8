"""What weekdays, pay days, holidays, closures and known columns do to log sales."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from storecast.features.drivers import HOLIDAYS, NEIGHBOURS, Term
from storecast.models.auto.pooling import pooled_ridge, shared_correlation
from storecast.numerics.arrays import Array, divide, fill, group_means, known_mean, moving_mean
from storecast.numerics.ridge import fitted

_OUTLYING = 1.5
"""Errors beyond this many deviations weigh less: Huber's usual choice."""


@dataclass(frozen=True)
class Effects:
    terms: list[Term]
    slopes: Array
    """[series, term]."""

    @classmethod
    def learn(
        cls, past: Array, columns: Mapping[Term, Array], groups: Array, span: int, seasons: Array | None
    ) -> Self:
        """`columns` are [period] or [series, period], and may run on after the log sales `past`.

        Both sides lose their moving mean over `span` periods first, so that level and season need no columns.
        With `seasons`, each period's time of year, they lose their mean at that time too. Otherwise a sharp peak
        in spring is put down to Easter.
        """

        def local(values: Array) -> Array:
            values = detrended(values, span)
            return (
                values if seasons is None else np.asarray(values - group_means(values.T, seasons)[seasons].T)
            )

        history, blank = past.shape[1], 0 * past
        seen = {term: x[..., :history].astype(np.float32) for term, x in columns.items()}
        terms = sorted(
            (term for term, x in seen.items() if (x != x[..., :1]).any()), key=lambda t: seen[t].ndim
        )
        if not terms:
            return cls([], np.zeros((len(past), 0), np.float32))
        shared = np.array([seen[t] for t in terms if seen[t].ndim == 1], np.float32).reshape(-1, history)
        shared = local(shared).T
        own = [fill(local(seen[t] + blank)) for t in terms if seen[t].ndim == 2]
        residual = target = local(past)
        # The second pass knows each series' real noise, and which cells are outliers.
        for _ in range(2):
            usual = noise(residual)[:, None]
            weight = fill(1 / (usual * np.maximum(usual, np.abs(residual) / _OUTLYING)))
            errors = residual / usual
            slopes = pooled_ridge(shared, own, target, weight, groups, shared_correlation(errors, groups))
            residual = target - fitted(shared, own, slopes)
        times = np.array([_times(seen[term]) if term.driver == HOLIDAYS else np.inf for term in terms])
        slopes *= 1 / (1 + 1 / times**2)
        return cls(terms, _downward_in_price(slopes, terms))

    def only(self, terms: Container[Term]) -> Self:
        kept = [n for n, term in enumerate(self.terms) if term in terms]
        return replace(self, terms=[self.terms[n] for n in kept], slopes=self.slopes[:, kept])

    def total(self, columns: Mapping[Term, Array], width: int, driver: str | None = None) -> Array:
        """[series, width] the effect of those `columns` that were learned, or only of one driver's."""
        chosen = [n for n, term in enumerate(self.terms) if term in columns and driver in (None, term.driver)]
        chosen.sort(key=lambda n: columns[self.terms[n]].ndim)
        values = [columns[self.terms[n]] for n in chosen]
        shared = np.array([x for x in values if x.ndim == 1], np.float32).reshape(-1, width).T
        return fitted(shared, [x for x in values if x.ndim == 2], self.slopes[:, chosen])

    def unpriced(self, columns: Mapping[Term, Array], width: int) -> Array:
        """The `total` of what does not move with the price, which is all that trees may see of a plan's effect."""
        return self.total({term: x for term, x in columns.items() if not term.price}, width)


def _times(column: Array) -> int:
    """How often a holiday was seen. Once may have been the weather, and gets half its effect; twice gets 80%."""
    on = np.asarray(np.atleast_2d(column).any(axis=0))
    return int(on[0] + (on[1:] & ~on[:-1]).sum())


def _downward_in_price(slopes: Array, terms: list[Term]) -> Array:
    """Limits the slopes so that a higher price sells no more, also if the store's other prices rise with it."""
    priced = [n for n, term in enumerate(terms) if term.price]
    main = [n for n in priced if terms[n].driver != NEIGHBOURS and not terms[n].name]
    slopes[:, main] = np.minimum(slopes[:, main], 0)
    others = [n for n in priced if n not in main]
    # No other term moves by more than twice the price's own, as `Drivers` builds them.
    rise = 2 * np.maximum(slopes[:, others], 0).sum(axis=1, keepdims=True)
    room = -slopes[:, main].sum(axis=1, keepdims=True)
    slopes[:, others] *= np.where(slopes[:, others] > 0, np.minimum(divide(room, rise, 0.0), 1), 1)
    return slopes


def detrended(values: Array, span: int) -> Array:
    return np.asarray(values - moving_mean(values, span))


def usual_step(logs: Array, say: Array, lag: int) -> float:
    """The mean absolute change over `lag` periods, each series weighted by its `say`."""
    return float(np.average(fill(known_mean(np.abs(logs[:, lag:] - logs[:, :-lag]))), weights=say))


def noise(residual: Array) -> Array:
    """[series] a robust standard deviation; that of a short series leans on the others'."""
    own, count = fill(known_mean(np.abs(residual))), (~np.isnan(residual)).sum(axis=1, dtype=np.float32)
    return np.asarray(np.maximum(1.25 * (own * count + 3 * own.mean()) / (count + 3), 0.01))
