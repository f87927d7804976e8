"""The planner's files as empty workbooks, with the headers that a config allows."""

from collections.abc import Sequence
from pathlib import Path

from storecast.config import Config
from storecast.panel.dataset import Dataset
from storecast.planning.lifecycle import LIFECYCLE_COLUMNS
from storecast.planning.overrides import OVERRIDE_COLUMNS
from storecast.planning.promotions import promotion_columns

_FORMATS = dict.fromkeys(("start", "end"), "yyyy-mm-dd") | dict.fromkeys(
    ("discount", "change", "scale"), "0%"
)
_TEXT = ("like", "replaces", "reason", "who")
_HINTS = {
    "start": "The first day.",
    "end": "The last day.",
    "discount": "Off the regular price, such as 20%.",
    "like": "The series whose history it borrows, such as store=5.",
    "replaces": "As like, and the old series ends the day before start.",
    "scale": "Its size against that series, such as 80%.",
    "change": "A share, such as 30% or -10%. Give one of change, add and set.",
    "add": "Units more, in all, over the row's series and dates.",
    "set": "Units in all, over the row's series and dates.",
}


def headers(config: Config, dataset: Dataset) -> dict[str, list[str]]:
    """By the file's name in [plan]."""
    own = {
        "promotions": [
            name for name in promotion_columns(config.data, dataset) if name != config.data.holiday
        ],
        "lifecycle": LIFECYCLE_COLUMNS,
        "overrides": OVERRIDE_COLUMNS,
    }
    scope = dataset.hierarchy.table.columns
    return {
        name: [*(each for each in scope if each not in columns), *columns] for name, columns in own.items()
    }


def write_template(path: Path, header: Sequence[str], scope: Sequence[str]) -> None:
    """Ids are text cells, so that Excel keeps their leading zeros. Fails if the file exists."""
    from xlsxwriter import Workbook

    with path.open("xb") as file, Workbook(file) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True, "bottom": 1})
        sheet.freeze_panes(1, 0)
        for place, name in enumerate(header):
            form = "@" if name in scope or name in _TEXT else _FORMATS.get(name, "General")
            sheet.set_column(place, place, max(14, len(name) + 2), book.add_format({"num_format": form}))
            sheet.write_string(0, place, name, bold)
            if hint := _HINTS.get(name, "Blank means all." if name in scope else None):
                sheet.data_validation(
                    1, place, sheet.xls_rowmax - 1, place, {"validate": "any", "input_message": hint}
                )
