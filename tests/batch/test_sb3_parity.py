"""From equal weights and data, each agent's updates are those of Stable-Baselines3."""

import gymnasium as gym
import numpy as np
import pytest
import stable_baselines3 as sb3
import torch
from batch_helpers import Toy, make_agent
from gymnasium.spaces import Box, Discrete
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.sb2_compat.rmsprop_tf_like import RMSpropTFLike
from stable_baselines3.common.type_aliases import ReplayBufferSamples
from stable_baselines3.common.vec_env import DummyVecEnv

from rlox.agents.batch.base import Transitions
from scripts.sb3_equivalents import SharedTrunk

pytestmark = pytest.mark.usefixtures("either_path")
VECTOR = Box(-np.inf, np.inf, (5,), np.float32)
IMAGE = Box(0, 255, (44, 52, 4), np.uint8)
ACTIONS = [Discrete(3), Box(-1, 1, (2,), np.float32)]


def linears(*modules):
    return [layer for module in modules for layer in module.modules() if isinstance(layer, torch.nn.Linear)]


def mlp_pairs(ours, hidden, heads):
    """(ours, theirs) for each tensor. Several heads are the rows of our last layer."""
    *layers, (matrix, bias) = ours.layers()
    widths = [head.out_features for head in heads]
    layers += zip(matrix.split(widths), bias.split(widths), strict=True)
    for (matrix, bias), linear in zip(layers, [*hidden, *heads], strict=True):
        yield from ((matrix, linear.weight), (bias, linear.bias))


def actor_critic_pairs(network, policy):
    if network.critic:
        yield from mlp_pairs(network.actor, linears(policy.mlp_extractor.policy_net), [policy.action_net])
        yield from mlp_pairs(network.critic, linears(policy.mlp_extractor.value_net), [policy.value_net])
    else:
        heads = [policy.action_net, policy.value_net]
        pairs = list(mlp_pairs(network.actor, linears(policy.features_extractor), heads))
        if network.convolutions:
            # Our features have their channels last.
            ours, theirs = pairs[0]
            pairs[0] = ours.unflatten(1, (-1, 64)), theirs.unflatten(1, (64, -1)).transpose(1, 2)
            cnn = network.convolutions
            for filters, bias, conv in zip(
                cnn.filters, cnn.biases, policy.features_extractor.cnn[:6:2], strict=True
            ):
                pairs += [(filters.permute(0, 3, 1, 2), conv.weight), (bias, conv.bias)]
        yield from pairs
    if hasattr(policy, "log_std"):
        yield network.head.log_std, policy.log_std


class Comparison:
    def __init__(self, pairs):
        self.pairs = [(ours.detach(), theirs.detach()) for ours, theirs in pairs]
        for ours, theirs in self.pairs:
            ours.copy_(theirs)
        self.before = [theirs.clone() for _, theirs in self.pairs]

    def check(self):
        """Every tensor has moved, and ours is within 0.2% of that move from theirs."""
        for (ours, theirs), before in zip(self.pairs, self.before, strict=True):
            assert (ours - theirs).norm() < 2e-3 * (theirs - before).norm()


class Shadow(BaseCallback):
    """Hands our agent each transition that Stable-Baselines3 collects."""

    def __init__(self, agent):
        super().__init__()
        self.agent, self.ends = agent, set()

    def _on_step(self):
        step = self.locals
        infos = step["infos"]
        obs = self.model._last_obs
        next_obs = np.array(
            [info.get("terminal_observation", new) for info, new in zip(infos, step["new_obs"], strict=True)]
        )
        if obs.ndim == 4:
            obs, next_obs = obs.transpose(0, 2, 3, 1), next_obs.transpose(0, 2, 3, 1)
        truncated = np.array([info["TimeLimit.truncated"] for info in infos])
        terminated = step["dones"] & ~truncated
        self.ends |= {*["terminated"] * int(terminated.any()), *["truncated"] * int(truncated.any())}
        self.agent.observe(
            Transitions(obs, step["actions"], step["rewards"], next_obs, terminated, truncated)
        )
        return True


def toys(observation_space, action_space):
    return DummyVecEnv([lambda: gym.wrappers.TimeLimit(Toy(observation_space, action_space), 4)] * 3)


def check_on_policy(agent, model, rollouts):
    comparison, shadow = Comparison(actor_critic_pairs(agent.network, model.policy)), Shadow(agent)
    model.learn(rollouts * model.n_steps * model.n_envs, shadow)
    assert shadow.ends == {"terminated", "truncated"}
    comparison.check()


@pytest.mark.parametrize("rollouts", [1, 3])
@pytest.mark.parametrize("action_space", ACTIONS, ids=["discrete", "continuous"])
@pytest.mark.parametrize(("normalise", "gae_lambda", "max_norm"), [(False, 1.0, 0.5), (True, 0.8, 100.0)])
def test_a2c(action_space, normalise, gae_lambda, max_norm, rollouts):
    shared = {"n_steps": 6, "gae_lambda": gae_lambda, "max_grad_norm": max_norm, "ent_coef": 0.1}
    model = sb3.A2C(
        "MlpPolicy",
        toys(VECTOR, action_space),
        normalize_advantage=normalise,
        policy_kwargs={"features_extractor_class": SharedTrunk, "net_arch": []},
        seed=0,
        **shared,
    )
    # Scaling the head is the last step of our initialisation, and here the weights are theirs.
    ours = {"n_envs": 3, "normalize_advantages": normalise, "scale_value_head": False}
    agent = make_agent("a2c", VECTOR, action_space, **ours, **shared)
    check_on_policy(agent, model, rollouts)


