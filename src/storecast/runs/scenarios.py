"""What each of several promotion plans would sell, against no promotion. Nothing is saved but fits."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from storecast.combine.blend import Combiner
from storecast.config import Config
from storecast.engine.jobs import Job
from storecast.engine.plan import Plan
from storecast.engine.pool import Pool
from storecast.engine.request import Request, forecast_cells, forecast_request
from storecast.numerics.arrays import fill
from storecast.panel.dataset import padded
from storecast.planning.comparison import Comparison, Scenario
from storecast.planning.load import load_planned, with_promotions
from storecast.runs.finish import finish
from storecast.runs.steps import fit_cache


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

        def run(jobs: Iterable[Job]) -> None:
            pool.map(sorted(jobs, key=lambda job: -job.cost))

        (first := Plan(requests[0], cache)).prepare()
        run(job for job in first.jobs.values() if not job.learned)
        jobs = {fit: job for fit, job in first.jobs.items() if job.learned}
        others = [first.under(request) for request in requests[1:]]
        for plan in others:
            plan.prepare()
            jobs |= plan.jobs
        run(jobs.values())
        return [_scenario(plan) for plan in (first, *others)]


def _scenario(plan: Plan) -> Scenario:
    dataset, (window,), (model,) = plan.request.dataset, plan.request.windows, plan.request.models
    units = np.where(forecast_cells(dataset, window), finish(Combiner(plan), model, window).forecast, 0.0)
    measures = {"units": units}
    if dataset.price in dataset.known:
        measures["revenue"] = units * fill(
            padded(dataset.known[dataset.price].values, window.width)[:, window.ahead]
        )
    assert dataset.promoted is not None
    promoted = padded(dataset.promoted, window.width, False)[:, window.ahead]
    return Scenario(measures, np.asarray(promoted.any(axis=1)))
