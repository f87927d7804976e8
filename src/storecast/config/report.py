"""The `[report]` table."""

from storecast.config.section import Section


class ReportConfig(Section):
    enabled: bool = True
