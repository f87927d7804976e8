"""The report of a backtest."""

import numpy as np
import polars as pl

from storecast.numerics.arrays import divide
from storecast.output.saved_run import SavedRun
from storecast.report import formats
from storecast.report.backtest.folds import Folds
from storecast.report.backtest.leaderboard import Leaderboard
from storecast.report.backtest.sums import level_tables, service
from storecast.report.figures import GREY, Figure, Line, Table, table_of
from storecast.report.page import Report, render
from storecast.report.scores import lead_figure, model_lines, picked, score_texts, terms, title
from storecast.report.sketch import sketch
from storecast.report.views import labels

_BARS, _WORST, _MAX_ROWS = 15, 25, 2000
_TERMS = {
    "Fold": "A past stretch of dates, forecast from only what was known before it.",
    "Seasonal naive": "The sales of one season earlier: last week’s for days, last year’s for weeks and months.",
    "Gain": "The share of seasonal naive’s error that a model does not make.",
    "Run time": "What a model’s fits for these folds took on one core.",
}


def backtest_report(run: SavedRun) -> Report:
    board, folds = Leaderboard(run, run["leaderboard"]), Folds(run)
    periods, windows = run.dataset.periods, run.manifest.windows
    fold_figures = folds.figures
    still = sketch(fold_figures[0])
    html = render(
        "backtest",
        (),
        {},
        title=f"Backtest, {formats.span(periods, windows[0].history, max(window.width for window in windows))}",
        facts=[
            formats.counted(len(windows), "fold"),
            formats.counted(len(run.manifest.models), "model"),
            f"{len(run.dataset.keys):,} series{formats.SUBSET if run.manifest.stores else ''}",
        ],
        tiles=board.tiles,
        board=board,
        metric=title(board.metric),
        still=still,
        closures=run.dataset.open is not None,
        fold_figures=fold_figures,
        fold_table=folds.table(board.metric),
        errors=[_by_lead(run, metric) for metric in dict.fromkeys([board.error, "wape", "bias"])],
        coverage=_by_lead(run, "coverage") if "coverage" in board.metrics else None,
        places={
            model: (_breakdowns(run, model, board), _worst_series(run, model))
            for model in board.board["model"]
        },
        levels=level_tables(run),
        service=service(run),
        importance=_importance(run["importance"]),
        terms=_TERMS | terms(board.metrics),
    )
    return Report(html, still, board.main.markdown)


def _by_lead(run: SavedRun, metric: str) -> Figure:
    scores, models = run["scores_by_lead"], list(run.manifest.models)
    leads = scores.select(pl.col("lead").unique().sort())
    lines = model_lines(models, (picked(scores, leads, model, metric) for model in models))
    if metric == "coverage":
        lines.append(Line("Aim", np.full(len(leads), formats.range_share(run.config)), GREY, dashed=True))
    return lead_figure(metric, leads["lead"], lines, formats.period_name(run.dataset.periods))


def _breakdowns(run: SavedRun, model: str, board: Leaderboard) -> list[Table]:
    """By store and by department, worst first."""
    metrics = [
        name for name in dict.fromkeys([board.error, "wape", "bias", "coverage"]) if name in board.metrics
    ]
    found = []
    for scores in (run["scores_by_store"], run["scores_by_department"]):
        places = scores[:, :1].unique(maintain_order=True)
        order = np.argsort(-picked(scores, places, model, board.error), kind="stable")
        shown = places[order[:_MAX_ROWS]]
        columns = [(title(name), score_texts(name, picked(scores, shown, model, name))) for name in metrics]
        names = (places.columns[0], shown.to_series().fill_null(formats.BLANK).to_list())
        if len(places):
            found.append(table_of([names, *columns], left_out=len(places) - len(shown)))
    return found


def _worst_series(run: SavedRun, model: str) -> Table:
    keys, error = run.dataset.keys.columns, pl.col("forecast") - pl.col("actual")
    scored = run.scan("forecasts").filter(pl.col("model") == model, pl.col("actual").is_not_null())
    # Named after columns that the forecasts already have, so that no key can be in the way.
    sums = (
        scored.group_by(keys)
        .agg(forecast=error.abs().sum(), actual=pl.col("actual").abs().sum(), model=error.sum())
        .collect(engine="streaming")
    )
    worst = sums.sort(-pl.col("forecast"), *keys).head(_WORST)
    missed, sales, signed = worst["forecast", "actual", "model"].to_numpy().T
    return table_of(
        [
            ("Series", labels(worst[keys])),
            ("Share of all error", formats.percents(divide(missed, float(sums["forecast"].sum())))),
            ("Share of all sales", formats.percents(divide(sales, float(sums["actual"].sum())))),
            ("WAPE", formats.percents(divide(missed, sales))),
            ("Bias", formats.percents(divide(signed, sales), signed=True)),
            ("Total error", formats.amounts(missed)),
        ]
    )


def _importance(importance: pl.DataFrame) -> tuple[list[Figure], Table]:
    shares = importance.with_columns(pl.col("gain", "splits") / pl.col("gain", "splits").sum().over("model"))
    figures = []
    for own in shares.partition_by("model"):
        top = own.sort("gain", descending=True, maintain_order=True).head(_BARS)
        lines = model_lines(["Error removed", "Splits"], top["gain", "splits"].to_numpy().T)
        name, features = f"Model {own['model'][0]}", top["feature"].to_list()
        figures.append(Figure(name, features, lines, "Share of the model’s total", kind="rows", shares=True))
    columns = [
        ("Model", shares["model"].to_list()),
        ("Feature", shares["feature"].to_list()),
        ("Error removed", formats.percents(shares["gain"])),
        ("Splits", formats.percents(shares["splits"])),
    ]
    return figures, table_of(columns, labels=2)
