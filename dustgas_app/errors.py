"""The exceptions that callers are expected to handle."""


class InputError(ValueError):
    """A file or setting cannot be used. The message is one line, and names the cause."""


class Cancelled(Exception):
    """The caller asked for the work to stop."""
