"""Orders replayed week by week with lost sales: the stock held, against the textbook rule's at the same fill rate.

`auto` forecasts once for each week. Both rules then order up to their levels, in whole units, at many service
levels. With `--keep`, fits and levels stay in a folder, and a second run reuses the fits.

`generated` sets order-up-to levels beside the true quantiles of a chain whose distribution is known.
"""

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import nbinom

import storecast
from benchmarks.datasets import CONTESTS
from benchmarks.measure import print_table
from storecast.combine.joint import summed
from storecast.engine.cache import FitCache
from storecast.engine.pool import Pool
from storecast.evaluation.folds import backtest_request
from storecast.evaluation.order_scores import stock_for, textbook
from storecast.numerics.arrays import Array, fill
from storecast.panel.demand import actuals
from storecast.planning.load import load_planned
from storecast.planning.orders.quantities import in_packs
from storecast.runs.finish import finish
from storecast.runs.fitting import Fitting
from storecast.settings import load_config

LEAD_WEEKS = {"vn2": 2, "m5_tiny": 1}
SERVICE = (0.8, 0.9, 0.95, 0.98)
SELLERS = {"fast": (10, 100), "medium": (1, 5), "slow": (0.1, 0.6)}
"""The range of their mean sales a day."""
Z = np.arange(-1, 12, 0.05)


@dataclass(frozen=True)
class Levels:
    """Order-up-to levels are [week, level, series]."""

    ours: Array
    textbook: Array
    demand: Array
    """[series, period] from the first order on; NaN where it is unknown."""


def levels_of(name: str, weeks: int, folder: Path, workers: int | None) -> Levels:
    path = CONTESTS[name].write(folder, "rmsse")
    dataset = load_planned(load_config(path))
    week = dataset.periods.week
    length = (LEAD_WEEKS[name] + 1) * week
    config = load_config(path, {"forecast": {"horizon": length, "quantiles": [0.1, 0.5, 0.9]}})
    histories = dataset.length - length - week * np.arange(weeks)[::-1]
    request = backtest_request(config, dataset, [dataset.periods.last_day(int(each)) for each in histories])
    ours, theirs = [], []
    with (
        FitCache(str(folder / "work")) as cache,
        Pool(config.run.model_copy(update={"workers": workers})) as pool,
    ):
        fitting = Fitting.of(request, cache, pool.map).fit()
        guidance = fitting.guidance()
        combiner = guidance.combiner(fitting.shards[0].plan())
        for window in request.windows:
            ours.append(summed(finish(combiner, guidance, "auto", window), levels=SERVICE).quantiles[..., 0])
            theirs.append(textbook(dataset, window, np.array(length), Z[:, None]))
    return Levels(np.array(ours), np.array(theirs), actuals(dataset, dataset.length)[:, histories[0] :])


def replay(levels: Array, demand: Array, lead_weeks: int) -> pl.DataFrame:
    """Each level's fill rate, and the chain's mean stock at the end of a period, once the first order has come.

    A series starts with its first level on hand. Where demand is unknown nothing is sold, and nothing is counted.
    """
    weeks = len(levels)
    week = demand.shape[1] // (weeks + lead_weeks)
    arrivals = np.zeros((weeks + lead_weeks, *levels.shape[1:]))
    on_hand, sold, held = in_packs(levels[0], np.array(1), np.array(0)), [], []
    for period, wanted in enumerate(np.maximum(demand, 0).T):
        now, day = divmod(period, week)
        if day == 0:
            if now < weeks:
                need = levels[now] - on_hand - arrivals[now:].sum(axis=0)
                arrivals[now + lead_weeks] = in_packs(need, np.array(1), np.array(0))
            on_hand = on_hand + arrivals[now]
        sales = np.minimum(on_hand, fill(wanted))
        on_hand = on_hand - sales
        sold.append(sales.sum(axis=1))
        held.append(on_hand @ ~np.isnan(wanted))
    counted = slice(lead_weeks * week, None)
    fill_rate = np.sum(sold[counted], axis=0) / np.nansum(np.maximum(demand[:, counted], 0))
    return pl.DataFrame({"fill_rate": fill_rate, "stock": np.mean(held[counted], axis=0)})


