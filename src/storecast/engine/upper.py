"""The level above the series, as a request of its own. `combine/reconcile.py` makes the two agree."""

import numpy as np

from storecast.config.metrics import METRICS
from storecast.engine.request import Request
from storecast.models.base import Blend, Forecaster, Model
from storecast.numerics.arrays import Array, fill, group_means, group_sums
from storecast.panel.dataset import Column, Dataset
from storecast.panel.hierarchy import Hierarchy
from storecast.panel.periods import Frequency

_MANY_SERIES = 1000
"""With fewer, a second model would take about as long as the first."""
_SERIES_IN_A_SUM = 10


def upper_level(hierarchy: Hierarchy) -> tuple[str, ...]:
    """The finest grouping whose sums are much steadier than its series; empty if there is none."""
    for names in ((hierarchy.store, hierarchy.group), (hierarchy.store,), (hierarchy.group,)):
        given = tuple(dict.fromkeys(filter(None, names)))
        if given and len(hierarchy.table) >= _SERIES_IN_A_SUM * len(hierarchy.by(*given).labels):
            return given
    return ()


def upper_request(request: Request) -> Request | None:
    """None if nothing is to be reconciled."""
    settings, dataset = request.config.forecast, request.dataset
    wanted = len(dataset.keys) >= _MANY_SERIES if settings.reconcile is None else settings.reconcile
    models = {
        name: each for name, each in request.models.items() if _adds_up(each, dataset.periods.frequency)
    }
    if not (wanted and models and (level := upper_level(dataset.hierarchy))):
        return None
    settings = settings.model_copy(update={"reconcile": False, "impute": False})
    config = request.config.model_copy(update={"forecast": settings})
    return Request(config, _summed(dataset, level), models, request.windows)


def _adds_up(model: Model, frequency: Frequency) -> bool:
    """Medians do not. The model must also rehearse, and be able to forecast a second plan without a second fit."""
    return (
        isinstance(model, Blend)
        and model.learns != "nothing"
        and METRICS[model.judged_by or "mae"].aim.centre == "mean"
        and all(isinstance(part, Forecaster) for part in model.parts(frequency))
    )


def _summed(dataset: Dataset, level: tuple[str, ...]) -> Dataset:
    """It ends with the sales, so that no plan reaches it."""
    hierarchy, past = dataset.hierarchy, slice(dataset.length)
    labels, codes = hierarchy.by(*level)
    store, group, region = hierarchy.store, hierarchy.group, hierarchy.region
    if region and region not in level:
        first = np.unique(codes, return_index=True)[1]
        labels = labels.with_columns(hierarchy.table[region].gather(first))

    def mean(values: Array) -> Array:
        return group_means(values[:, past], codes)

    def anywhere(flags: Array | None) -> Array | None:
        return None if flags is None else np.ceil(mean(flags))

    rows = group_sums(~np.isnan(dataset.sales), codes)
    return Dataset(
        Hierarchy(
            labels, level, store if store in level else None, group if group in level else None, region
        ),
        dataset.date_name,
        dataset.periods,
        np.where(rows > 0, group_sums(fill(dataset.sales), codes), np.nan),
        dataset.absent,
        unknown=None if dataset.unknown is None else group_sums(dataset.unknown, codes) > rows / 2,
        known={
            name: Column(mean(each.values)) for name, each in dataset.known.items() if not each.categorical
        },
        open=anywhere(dataset.open),
        holiday=anywhere(dataset.holiday),
        events=dataset.events,
        easter=dataset.easter,
    )
