"""Phase one of a run: which fits it needs, and the jobs that make those which are not stored yet."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from math import ceil
from typing import TypeVar

import numpy as np
import polars as pl

from storecast.engine.cache import FitCache, write_arrays
from storecast.engine.jobs import Fit, Job, partitions
from storecast.engine.lending import with_lifecycle
from storecast.engine.rehearsals import rehearsals
from storecast.engine.request import Request
from storecast.engine.series_state import SeriesState
from storecast.engine.source import Source
from storecast.engine.staging import fit_key
from storecast.models.base import Blend, Forecaster, Learner, Model
from storecast.models.baselines.seasonal_naive import SeasonalNaive
from storecast.numerics.arrays import Array, dense_codes
from storecast.panel.cleaning import Changes
from storecast.panel.cut import Cut, Window, cut
from storecast.panel.dataset import padded
from storecast.panel.panel import Panel
from storecast.panel.periods import Frequency

BASELINE = "seasonal_naive"
"""What every run is measured against, whether or not its config lists it."""

_UNLISTED = " baseline"  # No config can give this name.
_BATCH_SECONDS = 2.0
_MOST_BATCHES = 24
_BATCH_CELLS = 4_000_000
_REHEARSAL_SECONDS = 1.0
_REHEARSAL_SHARE = 0.03
_REHEARSAL_SERIES = 30
_PREDICTING = 0.15  # Of the time of a whole fit.
_AT_ONCE = 2  # Windows that are cut and cleaned side by side. Each holds a copy of the history.
Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class NeededFit:
    """One learner's forecast for one window."""

    model: Learner
    window: Window
    sampled: bool = False
    """Whether some of the series will do, if all would be costly."""


@dataclass(frozen=True)
class Batch:
    rows: Array
    """Its series' positions in the dataset."""
    fit: str | Fit
    """Its location; or the fit itself, where making it took less time than handing it out would."""


class _Unfilled(SeasonalNaive):
    """It sees the sales as they are, with no gap filled."""


def rehearsal_needs(model: Learner, windows: tuple[Window, ...], every_series: bool) -> list[NeededFit]:
    return [NeededFit(model.lighter(), window, sampled=not every_series) for window in windows]


def learners(model: Model, frequency: Frequency, learns: str = "nothing") -> Iterator[tuple[Learner, str]]:
    """The learners inside `model`, each with the most that a blend above it learns from rehearsals."""
    if isinstance(model, Learner):
        yield model, learns
    elif isinstance(model, Blend):
        for part in model.parts(frequency):
            yield from learners(part, frequency, the_more(learns, model.learns))


def the_more(*learns: str) -> str:
    return max(learns, key=("nothing", "pooled", "per_series").index)


