"""What `storecast init` was pointed at, as the reader takes it and as a config writes it."""

import os
from pathlib import Path

from storecast.config.address import DATABASE, Address, Query
from storecast.errors import InputError
from storecast.ingest.roles import Guess
from storecast.passwords import PLACEHOLDER, hidden, with_placeholder
from storecast.reading.findings import quoted, some
from storecast.reading.sql.connection import connected, file_kind

_VARIABLE = "DB_PASSWORD"
_RELATIVE = "Paths start from this file's folder."


def sales_source(given: str, folder: Path, table: str | None, query: str | None) -> tuple[str, Guess]:
    """The location to read, and the setting `sales` of a config in `folder`."""
    if parts := DATABASE.match(given):
        kind, path = (
            parts[1].lower(),
            None if parts[1].lower().startswith("postgres") else parts[2].removeprefix("/"),
        )
    else:
        kind, path = _kind(given) or "", given
    if not (kind or PLACEHOLDER.fullmatch(given)):
        if table or query or ("://" in given and hidden(given) != given):
            raise InputError(f"{hidden(given)}: is not a database of Postgres, SQLite or DuckDB.")
        return given, Guess(given if "://" in given else _relative(given, folder), _RELATIVE)
    if kind and path is not None:
        url, written, why = f"{kind}:///{path}", f"{kind}:///{_relative(path, folder)}", _RELATIVE
    else:
        url, written = given, with_placeholder(given, _VARIABLE)
        why = (
            f"Put the password in the environment variable {_VARIABLE}."
            if written != url
            else "The database."
        )
    if table and query:
        raise InputError("Give --table or --query, and not both.")
    rows = {"query": query} if query else {"table": table or _only_table(Address.of(url))}
    return Query.of({"url": url, **rows}, role="sales"), Guess({"url": written, **rows}, why)


def _kind(path: str) -> str | None:
    if not os.path.isfile(path):  # noqa: PTH113  Path raises on a name that is too long for one.
        return None
    with Path(path).open("rb") as file:
        return file_kind(file.read(16))


def _only_table(address: Address) -> str:
    with connected(address, address) as database:
        tables = database.tables()
    if len(tables) != 1:
        listed = some([quoted(name) for name in tables], shown=20) or "none"
        raise InputError(f"{address}: name the sales with --table or --query. The tables are {listed}.")
    return tables[0]


def _relative(given: str, folder: Path) -> str:
    path, folder = Path(os.path.normpath(Path(given).expanduser().absolute())), folder.absolute()
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()
