"""Stable-Baselines3 and SBX models with the settings of an rlox config."""

from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.env_util import make_atari_env, make_vec_env
from stable_baselines3.common.noise import NormalActionNoise
from stable_baselines3.common.sb2_compat.rmsprop_tf_like import RMSpropTFLike
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv, VecFrameStack, VecNormalize

_ON_POLICY = ("learning_rate", "n_steps", "gamma", "gae_lambda", "vf_coef", "ent_coef", "max_grad_norm")
_OFF_POLICY = ("gamma", "tau", "buffer_size", "batch_size", "learning_starts")


class SharedTrunk(BaseFeaturesExtractor):
    """A2C's two tanh layers. Stable-Baselines3 shares nothing but the feature extractor."""

    def __init__(self, observation_space: gym.spaces.Box, hidden: int = 64) -> None:
        super().__init__(observation_space, hidden)
        first, second = torch.nn.Linear(observation_space.shape[0], hidden), torch.nn.Linear(hidden, hidden)
        self.layers = torch.nn.Sequential(first, torch.nn.Tanh(), second, torch.nn.Tanh())

    def forward(self, obs: torch.Tensor) -> torch.Tensor:
        return self.layers(obs)


def make_model(library: Any, config: dict[str, Any], shared_trunk: bool = True) -> Any:
    """`library` is the module `stable_baselines3` or `sbx`, and `config` is a `Trainer.config`.

    Without `shared_trunk`, A2C has the library's own separate actor and critic. Neither library has
    PPO's form of value clipping, nor a step size for each of SAC's networks.
    """
    algo, env_id, seed = config["algo"], config["env"]["id"], config["seed"]
    name, atari = algo["name"], "NoFrameskip" in env_id
    env: VecEnv = (make_atari_env if atari else make_vec_env)(env_id, algo["n_envs"], seed)
    if name in ("a2c", "ppo"):
        settings = {key: algo[key] for key in _ON_POLICY}
        settings["normalize_advantage"] = algo["normalize_advantages"]
    else:
        settings = {key: algo[key] for key in _OFF_POLICY}
        settings |= {"learning_rate": algo["actor_lr"], "policy_kwargs": {"net_arch": algo["hidden"]}}

    if name == "a2c" and atari:
        env = VecFrameStack(env, 4)
        settings["policy_kwargs"] = {"optimizer_class": RMSpropTFLike, "optimizer_kwargs": {"eps": 1e-5}}
    elif name == "a2c" and shared_trunk:
        settings["policy_kwargs"] = {
            "features_extractor_class": SharedTrunk,
            "features_extractor_kwargs": {"hidden": algo["hidden"]},
            "net_arch": [],
        }
    elif name == "ppo":
        env = VecNormalize(env, norm_obs=algo["obs_norm"] is not False, norm_reward=algo["reward_norm"])
        settings |= {key: algo[key] for key in ("batch_size", "n_epochs", "clip_range")}
        settings["policy_kwargs"] = {"net_arch": [algo["hidden"]] * 2}
    elif name == "td3":
        zeros = np.zeros(env.action_space.shape or ())
        settings |= {
            "action_noise": NormalActionNoise(zeros, zeros + algo["exploration_noise"]),
            "policy_delay": algo["policy_delay"],
            "target_policy_noise": algo["target_noise"],
            "target_noise_clip": algo["target_noise_clip"],
        }
    policy = "CnnPolicy" if atari else "MlpPolicy"
    return getattr(library, name.upper())(policy, env, seed=seed, device="cpu", **settings)
