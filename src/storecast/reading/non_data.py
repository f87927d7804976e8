"""The rows that a spreadsheet has beside its data: empty ones, totals, repeated headers, units and footnotes."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from storecast.numerics.arrays import Array
from storecast.reading.findings import Findings
from storecast.reading.header import folded
from storecast.reading.labels import Labels
from storecast.reading.table import Table

_TOTAL = r"(?i)\b((sub|grand ?)?totals?|totale|totaal|sum|summe|suma|gesamt\w*|ergebnis|итого)\b|合计|合計"


def non_data_rows(
    table: Table,
    keys: Mapping[str, Labels],
    date: str | None,
    undated: Array,
    broken: Array,
    sales: Array | None,
    findings: Findings,
) -> Array:
    """[row] bool. `broken` rows lack a key or a date; those that hold data are the caller's to report."""
    labelled = np.zeros(len(table), bool)
    for labels in keys.values():
        if (named := labels.names.str.contains(_TOTAL)).any():
            labelled |= labels.rows(named)
    if not (labelled.any() or broken.any()):
        return labelled
    # A store may be called Total, so a complete row must also add up.
    skipped = labelled if _adds_up(sales, labelled & ~broken, ~(labelled | broken)) else labelled & broken
    empty = np.zeros(len(table), bool)
    if broken.any():
        at = np.flatnonzero(broken)
        cells = table.frame[at].select(pl.all().cast(pl.String).str.strip_chars().fill_null(""))
        wide, filled = table.wide(at), cells.select(pl.all() != "")
        count = filled.sum_horizontal().to_numpy() - table.supplied(at)
        empty[at] = count <= 0
        dateless = wide | undated[at] | (date is None)
        valued = count > 1 if sales is None else ~np.isnan(sales[at])
        skipped[at] |= _is_heading(cells, [*keys, *([date] if date else [])])
        skipped[at] |= _at_edge(table, broken)[at] & dateless & ~valued
        unlabelled = np.zeros(len(table), bool)
        strange = [~labels.keep(~broken).used()[labels.keep(broken).codes] for labels in keys.values()]
        # Keys that come from the config, a folder or a header are in every row, and say nothing.
        keyless = np.all(strange, axis=0) | (undated[at] & (table.supplied(at) >= len(keys)))
        unlabelled[at] = dateless & valued & ~skipped[at] & keyless
        skipped |= unlabelled & _adds_up(sales, unlabelled, ~(broken | skipped))
    if (skipped & ~empty).any():
        findings.notes.append(
            f"{table.short_name}: left out as totals or remarks: {table.show(skipped & ~empty)}."
        )
    return np.asarray(skipped | empty)


def _is_heading(cells: pl.DataFrame, names: list[str]) -> Array:
    """A row that says Total where a key or the date belongs, or that repeats the header."""
    header = pl.col(names[-1]).str.to_lowercase().str.replace_all(r"[\s_]", "") == folded(names[-1])
    return cells.select(pl.any_horizontal(header, pl.col(names).str.contains(_TOTAL))).to_series().to_numpy()


def _adds_up(sales: Array | None, totals: Array, others: Array) -> bool:
    """Whether the rows `totals` repeat the sum of the others, once or, with subtotals, more often."""
    if sales is None or not totals.any() or others.sum() <= totals.sum():
        return False
    whole, stated = np.nansum(sales[others]), np.nansum(sales[totals])
    return any(abs(stated - times * whole) < 1e-4 * abs(whole) for times in (1, 2, 3))


def _at_edge(table: Table, broken: Array) -> Array:
    """[row] above the first sound row of its file, or below the last. Any row of a wide sheet counts."""
    edge = np.ones(len(table), bool)
    for part, rows in zip(table.parts, table.part_rows(), strict=True):
        if not part.wide and (sound := ~broken[rows]).any():
            edge[rows.start + sound.argmax() : rows.stop - 1 - sound[::-1].argmax()] = False
    return edge & (not broken.all())
