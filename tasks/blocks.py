"""Passwords from Prefect's Secret blocks, for `${block:NAME}` in an address."""

from storecast.errors import InputError


def read_block(name: str) -> str:
    import httpx
    from prefect.blocks.system import Secret
    from prefect.settings import get_current_settings

    if not get_current_settings().api.url:
        raise InputError(f"The block {name} is kept on a Prefect server. Name that in PREFECT_API_URL.")
    try:
        return str(Secret.load(name, _sync=True).get())  # type: ignore[call-arg, union-attr]
    except (ValueError, RuntimeError, httpx.HTTPError) as error:
        raise InputError(
            f"The Secret block {name} cannot be read ({type(error).__name__}). Check its name, PREFECT_API_URL "
            "and PREFECT_API_AUTH_STRING."
        ) from None
