"""Errors whose message is meant for the user: it names the cause and the remedy."""


class MathmarkError(Exception):
    """The work could not be finished."""

    exit_code = 1


class InputError(MathmarkError, ValueError):
    """A file, setting or argument is unusable."""

    exit_code = 2
