"""A chain's shards from request to stored fits, and what they must then learn of one another."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import Self

import numpy as np
import polars as pl

from storecast.combine import reconcile
from storecast.combine.blend import Combiner, Lessons
from storecast.combine.covariance import shared_levels
from storecast.engine.cache import FitCache
from storecast.engine.jobs import Job, Map
from storecast.engine.plan import Plan
from storecast.engine.request import Request
from storecast.panel.cut import Window
from storecast.runs.finish import Guidance, claimed
from storecast.shards.split import shard_rows
from storecast.shards.steps import Shard, Shards
from storecast.shards.tally import Tally, total
from storecast.shards.upper import upper_level, upper_request, upper_terms


@dataclass
class _Prepared:
    jobs: list[Job]
    stored: list[str]
    upper: dict[str, Tally] = field(default_factory=dict)


@dataclass
class Fitting:
    request: Request
    cache: FitCache
    map_jobs: Map
    shards: Shards
    jobs: dict[str, Job] = field(default_factory=dict)
    """The fits that are not stored yet, by location."""
    stored: set[str] = field(default_factory=set)
    """All that it needs."""
    upper: Plan | None = None
    """That of the sums which the forecast is reconciled with."""

    @classmethod
    def of(
        cls, request: Request, cache: FitCache, map_jobs: Map, baseline: tuple[float, ...] | None = None
    ) -> Self:
        """Cuts and cleans, and fits nothing yet. `baseline` is as in `Plan`."""
        fitting = cls(request, cache, map_jobs, Shards(request, shard_rows(request), cache, map_jobs))
        prepare = partial(_prepare, cache, upper_level(request), baseline)
        prepared = total(fitting.shards.each("Preparing", prepare))
        fitting._need(prepared.jobs, prepared.stored)
        if prepared.upper:
            fitting.upper = upper = Plan(upper_request(request, prepared.upper["sums"]), cache, ordinary=True)
            upper.prepare()
            fitting._need(
                (replace(job, name=f"sums, {job.name}") for job in upper.jobs.values()), upper.stored
            )
        return fitting

    def under(self, request: Request) -> "Fitting":
        """See `Plan.under`."""
        shards = Shards(request, self.shards.rows, self.cache, self.map_jobs)
        other = Fitting(request, self.cache, self.map_jobs, shards, upper=self.upper)
        prepared = total(shards.each("Preparing", partial(_prepare_again, self.shards[0])))
        other._need(prepared.jobs, prepared.stored)
        return other

    def fit(self, jobs: Iterable[Job] | None = None) -> Self:
        """The longest first, so that the workers end together."""
        self.map_jobs(sorted(self.jobs.values() if jobs is None else jobs, key=lambda job: -job.cost))
        return self

    def guidance(self) -> Guidance:
        """All of it but the overrides' part depends on the past alone."""
        guidance = Guidance(shared_levels(self.request.dataset.hierarchy))
        if len(self.shards) > 1:
            guidance = replace(guidance, lessons=_lessons(guidance.combiner(self.shards[0].plan())))
        if self.upper:
            names, above = list(self.upper.request.models), Combiner(self.upper).ordinarily()
            compare = partial(_below, guidance, names, self.upper.request.dataset.hierarchy.key_names)
            below = total(self.shards.each("Summing", compare))
            found = {key: reconcile.corrections(above, *key, terms) for key, terms in below.items()}
            guidance = replace(guidance, corrections=found)
        if self.request.dataset.overrides is not None:
            guidance = replace(
                guidance, claimed=total(self.shards.each("Summing", partial(_claimed, guidance)))
            )
        return guidance

    def _need(self, jobs: Iterable[Job], stored: Iterable[str]) -> None:
        self.jobs |= {job.fit: job for job in jobs}
        self.stored.update(stored)
        self.cache.keep([*self.stored, *(job.state for job in self.jobs.values() if job.state)])


def _prepare(
    cache: FitCache, level: tuple[str, ...], baseline: tuple[float, ...] | None, shard: Shard
) -> _Prepared:
    plan = Plan(shard.request(), cache, shard.number == 0, bool(level), baseline)
    prepared = _prepared(plan, shard)
    return replace(prepared, upper={"sums": upper_terms(plan.request.dataset, level)}) if level else prepared


def _prepare_again(earlier: Shard, shard: Shard) -> _Prepared:
    return _prepared(replace(earlier, number=shard.number).plan().under(shard.request()), shard)


def _prepared(plan: Plan, shard: Shard) -> _Prepared:
    plan.prepare()
    shard.keep(plan)
    place = f", shard {shard.number + 1}" * (shard.number > 0)
    return _Prepared([replace(job, name=job.name + place) for job in plan.jobs.values()], list(plan.stored))


def _lessons(combiner: Combiner) -> Lessons:
    for name, window in product(combiner.plan.models, combiner.plan.request.windows):
        rehearsed, forecast = combiner.blended(name, window)
        errors = combiner.errors(name, window, rehearsed, *[np.nan_to_num(forecast)] * 2)
        combiner.lessons.ranges[name, window] = errors.calibration
    return combiner.lessons


def _below(
    guidance: Guidance, names: list[str], level: tuple[str, ...], shard: Shard
) -> dict[tuple[str, Window], dict[str, Tally]]:
    combiner = guidance.combiner(plan := shard.plan()).ordinarily()
    return {key: reconcile.terms(combiner, *key, level) for key in product(names, plan.request.windows)}


def _claimed(guidance: Guidance, shard: Shard) -> pl.DataFrame:
    return claimed(shard.plan(), guidance)
