"""Running one step of the work on every shard. A lone shard stays in this process, and its fits alone leave it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, ClassVar, TypeVar

from storecast.config import Config
from storecast.config.data import DataConfig
from storecast.config.service import RunConfig
from storecast.engine.cache import FitCache
from storecast.engine.jobs import Map
from storecast.engine.plan import Plan
from storecast.engine.request import Request
from storecast.numerics.arrays import Array
from storecast.shards.shelf import Shelf

_SECONDS_A_SHARD, _SECONDS_A_CELL = 0.05, 3e-7
Result = TypeVar("Result")


@dataclass(frozen=True)
class Shard:
    number: int
    """The first one rehearses, and the others go by what it learned."""
    shelf: Shelf | dict[str, Any]

    def request(self) -> Request:
        request: Request = self.shelf[f"request {self.number}"]
        return replace(request, dataset=replace(request.dataset.unpacked(), feeds=self.shelf["feeds"]))

    def plan(self) -> Plan:
        plan: Plan = self.shelf[f"plan {self.number}"]
        return replace(plan, request=replace(self.request(), models=plan.request.models))

    def keep(self, plan: Plan) -> None:
        """Without the dataset, which is there already. Its models go with it, as a user's may equal no copy."""
        request = replace(plan.request, dataset=None)  # type: ignore[arg-type]
        self.shelf[f"plan {self.number}"] = replace(plan, request=request, jobs={})

    def rows(self) -> Array:
        """Its series' positions in the chain."""
        rows: Array = self.shelf[f"rows {self.number}"]
        return rows


@dataclass(frozen=True)
class Step:
    """Running it again does no harm, so a lost worker loses nothing."""

    holds_gil: ClassVar[bool] = False

    name: str
    doing: str
    cost: float
    work: Callable[[Shard], Any]
    shard: Shard
    result: str

    @property
    def kind(self) -> str:
        return "the shards"

    def run(self) -> None:
        self.shard.shelf[self.result] = self.work(self.shard)


class Shards:
    def __init__(self, request: Request, rows: list[Array], cache: FitCache, map_jobs: Map) -> None:
        self.rows, self._map, self._steps = rows, map_jobs, count()
        self._cost = _SECONDS_A_SHARD + _SECONDS_A_CELL * request.dataset.sales.size / len(rows)
        self._shelf: Shelf | dict[str, Any] = Shelf(cache) if len(rows) > 1 else {}
        for number, part in enumerate(_requests(request, rows)):
            self._shelf[f"request {number}"] = replace(part, dataset=replace(part.dataset, feeds=None))
            self._shelf[f"rows {number}"] = rows[number]
        self._shelf["feeds"] = part.dataset.feeds  # Once, as with many stores they outweigh a shard.

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, number: int) -> Shard:
        return Shard(number, self._shelf)

    def each(self, doing: str, work: Callable[[Shard], Result]) -> Iterator[Result]:
        """Each shard's result in turn, once all are there."""
        if len(self) == 1:
            return iter([work(self[0])])
        turn = next(self._steps)
        steps = [
            Step(
                f"{doing.lower()} shard {n + 1} of {len(self)}",
                doing,
                self._cost,
                work,
                self[n],
                f"{turn} {n}",
            )
            for n in range(len(self))
        ]
        self._map(steps)
        return (self._shelf[step.result] for step in steps)


def _requests(request: Request, rows: list[Array]) -> Iterator[Request]:
    """Of the config, a shard gets only what it needs: the rest may hold passwords."""
    config, dataset = request.config, request.dataset
    if len(rows) == 1:
        yield replace(request, dataset=dataset.unpacked())
        return
    data: Any = {"attributes": config.data.attributes}
    needed: Any = {
        "data": DataConfig.model_construct(**data),
        "forecast": config.forecast,
        "totals": config.totals,
    }
    own = Config.model_construct(**needed, run=RunConfig(workers=1))
    for each in rows:
        part = replace(dataset.part(each), inputs={}, notes=())
        yield replace(request, config=own, dataset=part)