@dataclass
class Plan:
    """Batches depend on the data and the model alone, never on the number of workers, so keys do not either."""

    request: Request
    cache: FitCache
    leads: bool = True
    """Whether it rehearses for the chain. Other shards do so only for a blend that learns series by series."""
    ordinary: bool = False
    """Whether forecasts are also made for `Panel.ordinary`, to be reconciled."""
    baseline: tuple[float, ...] | None = None
    """The quantiles of the baseline, if that is wanted."""
    jobs: dict[str, Job] = field(default_factory=dict)
    """By the location of their fit."""
    batches: dict[NeededFit, list[Batch]] = field(default_factory=dict)
    stored: set[str] = field(default_factory=set)
    """The locations of all that it reads or makes."""
    states: dict[Window, SeriesState] = field(default_factory=dict)
    rehearsed: dict[Window, Array] = field(default_factory=dict)
    """[series, rehearsal, lead] the demand in a window's rehearsals, as its own as-of date knew it."""
    imputed: tuple[Array, Array, Array] | None = None
    """The series, period and value of each cell that was filled in the last window."""
    cleaned: Changes | None = None
    """What cleaning changed in a lone window, if a model asked for it."""
    _staged: set[str] = field(default_factory=set)

    @property
    def baseline_name(self) -> str | None:
        """That of the config's own, if nothing changes what it forecasts."""
        request = self.request
        untouched = not request.config.forecast.impute and (
            request.dataset.overrides is None or next(iter(request.models)) != BASELINE
        )
        listed = untouched and request.models.get(BASELINE) == SeasonalNaive()
        return None if self.baseline is None else BASELINE if listed else _UNLISTED

    @property
    def models(self) -> dict[str, Model]:
        return self.request.models | ({_UNLISTED: _Unfilled()} if self.baseline_name == _UNLISTED else {})

    def quantiles(self, name: str) -> tuple[float, ...]:
        return (self.baseline or ()) if name == _UNLISTED else self.request.config.forecast.quantiles

    def prepare(self) -> None:
        needs = sorted(pair for pair in self._needs().items() if pair[0] not in self.states)
        for jobs in side_by_side(self.request, lambda pair: self._prepare(*pair), needs):
            self.jobs |= jobs

    def under(self, request: Request) -> "Plan":
        """For a request that differs only in what is planned after the sales, and so has the same rehearsals."""
        states = {window: state for window, state in self.states.items() if window not in request.windows}
        request = replace(request, models=self.request.models)
        return Plan(request, self.cache, self.leads, self.ordinary, batches=dict(self.batches), states=states)

    def rehearsals(self, window: Window) -> tuple[Window, ...]:
        rehearses = self.leads or any(learns == "per_series" for *_, learns in self._learners())
        return rehearsals(self.request.dataset.periods, window) if rehearses else ()

    def _learners(self) -> Iterator[tuple[str, Learner, str]]:
        frequency = self.request.dataset.periods.frequency
        return ((name, *each) for name, model in self.models.items() for each in learners(model, frequency))

    def _needs(self) -> dict[Window, dict[NeededFit, str]]:
        """Each with the name of a model that needs it."""
        needs: dict[Window, dict[NeededFit, str]] = defaultdict(dict)
        for (name, learner, learns), window in product(self._learners(), self.request.windows):
            wanted = [NeededFit(learner, window)]
            if learns == "per_series" or (self.leads and (self.quantiles(name) or learns != "nothing")):
                wanted += rehearsal_needs(learner, self.rehearsals(window), learns == "per_series")
            for need in wanted:
                needs[need.window].setdefault(need, name)
        return needs

    def _prepare(self, window: Window, needs: dict[NeededFit, str]) -> dict[str, Job]:
        known, jobs = cut(self.request.dataset, window), dict[str, Job]()
        self.states[window], borrowers = with_lifecycle(self.request.dataset, known)
        if window in self.request.windows:
            self._keep_rehearsed(known)
        imputes = self.request.config.forecast.impute
        seen = self._imputed(known) if imputes else known.panel
        sources = {"": Source(known, seen, self.cache if self._replanned(window, seen) else None)}
        if borrowers:  # Last, so that they replace the series' own forecasts.
            sources[", new series"] = Source(borrowers, borrowers.panel)
        for need, name in needs.items():
            self.batches[need] = [
                batch
                for which, source in sources.items()
                if len(source.panel)
                for batch in self._batch(need, name + which, source, jobs)
            ]
        if self.request.windows == (window,) and len(known.rows) and any(x.model.clean for x in needs):
            changes = sources[""].changes
            self.cleaned = changes._replace(series=known.rows[changes.series])
        return jobs

    def _keep_rehearsed(self, known: Cut) -> None:
        if earlier := self.rehearsals(known.window):
            self.rehearsed[known.window] = np.stack([known.demand[:, w.ahead] for w in earlier], axis=1)

    def _imputed(self, known: Cut) -> Panel:
        from storecast.models.imputation import impute

        panel = known.panel
        filled = impute(panel) if len(panel) else panel.past
        series, period = np.nonzero(np.isnan(panel.past) & ~np.isnan(filled))
        if known.window == self.request.windows[-1]:
            self.imputed = known.rows[series], period, filled[series, period]
        return replace(panel, sales=padded(filled, panel.width))

    def _batch(self, need: NeededFit, name: str, source: Source, jobs: dict[str, Job]) -> Iterator[Batch]:
        model, panel, rows = need.model, source.panel, source.cut.rows
        if model in (SeasonalNaive(), _Unfilled()):
            seen = source.cut.panel if isinstance(model, _Unfilled) else panel
            yield Batch(rows, Job(name, model, "", "", 0).fitted(seen))
            return
        cost = model.cost(panel)
        ordinary = self.ordinary and isinstance(model, Forecaster) and not need.sampled
        parts = _parts(need, panel, cost, self._lots[rows])
        for number, part in enumerate(parts, 1):
            key = source.key(part, model.clean)
            fit, staged = self.cache.fit(fit_key(key + " ordinary" * ordinary, model)), self.cache.staged(key)
            self.stored.add(fit)
            if fit not in jobs and not self.cache.has(fit):
                if staged not in self._staged:
                    write_arrays(staged, source.packed(part, model.clean))
                    self._staged.add(staged)
                place = f" ({number} of {len(parts)})" if len(parts) > 1 else ""
                title = f"{name} as of {need.window.as_of}{place}"
                job = Job(title, model, staged, fit, cost * len(part) / len(panel), ordinary=ordinary)
                jobs[fit] = self._resumable(job, need, source, part)
            yield Batch(rows[part], fit)

    def _replanned(self, window: Window, panel: Panel) -> bool:
        """Whether it may be asked for again under another plan, so that what was learned of the past is kept."""
        return self.request.windows == (window,) and bool(panel.known or not panel.open.all())

    def _resumable(self, job: Job, need: NeededFit, source: Source, part: Array) -> Job:
        if not (self._replanned(need.window, source.panel) and isinstance(job.model, Forecaster)):
            return job
        state = self.cache.fit(fit_key(source.past.key(part, job.model.clean), job.model))
        learned = self.cache.has(state)
        return replace(job, state=state, learned=learned, cost=job.cost * (_PREDICTING if learned else 1))

    @cached_property
    def _lots(self) -> Array:
        return lots(self.request.dataset.keys)


