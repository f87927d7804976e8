"""Real databases, which a test starts on loopback or makes in its folder."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from urllib.parse import quote

from tests.processes import free_port, program, started, until

PASSWORD = "s3cr@t/w:rd#x"
KINDS = ("postgresql", "sqlite", "duckdb")


@contextmanager
def postgres_server():
    """The `host:port` of a new server, whose user `erp` has PASSWORD."""
    # Postgres refuses to run as root, and another user cannot enter pytest's folders.
    user, port = "postgres" if os.geteuid() == 0 else None, str(free_port())
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        Path(folder, "password").write_text(PASSWORD)
        create = [program("initdb"), "-D", "data", "-U", "erp", "--pwfile", "password", "-A", "md5", "-N"]
        subprocess.run([*create, "-E", "UTF8"], cwd=folder, user=user, check=True, capture_output=True)
        command = [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", folder, "-F"]
        with started(command, Path(folder, "log"), cwd=folder, user=user):
            ready = [program("pg_isready"), "-q", "-h", "127.0.0.1", "-p", port]
            until(lambda: subprocess.run(ready).returncode == 0)
            yield f"127.0.0.1:{port}"


@dataclass
class Warehouse:
    """A database as its other users reach it: through the bare driver."""

    kind: str
    url: str
    target: str

    @classmethod
    def on(cls, server):
        url = f"postgresql://erp:{PASSWORD}@{server}/postgres"
        made = cls("postgresql", url, url.replace(PASSWORD, quote(PASSWORD, safe="")))
        schemas = made.sql(
            "SELECT quote_ident(nspname) FROM pg_namespace WHERE nspname !~ '^(pg|information)_'"
        )
        made.sql(*(f"DROP SCHEMA {name} CASCADE" for (name,) in schemas), "CREATE SCHEMA public")
        return made

    def connect(self):
        return import_module(f"adbc_driver_{self.kind}.dbapi").connect(self.target)

    def sql(self, *statements):
        """The rows of the last statement, if it is a query."""
        with self.connect() as connection, connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)
            rows = cursor.fetchall() if statements[-1].startswith("SELECT") else None
            connection.commit()
            return rows

    def put(self, name, frame):
        with self.connect() as connection, connection.cursor() as cursor:
            cursor.adbc_ingest(name, frame.to_arrow())
            connection.commit()
