"""The errors that reach a user as one message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class RloxError(ValueError):
    """Bad input, with a message that names the cause."""


class DivergedError(ArithmeticError):
    """A number stopped being finite. The message names its source."""


def unknown_choice(kind: str, name: object, choices: Iterable[object]) -> RloxError:
    """The error for a name that is not among `choices`, with the nearest of them and the full list."""
    names = [str(choice) for choice in choices]
    nearest = get_close_matches(str(name), names, n=1)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return RloxError(f"Unknown {kind} '{name}'.{hint} Choices: {', '.join(names) or 'none'}.")
