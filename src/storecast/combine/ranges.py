"""The distribution of each cell's demand, from its forecast, its series' habits and the errors of rehearsals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from storecast.combine.distribution import Demand, Outcomes, fitted
from storecast.engine.series_state import SeriesState
from storecast.numerics.arrays import Array, divide, fill, known_mean

_MOST_CELLS = 4000
_CELLS_A_CASE = 2
_CASES_A_REHEARSAL = 150
"""However many series there are, those of one rehearsal share its luck."""
_LEAST_CHANGE = 0.005
_FICKLE = 0.25
"""How far, in logs, the size of one rehearsal's errors is taken to be from that of the next."""
_STEADY = 0.05
"""Rehearsals that differ by no more than this are as good as alike."""
_MOST_TRUST = 12
_USUAL_ERROR = 0.7
_WILD = 6
"""In deviations. A larger error says no more about the size of the others."""
_ODD = 0.4
"""The most, in logs, that a rehearsal counts as differing from the median one."""

# What each trait adds to each part of `Demand`, before the rehearsals have their say, and how far they may move it.
# The mean and the deviation are in logs. `python -m benchmarks.priors` fits the first figures anew.
TERMS: dict[str, dict[str, tuple[float, float]]] = {
    "mean": {
        "bias": (0.0, 0.001),
        "unsold": (-1.17, 0.2),
        "unsold lately": (0.89, 0.1),
        "pull of lately": (-0.04, 0.03),
        "pull of usual": (0.0, 0.03),
    },
    "deviation": {
        "one": (-0.07, 0.3),
        "thin": (-0.1, 0.2),
        "clumps": (-0.05, 0.15),
        "noise": (0.95, 0.1),
        "noise lately": (-0.15, 0.1),
        "lumps": (0.05, 0.1),
        "lead": (0.11, 0.15),
        "lead and drift": (0.07, 0.05),
        "above usual": (-0.08, 0.1),
        "below usual": (-0.03, 0.1),
        "over the year": (0.01, 0.1),
        "few units": (0.15, 0.1),
        "zeros": (0.63, 0.2),
        "young": (0.49, 0.2),
        "own errors": (0.28, 0.1),
    },
    "skew": {"one": (1.0, 0.1), "bulk": (0.19, 0.2), "zeros": (-0.63, 0.2)},
    "lower_tail": {"bulk": (0.16, 0.1)},
    "upper_tail": {"bulk": (0.1, 0.15)},
}
PRIOR, _LEEWAY = np.array([figures for terms in TERMS.values() for figures in terms.values()]).T
_WIDTH, _UPPER_TAIL = len(TERMS["mean"]), -1


def floored(values: Array, allow_negative: bool) -> Array:
    return values if allow_negative else np.asarray(np.maximum(values, 0))


class Rehearsal(NamedTuple):
    """Matrices are [series, lead], and NaN where unknown."""

    state: SeriesState
    forecast: Array
    actual: Array


