"""From a location in the config to the bytes of its files, each read once."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from isal import igzip, isal_zlib

from storecast.errors import InputError
from storecast.reading.files.locations import find_files, is_data
from storecast.reading.findings import Findings
from storecast.reading.limits import check_size

_PACKED = re.compile(r"\.(gz|zip)$", re.IGNORECASE)
_CORRUPT: tuple[Any, ...] = (OSError, EOFError, zlib.error, isal_zlib.error, zipfile.BadZipFile, RuntimeError)
_CHUNK = 64_000_000


def read_files(location: str, findings: Findings) -> Iterator[tuple[str, bytes]]:
    """The name and unpacked content of each file at a path, in a folder or matching a glob."""
    sizes, read = find_files(location)
    if not sizes:
        raise InputError(
            f"{location}: no such file, and no CSV, Parquet or xlsx file matches it. "
            "Check the path, which starts from the config's folder."
        )
    for name in sorted(sizes):
        if _PACKED.search(name) and _PACKED.sub("", name) in sizes:
            findings.notes.append(f"{Path(name).name} was not read, as its unpacked copy lies beside it.")
            continue
        check_size(name, sizes[name], sizes[name])
        try:
            content = read(name)
        except (PermissionError, FileNotFoundError) as error:
            raise InputError(
                f"{name}: cannot be read ({error.strerror or error}). Check its permissions."
            ) from None
        # Warehouses number the parts that they write with no extension, unlike a README beside them.
        if len(sizes) > 1 and re.fullmatch(r"[^.\d]+", Path(name).name) and not content.startswith(b"PAR1"):
            findings.notes.append(f"{Path(name).name} was not read, as it has no extension.")
            continue
        findings.inputs[name] = fingerprint(content)
        try:
            yield from _unpack(name, content)
        except _CORRUPT as error:
            raise InputError(f"{name}: cannot be unpacked ({error}). Export or copy it again.") from None


def fingerprint(content: bytes | memoryview) -> str:
    """Tells one export from the next in a manifest. SHA-256 would add a tenth to the time of reading."""
    return f"crc32:{isal_zlib.crc32(content):08x}"


def frame_fingerprint(frame: pl.DataFrame) -> str:
    """The same for any order of the rows, which a database does not keep."""
    hashes = frame.select(pl.exclude(pl.Object)).hash_rows().to_numpy() if frame.width else np.zeros(0)
    return fingerprint(hashes.sum().tobytes())


def _unpack(name: str, content: bytes) -> Iterator[tuple[str, bytes]]:
    if content.startswith(b"\x1f\x8b"):
        yield name, _gunzip(name, content)
    elif content.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(BytesIO(content))
        check_size(name, sum(member.file_size for member in archive.infolist()), len(content))
        if "[Content_Types].xml" in archive.namelist():
            yield name, content
            return
        members = sorted(filter(is_data, archive.namelist()))
        if not members:
            raise InputError(f"{name}: holds no CSV, Parquet or xlsx file. Export the sales as one of those.")
        for member in members:
            if _PACKED.search(member):
                raise InputError(f"{name}: holds the archive {member!r}. Unpack the outer one first.")
            # Read by the stated size, so that an archive which understates it cannot fill the memory.
            inner = archive.open(member).read(archive.getinfo(member).file_size)
            yield from _unpack(f"{name}/{member}", inner)
    else:
        yield name, content


def _gunzip(name: str, content: bytes) -> bytes:
    """A gzip file does not state its size, so each chunk's ratio projects it."""
    packed, chunks = BytesIO(content), []
    with igzip.IGzipFile(fileobj=packed) as stream:  # type: ignore[no-untyped-call]
        while chunk := stream.read(_CHUNK):
            chunks.append(chunk)
            check_size(name, sum(map(len, chunks)) * len(content) // packed.tell(), len(content))
    return b"".join(chunks)
