"""The learner's columns in `metrics.csv`. They only read: no weight or random stream depends on them."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from rlox.agents.streaming.base import StreamingAgent
from rlox.jit import light_kernel
from rlox.state import Stateful, get_attributes
from rlox.stats.observation_norm import ObservationNorm
from rlox.stats.statistics import welford

# The networks' insides are read on one step in this many. A prime keeps out of phase with episodes.
SAMPLE_STEPS = 101
_SATURATED = 0.99
# A unit is dormant if its mean size is at most this share of its layer's (Sokar et al., 2023).
_DORMANT = 0.1
_NO_ACTION = np.zeros(0, np.float32)
# Rows of the moments: the raw observations of the window and of the regime, and the agent's of the window.
_RAW, _REGIME, _SEEN = 0, 2, 4
_STEPS, _REGIME_STEPS, _SATURATED_SHARE = range(3)


class Diagnostics(Stateful):
    def __init__(self, agent: StreamingAgent, acting_agent: Callable[[], Any]) -> None:
        self._agent = agent
        self._acting_agent = acting_agent
        self._continuous = isinstance(agent.action_space, Box)
        self._moments = np.zeros((_SEEN + 2, agent.obs_size))
        self._counts = np.zeros(_SATURATED_SHARE + 1)
        self.start_window()

    def start_window(self) -> None:
        self._counts[[_STEPS, _SATURATED_SHARE]] = 0
        self._signal_sums: dict[str, float] = defaultdict(float)
        # How many steps gave each set of signals.
        self._signal_counts: dict[tuple[str, ...], int] = defaultdict(int)
        self._samples = 0
        self._sample_sums: dict[str, float] = {}
        self._activity: dict[str, list[np.ndarray]] = {}
        self._step_norms: dict[str, float] = {}

    def start_regime(self) -> None:
        self._counts[_REGIME_STEPS] = 0

    def add(
        self, raw_obs: np.ndarray, obs: np.ndarray, action: Any, signals: dict[str, float] | None
    ) -> None:
        action = np.asarray(action) if self._continuous else _NO_ACTION
        _add(self._moments, self._counts, raw_obs, obs if len(obs) == len(raw_obs) else raw_obs, action)
        if signals:
            self._signal_counts[tuple(signals)] += 1
            sums = self._signal_sums
            for name, value in signals.items():
                sums[name] += value

    def watch_learning(self, learn: Callable[..., Any], *transition: Any) -> dict[str, float] | None:
        """Let the agent `learn` from `transition`, and look inside its networks."""
        networks = self._agent.networks.items()
        # A copy of the weights costs a third of a step, so one step in each window is measured.
        before = {name: network.flat_weights() for name, network in networks if not self._samples}
        signals = learn(*transition)
        self._samples += 1
        sums = defaultdict(float, self._sample_sums)
        for name, network in networks:
            if before:
                self._step_norms[f"{name}_step_norm"] = _norm(network.flat_weights() - before[name])
            sums[f"{name}_gradient_norm"] += network.gradient_norm()
            if layers := network.hidden_activations():
                sums[f"{name}_feature_norm"] += _norm(layers[-1])
                if name not in self._activity:
                    self._activity[name] = [np.zeros_like(layer) for layer in layers]
                for activity, layer in zip(self._activity[name], layers, strict=True):
                    activity += np.abs(layer)
        self._sample_sums = dict(sums)
        return signals

    @property
    def raw_moments(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and standard deviation of the window's raw observations."""
        return self._acting_agent().in_learner_units(self._moments[_RAW], np.sqrt(self._moments[_RAW + 1]))

    def get_state(self) -> dict[str, Any]:
        # An agent may give its signals as tensors.
        self._signal_sums.update({name: float(total) for name, total in self._signal_sums.items()})
        return get_attributes(self, elsewhere=[self._agent])

    def row(self, step: int) -> dict[str, float]:
        steps, moments = self._counts[_STEPS], self._moments
        if not steps:
            return {}
        row = {
            name: total / sum(count for names, count in self._signal_counts.items() if name in names)
            for name, total in self._signal_sums.items()
        }
        row["obs_mean_abs"] = np.abs(moments[_SEEN]).mean()
        row["obs_spread"] = np.sqrt(moments[_SEEN + 1]).mean()
        if isinstance(stats := self._agent.obs_stats, ObservationNorm):
            spread, regime = stats.spread, (moments[_REGIME], np.sqrt(moments[_REGIME + 1] + 1e-8))
            regime_mean, regime_spread = self._acting_agent().in_learner_units(*regime)
            row["obs_stats_mean_gap"] = np.abs((stats.mean - regime_mean) / spread).mean()
            row["obs_stats_spread_gap"] = np.abs(regime_spread / spread - 1).mean()
        if self._continuous:
            row["saturated_share"] = self._counts[_SATURATED_SHARE] / steps
        for name, network in self._agent.networks.items():
            row[f"{name}_weight_norm"] = _norm(network.flat_weights())
        row |= {name: total / self._samples for name, total in self._sample_sums.items()} | self._step_norms
        for name, layers in self._activity.items():
            dormant = sum(np.count_nonzero(layer <= _DORMANT * layer.mean()) for layer in layers)
            row[f"{name}_dormant_share"] = dormant / sum(map(len, layers))
        return {name: float(value) for name, value in row.items()}


def _norm(vector: np.ndarray) -> float:
    return float(vector.dot(vector)) ** 0.5


@light_kernel
def _add(
    moments: np.ndarray, counts: np.ndarray, raw: np.ndarray, obs: np.ndarray, action: np.ndarray
) -> None:
    counts[_STEPS] += 1
    counts[_REGIME_STEPS] += 1
    in_window, in_regime = 1 / counts[_STEPS], 1 / counts[_REGIME_STEPS]
    for i in range(len(raw)):
        moments[_RAW, i], moments[_RAW + 1, i] = welford(
            moments[_RAW, i], moments[_RAW + 1, i], raw[i], in_window
        )
        moments[_SEEN, i], moments[_SEEN + 1, i] = welford(
            moments[_SEEN, i], moments[_SEEN + 1, i], obs[i], in_window
        )
        moments[_REGIME, i], moments[_REGIME + 1, i] = welford(
            moments[_REGIME, i], moments[_REGIME + 1, i], raw[i], in_regime
        )
    for value in action.flat:
        counts[_SATURATED_SHARE] += (abs(value) >= _SATURATED) / action.size
