"""The library's messages as the UI shows them: in the forms' words, and with no traceback."""

import logging
import re

from storecast.errors import InputError, RunError

TOLD = (InputError, RunError)
"""The failures that a sentence explains."""

_FIELDS = {"as-of": "as_of", "from": "first", "to": "last"} | {
    name: name for name in ("step", "models", "horizon", "stores", "trial", "override")
}
_OPTION = re.compile(rf"(?<![\w'\"-])--({'|'.join(_FIELDS)})(?![\w-])")


def in_form_words(message: str) -> str:
    """With each command-line option replaced by the form's field."""
    named = _OPTION.sub(lambda option: _FIELDS[option[1]], message)
    return re.sub(rf"\b({'|'.join(_FIELDS.values())}) \(\1\)", r"\1", named)


def hide_told_tracebacks() -> None:
    """For good, since Prefect logs a flow's failure once more after the flow has ended."""
    for name in ("prefect.flow_runs", "prefect.task_runs"):
        logging.getLogger(name).addFilter(_is_unexplained)


def _is_unexplained(record: logging.LogRecord) -> bool:
    # A task that returns Failed is logged with an empty traceback.
    return not (record.exc_info and isinstance(record.exc_info[1], (*TOLD, type(None))))