def side_by_side(request: Request, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """For the steps of a window that stay in a shard's own process."""
    with ThreadPoolExecutor(min(request.config.run.workers or _AT_ONCE, _AT_ONCE)) as threads:
        return list(threads.map(work, items))


def lots(labels: pl.DataFrame) -> Array:
    """[row] a random draw that depends on its labels alone, so that samples agree between runs."""
    names = labels.select(pl.concat_str(pl.all().fill_null(""), separator="\n")).to_series()
    return np.array([zlib.crc32(name.encode()) for name in names])


def split(rows: Array, partition: Array, count: int, weights: Array | None = None) -> list[Array]:
    """`rows` in up to `count` batches of about one size, with no partition divided."""
    codes = dense_codes(partition)
    sizes = np.bincount(codes, weights).astype(int)
    before = np.minimum(np.cumsum(sizes) - sizes, max(sizes.sum(), 1) - 1)
    batch = (before * max(count, 1) // max(sizes.sum(), 1))[codes]
    return [rows[batch == number] for number in np.unique(batch)]


def _parts(need: NeededFit, panel: Panel, cost: float, lots: Array) -> list[Array]:
    """The rows of each batch. A costly rehearsal takes only the series with the lowest `lots`."""
    chosen, codes = np.arange(len(panel)), partitions(need.model, panel)
    if need.sampled and need.model.partition == "series":
        share = max(_REHEARSAL_SECONDS / max(cost, 1e-9), _REHEARSAL_SHARE, _REHEARSAL_SERIES / len(panel))
        chosen = np.sort(np.argsort(lots, kind="stable")[: ceil(min(share, 1) * len(panel))])
    share = len(chosen) / len(panel)
    count = max(min(cost * share / _BATCH_SECONDS, _MOST_BATCHES), panel.sales.size * share / _BATCH_CELLS)
    return split(chosen, codes[chosen], ceil(count))