@dataclass(frozen=True)
class Cells:
    """Matrices broadcast to [series, lead]."""

    centre: Array
    """A first guess at the mean; 0 where nothing can sell."""
    scale: Array
    """What the deviation is a multiple of."""
    whole: Array
    median: Array
    """The share of `centre` that is a median, and so lies below the mean."""
    traits: dict[str, Array]

    @classmethod
    def of(cls, state: SeriesState, forecast: Array, median: bool, days: float) -> Self:
        """`median` says what the forecast aims at, and `days` is the length of a period."""
        habits, whole, leads = state.habits, state.whole[:, None], np.arange(forecast.shape[1])
        size = np.where(state.size > 0, state.size, fill(known_mean(np.abs(forecast))))[:, None]
        slight, zeros = 0.02 * size + 1e-12, fill(habits.zeros)[:, None]
        lately, usual, slowly = (np.where(state.size > 0, fill(x), size[:, 0])[:, None] for x in habits[:3])
        # Where a unit or less sells in a period, the error is the chance of a sale, and the last weeks say little.
        thin = whole / (1 + np.maximum(slowly, np.abs(forecast)) ** 4)
        bulk = 1 - thin

        # A slow seller's median, and a simple model's 0, leave out most of what it sells.
        level = (thin * slowly + bulk * usual) * state.weekdays[:, leads % state.weekdays.shape[1]]
        unsold = np.minimum(2 * zeros, 1) ** 2 * np.maximum(level - np.abs(forecast), 0)
        sells = state.selling | (forecast != 0)
        centre = np.where(sells, forecast + unsold * (median | (forecast == 0)), 0)
        hidden = divide(centre - forecast, np.abs(centre), 0.0)
        scale = np.abs(centre) + slight
        clumps = fill(divide(habits.jump[:, None] ** 2, 2 * slowly), 1) + _LEAST_CHANGE

        def ratio(top: Array, bottom: Array) -> Array:
            return np.asarray(np.clip(np.log((top + slight) / (bottom + slight)), -2.5, 2.5))

        change = fill(habits.usual_change[:, None], 0.6 * usual)
        noise = np.log((change + slight * zeros) / (usual + slight) + _LEAST_CHANGE)
        drift = ratio(fill(habits.drift[:, None], 0.6 * change), 0.6 * change)
        lead = np.log((leads + 1) * days / 30 + 0.25)[None]
        over, loose = ratio(np.abs(centre), usual), np.minimum(np.exp(noise), 1)
        traits = {
            "unsold": hidden,
            "unsold lately": hidden * ratio(lately, usual),
            "pull of lately": loose * ratio(lately, np.abs(centre)),
            "pull of usual": -loose * over,
            "noise": noise,
            "noise lately": ratio(fill(habits.change_lately[:, None], change), change) - ratio(lately, usual),
            "lumps": ratio(fill(habits.jump[:, None], 1.4 * change), 1.4 * change),
            "lead": lead,
            "lead and drift": lead * drift,
            "above usual": np.maximum(over, 0),
            "below usual": np.minimum(over, 0),
            "over the year": ratio(np.abs(centre), size),
            "few units": whole * np.log1p(1 / np.maximum(scale, 0.002)),
            "zeros": zeros,
            "young": 1 - np.sqrt(habits.seen[:, None]),
        }
        traits = {name: bulk * values for name, values in traits.items()} | {"thin": thin, "bulk": bulk}
        traits["clumps"] = thin * np.log(np.clip(clumps, 0.5, 10))
        traits |= {"one": np.ones((1, 1)), "bias": np.ones((1, 1)), "own errors": np.zeros((1, 1))}
        scale = scale * (clumps / scale) ** (thin / 2) * sells * (size > 0)
        return cls(centre, scale, whole, median * (1 - hidden) * (forecast > 0), traits)

    def knowing(self, own_errors: Array) -> "Cells":
        return replace(self, traits=self.traits | {"own errors": own_errors[:, None]})

    def demand(self, coefficients: Array) -> Demand:
        each = iter(coefficients)
        return self.given(
            [sum((next(each) * self.traits[name] for name in t), np.zeros(())) for t in TERMS.values()]
        )

    def given(self, inputs: list[Array]) -> Demand:
        mean, deviation, skew, lower, upper = inputs
        centre, deviation, skew = (
            self.centre * np.exp(mean),
            self.scale * np.exp(deviation),
            np.clip(skew, 0, 3),
        )
        # The mean lies a sixth of the skewness, in deviations, above the median.
        gap = (np.sqrt(centre**2 + 4 / 3 * skew * deviation**2) - centre) / 2
        gap = np.maximum(gap - self.whole / 6, gap / 2)
        return Demand(centre + self.median * gap, deviation, skew, lower, upper, self.whole)


def sample(
    past: Sequence[Cells], actuals: Sequence[Array], allow_negative: bool, trust: float = 1
) -> tuple[Cells, Outcomes]:
    """Some of the rehearsals' cells, in one row."""
    units = [cells.demand(PRIOR).deviation for cells in past]
    known = np.flatnonzero(~np.isnan(actuals) & (np.array(units) > 0))
    drawn = np.sort(np.random.default_rng(0).permutation(known)[:_MOST_CELLS])
    which, rows, leads = np.unravel_index(drawn, np.shape(actuals))

    def picked(matrices: Sequence[Array]) -> Array:
        each = (np.broadcast_to(matrix, actuals[0].shape) for matrix in matrices)
        return np.concatenate([x[rows[which == n], leads[which == n]] for n, x in enumerate(each)])

    fields = zip(*((x.centre, x.scale, x.whole, x.median) for x in past), strict=True)
    centre, scale, whole, median = map(picked, fields)
    traits = {name: picked([each.traits[name] for each in past]) for name in past[0].traits}
    cells = Cells(centre, scale, whole, median, traits)
    cases = 1 / (_CELLS_A_CASE / max(len(drawn), 1) + 1 / (_CASES_A_REHEARSAL * len(past)))
    # Between an equal say and the say by size that a chain's loss gives.
    weight = np.sqrt(picked(units))
    weight = divide(trust * cases * weight, weight.sum())
    return cells, Outcomes.of(picked(actuals), cells.whole, weight, allow_negative)


