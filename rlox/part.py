"""The named pieces of a learner's state."""

from typing import Any


class Part:
    """A piece of state that can be saved, restored and frozen on its own.

    To reset a part is to restore the state that it had when the agent was built.
    """

    # Set by `adapt=freeze`. The part, or the agent that updates it, must then leave it as it is.
    frozen: bool = False
    # A view shows state that other parts own, so a checkpoint leaves it out.
    is_view: bool = False
    # A part that learning moves indirectly cannot obey `frozen`, so a freeze keeps putting it back.
    drifts: bool = False
    # Parts whose state makes sense only with this one's, and so are reset and restored with it.
    companions: tuple["Part", ...] = ()

    def get_state(self) -> Any:
        """A copy of the state, as tensors, arrays and plain values."""
        raise NotImplementedError

    def set_state(self, state: Any) -> None:
        """Take on a state from `get_state`, keeping no reference to it."""
        raise NotImplementedError

    def freeze(self, frozen: bool) -> None:
        self.frozen = frozen
