"""Replays recorded steps of the original programs through the real agents."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box

from rlox.agents.base import Agent
from rlox.config.compose import compose, resolve
from rlox.config.schema import RunConfig
from rlox.targets import find_class

FOLDER = Path(os.environ.get("RLOX_CONFORMANCE_DIR", Path(__file__).parents[2] / "shared/conformance"))
NO_TRACES = pytest.param(
    None, marks=pytest.mark.skip(reason=f"no traces in {FOLDER}; set RLOX_CONFORMANCE_DIR")
)
TRACES = [pytest.param(path, id=path.stem) for path in sorted(FOLDER.glob("*.npz"))] or [NO_TRACES]


class RecordedNoise:
    def __init__(self, rows):
        self.rows = list(rows.astype(np.float32))

    def draw(self):
        return self.rows.pop(0)


def make_agent(trace, engine):
    settings = json.loads(str(trace["settings"]))
    algo = settings.pop("algo")
    if algo.startswith("stream_"):
        # The recorded rewards are those that the learner saw.
        settings["reward_scaling"] = False
    overrides = [f"algo.{key}={json.dumps(value)}" for key, value in settings.items()]
    config = RunConfig.from_values(resolve(compose([f"algo={algo}", f"algo.engine={engine}", *overrides])))
    spaces = Box(-np.inf, np.inf, trace["obs"].shape[1:]), Box(-1, 1, trace["action"].shape[1:])
    return find_class(config.agent_target, Agent)(*spaces, 0, **config.agent_settings)


def recorded_weights(trace, when, name):
    layers = sum(key.startswith(f"{when}/{name}/w") for key in trace)
    return [
        torch.from_numpy(trace[f"{when}/{name}/{kind}{layer}"]) for layer in range(layers) for kind in "wb"
    ]


def flat(tensors):
    return torch.cat([tensor.detach().double().reshape(-1) for tensor in tensors])


@pytest.mark.parametrize("engine", ["fused", "autograd"])
@pytest.mark.parametrize("path", TRACES)
def test_trace(path, engine):
    trace = dict(np.load(path))
    agent = make_agent(trace, engine)
    names = {key.split("/")[1] for key in trace if key.startswith("start/")}
    for name in names:
        for module in (each for key, each in agent.named_children() if key.split("_")[0] == name):
            # A target starts as its critic does.
            for weight, start in zip(
                module.parameters(), recorded_weights(trace, "start", name), strict=True
            ):
                weight.detach().copy_(start)
    agent.noise = RecordedNoise(trace["noise"])

    observations = zip(trace["obs"].astype(np.float32), trace["next_obs"].astype(np.float32), strict=True)
    for step, (obs, next_obs) in enumerate(observations):
        action = agent.act(obs)
        np.testing.assert_allclose(action, trace["action"][step], rtol=0, atol=1e-4)
        reward, terminated, truncated = (
            trace[key][step].item() for key in ("reward", "terminated", "truncated")
        )
        signals = agent.learn(obs, action, reward, next_obs, terminated, truncated)
        if "td_scale" in trace:
            assert signals["td_scale"] == pytest.approx(trace["td_scale"][step], rel=1e-4)

    assert not agent.noise.rows
    for name in names:
        start, end = (flat(recorded_weights(trace, when, name)) for when in ("start", "end"))
        assert (flat(agent.networks[name].weights.values()) - end).norm() <= 1e-3 * (end - start).norm()
