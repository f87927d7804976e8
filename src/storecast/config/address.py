"""Databases in a config. As text they show no password, so they are safe in any message or manifest."""

import re
import zlib
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import PlainSerializer, PlainValidator, ValidationInfo

from storecast.passwords import PLACEHOLDER, hidden

DATABASE = re.compile(r"(?is)(postgres(?:ql)?|sqlite|duckdb)(?:\+\w+)?://(.*)")
BUCKET = re.compile(r"s3://[^:@/]+(/.*)?")
FORMS = "postgresql://user:${PASSWORD}@host/database, sqlite:///file.db or duckdb:///file.duckdb"


class Address(str):
    written: str
    folder: Path | None
    """Where the path of a database's file starts."""

    @classmethod
    def of(cls, written: str, folder: Path | None = None) -> Self:
        address = cls(hidden(written))
        address.written, address.folder = written, folder
        return address


class Query(str):
    """The location of rows in a database. Its text names them, as a path names a file."""

    address: Address
    table: str | None
    query: str | None

    @classmethod
    def of(cls, given: dict[str, Any], folder: Path | None = None, role: str | None = None) -> Self:
        if set(given) not in ({"url", "table"}, {"url", "query"}):
            raise ValueError('give { url = "...", table = "..." } or { url = "...", query = "..." }')
        if not all(isinstance(value, str) and value.strip() for value in given.values()):
            raise ValueError("url, table and query must be text, and not empty")
        if not (DATABASE.match(given["url"]) or PLACEHOLDER.fullmatch(given["url"])):
            raise ValueError(f"url must be like {FORMS}")
        address, table, query = Address.of(given["url"], folder), given.get("table"), given.get("query")
        if query and role in (None, "path"):
            role = f"{zlib.crc32(hidden(query).encode()):08x}"
        rows = f"table {table}" if table else f"query {role}"
        location = cls(f"{address.partition('?')[0]} ({rows})")
        location.address, location.table, location.query = address, table, query
        return location

    def settings(self) -> dict[str, str]:
        rows = {"table": self.table} if self.table else {"query": hidden(self.query or "")}
        return {"url": str(self.address), **rows}


def _destination(given: object, info: ValidationInfo) -> Address:
    if isinstance(given, Address):
        return given
    if not isinstance(given, str) or not (
        DATABASE.match(given) or PLACEHOLDER.fullmatch(given) or BUCKET.fullmatch(given)
    ):
        raise ValueError(f"must be like s3://bucket/folder, {FORMS}")
    return Address.of(given, (info.context or {}).get("folder"))


Destination = Annotated[Address, PlainValidator(_destination), PlainSerializer(str, when_used="json")]
