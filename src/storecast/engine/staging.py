"""A panel as plain named arrays, to be written for a worker and hashed for a fit's key."""

import hashlib
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np

from storecast.models.base import Learner
from storecast.models.own.fingerprint import fingerprint
from storecast.numerics.arrays import Array
from storecast.panel.dataset import Column
from storecast.panel.panel import Events, Panel
from storecast.panel.periods import Periods

_MATRICES = ("sales", "open", "holiday", "keys", "store", "group", "region")
# The rooms above the engine, which the import check keeps out of a fit. Any other source file is in its key.
_AFTER_FITTING = {"cli", "combine", "evaluation", "output", "planning", "report", "runs", "starter"}
_PREFECT = {"deployments", "flows", "tasks"}
_FITTING_LIBRARIES = ("lightgbm", "numpy", "scikit-learn", "scipy", "statsmodels")


def pack(panel: Panel) -> dict[str, Array]:
    periods, events = panel.periods, panel.events
    arrays = {name: getattr(panel, name) for name in _MATRICES} | {
        "frequency": np.array(periods.frequency),
        "first": np.array(periods.first, "datetime64[D]"),
        "label": np.array(periods.label),
        "history": np.array(panel.history),
        "price": np.array(panel.price or ""),
        "event_names": np.array(events.names, str),
        "event_kinds": events.kinds,
        "event_days": events.days,
        "event_regions": events.regions,
    }
    for kind, columns in (("known", panel.known), ("static", panel.static)):
        arrays[f"{kind}_names"] = np.array(list(columns), str)
        arrays[f"{kind}_categorical"] = np.array([column.categorical for column in columns.values()], bool)
        arrays |= {f"{kind}_{place}": column.values for place, column in enumerate(columns.values())}
    return arrays


def unpack(arrays: Mapping[str, Array]) -> Panel:
    def columns(kind: str) -> dict[str, Column]:
        return {
            name: Column(arrays[f"{kind}_{place}"], bool(arrays[f"{kind}_categorical"][place]))
            for place, name in enumerate(arrays[f"{kind}_names"].tolist())
        }

    occurrences = (arrays[f"event_{name}"] for name in ("kinds", "days", "regions"))
    return Panel(
        periods=Periods(*(arrays[name].item() for name in ("frequency", "first", "label"))),
        history=int(arrays["history"]),
        price=arrays["price"].item() or None,
        known=columns("known"),
        static=columns("static"),
        events=Events(tuple(arrays["event_names"].tolist()), *occurrences),
        **{name: arrays[name] for name in _MATRICES},
    )


def panel_key(arrays: Mapping[str, Array]) -> str:
    digest = hashlib.sha256()
    for name, array in arrays.items():
        digest.update(f"{name}{array.dtype}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()[:32]


def fit_key(panel: str, model: Learner) -> str:
    """Of all that a fit saw: the panel with that key, the model's options, our code and its user's."""
    return hashlib.sha256(f"{panel}{model!r}{fingerprint(model)}{code_version()}".encode()).hexdigest()[:32]


@cache
def code_version(package: Path = Path(__file__).parents[1]) -> str:
    digest = hashlib.sha256(repr([version(name) for name in _FITTING_LIBRARIES]).encode())
    for path in sorted(package.rglob("*.py")):
        if (name := path.relative_to(package)).parts[0] not in _AFTER_FITTING | _PREFECT:
            digest.update(name.as_posix().encode() + path.read_bytes())
    return digest.hexdigest()[:16]
