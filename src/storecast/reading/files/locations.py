"""The data files at a path, in a folder or matching a glob, by the same rules on disk and on S3."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from storecast.errors import InputError

_WILDCARD = re.compile(r"[*?\[]")
_DATA_FILE = re.compile(r"\.(csv|tsv|txt|gz|zip|parquet|pq|xlsx|xlsm|xls)$", re.IGNORECASE)
_HIDDEN = (".", "_", "~$")


class _Entry(NamedTuple):
    path: PurePosixPath
    size: int | None
    """None for a folder."""
    link: bool = False


class _Disk:
    prefix = ""

    def entry(self, path: PurePosixPath) -> _Entry | None:
        if (real := Path(path)).is_file():
            return _Entry(path, real.stat().st_size)
        return _Entry(path, None, real.is_symlink()) if real.is_dir() else None

    def entries(self, folder: PurePosixPath) -> list[_Entry]:
        return [entry for path in Path(folder).iterdir() if (entry := self.entry(folder / path.name))]

    def read(self, name: str) -> bytes:
        return Path(name).read_bytes()


class _S3:
    prefix = "s3://"

    def __init__(self, store: Any) -> None:
        self.store = store

    def entry(self, path: PurePosixPath) -> _Entry | None:
        try:
            return self._entry(self.store.info(str(path))) if path.parts else None
        except FileNotFoundError:
            return None
        except PermissionError:
            # Under a policy for one prefix, S3 denies a missing key, which a pattern is.
            if _WILDCARD.search(str(path)):
                return None
            raise

    def entries(self, folder: PurePosixPath) -> list[_Entry]:
        found = map(self._entry, self.store.ls(str(folder), detail=True))
        return [
            entry for entry in found if entry.path != folder
        ]  # The console marks a folder with an empty key.

    def read(self, name: str) -> bytes:
        return bytes(self.store.cat_file(name))

    @staticmethod
    def _entry(info: dict[str, Any]) -> _Entry:
        return _Entry(PurePosixPath(info["name"]), info["size"] if info["type"] == "file" else None)


def find_files(location: str) -> tuple[dict[str, int], Callable[[str], bytes]]:
    """Each file's name and size, and a function that reads one."""
    if "://" not in location:
        try:
            return _found(_Disk(), PurePosixPath(Path(location).as_posix()))
        except PermissionError as error:
            raise InputError(f"{error.filename}: cannot be listed. Check its permissions.") from None
    if not location.startswith(_S3.prefix):
        raise InputError(f"{location}: only paths and s3:// addresses are read. Download the file first.")
    with s3_store(location) as store:
        return _found(_S3(store), PurePosixPath(location.removeprefix(_S3.prefix)))


@contextmanager
def s3_store(location: str) -> Iterator[Any]:
    """S3 as a file system, whose failures within the block are told in a sentence."""
    import fsspec

    try:
        # A served deployment must see the files that arrived since its last run.
        store = fsspec.filesystem("s3", use_listings_cache=False, skip_instance_cache=True)
    except ImportError:
        raise InputError(f"{location}: S3 needs the s3 extra: `pip install '.[s3]'` in the clone.") from None
    from botocore.exceptions import BotoCoreError, NoCredentialsError  # type: ignore[import-untyped]

    try:
        yield store
    except (PermissionError, NoCredentialsError) as error:
        raise InputError(f"{location}: {error}. Check the AWS credentials in the environment.") from None
    except BotoCoreError as error:
        raise ConnectionError(f"{location}: {error}") from None


def is_data(relative: str) -> bool:
    """Leaves out the lock files, markers and hidden folders that Excel, Spark and macOS add."""
    hidden = any(part.startswith(_HIDDEN) and part != ".." for part in PurePosixPath(relative).parts)
    return not hidden and bool(_DATA_FILE.search(relative))


def _found(store: _Disk | _S3, path: PurePosixPath) -> tuple[dict[str, int], Callable[[str], bytes]]:
    """Only the part that does not exist is a pattern: a real name may have brackets in it."""
    root = next(filter(None, map(store.entry, (path, *path.parents))), None)
    files = _matches(store, root, path.parts[len(root.path.parts) :]) if root else ()
    return {
        f"{store.prefix}{file.path}": file.size
        for file in files
        if file.size is not None
        and (file is root or _DATA_FILE.search(file.path.name) or not file.path.suffix)
    }, store.read


def _matches(store: _Disk | _S3, at: _Entry, pattern: Sequence[str]) -> Iterator[_Entry]:
    """The files that match `pattern` from `at`, and those in the folders that do."""
    if at.size is not None:
        if not pattern:
            yield at
        return
    first, *rest = pattern or ["**"]
    if first == "**" and rest:
        yield from _matches(store, at, rest)
    for entry in store.entries(at.path):
        name = entry.path.name
        if name.startswith(_HIDDEN) and name[0] != first[0]:
            continue
        if first == "**":
            yield from () if entry.link else _matches(store, entry, pattern if rest else ())
        elif name == first or fnmatchcase(name, first):
            yield from _matches(store, entry, rest)