def calibrated(cells: Cells, outcomes: Outcomes, bias: float = 0.0, looser: float = 1) -> Array:
    if not len(outcomes.actual):
        return np.asarray(PRIOR)
    designs = [np.stack([cells.traits[name] for name in terms]) for terms in TERMS.values()]
    prior = np.r_[bias, PRIOR[1:]]
    # From far off the fit is slow, so it starts with errors of about the right size.
    guess, start = cells.demand(prior), prior.copy()
    errors = np.minimum(
        np.abs(outcomes.actual - np.maximum(guess.mean, outcomes.floor)) / guess.deviation, _WILD
    )
    size = np.average(errors, weights=outcomes.weight) / _USUAL_ERROR + 0.02
    start[_WIDTH] += np.log(size)
    return fitted(cells.given, designs, outcomes, prior, looser * _LEEWAY, start)


def lasting_bias(past: Sequence[Cells], actuals: Sequence[Array]) -> float:
    """The log of sales over the forecast, as far as every rehearsal shows it beyond the noise. The rest is luck."""
    leans = []
    for cells, actual in zip(past, actuals, strict=True):
        guess, known = cells.demand(PRIOR), ~np.isnan(actual) & (cells.scale > 0)
        said, noise, sold = (float(x[known].sum()) for x in (guess.mean, guess.deviation, actual))
        if said > 0 and sold > 0:
            lean = np.log(sold / said)
            leans.append(np.sign(lean) * max(abs(lean) - noise / said, 0))
    return float(min(leans, key=abs)) if len(leans) > 1 and abs(sum(np.sign(leans))) == len(leans) else 0.0


def error_sizes(past: Sequence[Cells], actuals: Sequence[Array]) -> Array:
    """[rehearsal, series] the mean error, in first guesses at its deviation."""
    guesses = [cells.demand(PRIOR) for cells in past]
    errors = np.array(
        [divide(np.abs(y - x.mean), x.deviation) for x, y in zip(guesses, actuals, strict=True)]
    )
    return known_mean(np.minimum(errors, _WILD))


def evened(past: Sequence[Cells], sizes: Array) -> tuple[list[Cells], float]:
    """With scales that make each rehearsal a usual one, and the deviation of their errors' sizes, in logs.

    So one with Christmas in it does not set the range of other seasons. Later rehearsals count more in what is
    usual, since their model had nearly the history that it has now.
    """
    logs = np.log(fill(known_mean(sizes), 1) + 1e-3)
    tame = np.clip(logs, np.median(logs) - _ODD, np.median(logs) + _ODD)
    usual = np.average(tame, weights=np.arange(len(past)) + 1)
    even = [replace(x, scale=x.scale * np.exp(own - usual)) for x, own in zip(past, logs, strict=True)]
    return even, float(np.sqrt(tame.var() + (_FICKLE / len(past) ** 1.5) ** 2))


def trusted(fickle: float) -> float:
    """How many times more rehearsals count where their errors are all of one size."""
    return 1 + _MOST_TRUST / (1 + (fickle / _STEADY) ** 2)


def distrust(fickle: float) -> float:
    """The share of what rehearsals would take off a range that is kept on it."""
    return float(np.clip(5 * (fickle - _STEADY), 0, 0.8))


def cautious(coefficients: Array, fickle: float) -> Array:
    """The more that rehearsals differed, the less they may narrow a range, and the longer its upper tail.

    A few of them seldom hold the promotion that the model will get wrong.
    """
    wary, doubt = coefficients.copy(), max(fickle - _STEADY, 0)
    narrowed = np.clip(PRIOR[_WIDTH] - coefficients[_WIDTH], 0, _ODD + 0.1)
    wary[_WIDTH] += 0.2 * doubt + narrowed * distrust(fickle)
    wary[_UPPER_TAIL] += doubt * (0.2 + 2 * narrowed)
    return wary


def own_errors(sizes: Array) -> tuple[Array, Array]:
    """The log of each series' errors over the usual: [series] by all rehearsals, [rehearsal, series] by the rest.

    The second keeps calibration honest, since no error then helps to set the size that it is divided by.
    """
    relative = divide(sizes, known_mean(sizes)[:, None])
    seen, relative = ~np.isnan(relative), fill(relative)
    total, count = relative.sum(axis=0) + 1, seen.sum(axis=0) + 1
    return np.log(total / count), np.log((total - relative) / (count - seen))
