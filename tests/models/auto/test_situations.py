"""Things that happen in every chain, on days, weeks and months, with a demand that is known."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
import pytest
from dateutil.easter import EASTER_ORTHODOX, easter

import storecast
from storecast.panel.periods import FREQUENCIES, Periods

SERIES = 20


@dataclass
class Chain:
    """Four stores of five items that sell about 100 a period. `mean` runs on for a quarter after the history."""

    frequency: str
    years: float = 3
    last: date = date(2025, 6, 30)
    swing: float = 0.2
    series: int = SERIES

    def __post_init__(self):
        grid = Periods(self.frequency, self.last.replace(day=1) if self.frequency == "monthly" else self.last)
        self.span = grid.span
        self.history, self.horizon = grid.span(365.25 * self.years), grid.span(91)
        index = np.arange(self.history + self.horizon) - self.history + 1
        self.starts, self.ends = grid.starts(index), grid.ends(index)
        self.age = -(index - 1) * grid.days
        phase = np.random.default_rng(1).normal(0, 0.3, (self.series, 1))
        self.mean = 100 * (1 + self.swing * np.sin(2 * np.pi * self.age / 365.25 + phase))

    def between(self, earlier, later=-np.inf):
        """[period] bool: from that many days before the history's end to that many."""
        return (self.age <= earlier) & (self.age > later)

    def share_of_days(self, days):
        """[period] the share of each one's days that are among `days`."""
        days = np.sort(np.array(days, "datetime64[D]").ravel())
        inside = np.searchsorted(days, self.ends, "right") - np.searchsorted(days, self.starts)
        return inside / ((self.ends - self.starts).astype(int) + 1)

    def sold(self):
        rng = np.random.default_rng(0)
        return rng.poisson(self.mean * rng.lognormal(0, 0.05, self.mean.shape))[:, : self.history].astype(
            float
        )

    def tables(self, sales=None, **settings):
        sales = self.sold() if sales is None else sales
        row, period = np.indices(sales.shape).reshape(2, -1)
        keys = {"store": np.char.mod("s%03d", row // 5), "item": np.char.mod("i%d", row % 5)}
        table = pl.DataFrame({**keys, "date": self.starts[period], "y": sales.ravel()}).drop_nans()
        columns = {"keys": ["store", "item"], "date": "date", "target": "y", "week_label": "start"}
        settings = {"absent": "unknown", "models": ["auto"], "quantiles": [], **settings}
        return storecast.forecast_tables(table, **columns, horizon=self.horizon, **settings)

    def forecast(self, sales=None, **settings):
        return self.tables(sales, **settings)["forecasts"]["forecast"].to_numpy().reshape(-1, self.horizon)

    @property
    def ahead(self):
        return self.mean[:, self.history :]


@pytest.fixture(params=FREQUENCIES)
def frequency(request):
    return request.param


@pytest.mark.parametrize(("factor", "days", "rows"), [(2, 330, SERIES), (0.6, 300, 5), (0.5, 62, SERIES)])
def test_a_lasting_step_is_neither_repeated_nor_undone(frequency, factor, days, rows):
    chain = Chain(frequency)
    chain.mean[:rows, chain.between(days)] *= factor
    assert chain.forecast()[:rows].sum() == pytest.approx(chain.ahead[:rows].sum(), rel=0.07)


def test_last_years_lockdown_does_not_come_back_and_is_listed(frequency):
    chain = Chain(frequency, years=4)
    chain.mean[:, chain.between(366, 270)] *= 0.2
    tables = chain.tables()
    totals = tables["forecasts"].group_by("date").agg(pl.col("forecast").sum()).sort("date")["forecast"]
    assert totals.to_numpy() == pytest.approx(chain.ahead.sum(axis=0), rel=0.12)
    listed = tables["cleaned"].filter(reason="disruption")
    assert listed["value"].is_null().all()
    assert listed["date"].is_between(date(2024, 6, 16), date(2024, 10, 17)).all()
    assert len(listed) >= SERIES * chain.between(366, 270).sum()


def test_bulk_orders_and_write_offs_move_nothing_and_stay_in_the_table(frequency):
    chain = Chain(frequency)
    sales = chain.sold()
    sales[0, -1] *= 12
    sales[1, -chain.span(330)] *= 30
    sales[2, -4:-2] += (3_000, -3_000)
    tables = chain.tables(sales)
    forecast = tables["forecasts"]["forecast"].to_numpy().reshape(SERIES, -1)
    assert forecast[:3] == pytest.approx(chain.ahead[:3], rel=0.25)
    assert tables["cleaned"].select("item", "actual", "reason").rows() == [
        ("i0", sales[0, -1], "one-off order"),
        ("i1", sales[1, -chain.span(330)], "one-off order"),
        ("i2", sales[2, -4], "one-off order"),
        ("i2", sales[2, -3], "return or write-off"),
    ]


@pytest.mark.parametrize("silence", [np.nan, 0])
def test_an_ended_line_is_zero_and_marked_but_a_late_feed_is_not(frequency, silence):
    chain = Chain(frequency)
    sales = chain.sold()
    sales[0, -chain.span(62) :] = sales[-5:, -chain.span(200) :] = silence
    sales[1, -chain.span(14) :] = np.nan
    table = chain.tables(sales)["forecasts"].gather_every(chain.horizon)
    ended = table["fallback"] == "zero: it has gone quiet"
    assert ended.arg_true().to_list() == [0, 15, 16, 17, 18, 19]
    assert table.filter(ended)["forecast"].sum() == 0
    assert table["forecast"][1] == pytest.approx(chain.ahead[1, 0], rel=0.25)


def test_christmas_a_seasonal_line_and_growth_survive_cleaning(frequency):
    chain = Chain(frequency, last=date(2025, 10, 31))
    chain.mean *= 1.3 ** (-chain.age / 365.25)
    years = np.arange("2021", "2027", dtype="datetime64[Y]").astype("datetime64[D]")[:, None]
    chain.mean *= 1 + chain.share_of_days(years - np.arange(8, 22))
    chain.mean[0] = 300 * chain.share_of_days(years - np.arange(1, 62))
    sales = chain.sold()
    sales[0, sales[0] == 0] = np.nan
    tables = chain.tables(sales)
    forecast = tables["forecasts"]["forecast"].to_numpy().reshape(SERIES, -1)
    assert tables["cleaned"].is_empty()
    assert np.abs(forecast[1:].sum(axis=0) - chain.ahead[1:].sum(axis=0)).sum() < 0.07 * chain.ahead[1:].sum()
    assert forecast[0].sum() == pytest.approx(chain.ahead[0].sum(), rel=0.3)
    assert forecast[0, -1] == 0


@pytest.mark.parametrize(("frequency", "chance"), [("daily", 1 / 80), ("weekly", 0.05), ("monthly", 0.15)])
def test_slow_sellers_add_up(frequency, chance):
    chain, rng = Chain(frequency, years=2.5, series=600), np.random.default_rng(0)
    shape = (chain.series, chain.history)
    sales = (rng.random(shape) < chance) * (1.0 + rng.poisson(1, shape))
    assert chain.forecast(sales).mean() == pytest.approx(sales.mean(), rel=0.1)


EIDS = ["2020-05-24", "2021-05-13", "2022-05-02", "2023-04-21", "2024-04-10", "2025-03-30"]
NEW_YEARS = ["2020-01-25", "2021-02-12", "2022-02-01", "2023-01-22", "2024-02-10", "2025-01-29"]
ORTHODOX = [easter(year, EASTER_ORTHODOX) for year in range(2019, 2025)]


@pytest.mark.parametrize(
    ("country", "feasts", "run_up", "last"),
    [
        ("SA", EIDS, 30, date(2025, 1, 31)),
        ("CN", NEW_YEARS, 10, date(2024, 12, 31)),
        ("GR", ORTHODOX, 14, date(2024, 2, 29)),
    ],
)
def test_the_run_up_to_a_countrys_own_feast_moves_with_it(frequency, country, feasts, run_up, last):
    chain = Chain(frequency, years=4, last=last, swing=0, series=10)
    chain.mean *= 1 + chain.share_of_days(
        np.array(feasts, "datetime64[D]")[:, None] - np.arange(1, run_up + 1)
    )
    tables = chain.tables(country=country)
    error = tables["forecasts"]["forecast"].to_numpy() - chain.ahead.ravel()
    assert np.abs(error).sum() < 0.07 * chain.ahead.sum()
    assert tables["cleaned"].is_empty()


def test_a_write_off_makes_no_forecast_in_real_invoice_lines(real_data):
    columns = {"keys": ["StockCode"], "date": "InvoiceDate", "target": "Quantity", "similar_ids": "separate"}
    settings = {"sum_to": "weekly", "absent": "zero", "horizon": 13, "quantiles": [], "models": ["auto"]}
    table = storecast.forecast(real_data / "online_retail/invoice_lines.csv.gz", **columns, **settings)
    totals = dict(table.group_by("StockCode").agg(pl.col("forecast").sum()).rows())
    assert totals["72140F"] < 13
    assert totals["23005"] < 0.2 * max(totals.values())


def test_walmarts_silent_series_are_forecast_at_little(real_data):
    sales = pl.read_csv(real_data / "walmart/train.csv.gz", try_parse_dates=True)
    columns = {"keys": ["Store", "Dept"], "date": "Date", "target": "Weekly_Sales", "absent": "unknown"}
    as_of = date(2011, 12, 16)
    table = storecast.forecast(sales, **columns, as_of=as_of, horizon=13, quantiles=[], models=["auto"])
    last = sales.filter(pl.col("Date") <= as_of).group_by("Store", "Dept").agg(pl.col("Date").max())
    silent = table.join(last.filter(pl.col("Date") <= date(2011, 9, 16)), on=["Store", "Dept"])
    short = table.filter(pl.col("fallback").str.contains("short"))
    assert silent["forecast"].sum() < 15_000
    assert short["forecast"].sum() < 60_000


def test_a_sharp_yearly_peak_in_spring_is_not_put_down_to_easter():
    chain = Chain("monthly", years=10, last=date(2024, 2, 29), swing=0)
    chain.mean *= np.where(chain.starts.astype("datetime64[M]").astype(int) % 12 == 3, 6, 1)
    assert chain.forecast().sum(axis=0) == pytest.approx(chain.ahead.sum(axis=0), rel=0.05)
