"""Fits the figures that ranges start from, in `combine/ranges.py` and `combine/covariance.py`, to the contests."""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.datasets import CONTESTS, Contest
from benchmarks.sums import eight_dates
from storecast.combine import covariance, ranges
from storecast.combine.distribution import Outcomes
from storecast.combine.errors import Errors
from storecast.engine.cache import FitCache
from storecast.engine.pool import Pool
from storecast.evaluation.folds import backtest_request
from storecast.ingest.load import load_dataset
from storecast.numerics.arrays import Array
from storecast.runs.backtest import truth_of
from storecast.runs.finish import finish
from storecast.runs.fitting import Fitting
from storecast.settings import load_config

FOR_MEDIANS = [name for name, each in CONTESTS.items() if each.peer and not each.held_out] + ["stallion"]
FOR_MEANS = ["dominicks_oj", "jewelry", "m5_tiny", "vn2"]
_CASES = 1000
"""What the cells of each contest are worth."""


def folds(contest: Contest) -> Iterator[tuple[Errors, Array]]:
    """Each with its actuals."""
    with tempfile.TemporaryDirectory() as folder, FitCache(folder) as cache:
        config = load_config(contest.write(Path(folder)))
        with Pool(config.run) as pool:
            fitting = Fitting.of(backtest_request(config, load_dataset(config.data)), cache, pool.map).fit()
        plan, guidance = fitting.shards[0].plan(), fitting.guidance()
        for window in plan.request.windows:
            truth = truth_of(plan.request.dataset, plan.states[window])
            yield finish(guidance.combiner(plan), guidance, "auto", window).errors, truth.actual


def _joined(samples: Sequence[Sequence[Array]]) -> list[Array]:
    return [np.concatenate(each, axis=-1) for each in zip(*samples, strict=True)]


def main(contests: Sequence[Contest]) -> None:
    cells, sold, parts, summed = [], [], [], []
    for contest in contests:
        for errors, actual in (own := list(folds(contest))):
            drawn, outcomes = ranges.sample([errors.around(errors.forecast)], [actual], False)
            cells.append([drawn.centre, drawn.scale, drawn.whole, drawn.median, *drawn.traits.values()])
            sold.append(outcomes._replace(weight=outcomes.weight / outcomes.weight.sum() * _CASES / len(own)))
            sums, outcomes = errors.shocks.sample([errors.cells], [actual], False)
            # All levels between the series and the chain start from the same shares.
            series, *levels, chain = np.split(sums.shared, len(sums.shared) // 3)
            level = sum(levels, 0 * chain) / max(len(levels), 1)
            parts.append(sums._replace(shared=np.vstack([series, level, chain])))
            summed.append(outcomes._replace(weight=outcomes.weight / np.sqrt(len(own))))
    centre, scale, whole, median, *traits = _joined(cells)
    sample = ranges.Cells(centre, scale, whole, median, dict(zip(drawn.traits, traits, strict=True)))
    found = iter(ranges.calibrated(sample, Outcomes(*_joined(sold)), looser=2).round(2).tolist())
    for part, terms in ranges.TERMS.items():
        print(part, {name: next(found) for name in terms})
    prior = np.r_[np.ravel([*covariance.SHARES.values()]), np.ravel(covariance.SHAPES)]
    shares = covariance.calibrated(covariance.Parts(*_joined(parts)), Outcomes(*_joined(summed)), prior)
    print(
        "shares",
        shares[:9].reshape(3, 3).round(1).tolist(),
        "shapes",
        shares[9:].reshape(-1, 2).round(2).tolist(),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="by default all that are not held out")
    names = parser.parse_args().names
    main(
        [CONTESTS[name] for name in names or FOR_MEDIANS]
        + [eight_dates(name) for name in FOR_MEANS if not names]
    )
