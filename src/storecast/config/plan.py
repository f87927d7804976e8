"""The `[plan]` table: the planner's files."""

from storecast.config.section import Location, Section


class PlanConfig(Section):
    promotions: Location | None = None
    lifecycle: Location | None = None
    overrides: Location | None = None
