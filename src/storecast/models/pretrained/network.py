"""Chronos-2 itself: arrays in, quantiles out. Importing this loads torch."""

from functools import lru_cache
from math import ceil
from pathlib import Path
from typing import Any

import torch
from chronos import Chronos2Model

from storecast.errors import InputError
from storecast.numerics.arrays import Array
from storecast.numerics.imports import IMPORTING


def quick_in_bfloat16() -> bool:
    """Without these instructions it is emulated, and several times slower than float32."""
    return bool(torch.cpu._is_avx512_bf16_supported())


def quantiles(
    folder: Path, revision: str, bfloat16: bool, past: Array, ahead: Array, series: Array
) -> tuple[Array, Array]:
    """The levels, and [row, level, lead] their values.

    A row of `past` and `ahead` is sales or a covariate, with NaN for unknown. It sees those of its own `series`.
    """
    with IMPORTING:  # Loading imports too, and for its duration changes torch's default type.
        network = _load(folder, revision, bfloat16)
    torch.set_num_threads(1)
    horizon, settings = ahead.shape[1], network.chronos_config
    with torch.inference_mode():
        found = network(
            context=torch.from_numpy(past),
            future_covariates=torch.from_numpy(ahead),
            group_ids=torch.from_numpy(series),
            num_output_patches=ceil(horizon / settings.output_patch_size),
        )
    return settings.quantiles, found.quantile_preds[..., :horizon].double().numpy()


@lru_cache(1)
def _load(folder: Path, _revision: str, bfloat16: bool) -> Any:
    """One copy for all the threads of a process."""
    from transformers.utils import logging

    logging.disable_progress_bar()
    try:
        network, report = Chronos2Model.from_pretrained(
            folder,
            dtype=torch.bfloat16 if bfloat16 else torch.float32,
            use_safetensors=True,
            output_loading_info=True,
        )
    except Exception as error:  # Damaged files raise errors of many kinds.
        raise InputError(f"{folder}: cannot load these weights ({error}). Download them again.") from None
    if report["missing_keys"]:  # They would be filled with random numbers.
        raise InputError(f"{folder}: these are not the weights of Chronos-2. Download them again.")
    return network.eval()
