"""Where Chronos-2's weights are, and which ones they are. Nothing here loads torch."""

import hashlib
import logging
from contextlib import suppress
from functools import cache
from pathlib import Path

log = logging.getLogger(__name__)

HUB_NAME = "amazon/chronos-2"
FILES = ("config.json", "model.safetensors")
_BY_HAND = f"a folder that holds {' and '.join(FILES)} of {HUB_NAME}"


def locate(folder: str | None, revision: str) -> tuple[Path, str]:
    """The weights' folder, and their commit on the hub or else their checksum. Raises ValueError without them."""
    if folder is None:
        snapshot = _snapshot(revision)
        return snapshot, snapshot.name
    files = [Path(folder, name) for name in FILES]
    if lacking := [file.name for file in files if not file.is_file()]:
        raise ValueError(f"{folder} has no {lacking[0]}; set weights to {_BY_HAND}")
    return Path(folder), "".join(_checksum(file, file.stat().st_ctime_ns) for file in files)


@cache
def _snapshot(revision: str) -> Path:
    """The hub is asked only for what this machine lacks, so a later run needs no network and does not drift."""
    from huggingface_hub import snapshot_download

    def fetch(offline: bool) -> Path:
        found = snapshot_download(
            HUB_NAME, revision=revision, allow_patterns=[*FILES], local_files_only=offline
        )
        if not all(Path(found, name).is_file() for name in FILES):
            raise FileNotFoundError(found)
        return Path(found)

    with suppress(OSError):
        return fetch(offline=True)
    log.warning("Downloading %s, about 480 MB, once.", HUB_NAME)
    try:
        return fetch(offline=False)
    except Exception as error:  # The hub's client and its transport each have errors of their own.
        raise ValueError(
            f"cannot download revision {revision!r} of {HUB_NAME} from Hugging Face ({type(error).__name__}); "
            f"check the network and the revision, or set weights to {_BY_HAND}"
        ) from None


@cache
def _checksum(file: Path, _changed: int) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()[:16]
