"""The overrides file: the planner's changes to the statistical forecast."""

from dataclasses import replace

import numpy as np
import polars as pl

from storecast.combine.blend import ModelForecast
from storecast.combine.tables import cell_labels
from storecast.numerics.arrays import Array, divide, fill
from storecast.panel.cut import Window
from storecast.panel.dataset import Dataset
from storecast.panel.lifecycle import ALWAYS
from storecast.planning.account import Account
from storecast.planning.scope import Scope, reach
from storecast.planning.sheet import PlanSheet

OVERRIDE_COLUMNS = ("start", "end", "change", "add", "set", "reason", "who")
NO_REASON = "no reason given"

_CHANGES = pl.Schema(
    {"series": pl.Int64, "lead": pl.Int64, "row": pl.Int64, "reason": pl.String, "who": pl.String}
)


def with_overrides(dataset: Dataset, sheet: PlanSheet, span: range) -> tuple[Dataset, Account]:
    """`Dataset.overrides` gets a row for each row of the file, kind of series and period of `span`."""
    periods, (first, last) = dataset.periods, (days := sheet.days())
    past = last < periods.starts(span.start).astype(int)
    scope = Scope.of(sheet, dataset.hierarchy, ~past)
    amounts = {"change": sheet.shares("change"), "add": sheet.amounts("add"), "set": sheet.amounts("set")}
    given = np.sum([~np.isnan(each) for each in amounts.values()], axis=0)
    sheet.refuse((given == 0) & ~past, "there is no change, add or set", "Give one, or remove the row.")
    sheet.refuse(given > 1, "there is more than one of change, add and set", "Keep one.")
    sheet.refuse(amounts["change"] < -1, "change takes off more than all", "Write -20% for a fifth less.")
    sheet.refuse(amounts["set"] < 0, "set is negative", "Give the units to be sold, or use add.")
    # Two rows agree if they give one share, or one total over the same dates.
    meaning = pl.DataFrame(amounts | {"days": np.where(np.isnan(amounts["change"]), first * 10**7 + last, 0)})
    meaning = meaning.with_columns(scope=pl.when(pl.col("change").is_nan()).then(scope.kinds()))
    values = np.where(given > 0, meaning.hash_rows().rank("dense").to_numpy(), np.nan)
    cover = scope.cover(values, days, periods, span)

    starts = periods.starts(np.arange(span.start, span.stop + 1)).astype(int)
    inside = np.minimum(last[:, None] + 1, starts[1:]) - np.maximum(first[:, None], starts[:-1])
    row, period = np.nonzero((inside > 0) & (given > 0)[:, None])
    dated = ((first > ALWAYS[0]) & (last < ALWAYS[1]))[row]
    claims = pl.DataFrame(
        {
            "row": row,
            "period": period + span.start,
            "covered": inside[row, period] / np.diff(starts)[period],
            "portion": np.where(dated, inside[row, period] / (last - first + 1)[row], np.nan)
            / scope.counts[row],
            "count": scope.counts[row],
            **{name: each[row] for name, each in amounts.items()},
            "reason": sheet.text("reason").fill_null(NO_REASON).gather(row),
            "who": sheet.text("who").gather(row),
            "line": sheet.table.numbers(row),
        }
    )
    claims = claims.join(cover.named, on="row").join(cover.won, on=["row", "kind", "period"], how="left")
    claims = claims.with_columns(pl.col("share").fill_null(0))

    def effect(row: int) -> str:
        change, add, total = (each[row] for each in amounts.values())
        what = f"{add:+,.10g} in all" if np.isnan(total) else f"a total of {total:,.10g}"
        return (
            f"{what if np.isnan(change) else f'{change * 100:+.4g}%'}, {reach(scope, [cover], row, periods)}"
        )

    return replace(dataset, overrides=claims, override_kinds=cover.kinds), Account(scope, past, effect)


