"""Phase one of a run: which fits it needs, and the jobs that make those which are not stored yet."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from math import ceil

import numpy as np
import polars as pl

from storecast.engine.cache import FitCache, write_arrays
from storecast.engine.jobs import Job, partitions
from storecast.engine.lending import with_lifecycle
from storecast.engine.rehearsals import rehearsals
from storecast.engine.request import Request
from storecast.engine.series_state import SeriesState
from storecast.engine.staging import fit_key, pack, panel_key
from storecast.engine.upper import upper_request
from storecast.models.base import Blend, Forecaster, Learner, Model
from storecast.numerics.arrays import Array, dense_codes
from storecast.panel.cleaning import Changes, clean
from storecast.panel.cut import Cut, Window, cut
from storecast.panel.dataset import padded
from storecast.panel.panel import Panel
from storecast.panel.periods import Frequency

_BATCH_SECONDS = 2.0
_MOST_BATCHES = 24
_BATCH_CELLS = 4_000_000
_REHEARSAL_SECONDS = 1.0
_REHEARSAL_SHARE = 0.03
_REHEARSAL_SERIES = 30
_PREDICTING = 0.15  # Of the time of a whole fit.
_TOO_LARGE_TO_DOUBLE = 20_000_000  # Cells. Cleaning holds several copies of them.
_AT_ONCE = 2  # Windows that are cut and cleaned side by side. Each holds a copy of the history.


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
    fit: str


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
    jobs: dict[str, Job] = field(default_factory=dict)
    """By the location of their fit."""
    batches: dict[NeededFit, list[Batch]] = field(default_factory=dict)
    states: dict[Window, SeriesState] = field(default_factory=dict)
    rehearsed: dict[Window, Array] = field(default_factory=dict)
    """[series, rehearsal, lead] the demand in a window's rehearsals, as its own as-of date knew it."""
    imputed: tuple[Array, Array, Array] | None = None
    """The series, period and value of each cell that was filled in the last window."""
    cleaned: Changes | None = None
    """What cleaning changed in the last window, if a model asked for it."""
    upper: "Plan | None" = None
    """That of the sums which the forecast is reconciled with."""
    ordinary: bool = False
    """Whether forecasts are also made for `Panel.ordinary`, as both levels' then are."""
    _staged: set[str] = field(default_factory=set)

    def prepare(self) -> None:
        if self.upper is None and (sums := upper_request(self.request)):
            self.upper = Plan(sums, self.cache, ordinary=True)
            self.upper.prepare()
            self.jobs |= {fit: replace(job, name=f"sums, {job.name}") for fit, job in self.upper.jobs.items()}
        self.ordinary |= self.upper is not None
        needs = sorted(pair for pair in self._needs().items() if pair[0] not in self.states)
        at_once = _AT_ONCE if self.request.dataset.sales.size < _TOO_LARGE_TO_DOUBLE else 1
        with ThreadPoolExecutor(min(self.request.config.run.workers or at_once, at_once)) as threads:
            for jobs in threads.map(lambda pair: self._prepare(*pair), needs):
                self.jobs |= jobs

    def under(self, request: Request) -> "Plan":
        """For a request that differs only in what is planned after the sales, and so has the same rehearsals."""
        states = {window: state for window, state in self.states.items() if window not in request.windows}
        return Plan(request, self.cache, batches=dict(self.batches), states=states, upper=self.upper)

    def _prepare(self, window: Window, needs: dict[NeededFit, str]) -> dict[str, Job]:
        known, jobs = cut(self.request.dataset, window), dict[str, Job]()
        self.states[window], borrowers = with_lifecycle(self.request.dataset, known)
        if window in self.request.windows:
            self._keep_rehearsed(known)
        panel = self._imputed(known) if self.request.config.forecast.impute else known.panel
        for cleans in sorted({need.model.clean for need in needs}):
            seen, keys = self._cleaned(known, panel) if cleans and len(panel) else panel, dict[bytes, str]()
            for need, name in needs.items():
                if need.model.clean == cleans:
                    self.batches[need] = list(self._batch(need, name, seen, known.rows, keys, jobs))
        if borrowers and len(lent := borrowers.panel):
            for need, name in needs.items():  # Last, so that they replace the series' own forecasts.
                seen = clean(lent).panel if need.model.clean else lent
                self.batches[need] += self._batch(need, f"{name}, new series", seen, borrowers.rows, {}, jobs)
        return jobs

    def rehearsals(self, window: Window) -> tuple[Window, ...]:
        return rehearsals(self.request.dataset.periods, window)

    def _needs(self) -> dict[Window, dict[NeededFit, str]]:
        """Each with the name of a configured model that needs it."""
        needs: dict[Window, dict[NeededFit, str]] = defaultdict(dict)
        for name, model in self.request.models.items():
            for learner, learns in learners(model, self.request.dataset.periods.frequency):
                for window in self.request.windows:
                    wanted = [NeededFit(learner, window)]
                    if self.request.config.forecast.quantiles or learns != "nothing":
                        wanted += rehearsal_needs(learner, self.rehearsals(window), learns == "per_series")
                    for need in wanted:
                        needs[need.window].setdefault(need, name)
        return needs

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

    def _cleaned(self, known: Cut, panel: Panel) -> Panel:
        cleaned = clean(panel)
        if known.window == self.request.windows[-1]:
            series, period = cells = np.nonzero(cleaned.causes)
            self.cleaned = Changes(
                known.rows[series], period, cleaned.panel.sales[cells], cleaned.causes[cells]
            )
        return cleaned.panel

    def _batch(
        self,
        need: NeededFit,
        name: str,
        panel: Panel,
        rows: Array,
        keys: dict[bytes, str],
        jobs: dict[str, Job],
    ) -> Iterator[Batch]:
        """`keys` remembers the parts of this panel that other models have hashed."""
        if not len(panel):
            return
        cost = need.model.cost(panel)
        ordinary = self.ordinary and isinstance(need.model, Forecaster) and not need.sampled
        parts = _parts(need, panel, cost, self._lots[rows])
        for number, part in enumerate(parts, 1):
            packed = lru_cache(partial(_packed, panel, part))
            if (mark := part.tobytes()) not in keys:
                keys[mark] = panel_key(packed())
            fit = self.cache.fit(fit_key(keys[mark] + " ordinary" * ordinary, need.model))
            staged = self.cache.panel(keys[mark])
            if fit not in jobs and not self.cache.has(fit):
                if staged not in self._staged:
                    write_arrays(staged, packed())
                    self._staged.add(staged)
                place = f" ({number} of {len(parts)})" if len(parts) > 1 else ""
                title = f"{name} as of {need.window.as_of}{place}"
                job = Job(title, need.model, staged, fit, cost * len(part) / len(panel), ordinary=ordinary)
                jobs[fit] = self._resumable(job, need, panel, part)
            yield Batch(rows[part], fit)

    def _resumable(self, job: Job, need: NeededFit, panel: Panel, part: Array) -> Job:
        """A forecast may be asked for again under another plan, so its model keeps what it learned of the past."""
        replanned = self.request.windows == (need.window,) and (panel.known or not panel.open.all())
        if not (replanned and isinstance(job.model, Forecaster)):
            return job
        state = self.cache.fit(fit_key(panel_key(_packed(panel.without_plan(), part)), job.model))
        learned = self.cache.has(state)
        return replace(job, state=state, learned=learned, cost=job.cost * (_PREDICTING if learned else 1))

    @cached_property
    def _lots(self) -> Array:
        """[series] a random draw that depends on the keys alone, so that samples agree between runs."""
        names = self.request.dataset.keys.select(pl.concat_str(pl.all(), separator="\n")).to_series()
        return np.array([zlib.crc32(name.encode()) for name in names])


