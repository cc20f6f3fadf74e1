"""Whether a learner is better off starting again on a new task."""

from typing import Any

import torch

from rlox.adapt.auto.laws import Laws
from rlox.adapt.auto.regimes import Regime

# Weights that have grown by this factor take steps so much smaller that unlearning is slower than learning.
_SET_IN_ITS_WAYS = 10.0


def is_a_burden(regime: Regime, first: Regime, new_laws: Laws) -> bool:
    """Whether the learner is slow to change, and its policy would now earn less than it did at the `first`."""
    is_set = _size(regime.learner) > _SET_IN_ITS_WAYS * _size(first.learner)
    its, firsts = (
        new_laws.expected_reward(each.known.steps) * each.known.episode_steps for each in (regime, first)
    )
    return is_set and its < firsts


def _size(learner: dict[str, Any]) -> float:
    return (
        sum(torch.linalg.vector_norm(each.double()).item() ** 2 for each in learner["module"].values()) ** 0.5
    )
