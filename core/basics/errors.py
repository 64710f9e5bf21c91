"""This module defines the two ways in which work ends early."""

from descent_lab.core.basics.language import tr_lazy

NO_MEMORY = tr_lazy("There is not enough memory for this.")


class InputError(Exception):
    """The input can't be used. The text is for the user: the cause, the place and what to do."""

    @property
    def headline(self) -> str:
        """Return the cause alone, without the listing or quotation that may follow it."""
        return str(self).partition("\n")[0]


class Cancelled(Exception):
    """The user no longer wants the result."""
