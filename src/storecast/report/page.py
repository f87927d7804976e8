"""A template, its scripts and its data, as one HTML file that needs no network."""

import hashlib
import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from storecast.report import formats


@dataclass(frozen=True)
class Report:
    html: str
    chart: str
    """The main chart, as a `data:` URL."""
    table: str
    """The main table, as escaped Markdown."""


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("storecast.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(amount=formats.amount, percent=formats.percent)
    return environment


def to_json(data: object) -> str:
    """JSON that is safe inside a script element: with no `<`, nothing in it can end the element."""
    return json.dumps(data, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")


def render(template: str, scripts: Sequence[str], data: Mapping[str, Any], **context: object) -> str:
    """The page's policy lets only these scripts run, and lets nothing be fetched or sent."""
    sources = [_static(f"{name}.js") for name in ("chart.umd.min", "page", "charts", *scripts)]
    digests = [b64encode(hashlib.sha256(source.encode()).digest()).decode() for source in sources]
    page = templates().get_template(f"{template}.html")
    assets = {"style": _static("report.css"), "licence": _static("chart.LICENSE.md"), "sources": sources}
    return page.render(assets, digests=digests, data=to_json(data), **context)


def _static(name: str) -> str:
    return (files("storecast.report") / "static" / name).read_text(encoding="utf-8")
