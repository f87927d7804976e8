"""The public contests: each one's columns, folds and metric, and nothing tuned."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from benchmarks.measure import DATA, ROOT


@dataclass(frozen=True)
class Contest:
    data: str
    horizon: int
    metric: str
    backtest: str
    target: float

    def write(self, folder: Path, metric: str | None = None) -> Path:
        path = folder / "storecast.toml"
        path.write_text(
            f"[data]\n{self.data.replace('DATA', str(DATA))}\n"
            f'[forecast]\nhorizon = {self.horizon}\nmetric = "{metric or self.metric}"\nmodels = ["auto"]\n'
            f"[backtest]\n{self.backtest}\n"
        )
        return path


def _example_folds(name: str) -> str:
    folds = tomllib.loads((ROOT / "examples" / f"{name}.toml").read_text())["backtest"]["folds"]
    return "folds = [" + ", ".join(f"[{first}, {last}]" for first, last in folds) + "]"


_WALMART = """sales = "DATA/walmart/train.csv.gz"
keys = ["Store", "Dept"]
date = "Date"
target = "Weekly_Sales"
known = ["IsHoliday"]
holiday = "IsHoliday"
absent = "unknown"
country = "US"
"""
_ROSSMANN = """sales = "DATA/rossmann/train.csv.gz"
keys = ["Store"]
date = "Date"
target = "Sales"
known = ["Promo", "StateHoliday", "SchoolHoliday"]
open = "Open"
absent = "unknown"
country = "DE"
"""
_STORE_ITEM = """sales = "DATA/store_item/train.csv.gz"
keys = ["store", "item"]
date = "date"
target = "sales"
"""
_DOMINICKS = """sales = "DATA/dominicks_oj/sales.parquet"
keys = ["store", "brand"]
date = "date"
target = "units"
known = ["price", "deal", "feat"]
absent = "unknown"
week_label = "start"
country = "US"
"""
_M5 = """sales = "DATA/m5_tiny/sales.parquet"
keys = ["store_id", "item_id"]
date = "date"
target = "sales"
known = ["sell_price", "snap"]
country = "US"
"""
_STALLION = """sales = "DATA/stallion/sales.parquet"
keys = ["agency", "sku"]
date = "date"
target = "volume"
"""

CONTESTS = {
    "walmart": Contest(_WALMART, 8, "wmae", _example_folds("walmart"), 1330),
    "rossmann": Contest(_ROSSMANN, 48, "rmspe", _example_folds("rossmann"), 0.104),
    "store_item": Contest(_STORE_ITEM, 90, "smape", _example_folds("store_item"), 13.40),
    "dominicks_oj": Contest(_DOMINICKS, 8, "wape", "count = 3", 0.425),
    "m5_tiny": Contest(_M5, 28, "wape", "count = 3", 0.420),
    "stallion": Contest(_STALLION, 6, "wape", "count = 2", 0.162),
    "fev_rossmann": Contest(_ROSSMANN, 48, "wape", "count = 10", 0.090),
    "fev_walmart": Contest(_WALMART, 39, "wape", "count = 1", 0.088),
}
