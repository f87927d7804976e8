"""What each of several promotion plans would sell, against no promotion. Nothing is saved but fits."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from storecast.config import Config
from storecast.engine.pool import Pool
from storecast.engine.request import Request, forecast_cells, forecast_request
from storecast.numerics.arrays import fill
from storecast.panel.dataset import padded
from storecast.planning.comparison import Comparison, Scenario
from storecast.planning.load import load_planned, with_promotions
from storecast.runs.finish import Guidance, finish
from storecast.runs.fitting import Fitting
from storecast.runs.steps import fit_cache
from storecast.shards.steps import Shard, Shards


def compare(config: Config, files: Sequence[str]) -> Comparison:
    """Overrides are left out, as they would hide what a plan does. Every file is checked before any fit."""
    config, files = config.trying(config.forecast.models[:1], ranges=False), list(dict.fromkeys(files))
    dataset = replace(load_planned(config, promotions=False), overrides=None)
    requests = [forecast_request(config, with_promotions(dataset, config, file)) for file in (None, *files)]
    plain, *planned = _scenarios(config, requests)
    return Comparison(dataset, requests[0].windows[0], plain, dict(zip(files, planned, strict=True)))


def _scenarios(config: Config, requests: Sequence[Request]) -> list[Scenario]:
    """What has to be learned is learned under the first plan. Then all plans are predicted at once."""
    with fit_cache(config) as cache, Pool(config.run) as pool:
        first = Fitting.of(requests[0], cache, pool.map)
        first.fit(job for job in first.jobs.values() if not job.learned)
        jobs = {fit: job for fit, job in first.jobs.items() if job.learned}
        others = [first.under(request) for request in requests[1:]]
        for each in others:
            jobs |= each.jobs
        guidance = first.fit(jobs.values()).guidance()
        return [_gathered(each.shards, partial(_scenario, guidance)) for each in (first, *others)]


def _gathered(shards: Shards, work: Callable[[Shard], Scenario]) -> Scenario:
    parts, order = list(shards.each("Finishing", work)), np.argsort(np.concatenate(shards.rows))
    measures = {name: np.concatenate([x.measures[name] for x in parts])[order] for name in parts[0].measures}
    return Scenario(measures, np.concatenate([part.promoted for part in parts])[order])


def _scenario(guidance: Guidance, shard: Shard) -> Scenario:
    plan = shard.plan()
    dataset, (window,), (model,) = plan.request.dataset, plan.request.windows, plan.request.models
    forecast = finish(guidance.combiner(plan), guidance, model, window).forecast
    measures = {"units": (units := np.where(forecast_cells(dataset, window), forecast, 0.0))}
    if dataset.price in dataset.known:
        prices = padded(dataset.known[dataset.price].values, window.width)
        measures["revenue"] = units * fill(prices[:, window.ahead])
    assert dataset.promoted is not None
    promoted = padded(dataset.promoted, window.width, False)[:, window.ahead]
    return Scenario(measures, np.asarray(promoted.any(axis=1)))
