"""How good the forecasts published earlier turned out to be."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from storecast.report import formats
from storecast.report.figures import Figure, Table, table_of
from storecast.report.scores import lead_figure, model_lines, picked, score_texts, title

METRICS = ("wape", "bias", "coverage")


@dataclass(frozen=True)
class TrackRecord:
    figure: Figure
    table: Table


def track_record(scores: pl.DataFrame, period: str) -> TrackRecord:
    leads = scores.select(pl.col("lead").drop_nulls().unique().sort())
    own = {metric: picked(scores, leads, "published", metric) for metric in METRICS}
    naive = picked(scores, leads, "seasonal_naive", "wape")
    lines = model_lines(["Published", "Seasonal naive"], [own["wape"], naive])
    figure = lead_figure("wape", leads["lead"], lines, period)
    columns = [
        (figure.across, figure.labels),
        *(
            (title(name), score_texts(name, values))
            for name, values in own.items()
            if not np.isnan(values).all()
        ),
        ("Seasonal naive’s WAPE", formats.percents(naive)),
        ("Scored", formats.amounts(picked(scores, leads, "published", "wape", "count"))),
    ]
    return TrackRecord(figure, table_of(columns))
