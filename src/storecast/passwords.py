"""Passwords in addresses: fetched when a connection needs them, and kept out of every other text."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import quote, unquote

from storecast.errors import InputError

VAULTS: dict[str, Callable[[str], str]] = {}
"""What `${KIND:name}` asks, by KIND. The rooms that may import Prefect add `block`."""

PLACEHOLDER = re.compile(r"\$\{(?:(\w+):)?([\w.-]+)\}")
_MASK = "***"
# A password is often pasted with its @, / and # unescaped. It ends at the last @ that is not in an option's value.
_OPTION = r"[^@?]*\?(?:[^@]*&)?(?:user|\w*password|application_name)=.*"
_IN_ADDRESS = re.compile(rf"(?s)^(?!{_OPTION})(\w[\w+]*://[^:/]*:)(.*?)(?=@(?:[^@]*|{_OPTION})$)")
_IN_OPTIONS = re.compile(r"(?is)([?&]\w*password=)(.*?)(?=&\w+=|$)")
_IN_TEXT = (
    re.compile(r"(?s)(://[^:/]*:).*(?=@)"),
    re.compile(r"(?is)((?:password|pwd|secret|token)(?:\s*=\s*|\s+(?='))).*?(?=&\w+=|$)"),
)


def hidden(text: str) -> str:
    """`text` with a mask over whatever may be a password. In doubt, it masks too much."""
    pieces, done = [], 0
    for start, end in sorted(
        (found.end(1), found.end()) for each in _IN_TEXT for found in each.finditer(text)
    ):
        pieces += [text[done:start], _MASK] if start > done else []
        done = max(done, end)
    return "".join([*pieces, text[done:]])


@dataclass(frozen=True, repr=False)
class Revealed:
    """An address as a driver needs it."""

    url: str
    secrets: tuple[str, ...]

    def scrubbed(self, message: str) -> str:
        """A driver may quote the address, or a part of it."""
        for secret in sorted(filter(None, self.secrets), key=len, reverse=True):
            message = message.replace(secret, _MASK)
        return message


def reveal(written: str) -> Revealed:
    """A placeholder is the whole address, or a part of it that needs no escaping."""
    secrets = []

    def fetched(placeholder: re.Match[str]) -> str:
        value = _fetch(*placeholder.groups())
        return value if placeholder[0] == written else quote(value, safe="")

    def escaped(found: re.Match[str]) -> str:
        secrets.extend([found[2], unquote(found[2]), quote(unquote(found[2]), safe="")])
        return found[1] + secrets[-1]

    url = _IN_OPTIONS.sub(escaped, _IN_ADDRESS.sub(escaped, PLACEHOLDER.sub(fetched, written)))
    return Revealed(url, (*secrets, url))


def with_placeholder(written: str, name: str) -> str:
    """The address with `${name}` in the place of a password that is written in it."""

    def replaced(found: re.Match[str]) -> str:
        return found[0] if PLACEHOLDER.fullmatch(found[2]) else f"{found[1]}${{{name}}}"

    return _IN_OPTIONS.sub(replaced, _IN_ADDRESS.sub(replaced, written))


def _fetch(kind: str | None, name: str) -> str:
    if kind is None:
        if name not in os.environ:
            raise InputError(f"An address needs the environment variable {name}, which is not set. Set it.")
        return os.environ[name]
    if kind not in VAULTS:
        raise InputError(
            f"${{{kind}:{name}}} cannot be read here. Write ${{NAME}} for an environment variable; the commands "
            "and flows also read ${block:NAME}, a Prefect Secret block."
        )
    return VAULTS[kind](name)
