"""One transaction with Postgres, SQLite or DuckDB, through their Arrow drivers."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from storecast.config.address import DATABASE, FORMS, Address
from storecast.errors import InputError
from storecast.passwords import Revealed, hidden, reveal

if TYPE_CHECKING:
    import pyarrow

_WAIT_SECONDS = 60


def file_kind(head: bytes) -> str | None:
    """The kind of database whose file starts so."""
    if head.startswith(b"SQLite format 3\0"):
        return "sqlite"
    return "duckdb" if head[8:12] == b"DUCK" and b"\0" in head[12:16] else None


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def table_name(name: str) -> str:
    """A point parts a schema from its table."""
    return ".".join(map(identifier, name.split(".")))


@dataclass(frozen=True)
class Database:
    kind: str
    """postgresql, sqlite or duckdb."""
    connection: Any

    def run(self, statement: str) -> None:
        with self.connection.cursor() as cursor:
            cursor.adbc_statement.set_sql_query(statement)
            cursor.adbc_statement.execute_update()

    def fetch(self, query: str, *values: str) -> "pyarrow.Table":
        """`values` stand in for $1, $2 and so on."""
        with self.connection.cursor() as cursor:
            if self.kind == "sqlite":
                # The driver types each column by the first batch.
                cursor.execute(f"SELECT count(*) FROM (\n{query}\n)", values or None)
                rows = cursor.fetchone()[0] + 1
                cursor.adbc_statement.set_options(**{"adbc.sqlite.query.batch_rows": str(rows)})
            return cursor.execute(query, values or None).fetch_arrow_table()

    def columns(self, source: str) -> list[str]:
        return list(self.fetch(f"SELECT * FROM {source} LIMIT 0").column_names)

    def tables(self) -> list[str]:
        """The tables and views, with their schema where it is not the usual one."""
        query = (
            "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite%'"
            if self.kind == "sqlite"
            else "SELECT CASE WHEN table_schema = current_schema() THEN '' ELSE table_schema || '.' END || table_name "
            "FROM information_schema.tables WHERE table_schema NOT IN ('pg_catalog', 'information_schema')"
        )
        return sorted(self.fetch(query)[0].to_pylist())


@contextmanager
def connected(address: Address, name: str, *, write: bool = False) -> Iterator[Database]:
    """Commits if the block ends well. Without `write`, nothing can be changed. Errors start with `name`."""
    revealed = reveal(address.written)
    if not (parts := DATABASE.match(revealed.url)):
        raise InputError(f"{name}: the address must be like {FORMS}.")
    kind = "postgresql" if parts[1].lower().startswith("postgres") else parts[1].lower()
    try:
        import adbc_driver_manager as manager

        driver = import_module(f"adbc_driver_{kind}")
        dbapi = import_module("adbc_driver_manager.dbapi")
    except ImportError:
        raise InputError(
            f"{name}: a database needs the sql extra: `pip install '.[sql]'` in the clone."
        ) from None
    import pyarrow

    try:
        with (
            _opened(driver, kind, parts[2], address.folder, write) as handle,
            dbapi.Connection(handle, manager.AdbcConnection(handle)) as connection,
        ):
            database = Database(kind, connection)
            if kind == "sqlite":
                database.run(f"PRAGMA busy_timeout = {_WAIT_SECONDS * 1000}")
            elif kind == "postgresql":
                database.run(
                    f"SET LOCAL lock_timeout = '{_WAIT_SECONDS}s'" if write else "SET TRANSACTION READ ONLY"
                )
            yield database
            if write:
                connection.commit()
            return
    except (manager.Error, pyarrow.ArrowException, OSError) as error:
        reason = _reason(error, revealed)
    # Raised out here, it does not hold on to the driver's error, which may quote the password.
    raise InputError(f"{name}: {reason}.")


def _opened(driver: Any, kind: str, rest: str, folder: Path | None, write: bool) -> Any:
    if kind == "postgresql":
        patience = "" if "connect_timeout=" in rest else f"{'&' if '?' in rest else '?'}connect_timeout=30"
        return driver.connect(f"postgresql://{rest}{patience}")
    file = Path(folder or "", Path(rest.removeprefix("/")).expanduser()).absolute()
    if not (file.is_file() or (write and not file.exists() and file.parent.is_dir())):
        raise InputError(
            f"{file}: no such database file. Its path follows {kind}:/// and starts from the config's folder."
        )
    if kind == "sqlite":
        return driver.connect(f"{file.as_uri()}?mode={'rwc' if write else 'ro'}")
    from adbc_driver_manager import AdbcDatabase

    mode = "READ_WRITE" if write else "READ_ONLY"
    return AdbcDatabase(
        driver=driver.driver_path(), entrypoint="duckdb_adbc_init", path=str(file), access_mode=mode
    )


def _reason(error: Exception, revealed: Revealed) -> str:
    """Up to where the driver starts to quote the query, which may hold a password too."""
    message = re.split(r"\n\s*(?:LINE \d|[Qq]uery(?: was)?:)|SQLSTATE", revealed.scrubbed(str(error)))[0]
    return hidden(" ".join(message.split()))[:400].rstrip(". ")
