"""Options that name known columns."""

from abc import abstractmethod
from collections.abc import Iterable

from storecast.errors import InputError
from storecast.models.base import Blend, Learner, Model
from storecast.panel.dataset import Column, Dataset
from storecast.panel.panel import Panel


class NamesColumns(Learner):
    @property
    @abstractmethod
    def named(self) -> tuple[str, ...]:
        """The known columns that the options name."""


def check_columns(name: str, model: Model, dataset: Dataset) -> None:
    """Raise InputError if `model`, or one inside it, names a column that `dataset` does not know."""
    known = [*dataset.known, *dataset.static]
    if isinstance(model, Blend):
        for part in model.parts(dataset.periods.frequency):
            check_columns(name, part, dataset)
    elif isinstance(model, NamesColumns) and (lacking := [x for x in model.named if x not in known]):
        raise InputError(
            f"The options of the model {name} name {lacking[0]!r}, which is not a known column. "
            f"Add it to [data] known{f', or use one of {known}' if known else ''}."
        )


def pick(panel: Panel, names: Iterable[str]) -> dict[str, Column]:
    """One with no date is constant within a series, and is passed over."""
    return {name: panel.known[name] for name in names if name not in panel.static}
