"""The dearer diagnostics, which `log.probes` asks for. Like the others, they only read."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from rlox.agents.streaming.base import StreamingAgent
from rlox.errors import RloxError
from rlox.nn.mlp import MLP
from rlox.run.diagnostics import Diagnostics
from rlox.run.evaluation import Rehearsal
from rlox.run.world import World
from rlox.seeding import stream_seed
from rlox.stats.observation_norm import ObservationNorm

_RECENT_STEPS = 1000
_VARIANCE_STATES, _VARIANCE_DRAWS = 8, 64
_MAX_EPISODE_STEPS = 10_000


class ProbingDiagnostics(Diagnostics):
    def __init__(self, agent: StreamingAgent, world: World, acting_agent: Callable[[], Any]) -> None:
        super().__init__(agent, acting_agent)
        self._world = world
        self._log = world.config.log
        # The logger's own look at recent inputs. The agent never sees them again.
        self._recent: deque[np.ndarray] = deque(maxlen=_RECENT_STEPS)
        blank = np.zeros(agent.obs_size, np.float32)
        able = {
            "kl": lambda: agent.policy_distribution(blank) is not None,
            "gradient_variance": lambda: (
                agent.estimator_variances(blank, np.random.default_rng(0), 2) is not None
            ),
            "rank": lambda: bool(self._perceptrons()),
        }
        for probe in self._log.probes:
            if probe in able and not able[probe]():
                raise RloxError(f"The probe {probe} cannot be taken of a {type(agent).__name__} agent.")

    def start_window(self) -> None:
        super().start_window()
        self._divergences: list[float] = []

    def add(
        self, raw_obs: np.ndarray, obs: np.ndarray, action: Any, signals: dict[str, float] | None
    ) -> None:
        super().add(raw_obs, obs, action, signals)
        if "rank" in self._log.probes or "gradient_variance" in self._log.probes:
            self._recent.append(np.concatenate([obs, np.ravel(action)], dtype=np.float32))

    def watch_learning(self, learn: Callable[..., Any], *transition: Any) -> dict[str, float] | None:
        if "kl" not in self._log.probes:
            return super().watch_learning(learn, *transition)
        before = self._distribution(transition[0])
        signals = super().watch_learning(learn, *transition)
        self._divergences.append(kl_divergence(before, self._distribution(transition[0])))
        return signals

    def row(self, step: int) -> dict[str, float]:
        row, probes, agent = super().row(step), self._log.probes, self._agent
        if self._divergences:
            row["policy_kl"] = float(np.mean(self._divergences))
        if "obs_entries" in probes:
            columns = dict(zip(("window_mean", "window_std"), self.raw_moments, strict=True))
            if isinstance(agent.obs_stats, ObservationNorm):
                columns |= {"running_mean": agent.obs_stats.mean, "running_std": agent.obs_stats.spread}
            row |= {f"obs{i}_{name}": x for name, xs in columns.items() for i, x in enumerate(xs.tolist())}
        # The first full window that reaches each multiple of `probe_steps`.
        if step % self._log.window_steps or step % self._log.probe_steps >= self._log.window_steps:
            return row
        seed = stream_seed(self._world.config.seed, "probes", step)
        if "rank" in probes:
            inputs = torch.from_numpy(np.array(self._recent))
            for name, module in self._perceptrons().items():
                with torch.no_grad():
                    first = module.linears[0]
                    features = module.hidden_activations(inputs[:, : first.in_features].to(first.weight))[-1]
                row[f"{name}_effective_rank"] = effective_rank(features.cpu())
        if "gradient_variance" in probes:
            rng = np.random.default_rng(seed)
            states = [
                self._recent[i][: agent.obs_size]
                for i in rng.integers(len(self._recent), size=_VARIANCE_STATES)
            ]
            variances = [agent.estimator_variances(obs, rng, _VARIANCE_DRAWS) or {} for obs in states]
            row |= {
                f"{name}_variance": float(np.mean([each[name] for each in variances]))
                for name in variances[0]
            }
        for label in self._world.regime_labels if "regime_returns" in probes else ():
            rehearsal = Rehearsal(self._world, self._acting_agent().predict, label, seed, deterministic=True)
            row[f"return_in_{label}"] = rehearsal.evaluate(1, _MAX_EPISODE_STEPS)["mean_reward"]
        return row

    def _distribution(self, obs: np.ndarray) -> list[np.ndarray]:
        return [np.array(each, np.float64) for each in self._agent.policy_distribution(obs) or ()]

    def _perceptrons(self) -> dict[str, MLP]:
        networks = self._agent.networks.items()
        return {name: network.module for name, network in networks if isinstance(network.module, MLP)}


def kl_divergence(old: list[np.ndarray], new: list[np.ndarray]) -> float:
    """KL(old || new), of (probabilities,) or of a diagonal Gaussian's (mean, std). A tanh does not change it."""
    if len(old) == 1:
        return float(torch.xlogy(*map(torch.from_numpy, (old[0], old[0] / np.maximum(new[0], 1e-300)))).sum())
    ratio, gap = old[1] / new[1], (old[0] - new[0]) / new[1]
    return float(np.sum((ratio**2 + gap**2 - 1) / 2 - np.log(ratio)))


def effective_rank(features: torch.Tensor) -> float:
    """The exponential of the entropy of the singular values' shares (Roy and Vetterli, 2007)."""
    values = torch.linalg.svdvals(features.double())
    return torch.special.entr(values / values.sum()).sum().exp().item() if values.any() else 0.0
