"""SQLite for a server that is written to by runs and by people at once."""

from typing import Any

from prefect.server.database.configurations import AioSqliteConfiguration
from prefect.server.database.dependencies import set_database_config
from prefect.settings import get_current_settings


class _Queueing(AioSqliteConfiguration):
    """Takes the write lock as a transaction begins, which SQLite waits for.

    Prefect's transactions read first. If a run's task states are written meanwhile, SQLite fails their first
    write at once, and the UI does not try again.
    """

    def begin_transaction(self, session: Any, with_for_update: bool = False) -> Any:
        return super().begin_transaction(session, with_for_update=True)


def queue_writers() -> None:
    url = get_current_settings().server.database.connection_url
    if url and url.get_secret_value().startswith("sqlite"):
        set_database_config(_Queueing(connection_url=url.get_secret_value()))
