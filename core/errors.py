"""The two ways in which work ends early."""


class InputError(Exception):
    """Input that can't be used. Its text is for the user: the cause, the place, what to do."""


class Cancelled(Exception):
    """The user no longer wants the result."""