def _packed(panel: Panel, part: Array) -> dict[str, Array]:
    return pack(panel if len(part) == len(panel) else panel.take(part))


def _parts(need: NeededFit, panel: Panel, cost: float, lots: Array) -> list[Array]:
    """The rows of each batch. A costly rehearsal takes only the first pool, or the series with the lowest `lots`."""
    chosen, codes = np.arange(len(panel)), partitions(need.model, panel)
    if need.model.partition == "pool":
        return _split(chosen, codes, len(panel))[: 1 if need.sampled else None]
    if need.sampled and need.model.partition == "series":
        share = max(_REHEARSAL_SECONDS / max(cost, 1e-9), _REHEARSAL_SHARE, _REHEARSAL_SERIES / len(panel))
        chosen = np.sort(np.argsort(lots, kind="stable")[: ceil(min(share, 1) * len(panel))])
    share = len(chosen) / len(panel)
    count = max(min(cost * share / _BATCH_SECONDS, _MOST_BATCHES), panel.sales.size * share / _BATCH_CELLS)
    return _split(chosen, codes[chosen], ceil(count))


def _split(rows: Array, partition: Array, count: int) -> list[Array]:
    """`rows` in up to `count` batches of about one size, with no partition divided."""
    codes = dense_codes(partition)
    sizes = np.bincount(codes)
    batch = ((np.cumsum(sizes) - sizes) * max(count, 1) // len(rows))[codes]
    return [rows[batch == number] for number in np.unique(batch)]
