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
    target: float | None
    peer: float | None = None
    """The best error of mlforecast, Chronos-2 and `ets`, for the contests that score nine quantiles."""
    chronos_wql: float | None = None
    held_out: bool = False
    """Whether it was kept out of sight while `auto` was designed."""

    def write(self, folder: Path, metric: str | None = None, more: str = "") -> Path:
        path = folder / "storecast.toml"
        levels = f"quantiles = {[n / 10 for n in range(1, 10)]}\n" if self.peer else ""
        path.write_text(
            f"[data]\n{self.data.replace('DATA', str(DATA))}\n"
            f'[forecast]\nhorizon = {self.horizon}\nmetric = "{metric or self.metric}"\nmodels = ["auto"]\n'
            f"{levels}[backtest]\n{self.backtest}\n{more}\n"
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


def _plain(name: str, keys: str, target: str, country: str = "", *more: str) -> str:
    lines = [f'sales = "DATA/{name}/sales.parquet"', f"keys = {keys.split()}", 'date = "date"']
    lines += [f'target = "{target}"', 'absent = "unknown"', *([f'country = "{country}"'] if country else [])]
    return "\n".join([*lines, *more, ""])


def _years(*years: int) -> str:
    return "folds = [" + ", ".join(f"[{year}-01-01, {year}-12-31]" for year in years) + "]"


_MONDAYS = 'week_label = "start"'
_BAKERY = _plain("french_bakery", "article", "units", "FR")
_VEGETABLES = _plain("china_vegetables", "item", "kg", "CN", 'group = "category"')
_OLIST = _plain("olist", "category", "units", "BR")
_PASTA = _plain("pasta", "item", "units", "IT", 'group = "brand"', 'known = ["promo"]')
_KIEL = _plain("kiel_bakery", "group", "revenue", "DE", 'known = ["kiel_week"]')
_PASTA_WEEKLY = _plain("pasta_weekly", "item", "units", "IT")
_VN2 = _plain("vn2", "store product", "units", "", 'group = "department"', _MONDAYS)
_JEWELRY = _plain("jewelry", "item", "units", "US", _MONDAYS)
_PBS = _plain("pbs", "concession type atc2", "scripts")
_HOSPITAL = _plain("hospital", "product", "patients")
_US_RETAIL = _plain("us_retail", "business", "sales", "US")
_SAUDI = _plain("saudi_monthly", "sector", "value", "SA")
_M5_RECENT = _plain("m5_recent", "store item", "units", "US", 'group = "dept"')
_HALVES = "folds = [[2019-01-01, 2019-06-30], [2019-07-01, 2019-12-31]]"

CONTESTS = {
    "walmart": Contest(_WALMART, 8, "wmae", _example_folds("walmart"), 1330),
    "rossmann": Contest(_ROSSMANN, 48, "rmspe", _example_folds("rossmann"), 0.104),
    "store_item": Contest(_STORE_ITEM, 90, "smape", _example_folds("store_item"), 13.40),
    "dominicks_oj": Contest(_DOMINICKS, 8, "wape", "count = 3", 0.425),
    "m5_tiny": Contest(_M5, 28, "wape", "count = 3", 0.420),
    "stallion": Contest(_STALLION, 6, "wape", "count = 2", 0.162),
    "fev_rossmann": Contest(_ROSSMANN, 48, "wape", "count = 10", 0.090),
    "fev_walmart": Contest(_WALMART, 39, "wape", "count = 1", 0.088),
    "french_bakery": Contest(_BAKERY, 14, "wape", "count = 8", 0.281, 0.2709, 0.2130),
    "china_vegetables": Contest(_VEGETABLES, 14, "wape", "count = 6", 0.405, 0.4102, 0.3300),
    "olist": Contest(_OLIST, 28, "wape", "count = 6", 0.432, 0.4262, 0.3341, held_out=True),
    "pasta": Contest(_PASTA, 28, "wape", "count = 4", 0.620, 0.6399),
    "kiel_bakery": Contest(_KIEL, 28, "wape", "count = 10", 0.139, 0.1465, 0.1150),
    "pasta_weekly": Contest(_PASTA_WEEKLY, 13, "wape", "count = 10", 0.422, 0.4325, 0.3621, held_out=True),
    "vn2": Contest(_VN2, 13, "wape", "count = 3", 0.545, 0.5654, 0.4592),
    "jewelry": Contest(_JEWELRY, 13, "wape", "count = 3", 0.267, 0.3554, 0.2874),
    "pbs": Contest(_PBS, 12, "wape", "count = 3", 0.084, 0.0812, 0.0653, held_out=True),
    "hospital": Contest(_HOSPITAL, 12, "wape", "count = 4", 0.088, 0.0878, 0.0755),
    "us_retail": Contest(_US_RETAIL, 12, "wape", _years(2021, 2022, 2023), 0.049, 0.0518, 0.0436),
    "saudi_monthly": Contest(_SAUDI, 6, "wape", _HALVES, 0.080, 0.1257, 0.0971, held_out=True),
}

M5_RECENT = Contest(_M5_RECENT + 'known = ["price", "snap"]\n', 28, "wape", "count = 1", target=None)
"""Apart from the others, since mlforecast takes several minutes on it."""
