"""Arrays in the forms that the pages' scripts read."""

import zlib
from base64 import b64encode
from typing import Any

import numpy as np

from storecast.config.presentation import WHOLE_FROM
from storecast.numerics.arrays import Array

_EXACT_IN_FLOAT32 = 2**24


def pack(values: Array) -> dict[str, str]:
    """An array, flattened and compressed, for `unpack` in static/page.js.

    All first bytes come first, then all second bytes, and so on: the high and the unused bytes then form runs,
    which zlib's fastest strategy removes.
    """
    flat = np.ascontiguousarray(values, values.dtype.newbyteorder("<")).ravel()
    planes = flat.view(np.uint8).reshape(-1, flat.itemsize).T.tobytes()
    deflate = zlib.compressobj(1, strategy=zlib.Z_RLE)
    return {
        "type": values.dtype.name,
        "bytes": b64encode(deflate.compress(planes) + deflate.flush()).decode(),
    }


def pack_amounts(values: Array) -> dict[str, str]:
    """Like `pack`, less the digits that no page shows."""
    size = np.abs(values)
    shown = np.where(size >= WHOLE_FROM, np.round(values), values)
    return pack(shown if (size >= _EXACT_IN_FLOAT32).any() else shown.astype(np.float32))


def listed(values: Array) -> Any:
    """A small array as nested lists, with None for what is not finite."""
    return np.where(np.isfinite(values), np.round(values, 8).astype(object), np.array(None)).tolist()
