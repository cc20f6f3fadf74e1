"""What a response is."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from rlox.agents.streaming.base import StreamingAgent
from rlox.errors import RloxError
from rlox.part import Part
from rlox.state import Stateful, get_attributes

P = TypeVar("P", bound=Part)


class Moment(NamedTuple):
    """A pause between two steps."""

    step: int
    # The oracle's knowledge: the label of the regime that the run began in, and of the next step's.
    first_regime: str
    regime: str
    # Standardises the observation that the agent is about to act on again, by the statistics as they now are.
    renormalise: Callable[[], None]


class Response(Stateful):
    """Acts on `parts`, by name, of `agent`. Both are set before `bind`, as is `rng`, a stream of its own."""

    agent: StreamingAgent
    parts: dict[str, Part]
    rng: np.random.Generator
    # Set it to a later step to have `follow_up` called then.
    due: int | None = None
    # While it is true, `watch` sees each step.
    watching: bool = False
    # Set it to a reason in `follow_up` to raise an alarm, to which `respond` is called at once.
    alarm: str | None = None

    def bind(self) -> None:
        """Called on the freshly built agent. Raise an `RloxError` if the response cannot act on its parts."""

    def respond(self, moment: Moment) -> str | None:
        """Act. Text that it returns goes to `events.csv`."""
        raise NotImplementedError

    def follow_up(self, moment: Moment) -> str | None:
        """Act again at `due`. Text that it returns makes a row of `events.csv`."""
        return None

    def watch(self, obs: np.ndarray, action: Any, reward: float, next_obs: np.ndarray, signals: Any) -> None:
        pass

    def stand_in(self) -> Any:
        """What takes the agent's place in the loop and in evaluation until the next pause, or None."""
        return None

    def get_state(self) -> dict[str, Any]:
        # `bind` makes `_initial` anew, which would double the size of a checkpoint.
        elsewhere = [self.agent, *self.agent.parts.values(), *self.agent.modules(), *self.agent.parameters()]
        return get_attributes(self, {"parts", "_initial"}, elsewhere)

    def parts_of_kind(self, kind: type[P], description: str) -> list[P]:
        """The parts, which must all be of `kind`."""
        able = [name for name, part in self.agent.parts.items() if isinstance(part, kind)]
        for name in self.parts.keys() - set(able):
            raise RloxError(
                f"It acts on {description}, which {name} is not. Choices: {', '.join(able) or 'none'}."
            )
        return [part for part in self.parts.values() if isinstance(part, kind)]

    def save_parts(self) -> list[Any]:
        """The state of the parts and their companions, for `restore_parts`."""
        return [part.get_state() for part in self._with_companions()]

    def restore_parts(self, saved: list[Any]) -> None:
        for part, state in zip(self._with_companions(), saved, strict=True):
            part.set_state(state)

    def _with_companions(self) -> list[Part]:
        return [each for part in self.parts.values() for each in (part, *part.companions)]
