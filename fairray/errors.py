"""The errors that reach a user as a message, with no traceback."""


class FairrayError(Exception):
    """A run could not finish. The command exits with 1."""


class InputError(FairrayError):
    """A setting, file or name that the user gave is wrong. The command exits with 2."""