def rows(name: str, weeks: int, keep: Path, workers: int | None) -> Iterator[list[object]]:
    (folder := keep / name).mkdir(parents=True, exist_ok=True)
    levels = levels_of(name, weeks, folder, workers)
    np.savez(folder / "levels.npz", **vars(levels))
    # A series that the textbook rule knows nothing of gets no order from either.
    known = ~np.isnan(levels.textbook[:, :1])
    ours, theirs = (
        replay(np.where(known, each, 0), levels.demand, LEAD_WEEKS[name])
        for each in (levels.ours, levels.textbook)
    )
    rates = ours["fill_rate"].to_numpy()
    needed, z = stock_for(theirs, rates), np.interp(rates, theirs["fill_rate"], Z)
    for service, rate, stock, its_z, its_stock in zip(SERVICE, rates, ours["stock"], z, needed, strict=True):
        yield [
            name,
            f"{service:.0%}",
            f"{rate:.1%}",
            f"{stock:,.0f}",
            f"{its_z:.2f}",
            f"{its_stock:,.0f}",
            f"{1 - stock / its_stock:.1%}",
        ]


def true_levels(workers: int | None) -> Iterator[list[object]]:
    """Negative binomial days with a weekly rhythm, whose sum over 14 days is negative binomial too."""
    random, days, each = np.random.default_rng(0), 730, 100
    rates = np.concatenate([random.uniform(low, high, each) for low, high in SELLERS.values()])
    rhythm = np.resize([0.8, 0.8, 0.9, 1, 1.1, 1.4, 1], days)
    sales = random.negative_binomial(np.outer(rates, rhythm), 0.5)
    item, day = np.indices(sales.shape).reshape(2, -1)
    frame = pl.DataFrame({"item": item, "date": np.datetime64("2022-01-03") + day, "units": sales.ravel()})
    settings = {"keys": ["item"], "date": "date", "target": "units", "horizon": 14, "models": ["auto"]}
    with tempfile.TemporaryDirectory() as work:
        for service in (0.9, 0.95, 0.99):
            policy = pl.DataFrame({"lead_days": [7], "review_days": [7], "service_level": [service]})
            orders = storecast.forecast_tables(frame, policy=policy, work=work, workers=workers, **settings)[
                "orders"
            ]
            ours = orders.sort("item")["order_up_to"].to_numpy().reshape(-1, each)
            true = nbinom.ppf(service, 14 * rates, 0.5).reshape(-1, each)
            for kind, own, aim in zip(SELLERS, ours, true, strict=True):
                errors = own.sum() / aim.sum() - 1, np.abs(own - aim).sum() / aim.sum()
                yield [kind, f"{service:.0%}", f"{aim.mean():.1f}", f"{errors[0]:+.1%}", f"{errors[1]:.1%}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"{', '.join(LEAD_WEEKS)} or generated; by default all")
    parser.add_argument("--weeks", type=int, default=26, help="the number of orders")
    parser.add_argument("--keep", type=Path, help="a folder for the fits and the levels")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    header = ("data", "service level", "fill rate", "stock", "textbook z", "its stock", "stock saved")
    names = options.names or [*LEAD_WEEKS, "generated"]
    if replayed := [name for name in names if name != "generated"]:
        with tempfile.TemporaryDirectory() as scratch:
            keep = options.keep or Path(scratch)
            print_table(
                header, (row for name in replayed for row in rows(name, options.weeks, keep, options.workers))
            )
    if "generated" in names:
        print_table(
            ("sellers", "service level", "true level", "bias", "mean error"), true_levels(options.workers)
        )
