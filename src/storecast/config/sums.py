"""The `[totals]` and `[orders]` tables."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ValidatorFunctionWrapHandler, WrapValidator, model_validator

from storecast.config.section import Location, Names, Section, listed

CALENDARS = ("week", "month", "quarter", "year")


def _named_or_file(given: Any, as_location: ValidatorFunctionWrapHandler) -> Any:
    return given if given in CALENDARS else as_location(given)


class TotalsConfig(Section):
    by: Annotated[tuple[Names, ...] | None, BeforeValidator(listed)] = None
    """By default the store, the group and each attribute, one at a time."""
    calendar: Annotated[Location, WrapValidator(_named_or_file)] = "month"


class OrdersConfig(Section):
    policy: Location | None = None
    stock: Location | None = None

    @model_validator(mode="after")
    def _stock_has_policy(self) -> Self:
        if self.stock and not self.policy:
            raise ValueError("stock needs a policy, with lead_days, review_days and service_level")
        return self
