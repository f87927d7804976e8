"""How a backtest's totals did at each level, and its orders beside the textbook rule."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from storecast.config.sums import CALENDARS
from storecast.evaluation.order_scores import TEXTBOOK, stock_for
from storecast.numerics.arrays import Array, divide
from storecast.output.saved_run import SavedRun
from storecast.report import formats
from storecast.report.figures import GREY, INK, Figure, Line, Table, table_of
from storecast.report.scores import model_lines, score_texts, title

_FILL_RATES = np.arange(80, 100) / 100


@dataclass(frozen=True)
class Service:
    table: Table
    figures: list[Figure]


def level_tables(run: SavedRun) -> dict[str, Table]:
    """By their titles."""
    if (scores := run.get("scores_by_level")) is None or scores.is_empty():
        return {}
    calendar, tables = run.manifest.config["totals"]["calendar"], {}
    names = {"period": calendar if calendar in CALENDARS else "fiscal period"}
    for span, name in ({"date": formats.period_name(run.dataset.periods)} | names).items():
        own = scores.filter(span=span).pivot("metric", index=["level", "model"], values="value")
        own = pl.concat(own.partition_by("level"))
        columns = [("Level", own["level"].to_list()), ("Model", own["model"].to_list())]
        columns += [
            (title(metric), score_texts(metric, own[metric].to_numpy())) for metric in own.columns[2:]
        ]
        tables[f"Totals by {name}"] = table_of(columns, labels=2)
    return tables


def service(run: SavedRun) -> Service | None:
    if (scores := run.get("order_scores")) is None or scores.is_empty():
        return None
    curve, unit = run["service_curve"], formats.unit(run.config)
    rules = scores["model"].to_list()
    curves = {name: curve.filter(model=name) for name in rules}
    rates, stock = scores["fill_rate"].to_numpy(), scores["stock"].to_numpy()
    saved = divide(stock, stock_for(curves[TEXTBOOK], rates)) - 1
    table = table_of(
        [
            ("Rule", rules),
            ("Service aimed at", formats.percents(scores["service_level"])),
            ("Service reached", formats.percents(scores["reached"])),
            ("Fill rate", formats.percents(rates)),
            ("Stock left", formats.amounts(stock)),
            (
                "Against the textbook rule at that fill rate",
                formats.percents([*saved[:-1], None], signed=True),
            ),
        ]
    )

    def lines(values: list[Array]) -> list[Line]:
        return [*model_lines(rules[:-1], values[:-1]), Line(TEXTBOOK, values[-1], INK)]

    aims = curves[TEXTBOOK]["service_level"].to_numpy()
    needed = [stock_for(each, _FILL_RATES) for each in curves.values()]
    reached = lines([each["reached"].to_numpy() for each in curves.values()])
    figures = [
        Figure(
            "Service reached",
            [f"{100 * aim:g}%" for aim in aims],
            [*reached, Line("Aim", aims, GREY, dashed=True)],
            "Windows with no stock-out",
            "Service aimed at",
            shares=True,
            from_zero=False,
        )
    ]
    if (drawn := ~np.isnan(needed).all(axis=0)).any():
        labels = [f"{rate:.0%}" for rate in _FILL_RATES[drawn]]
        stocks = lines([each[drawn] for each in needed])
        figures.insert(
            0, Figure("Stock for each fill rate", labels, stocks, f"Stock left, in {unit}", "Fill rate")
        )
    return Service(table, figures)
