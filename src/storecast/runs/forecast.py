"""The tables of a forecast: those that each shard makes, and those that come from the sums of all."""

from typing import Any

import polars as pl

from storecast.combine import tables
from storecast.combine.blend import Combiner
from storecast.combine.sums import horizon_table, total_terms, totals_table
from storecast.engine.plan import BASELINE
from storecast.engine.request import Request, forecast_cells
from storecast.planning.budget.rollups import rollup_terms, rollups_table
from storecast.planning.drivers import drivers_table
from storecast.planning.orders.quantities import orders_table
from storecast.planning.overrides import overrides_table, with_reasons
from storecast.runs.finish import Guidance, finish


def shard_tables(
    brief: bool, combiner: Combiner, guidance: Guidance
) -> tuple[dict[str, pl.DataFrame], dict[str, Any]]:
    plan, config, dataset = combiner.plan, combiner.plan.request.config, combiner.plan.request.dataset
    (window,) = plan.request.windows
    cells = forecast_cells(dataset, window)
    labels = tables.forecast_labels(dataset, window, cells)
    predictions = [finish(combiner, guidance, name, window) for name in plan.models]
    forecasts = {
        each.model: with_reasons(tables.forecast_table(labels, each, cells), each, cells)
        for each in predictions
    }
    made = {"forecasts": forecasts[(first := predictions[0]).model]}
    if name := plan.baseline_name:
        made["baseline"] = forecasts[name].with_columns(model=pl.lit(BASELINE))
    if brief:
        return made, {}
    drivers = combiner.drivers(first.model, window)
    made |= {
        "all_models": pl.concat(forecasts[name] for name in plan.request.models),
        "horizon_totals": horizon_table(dataset, first, cells, config.forecast),
        "drivers": drivers_table(labels, made["forecasts"], drivers, cells, plan.states[window]),
        "overrides": overrides_table(dataset, first),
        "imputed": tables.imputed_table(dataset, plan.imputed),
        "cleaned": tables.cleaned_table(dataset, plan.cleaned),
    }
    if dataset.supply is not None:
        made["orders"] = orders_table(dataset, dataset.supply, first, cells)
    return made, {
        "totals": total_terms(dataset, first, cells, config.forecast),
        "rollups": rollup_terms(dataset, first, cells, config),
    }


def chain_tables(request: Request, sums: dict[str, Any]) -> dict[str, pl.DataFrame]:
    return {
        "totals": totals_table(request, sums["totals"]),
        "rollups": rollups_table(request, sums["rollups"]),
    }
