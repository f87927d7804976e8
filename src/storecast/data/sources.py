"""From a location in the config to the bytes of its files, each read once."""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import Any

from isal import igzip, isal_zlib

from storecast.data.findings import Findings
from storecast.data.limits import check_size
from storecast.errors import InputError

WILDCARD = re.compile(r"[*?\[]")
_DATA_FILE = re.compile(r"\.(csv|tsv|txt|gz|zip|parquet|pq|xlsx|xlsm|xls)$", re.IGNORECASE)
_PACKED = re.compile(r"\.(gz|zip)$", re.IGNORECASE)
_CORRUPT: tuple[Any, ...] = (OSError, EOFError, zlib.error, isal_zlib.error, zipfile.BadZipFile, RuntimeError)
_CHUNK = 64_000_000


def read_files(location: str, findings: Findings) -> Iterator[tuple[str, bytes]]:
    """The name and unpacked content of each file at a path, in a folder or matching a glob."""
    sizes, read = _on_s3(location) if "://" in location else _on_disk(location)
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
        findings.inputs[name] = fingerprint(content)
        try:
            yield from _unpack(name, content)
        except _CORRUPT as error:
            raise InputError(f"{name}: cannot be unpacked ({error}). Export or copy it again.") from None


def fingerprint(content: bytes | memoryview) -> str:
    """Tells one export from the next in a manifest. SHA-256 would add a tenth to the time of reading."""
    return f"crc32:{isal_zlib.crc32(content):08x}"


def _is_data(relative: str) -> bool:
    """Leaves out the lock files, markers and hidden folders that Excel, Spark and macOS add."""
    hidden = any(part.startswith((".", "_", "~$")) and part != ".." for part in PurePosixPath(relative).parts)
    return not hidden and bool(_DATA_FILE.search(relative))


def _on_disk(location: str) -> tuple[dict[str, int], Callable[[str], bytes]]:
    path = Path(location)
    if path.is_file():
        found = [path]
    else:
        # Only the part that does not exist is a pattern: a real folder may have brackets in its name.
        root = next(folder for folder in (path, *path.parents) if folder.is_dir())
        matches = [root] if root == path else root.glob(str(path.relative_to(root)))
        files = (file for match in matches for file in (match.rglob("*") if match.is_dir() else [match]))
        found = [file for file in files if file.is_file() and _is_data(file.relative_to(root).as_posix())]
    return {str(file): file.stat().st_size for file in found}, lambda name: Path(name).read_bytes()


def _on_s3(location: str) -> tuple[dict[str, int], Callable[[str], bytes]]:
    if not location.startswith("s3://"):
        raise InputError(f"{location}: only paths and s3:// addresses are read. Download the file first.")
    import fsspec

    path = location.removeprefix("s3://").rstrip("/")
    try:
        # A served deployment must see the files that arrived since its last run.
        store = fsspec.filesystem("s3", use_listings_cache=False, skip_instance_cache=True)
    except ImportError:
        raise InputError(
            f"{location}: reading from S3 needs the s3 extra: `pip install '.[s3]'` in the clone."
        ) from None
    from botocore.exceptions import BotoCoreError, NoCredentialsError  # type: ignore[import-untyped]

    try:
        found = store.glob(path, detail=True) if WILDCARD.search(path) else store.find(path, detail=True)
    except FileNotFoundError:
        found = {}
    except (PermissionError, NoCredentialsError) as error:
        raise InputError(f"{location}: {error}. Check the AWS credentials in the environment.") from None
    except BotoCoreError as error:
        raise ConnectionError(f"{location}: {error}") from None
    root = WILDCARD.split(path)[0].rfind("/") + 1
    wanted = (key for key in found if key == path or _is_data(key[root:]))
    return {
        f"s3://{key}": found[key]["size"] for key in wanted if found[key]["type"] == "file"
    }, store.cat_file


def _unpack(name: str, content: bytes) -> Iterator[tuple[str, bytes]]:
    if content.startswith(b"\x1f\x8b"):
        yield name, _gunzip(name, content)
    elif content.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(BytesIO(content))
        check_size(name, sum(member.file_size for member in archive.infolist()), len(content))
        if "[Content_Types].xml" in archive.namelist():
            yield name, content
            return
        members = sorted(filter(_is_data, archive.namelist()))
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
