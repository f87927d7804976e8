"""The level above the series, as a request of its own. `combine/reconcile.py` makes the two agree."""

import numpy as np

from storecast.config.metrics import METRICS
from storecast.engine.request import Request
from storecast.models.base import Blend, Forecaster, Model
from storecast.numerics.arrays import Array, divide, fill
from storecast.panel.dataset import Column, Dataset
from storecast.panel.hierarchy import Hierarchy
from storecast.panel.periods import Frequency
from storecast.shards.tally import Tally

_MANY_SERIES = 1000
"""With fewer, a second model would take about as long as the first."""
_SERIES_IN_A_SUM = 10
_MOST_CELLS = 8_000_000
"""The sums are not divided into shards."""


def upper_level(request: Request) -> tuple[str, ...]:
    """The finest grouping whose sums are much steadier than its series; empty if nothing is to be reconciled."""
    settings, hierarchy = request.config.forecast, request.dataset.hierarchy
    wanted = len(hierarchy.table) >= _MANY_SERIES if settings.reconcile is None else settings.reconcile
    if not (wanted and _models(request)):
        return ()
    most = min(len(hierarchy.table) / _SERIES_IN_A_SUM, _MOST_CELLS / max(request.windows).width)
    for names in ((hierarchy.store, hierarchy.group), (hierarchy.store,), (hierarchy.group,)):
        given = tuple(dict.fromkeys(filter(None, names)))
        if given and len(hierarchy.by(*given).labels) <= most:
            return given
    return ()


def upper_terms(dataset: Dataset, level: tuple[str, ...]) -> Tally:
    """They end with the sales, so that no plan reaches the sums."""
    values = {"rows": ~np.isnan(dataset.sales), "sales": fill(dataset.sales)}
    if dataset.unknown is not None:
        values["unknown"] = dataset.unknown
    for name, matrix in _averaged(dataset).items():
        past = matrix[:, : dataset.length]
        values |= {f"sum {name}": fill(past), f"count {name}": ~np.isnan(past)}
    return Tally.of(dataset.hierarchy, level, values)


def upper_request(request: Request, terms: Tally) -> Request:
    settings = request.config.forecast.model_copy(update={"reconcile": False, "impute": False})
    config = request.config.model_copy(update={"forecast": settings})
    return Request(config, _summed(request.dataset, terms), _models(request), request.windows)


def _models(request: Request) -> dict[str, Model]:
    frequency = request.dataset.periods.frequency
    return {name: model for name, model in request.models.items() if _adds_up(model, frequency)}


def _adds_up(model: Model, frequency: Frequency) -> bool:
    """Medians do not. The model must also rehearse, and be able to forecast a second plan without a second fit."""
    return (
        isinstance(model, Blend)
        and model.learns != "nothing"
        and METRICS[model.judged_by or "mae"].aim.centre == "mean"
        and all(isinstance(part, Forecaster) for part in model.parts(frequency))
    )


def _averaged(dataset: Dataset) -> dict[str, Array]:
    """Known columns have their names in quotes."""
    flags = {name: own for name in ("open", "holiday") if (own := getattr(dataset, name)) is not None}
    return flags | {f'"{name}"': each.values for name, each in dataset.known.items() if not each.categorical}


def _summed(dataset: Dataset, terms: Tally) -> Dataset:
    hierarchy, level, rows = dataset.hierarchy, terms.names, terms["rows"]
    store, group = (name if name in level else None for name in (hierarchy.store, hierarchy.group))
    labels = terms.members.table.select(*dict.fromkeys(filter(None, (*level, hierarchy.region))))
    means = {
        name: divide(terms[f"sum {name}"], terms[f"count {name}"]).astype(np.float32)
        for name in _averaged(dataset)
    }
    is_open, holiday = (np.ceil(means.pop(name)) if name in means else None for name in ("open", "holiday"))
    return Dataset(
        Hierarchy(labels, level, store, group, hierarchy.region),
        dataset.date_name,
        dataset.periods,
        np.where(rows > 0, terms["sales"], np.nan),
        dataset.absent,
        unknown=None if dataset.unknown is None else terms["unknown"] > rows / 2,
        known={name[1:-1]: Column(values) for name, values in means.items()},
        open=is_open,
        holiday=holiday,
        events=dataset.events,
        easter=dataset.easter,
    )
