"""Telling a server that is away, which is waited for, from one that refuses."""

import time

import httpx
from prefect import get_client
from prefect.runtime import flow_run
from prefect.settings import get_current_settings

_TRY_LATER = (httpx.codes.REQUEST_TIMEOUT, httpx.codes.TOO_MANY_REQUESTS)


def is_away(error: httpx.HTTPError) -> bool:
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.is_server_error or error.response.status_code in _TRY_LATER
    return True


def reason(error: httpx.HTTPError) -> str:
    """The server's own words, if it answered."""
    if isinstance(error, httpx.HTTPStatusError):
        answer = error.response
        return f"{answer.status_code} {answer.reason_phrase} {' '.join(answer.text.split())[:300]}".strip()
    return str(error).partition("\n")[0] or type(error).__name__


def await_server() -> None:
    """Return once the server can record this flow run. Prefect's client gives up after a minute."""
    while True:
        try:
            with get_client(sync_client=True) as client:
                client.read_flow_run(flow_run.id)
            return
        except httpx.HTTPError as error:
            if not is_away(error):
                return
        time.sleep(get_current_settings().runner.poll_frequency)
