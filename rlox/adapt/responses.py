"""The simple responses."""

from typing import Any

import torch

from rlox.adapt.response import Moment, Response
from rlox.nn.parts import Weights
from rlox.stats.statistics import Statistics

# A part that learning moves indirectly is put back this often while it is frozen.
_HOLD_STEPS = 100


class Reset(Response):
    def bind(self) -> None:
        self._initial = self.save_parts()

    def respond(self, moment: Moment) -> None:
        self.restore_parts(self._initial)


class Recount(Response):
    def __init__(self, count: float) -> None:
        self.count = count

    def bind(self) -> None:
        self._statistics = self.parts_of_kind(Statistics, "running statistics")

    def respond(self, moment: Moment) -> None:
        for statistics in self._statistics:
            statistics.recount(self.count)


class Ema(Response):
    """After a spell, the sample mean goes on from the weight that the exponential one had."""

    def __init__(self, half_life: float, duration: int | None) -> None:
        self.half_life = half_life
        self.duration = duration

    def bind(self) -> None:
        self._statistics = self.parts_of_kind(Statistics, "running statistics")

    def respond(self, moment: Moment) -> None:
        for statistics in self._statistics:
            statistics.set_half_life(self.half_life)
        self.due = self.duration and moment.step + self.duration

    def follow_up(self, moment: Moment) -> str:
        for statistics in self._statistics:
            statistics.set_half_life(None)
        return "ended"


class Freeze(Response):
    def __init__(self, duration: int | None) -> None:
        self.duration = duration
        self._held: dict[str, Any] = {}
        self._until: int | None = None

    def respond(self, moment: Moment) -> None:
        for name, part in self.parts.items():
            if part.drifts and not part.frozen:
                self._held[name] = part.get_state()
            part.freeze(True)
        self._until = self.duration and moment.step + self.duration
        self._plan(moment.step)

    def follow_up(self, moment: Moment) -> str | None:
        for name, state in self._held.items():
            self.parts[name].set_state(state)
        if moment.step != self._until:
            self._plan(moment.step)
            return None
        for part in self.parts.values():
            part.freeze(False)
        return "ended"

    def _plan(self, step: int) -> None:
        next_hold = (step // _HOLD_STEPS + 1) * _HOLD_STEPS if self._held else None
        self.due = min(filter(None, (self._until, next_hold)), default=None)


class Shrink(Response):
    """w <- factor * w + noise * rms(w at the start) * N(0, 1), for each tensor (Ash and Adams, 2020).

    A target network gets the noise of the network that it follows, so that it stays a lagging copy.
    """

    def __init__(self, factor: float, noise: float) -> None:
        self.factor = factor
        self.noise = noise

    def bind(self) -> None:
        weights = self.parts_of_kind(Weights, "weights")
        # Once each, also where a network and its head are both named.
        groups: dict[int, dict[int, torch.Tensor]] = {}
        for part in weights:
            for tensor, leader in zip(part.tensors, part.leaders, strict=True):
                groups.setdefault(id(leader), {})[id(tensor)] = tensor
        self._groups = [list(group.values()) for group in groups.values()]
        self._sizes = [group[0].detach().square().mean().sqrt().item() for group in self._groups]

    def respond(self, moment: Moment) -> None:
        for group, size in zip(self._groups, self._sizes, strict=True):
            noise = torch.as_tensor(self.rng.standard_normal(group[0].shape)).to(group[0])
            for tensor in group:
                tensor.detach().mul_(self.factor).add_(noise, alpha=self.noise * size)


class Set(Response):
    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings

    def bind(self) -> None:
        self.agent.settings.changed(self.settings, "adapt.settings")

    def respond(self, moment: Moment) -> str:
        self.agent.configure(**self.settings)
        return " ".join(f"{key}={value}" for key, value in self.settings.items())
