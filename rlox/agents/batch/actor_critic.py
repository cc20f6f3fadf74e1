"""The networks and policy heads of A2C and PPO."""

import math
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from torch import Tensor
from torch.nn import functional

from rlox.agents.batch.mlp import BatchMLP
from rlox.errors import RloxError

# Filters, size and stride (Mnih et al., Nature 2015), then the width of the dense layer.
_CONVOLUTIONS = ((32, 8, 4), (64, 4, 2), (64, 3, 1))
_IMAGE_FEATURES = 512
_SMALLEST_IMAGE = 36
_HIDDEN_GAIN, _POLICY_GAIN, _VALUE_GAIN = math.sqrt(2), 0.01, 1.0
_HALF_LOG_2PI = 0.5 * math.log(2 * math.pi)


class Categorical(torch.nn.Module):
    """A softmax over the network's outputs."""

    def sample(self, logits: np.ndarray, rng: np.random.Generator | None) -> np.ndarray:
        return (logits if rng is None else logits + rng.gumbel(size=logits.shape)).argmax(1)

    def score(self, logits: Tensor, action: Tensor) -> tuple[Tensor, Tensor]:
        """The log-probability of each action, and the mean entropy."""
        log_probs = logits.log_softmax(1)
        entropy = (log_probs.exp() * log_probs).sum() / -len(logits)
        return -functional.nll_loss(log_probs, action, reduction="none"), entropy


class Gaussian(torch.nn.Module):
    """The network's outputs are the mean. The spread is learned, and the same in every state."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.log_std = torch.nn.Parameter(torch.zeros(size))

    def sample(self, mean: np.ndarray, rng: np.random.Generator | None) -> np.ndarray:
        if rng is None:
            return mean
        return mean + np.exp(self.log_std.numpy(force=True)) * rng.standard_normal(mean.shape, np.float32)

    def score(self, mean: Tensor, action: Tensor) -> tuple[Tensor, Tensor]:
        """The log-density of each action, and the entropy."""
        noise = (action - mean) / self.log_std.exp()
        log_normaliser = self.log_std.sum() + len(self.log_std) * _HALF_LOG_2PI
        return -0.5 * (noise * noise).sum(1) - log_normaliser, log_normaliser + len(self.log_std) / 2


class Convolutions(torch.nn.Module):
    """The three convolutions of the Atari network, from a batch of images to rows of `features` numbers.

    The channels are the shorter of an image's first and last axes. Its bytes are scaled to [0, 1].
    """

    def __init__(self, space: Box, generator: torch.Generator) -> None:
        super().__init__()
        self.channels_last = space.shape[-1] <= space.shape[0]
        channels, *sides = np.roll(space.shape, int(self.channels_last)).tolist()
        if min(sides) < _SMALLEST_IMAGE:
            raise RloxError(
                f"The image network needs at least {_SMALLEST_IMAGE} pixels a side, and the observations have "
                f"the shape {space.shape}. Resize or flatten them with a wrapper."
            )
        self.filters, self.biases = torch.nn.ParameterList(), torch.nn.ParameterList()
        self.activations = math.prod(space.shape)
        for filters, size, stride in _CONVOLUTIONS:
            # Channels come last in memory, where the backward pass is several times faster.
            self.filters.append(_orthogonal((filters, size, size, channels), _HIDDEN_GAIN, generator))
            self.biases.append(torch.zeros(filters))
            channels, sides = filters, [(side - size) // stride + 1 for side in sides]
            self.activations += channels * math.prod(sides)
        self.features = channels * math.prod(sides)

    def forward(self, images: Tensor) -> Tensor:
        x = images.permute(0, 3, 1, 2) if self.channels_last else images
        x = x.to(torch.float32, memory_format=torch.channels_last)
        first, *others = self.filters
        # Scaling the first filters is the same as scaling the pixels, and there are far fewer of them.
        layers = zip((first / 255, *others), self.biases, _CONVOLUTIONS, strict=True)
        for filters, bias, (_, _, stride) in layers:
            x = functional.conv2d(x, filters.permute(0, 3, 1, 2), bias, stride).relu_()
        return x.permute(0, 2, 3, 1).flatten(1)


class ActorCritic(torch.nn.Module):
    """A policy and a state value. On images they always share a trunk, and on vectors if `shared`.

    With a shared trunk the value is the last output of `actor`, and there is no `critic`.
    """

    def __init__(
        self,
        observation_space: Box,
        action_space: Box | Discrete,
        hidden: int,
        shared: bool,
        generator: torch.Generator,
    ) -> None:
        super().__init__()
        discrete = isinstance(action_space, Discrete)
        self.outputs = int(action_space.n if isinstance(action_space, Discrete) else action_space.shape[0])
        self.head = Categorical() if discrete else Gaussian(self.outputs)
        images = len(observation_space.shape) > 1
        self.convolutions = Convolutions(observation_space, generator) if images else None
        if self.convolutions:
            trunk = [self.convolutions.features, _IMAGE_FEATURES]
        else:
            trunk = [*observation_space.shape, hidden, hidden]

        def make_mlp(*heads: tuple[int, float]) -> BatchMLP:
            widths = [width for width, _ in heads]
            network = BatchMLP([*trunk, sum(widths)], "relu" if images else "tanh")
            *matrices, last = (matrix for matrix, _ in network.layers())
            gains = [_HIDDEN_GAIN] * len(matrices) + [gain for _, gain in heads]
            for block, gain in zip([*matrices, *last.split(widths)], gains, strict=True):
                block.copy_(_orthogonal(block.shape, gain, generator))
            return network

        policy, value = (self.outputs, _POLICY_GAIN), (1, _VALUE_GAIN)
        self.actor = make_mlp(policy, value) if shared or images else make_mlp(policy)
        self.critic = None if shared or images else make_mlp(value)
        # How many numbers the actor works out for one observation.
        self.activations = sum(self.actor.sizes) + (self.convolutions.activations if self.convolutions else 0)

    def forward(self, obs: Tensor) -> tuple[Tensor, Tensor]:
        """The inputs of `head`, and the value, for each observation."""
        outputs = self.actor(self.convolutions(obs) if self.convolutions else obs)
        if self.critic:
            return outputs, self.critic(obs).squeeze(1)
        policy, value = outputs.split_with_sizes([self.outputs, 1], 1)
        return policy, value.squeeze(1)

    def infer_policy(self, obs: np.ndarray) -> np.ndarray:
        """The inputs of `head`, between arrays."""
        if not self.convolutions:
            return self.actor.infer(obs)[:, : self.outputs]
        with torch.no_grad():
            return self(torch.tensor(obs, device=self.actor.weights.device))[0].numpy(force=True)


def _orthogonal(shape: Any, gain: float, generator: torch.Generator) -> Tensor:
    return torch.nn.init.orthogonal_(torch.empty(shape), gain, generator=generator)
