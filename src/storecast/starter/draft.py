"""The commented config that `storecast init` writes."""

import textwrap
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from storecast.config.data import DataConfig, FileFormat
from storecast.config.file import toml_value
from storecast.errors import InputError
from storecast.ingest.load import load_dataset
from storecast.ingest.roles import NO_PRICE, PRICE, Guess
from storecast.ingest.sales import MAX_UNEXPLAINED, gaps
from storecast.numerics.packed import blocks
from storecast.panel.dataset import Dataset
from storecast.panel.periods import UNITS
from storecast.reading.frequency import weekdays
from storecast.starter.guess import Look, look_at
from storecast.starter.source import sales_source
from storecast.starter.summary import convention

_HORIZONS = {"daily": 28, "weekly": 8, "monthly": 6}


@dataclass(frozen=True)
class Starter:
    text: str
    todo: tuple[str, ...]
    """What the user must settle before a forecast can run."""


def draft_config(
    source: str, config: Path, table: str | None = None, query: str | None = None, **spelling: str | None
) -> Starter:
    """The text of `config`, for sales in a file or database. `spelling` has the keys of `FileFormat`."""
    given = {name: value for name, value in spelling.items() if value is not None}
    try:
        form = FileFormat.model_validate(given)
    except ValidationError as error:
        raise InputError(error.errors()[0]["msg"].removeprefix("Value error, ") + ".") from None
    if config.resolve() == Path(source).resolve():
        raise InputError(f"{config}: that is the sales file. Give the config another name.")
    location, sales = sales_source(source, config.parent, table, query)
    look = look_at(location, form)
    data = {"sales": sales, **look.settings}
    data |= {name: Guess(value, "As given to `storecast init`.") for name, value in given.items()}
    todo = [f"{name}: {guess.reason}" for name, guess in data.items() if guess.value is None]
    horizon = Guess(8, "The number of periods to forecast.")
    if not todo:
        values = {name: guess.value for name, guess in data.items()}
        try:
            dataset = load_dataset(DataConfig.model_validate(values | {"sales": location, "absent": "zero"}))
        except InputError as error:
            todo.append(str(error))
        else:
            data |= _timing(dataset, "sum_to" in data) | {"absent": _absent(dataset, "sum_to" in data)}
            data["store"], horizon = _store(dataset), _horizon(dataset)
    lines = ["# Guessed by `storecast init`. Read each reason, then run `storecast check`.", "", "[data]"]
    lines += [line for name, guess in data.items() for line in _setting(name, guess)]
    lines += [*_offers(look, data), "", "[forecast]", *_setting("horizon", horizon), ""]
    lines += _comment("For promotions, new and ending series, and overrides: `storecast templates CONFIG`.")
    lines.append("# [plan]")
    return Starter("\n".join(lines) + "\n", tuple(todo))


def _timing(dataset: Dataset, summed: bool) -> dict[str, Guess]:
    periods = dataset.periods
    if summed:
        sundays = periods.frequency == "weekly" and weekdays(periods.ends(0)) == 6
        return {"week_ends": Guess("sunday", "The last day of your trading week.")} if sundays else {}
    span = f"{periods.dates(0)} to {periods.dates(dataset.length - 1)}"
    if periods.frequency != "weekly":
        return {"frequency": Guess(periods.frequency, f"The dates, {span}, are {convention(periods)}.")}
    monday = weekdays(periods.dates(0)) == 0
    weekday = f"{periods.dates(0).item():%A}"
    why = f'Check this: the file cannot say whether its {weekday}s "start" or "end" their weeks. It places holidays.'
    return {
        "frequency": Guess("weekly", f"The dates, {span}, are all {weekday}s."),
        "week_label": Guess("start" if monday else "end", why),
    }


def _absent(dataset: Dataset, summed: bool) -> Guess:
    if summed:
        return Guess("zero", "A period with no invoice line sold nothing.")
    missing, span = gaps(~np.isnan(block) for block in blocks(dataset.sales))
    zeros = sum(np.count_nonzero(block == 0) for block in blocks(dataset.sales)) / (span - missing).sum()
    share = missing.sum() / span.sum()
    unit = UNITS[dataset.periods.frequency]
    facts = f"{share:.1%} of the {unit}s inside series have no row, and {zeros:.1%} of the rows are 0"
    if share > MAX_UNEXPLAINED and zeros < 0.01:
        return Guess(
            "zero", f'Check this: {facts}, so the export seems to skip zeros. If not, use "unknown".'
        )
    return Guess("unknown", f'{facts}, so a missing row seems a missing figure. If nothing sold, use "zero".')


def _store(dataset: Dataset) -> Guess:
    meaning = "A store that suddenly sends no rows counts as a missing feed, not as zero sales."
    if dataset.hierarchy.store is None:
        return Guess(False, f"No key is named like a store; if one is, name it. {meaning}")
    return Guess(dataset.hierarchy.store, f"The key that names the store, or false. {meaning}")


def _horizon(dataset: Dataset) -> Guess:
    usual, unit = _HORIZONS[dataset.periods.frequency], UNITS[dataset.periods.frequency]
    horizon = max(1, min(usual, dataset.length // 3))
    why = "a usual planning horizon" if horizon == usual else "a third of the history"
    return Guess(horizon, f"In {unit}s: {why}. Set it to cover your orders' lead time.")


def _offers(look: Look, data: dict[str, Guess]) -> list[str]:
    lines = [
        "",
        *_comment("Public holidays help. Remove the # and give your country's code."),
        '# country = "US"',
    ]
    if look.others:
        lines += [
            "",
            *_comment(
                "No column is used unless you name it. List only those whose coming values you know, such as "
                "prices, promotions and holidays; never customer counts or revenue, which would give the answer "
                f"away. Candidates: {', '.join(look.others)}."
            ),
            "# known = []",
            *_comment("Their coming values go in a file with the keys and the date."),
            '# future = "future.csv"',
        ]
    for name in [name for name in look.others if name in PRICE and name not in NO_PRICE][:1]:
        lines += [
            *_comment("If this is the selling price of a unit, and you plan it ahead, name it."),
            f"# price = {toml_value(name)}",
        ]
    for name in look.others:
        if name.lower().replace("_", "") in ("open", "isopen"):
            lines += [
                *_comment("If this is 0 when a store is closed, name it."),
                f"# open = {toml_value(name)}",
            ]
    if data.get("frequency", Guess(None, "")).value == "daily":
        lines += [
            "",
            *_comment("To forecast weeks, put this in the place of frequency."),
            '# sum_to = "weekly"',
        ]
    return lines


def _setting(name: str, guess: Guess) -> list[str]:
    return [
        *_comment(guess.reason),
        f"# {name} = FILL IN" if guess.value is None else f"{name} = {toml_value(guess.value)}",
    ]


def _comment(text: str) -> list[str]:
    printable = "".join(char if char.isprintable() else " " for char in text)
    return textwrap.wrap(printable, 110, initial_indent="# ", subsequent_indent="# ")
