"""Saving and restoring the attributes of an object that has no state methods of its own.

Whatever cannot be saved or restored is named, so that a run never claims to be exact when it is not.
"""

from collections.abc import Collection, Iterable
from typing import Any

from rlox.state.restoring import Restorer, noting_losses
from rlox.state.saving import Saver
from rlox.state.values import equal, get_generator, is_plain, set_generator

__all__ = [
    "Stateful",
    "equal",
    "get_attributes",
    "get_generator",
    "is_plain",
    "noting_losses",
    "set_attributes",
    "set_generator",
]


class Stateful:
    """State is the attributes: see `get_attributes`. Override both methods for anything else."""

    def get_state(self) -> dict[str, Any]:
        return get_attributes(self)

    def set_state(self, state: dict[str, Any]) -> None:
        set_attributes(self, state)


def get_attributes(
    owner: object, skip: Collection[str] = (), elsewhere: Iterable[object] = ()
) -> dict[str, Any]:
    """A copy of `owner`'s data, generators, optimisers and helper objects, in containers too.

    The attributes named in `skip` are left out, as are references to the objects that are saved `elsewhere`.
    """
    saver = Saver([owner, *elsewhere])
    return {name: saver.save(value) for name, value in vars(owner).items() if name not in skip}


def set_attributes(owner: object, state: dict[str, Any]) -> None:
    """Restore onto an object that was built as the saved one was."""
    Restorer().restore_attributes(owner, state)
