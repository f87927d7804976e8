"""Failures that are told to the user in a sentence, with no traceback."""


class InputError(ValueError):
    """Bad data or config (exit status 2). The message names the file, the column, an example and the fix."""


class RunError(RuntimeError):
    """A run that cannot be trusted, although its input was readable (exit status 1)."""
