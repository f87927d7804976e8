"""Tables in a database, whose rows are all replaced in one transaction.

The tables themselves stay, and with them the views, indexes and grants that users have added.
"""

import polars as pl

from storecast.config.address import Address
from storecast.errors import InputError
from storecast.output.long_tables import batches
from storecast.output.sinks.delivery import MARK, RUN, Delivery
from storecast.reading.sql.connection import Database, connected, identifier, table_name

_STAGE = "_storecast_stage"
_LONGEST_NAME = 63  # Postgres would cut a longer one, and two could become one.

# The comment of table $2 in schema $1: no row if there is no such table.
_COMMENTS = {
    "postgresql": "SELECT coalesce(obj_description(c.oid, 'pg_class'), '') FROM pg_class c "
    "JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = $1 AND relname = $2",
    "duckdb": "SELECT coalesce(table_comment, '') FROM information_schema.tables "
    "WHERE lower(table_schema) = lower($1) AND lower(table_name) = lower($2)",
    "sqlite": "SELECT sql FROM sqlite_master WHERE $1 = 'main' AND lower(name) = lower($2)",
}


def to_database(address: Address, delivery: Delivery) -> None:
    with connected(address, address, write=True) as database:
        schema, _, prefix = delivery.settings.prefix.rpartition(".")
        if database.kind == "sqlite":
            schema = schema or "main"
        else:
            schema = schema or database.fetch("SELECT current_schema()")[0][0].as_py() or "public"
        if database.kind == "postgresql":
            # Of two senders at once, neither would see the other's rows to delete them.
            database.run(f"SELECT pg_advisory_xact_lock(hashtext('{MARK}'))")
        for name in delivery.settings.tables:
            _replace(database, schema, prefix + name, delivery.tables.get(name), delivery)


def _replace(
    database: Database, schema: str, name: str, rows: pl.LazyFrame | None, delivery: Delivery
) -> None:
    """A table that this run lacks is emptied, since its rows would be those of another."""
    if len(name.encode()) > _LONGEST_NAME:
        raise InputError(f"The table name {name} is over {_LONGEST_NAME} bytes. Shorten [publish] prefix.")
    table = f"{table_name(schema)}.{identifier(name)}"
    comments = database.fetch(_COMMENTS[database.kind], schema, name)[0].to_pylist()
    if comments and MARK in comments[0]:
        for held in database.fetch(f"SELECT {RUN} FROM {table} LIMIT 1")[0].to_pylist():
            delivery.check_successor(f"The table {name}", held)
        if rows is not None:
            _add_columns(database, table, rows.collect_schema())
        database.run(f"DELETE FROM {table}")
    elif rows is not None:
        if comments:
            raise InputError(
                f"storecast did not make the table {name}, and leaves it alone. Change [publish] prefix."
            )
        _create(database, table, rows.collect_schema())
    for batch in () if rows is None else batches(rows):
        if len(batch):
            _insert(database, table, batch)


def _create(database: Database, table: str, schema: pl.Schema) -> None:
    columns = ", ".join(f"{identifier(name)} {_types(kind)[0]}" for name, kind in schema.items())
    database.run(f"CREATE TABLE {table} (/* {MARK} */ {columns})")  # SQLite keeps this text.
    if database.kind != "sqlite":
        database.run(f"COMMENT ON TABLE {table} IS '{MARK}'")


def _add_columns(database: Database, table: str, schema: pl.Schema) -> None:
    """A column that a later run lacks stays, and is null."""
    folded = str if database.kind == "postgresql" else str.lower
    present = set(map(folded, database.columns(table)))
    for name, kind in schema.items():
        if folded(name) not in present:
            database.run(f"ALTER TABLE {table} ADD COLUMN {identifier(name)} {_types(kind)[0]}")


def _insert(database: Database, table: str, rows: pl.DataFrame) -> None:
    """Through a temporary table, so that no driver has to quote or match a user's names."""
    plain = pl.DataFrame({f"c{at}": column.cast(_types(column.dtype)[1]) for at, column in enumerate(rows)})
    with database.connection.cursor() as cursor:
        cursor.adbc_ingest(_STAGE, plain.to_arrow(), temporary=True)
    database.run(f"INSERT INTO {table} ({', '.join(map(identifier, rows.columns))}) SELECT * FROM {_STAGE}")
    database.run(f"DROP TABLE {_STAGE}")


def _types(kind: pl.DataType) -> tuple[str, type[pl.DataType]]:
    """The column's type in SQL, and the one that its values are sent in."""
    if kind.is_numeric():
        return ("BIGINT", pl.Int64) if kind.is_integer() else ("DOUBLE PRECISION", pl.Float64)
    if kind == pl.Boolean:
        return "BOOLEAN", pl.Boolean
    return ("DATE", pl.Date) if kind == pl.Date else ("TEXT", pl.String)
