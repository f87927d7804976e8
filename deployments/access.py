"""Who may reach a server that storecast starts."""

from ipaddress import ip_address

from storecast.errors import InputError


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def require_password(host: str, auth: str | None) -> None:
    """Whoever can call the API can run flows on this machine, so only loopback may go without a password."""
    if auth is None and is_loopback(host):
        return
    if not (auth or "").partition(":")[2].strip():
        raise InputError(
            f"Listening on {host or 'every address'} needs a password. "
            "Set PREFECT_SERVER_API_AUTH_STRING to NAME:PASSWORD."
        )