def test_a2c_on_images_with_the_atari_optimizer():
    optimizer = {"optimizer_class": RMSpropTFLike, "optimizer_kwargs": {"eps": 1e-5}}
    # These first steps are so small that float32 would hide them at the usual rate.
    shared = {"n_steps": 6, "ent_coef": 0.01, "learning_rate": 0.5}
    model = sb3.A2C("CnnPolicy", toys(IMAGE, Discrete(3)), policy_kwargs=optimizer, seed=0, **shared)
    check_on_policy(make_agent("a2c", IMAGE, Discrete(3), n_envs=3, **shared), model, 1)


@pytest.mark.parametrize("action_space", ACTIONS, ids=["discrete", "continuous"])
@pytest.mark.parametrize("batch_size", [8, 23])
def test_ppo(action_space, batch_size, monkeypatch, recwarn):
    shared = {"n_steps": 8, "batch_size": batch_size, "n_epochs": 4, "ent_coef": 0.1, "vf_coef": 0.5}
    shared |= {"learning_rate": 3e-3, "clip_range": 0.05}
    model = sb3.PPO("MlpPolicy", toys(VECTOR, action_space), seed=0, **shared)
    plain = {"obs_norm": False, "reward_norm": False, "clip_value_loss": False}
    agent = make_agent("ppo", VECTOR, action_space, n_envs=3, **plain, **shared)

    agent.rng, rng = np.random.default_rng(1), np.random.default_rng(1)
    # Their rows run by environment and then by step, and ours the other way round.
    their_row = np.arange(24).reshape(3, 8).T.ravel()
    monkeypatch.setattr(np.random, "permutation", lambda size: their_row[rng.permutation(size)])
    check_on_policy(agent, model, 1)

    ours, theirs = agent.diagnostics(), model.logger.name_to_value
    assert ours["clip_fraction"] == pytest.approx(theirs["train/clip_fraction"])
    assert ours["clip_fraction"] > 0.1
    assert ours["value_loss"] == pytest.approx(theirs["train/value_loss"], rel=1e-4)
    assert ours["entropy"] == pytest.approx(-theirs["train/entropy_loss"], rel=1e-4)


def twin_pairs(ours, theirs):
    for critic, network in zip(ours, theirs.q_networks, strict=True):
        *hidden, head = linears(network)
        yield from mlp_pairs(critic, hidden, [head])


def check_off_policy(agent, model, pairs, updates, their_draw_order):
    pairs += [
        *twin_pairs(agent.critics, model.critic),
        *twin_pairs(agent.target_critics, model.critic_target),
    ]
    comparison = Comparison(pairs)
    model.set_logger(Logger(None, []))
    for update in range(updates):
        torch.manual_seed(update)
        obs, next_obs, action = torch.randn(32, 5), torch.randn(32, 5), torch.rand(32, 2) * 2 - 1
        reward, terminated = torch.randn(32, 1), (torch.rand(32, 1) < 0.3).float()
        samples = ReplayBufferSamples(obs, action, next_obs, terminated, reward)
        model.replay_buffer.sample = lambda *_, samples=samples, **__: samples
        with torch.random.fork_rng():
            draws = {name: torch.randn(32, 2) for name in their_draw_order}
        model.train(gradient_steps=1, batch_size=32)
        agent.noise = lambda _, draws=draws: draws.pop("next" if "next" in draws else "now")
        # Time limits, which must change nothing, fall on other rows than terminations.
        ends = terminated[:, 0] == 1, terminated[:, 0] == 0
        drawn = Transitions(*(column.numpy() for column in (obs, action, reward[:, 0], next_obs, *ends)))
        agent.replay.sample = lambda *_, drawn=drawn: drawn
        agent.observe(Transitions(*(column[:1] for column in drawn)))
    comparison.check()


def off_policy_pair(name, ours, theirs):
    shared, task = {"tau": 0.3, "buffer_size": 1, "learning_starts": 0}, Toy(VECTOR, ACTIONS[1])
    networks = {"learning_rate": 1e-3, "policy_kwargs": {"net_arch": [256, 256]}}
    model = getattr(sb3, name.upper())("MlpPolicy", task, seed=0, **networks, **shared, **theirs)
    return make_agent(name, VECTOR, ACTIONS[1], actor_lr=1e-3, critic_lr=1e-3, **shared, **ours), model


@pytest.mark.parametrize("updates", [1, 3])
def test_sac(updates):
    agent, model = off_policy_pair("sac", {"alpha": 0.5}, {"ent_coef": "auto_0.5"})
    actor = model.actor
    pairs = [*mlp_pairs(agent.actor, linears(actor.latent_pi), [actor.mu, actor.log_std])]
    check_off_policy(
        agent, model, [*pairs, (agent.log_alpha, model.log_ent_coef[0])], updates, ["now", "next"]
    )
    # Adam's first steps show only the sign of a lone gradient, and so hide a wrong target entropy.
    their_mean = model.ent_coef_optimizer.state[model.log_ent_coef]["exp_avg"]
    assert agent.alpha_optimizer.moments[0][0].item() == pytest.approx(their_mean.item(), rel=1e-4)


@pytest.mark.parametrize(("delay", "updates"), [(1, 1), (2, 5)])
def test_td3(delay, updates):
    agent, model = off_policy_pair("td3", {"policy_delay": delay}, {"policy_delay": delay})
    pairs = []
    for ours, theirs in ((agent.actor, model.actor), (agent.target_actor, model.actor_target)):
        *hidden, head = linears(theirs.mu)
        pairs += mlp_pairs(ours, hidden, [head])
    check_off_policy(agent, model, pairs, updates, ["next"])
