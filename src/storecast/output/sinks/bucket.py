"""Tables on S3. Each run has a folder, and `latest.json`, which is written last, names the current one."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from storecast.errors import InputError
from storecast.output.manifest import Manifest
from storecast.output.saved_run import write_tables
from storecast.output.sinks.delivery import MARK, Delivery
from storecast.reading.files.locations import s3_store

_UPLOADS = 2  # Pieces of a file that are sent at once. Each holds 50 MB.


def to_bucket(address: str, delivery: Delivery) -> None:
    root, name = address.rstrip("/"), delivery.run.name
    pointer = f"{root}/latest.json"
    files = {table: f"{root}/runs/{name}/{table}.parquet" for table in delivery.tables}
    with s3_store(address) as store:
        if (held := _held(store, pointer)) is not None:
            delivery.check_successor(pointer, held)
        for table, rows in delivery.tables.items():
            with TemporaryDirectory() as folder:
                write_tables({table: rows}, Path(folder))
                store.put_file(f"{folder}/{table}.parquet", files[table], max_concurrency=_UPLOADS)
        latest = {
            "about": MARK,
            "run": name,
            "as_of": str(Manifest.read(delivery.run).as_of),
            "tables": files,
        }
        store.pipe_file(pointer, json.dumps(latest, indent=2).encode())


def _held(store: Any, pointer: str) -> str | None:
    try:
        latest = json.loads(store.cat_file(pointer))
    except FileNotFoundError:
        return None
    except ValueError:
        latest = None
    if not isinstance(latest, dict) or latest.get("about") != MARK:
        raise InputError(f"storecast did not make {pointer}, and leaves it alone. Change [publish] url.")
    return str(latest.get("run"))
