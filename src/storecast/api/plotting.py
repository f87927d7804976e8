"""History, forecast and range of a few series, as a matplotlib figure."""

from collections.abc import Sequence
from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from storecast.api.arguments import Source, load
from storecast.api.frames import Frame, as_polars, is_frame
from storecast.errors import InputError
from storecast.panel.dataset import Dataset
from storecast.panel.demand import actuals
from storecast.panel.hierarchy import positions
from storecast.reading.labels import read_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_SERIES = 48
_QUANTILE = r"^q\d[\d.]*$"
_SALES = "#444444"


def plot(
    source: Source,
    forecasts: Frame,
    *,
    series: int | Sequence[Any] = 6,
    history: int | None = None,
    **settings: Any,
) -> "Figure":
    """A chart for each series: its sales, each model's forecast, and the first model's widest range.

    `source` and `settings` are those of the call that made `forecasts`, which may be a backtest's. `series` is
    how many of the largest to draw, or their keys. `history` is the number of periods before the first forecast.
    """
    try:
        from matplotlib import pyplot
    except ImportError:
        raise InputError('plot needs storecast installed with its plot extra: ".[plot]".') from None
    table = as_polars(forecasts) if is_frame(forecasts) else pl.DataFrame()
    settings.pop("as_of", None)
    dataset = load(source, {"horizon": 1, **settings, "models": ["naive"]}).dataset
    table = _placed(table, dataset)
    rows = np.unique(chosen := _chosen(table, dataset, series))
    sales = dict(zip(rows, actuals(dataset.part(rows).unpacked(), dataset.length), strict=True))
    first, last = table["period"].to_numpy().min(), table["period"].to_numpy().max()
    if history is None:
        history = max(3 * (last - first + 1), 91 if dataset.periods.week > 1 else dataset.periods.span(730))
    shown = np.arange(max(0, first - history), min(last + 1, dataset.length))

    across = min(2, len(chosen))
    down = ceil(len(chosen) / across)
    figure = pyplot.figure(figsize=(11, 0.5 + (2.4 if across > 1 else 3.4) * down), layout="constrained")
    pyplot.close(figure)  # Or a notebook would show it twice.
    models, legend = table["model"].unique(maintain_order=True).to_list(), dict[str, Any]()
    for place, row in enumerate(chosen, 1):
        axes = figure.add_subplot(down, across, place, sharex=next(iter(figure.axes), None))
        _line(axes, dataset.periods.dates(shown), sales[row][shown], color=_SALES, linewidth=1, label="sales")
        _draw(axes, table.filter(row=row), models, dataset)
        title = ", ".join(f"{key} {value}" for key, value in dataset.keys.row(row, named=True).items())
        axes.set_title(title, loc="left", fontsize=10, parse_math=False)
        _tidy(axes)
        legend |= {str(line.get_label()): line for line in (*axes.lines, *axes.collections)}
    drawn = figure.legend(legend.values(), legend, loc="outside upper right", ncols=6, frameon=False)
    for text in drawn.get_texts():
        text.set_parse_math(False)
    return figure


def _placed(table: pl.DataFrame, dataset: Dataset) -> pl.DataFrame:
    """The forecasts by `row` and `period` of the dataset."""
    keys, date = dataset.keys.columns, dataset.date_name
    if lacking := [x for x in (*keys, date, "as_of", "model", "forecast") if x not in table.columns]:
        raise InputError(
            f"The forecasts have no column {lacking[0]!r}. Give the table that `forecast` returned."
        )
    placed = table.select("as_of", "model", "forecast", pl.col(_QUANTILE)).with_columns(
        row=_rows(table.select(keys), dataset),
        period=dataset.periods.containing(table[date].dt.date().to_numpy()),
    )
    if (placed := placed.filter(pl.col("row") >= 0)).is_empty():
        raise InputError("None of the forecasts' series is in these sales.")
    return placed


def _rows(keys: pl.DataFrame, dataset: Dataset) -> Any:
    labels = {column.name: read_labels(column) for column in keys}
    return positions(
        pl.DataFrame({name: x.names.gather(x.codes) for name, x in labels.items()}), dataset.keys
    )


def _chosen(table: pl.DataFrame, dataset: Dataset, series: int | Sequence[Any]) -> list[int]:
    names = dataset.keys.columns
    if isinstance(series, int):
        sizes = table.group_by("row").agg(pl.col("forecast").sum()).sort(-pl.col("forecast"), "row")
        rows: list[int] = sizes["row"].head(max(series, 0)).to_list()
    else:
        rows = []
        for each in [series] if isinstance(series, str) else series:
            key = each if isinstance(each, tuple | list) else (each,)
            given = pl.DataFrame({name: [value] for name, value in zip(names, key, strict=False)})
            if len(key) != len(names) or (row := int(_rows(given, dataset)[0])) not in table["row"]:
                example = dataset.keys.row(table["row"][0])
                raise InputError(
                    f"No forecast of the series {each!r}. Give a list of ({', '.join(names)}), such as "
                    f"[{example if len(names) > 1 else example[0]!r}]."
                )
            rows.append(row)
    if not 0 < len(rows) <= _MOST_SERIES:
        raise InputError(f"plot draws from 1 to {_MOST_SERIES} series. Change `series`.")
    return rows


def _draw(axes: "Axes", table: pl.DataFrame, models: list[str], dataset: Dataset) -> None:
    levels = sorted(table.select(pl.col(_QUANTILE)).columns, key=lambda name: float(name[1:]))
    for (model, _), fold in table.sort("period").group_by("model", "as_of", maintain_order=True):
        dates, colour = dataset.periods.dates(fold["period"].to_numpy()), f"C{models.index(model)}"
        _line(axes, dates, fold["forecast"].to_numpy(), color=colour, linewidth=1.6, label=model)
        if model == models[0] and len(levels) > 1:
            low, high = fold[levels[0]].to_numpy(), fold[levels[-1]].to_numpy()
            style: Any = {"color": colour, "alpha": 0.2, "label": f"{levels[0][1:]}–{levels[-1][1:]}% range"}
            if len(fold) > 1:
                axes.fill_between(dates, low, high, linewidth=0, **style)
            else:
                axes.vlines(dates, low, high, linewidth=6, **style)


def _line(axes: "Axes", dates: Any, values: Any, **style: Any) -> None:
    """A value with no known neighbour gets a dot, as a line would not show it."""
    known = np.pad(~np.isnan(values), 1)
    alone = known[1:-1] & ~known[:-2] & ~known[2:]
    axes.plot(dates, values, marker="." if alone.any() else "", markevery=alone.tolist() or None, **style)


def _tidy(axes: "Axes") -> None:
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    axes.xaxis.set_major_locator(ticks := AutoDateLocator(minticks=3, maxticks=8))  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_formatter(ConciseDateFormatter(ticks))  # type: ignore[no-untyped-call]
    axes.yaxis.set_major_formatter("{x:,.10g}")
    low, high = axes.get_ylim()
    axes.set_ylim(0 if axes.dataLim.ymin >= 0 else low, high * 1.03)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.25)
    axes.tick_params(labelsize=9)
