"""Errors that users see."""


class InputError(ValueError):
    """Bad input. The message names the file, the key or row, and the mend; the CLI prints it and exits 2."""
