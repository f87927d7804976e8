"""What the steps of a run hand to one another, in its staging folder."""

import hmac
import pickle
import secrets
from dataclasses import dataclass, field
from typing import Any

import cloudpickle
import numpy as np

from storecast.engine.cache import FitCache, read_arrays, write_arrays
from storecast.errors import RunError


@dataclass(frozen=True)
class Shelf:
    """Any process that holds the shelf can use it. Values are signed, since unpickling can run code."""

    cache: FitCache
    secret: bytes = field(default_factory=secrets.token_bytes, repr=False)

    def __setitem__(self, name: str, value: Any) -> None:
        content = np.frombuffer(cloudpickle.dumps(value), np.uint8)
        write_arrays(self._location(name), {"content": content, "signature": self._signature(content)})

    def __getitem__(self, name: str) -> Any:
        stored = read_arrays(self._location(name))
        if not hmac.compare_digest(
            stored["signature"].tobytes(), self._signature(stored["content"]).tobytes()
        ):
            raise RunError(f"{self._location(name)} was changed while the run went on. Run again.")
        return pickle.loads(stored["content"].data)

    def _location(self, name: str) -> str:
        return self.cache.staged(hmac.digest(self.secret, name.encode(), "sha256").hex()[:32])

    def _signature(self, content: Any) -> Any:
        return np.frombuffer(hmac.digest(self.secret, content, "sha256"), np.uint8)
