"""The largest orders, and the series that will run out before a delivery can come."""

from dataclasses import dataclass

import polars as pl

from storecast.report import formats
from storecast.report.figures import Table, table_of
from storecast.report.views import Views

_LARGEST, _SHORT = 25, 100


@dataclass(frozen=True)
class Orders:
    summary: str
    largest: Table
    short: Table | None
    """None with no stock file."""

    @property
    def views(self) -> list[int]:
        return [*self.largest.views, *(self.short.views if self.short else ())]


def orders_part(orders: pl.LazyFrame, views: Views) -> Orders:
    names = orders.collect_schema().names()
    amounts = orders.select(name for name in ("order_up_to", "order", "shortfall") if name in names).collect()

    def listing(by: str, most: int, columns: dict[str, str]) -> Table:
        top = (
            orders.filter(pl.col(by) > 0).sort(by, descending=True, maintain_order=True).head(most).collect()
        )
        found = views.find(top)
        cells = [
            (title, [*map(formats.day, top[name])] if name == "runs_out" else formats.amounts(top[name]))
            for name, title in columns.items()
        ]
        return table_of(
            [("Series", views.labels(found)), *cells],
            views=found.tolist(),
            links=views.addresses(found),
            left_out=int((amounts[by] > 0).sum()) - len(top),
        )

    levels = {"order_up_to": "Order up to", "demand": "Expected demand", "safety_stock": "Safety stock"}
    if "order" not in names:
        summary = (
            f"The levels of {len(amounts):,} series add up to {formats.amount(float(amounts['order_up_to'].sum()))}. "
            "With a stock file, they become orders."
        )
        return Orders(summary, listing("order_up_to", _LARGEST, levels), None)
    ordered, stock = (amounts["order"] > 0).sum(), {"on_hand": "On hand", "on_order": "On order"}
    total = formats.amount(float(amounts["order"].sum()))
    summary = f"Order {total} in all, for {ordered:,} of {len(amounts):,} series."
    if unknown := amounts["order"].null_count():
        summary += f" The stock file has no figure for {unknown:,}, whose order is blank."
    short = {
        "shortfall": "Short by",
        "runs_out": "Runs out",
        "lead_days": "Lead days",
        **stock,
        "order": "Order",
    }
    return Orders(
        summary,
        listing("order", _LARGEST, {"order": "Order", **stock, **levels}),
        listing("shortfall", _SHORT, short),
    )