def claim_sums(dataset: Dataset, window: Window, statistical: Array, allowed: Array) -> pl.DataFrame:
    """What each row of the file covers of these series. A total is spread by the sums over all shards."""
    claims, at = _claims(dataset, window)
    room = allowed[at] * claims["covered"].to_numpy()
    claims = claims.with_columns(room=room, size=np.abs(statistical[at]) * room)
    present = pl.col("series").n_unique() / pl.first("count")
    return claims.group_by("row").agg(pl.sum("room", "size", "portion"), present=present)


def _claims(dataset: Dataset, window: Window) -> tuple[pl.DataFrame, tuple[Array, Array]]:
    """Those on the horizon, and their cells."""
    assert dataset.overrides is not None
    claims = dataset.overrides.filter(pl.col("period").is_between(window.history, window.width - 1))
    series = pl.DataFrame({"kind": dataset.override_kinds, "series": np.arange(len(dataset.sales))})
    claims = claims.join(series, on="kind").sort("row", "series", "period")
    claims = claims.with_columns(lead=pl.col("period") - window.history)
    return claims, (claims["series"].to_numpy(), claims["lead"].to_numpy())


def overridden(
    dataset: Dataset, window: Window, statistical: Array, allowed: Array, claimed: pl.DataFrame
) -> tuple[Array, pl.DataFrame]:
    """The final [series, horizon] forecast, in which only the cells `allowed` change; and the changes made.

    A total is spread over all of its row's cells, and a narrower row then replaces its part, so that the
    narrower one moves no other cell. Of a total whose dates pass the horizon's, the share of its days counts.
    """
    claims, at = _claims(dataset, window)
    whole = claims[["row"]].join(claimed.group_by("row").sum(), on="row", how="left", maintain_order="left")
    room, size, portion, present = (whole[name].to_numpy() for name in ("room", "size", "portion", "present"))
    before, share = statistical[at], claims["share"].to_numpy()
    part = np.where(size > 0, divide(np.abs(before), size, 0.0), divide(1, room, 0.0)) * fill(
        portion, present
    )
    change, add, total = (claims[name].to_numpy() for name in ("change", "add", "set"))
    final = statistical.astype(np.float64)
    np.add.at(final, at, share * allowed[at] * fill(before * change, fill(add * part, total * part - before)))
    final = np.where(
        np.abs(final) < 1e-9 * np.abs(statistical), 0, np.maximum(final, np.minimum(statistical, 0))
    )
    changes = claims.filter((share > 0) & allowed[at])
    return final, changes.select("series", "lead", row="line", reason="reason", who="who").cast(_CHANGES)


def with_reasons(forecasts: pl.DataFrame, predicted: ModelForecast, cells: Array) -> pl.DataFrame:
    """`forecasts`, which has a row for each true cell, with `statistical` and `reason`."""
    assert predicted.statistical is not None
    reason = pl.Series("reason", dtype=pl.String).extend_constant(None, len(forecasts))
    if predicted.changes is not None:
        words = pl.col("reason").unique(maintain_order=True).str.join("; ")
        series, lead, reasons = predicted.changes.group_by("series", "lead").agg(words)
        places = np.cumsum(cells).reshape(cells.shape) - 1
        reason = reason.scatter(places[series.to_numpy(), lead.to_numpy()], reasons)
    return forecasts.with_columns(pl.Series("statistical", predicted.statistical[cells]), reason)


def overrides_table(dataset: Dataset, predicted: ModelForecast) -> pl.DataFrame:
    """A row for each changed cell and each row of the file that changed it."""
    assert predicted.statistical is not None
    changes = _CHANGES.to_frame() if predicted.changes is None else predicted.changes
    at = changes["series"].to_numpy(), changes["lead"].to_numpy()
    return cell_labels(dataset, at[0], predicted.window.history + at[1]).with_columns(
        *changes.drop("series", "lead"),
        statistical=predicted.statistical[at],
        forecast=predicted.forecast[at],
    )
