"""A still SVG of a page's main chart, for Prefect artifacts and for mail viewers that run no scripts."""

import re
from base64 import b64encode
from collections.abc import Sequence

import numpy as np

from storecast.numerics.arrays import Array
from storecast.report import formats
from storecast.report.figures import Figure
from storecast.report.page import templates

_LEFT, _RIGHT, _TOP, _BOTTOM = 120, 860, 50, 330
_MAX_LINES = 5
"""What the legend has room for."""
_NOT_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


def sketch(figure: Figure) -> str:
    """A line chart of amounts, as a `data:` URL."""
    lines = [line for line in figure.lines if not np.isnan(line.values).all()][:_MAX_LINES]
    edges = [edge for line in lines for edge in (line.values, line.up_to) if edge is not None]
    ticks = _round_ticks(np.concatenate([[0.0], *edges]))
    x = np.linspace(_LEFT, _RIGHT, len(figure.labels))

    def height(values: Array) -> Array:
        return np.asarray(np.interp(values, ticks[[0, -1]], [_BOTTOM, _TOP]))

    shapes = [
        (
            line,
            _path(x, height(line.values), None if line.up_to is None else height(line.up_to), figure.breaks),
        )
        for line in lines
    ]
    labelled = np.unique(np.linspace(0, len(x) - 1, min(6, len(x))).astype(int))
    svg = (templates().get_template("sketch.svg")).render(
        title=figure.unit,
        shapes=shapes,
        box={"left": _LEFT, "right": _RIGHT, "top": _TOP, "bottom": _BOTTOM},
        levels=zip(height(ticks).round(1), map(formats.amount, ticks), strict=True),
        days=[(x[place].round(1), figure.labels[place]) for place in labelled],
    )
    return "data:image/svg+xml;base64," + b64encode(_NOT_XML.sub(" ", svg).encode()).decode()


def _round_ticks(values: Array) -> Array:
    low, high = np.nanmin(values), np.nanmax(values)
    step = formats.round_step((high - low) / 5)
    return np.asarray(np.arange(np.floor(low / step), max(np.ceil(high / step), 1) + 1) * step)


def _path(x: Array, y: Array, upper: Array | None, breaks: Sequence[int]) -> str:
    """One stroke for each unbroken stretch; with `upper`, one outline."""
    known = np.flatnonzero(~np.isnan(y))
    strokes = []
    for run in np.split(known, np.flatnonzero((np.diff(known) > 1) | np.isin(known[1:], breaks)) + 1):
        points = list(zip(x[run], y[run], strict=True))
        if upper is not None:
            points += zip(x[run[::-1]], upper[run[::-1]], strict=True)
        strokes.append("M" + " ".join(f"{across:.1f},{down:.1f}" for across, down in points) + "h0")
    return "".join(strokes)
