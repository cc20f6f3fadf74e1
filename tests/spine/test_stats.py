import gymnasium as gym
import numpy as np
import pytest
import torch

from rlox.nn.tanh_gaussian import TanhGaussian
from rlox.stats.observation_norm import ObservationNorm
from rlox.stats.td_scale import TDScale


def push_all(stats, value, steps):
    for _ in range(steps):
        stats.push(np.array([value]))


def test_observation_norm_gives_gymnasiums_numbers():
    raw, wrapped = gym.make("Hopper-v5"), gym.wrappers.NormalizeObservation(gym.make("Hopper-v5"))
    stats = ObservationNorm(11)
    np.testing.assert_allclose(stats.push(raw.reset(seed=0)[0]), wrapped.reset(seed=0)[0], atol=1e-3)
    for action in np.random.default_rng(0).uniform(-1, 1, (200, 3)):
        np.testing.assert_allclose(stats.push(raw.step(action)[0]), wrapped.step(action)[0], atol=1e-3)


@pytest.mark.parametrize(("before", "after"), [(1000, 1000), (1000, 9000), (5000, 100)])
def test_the_old_regime_keeps_the_weight_n_over_n_plus_n(before, after):
    stats, weight = ObservationNorm(1), before / (before + after)
    push_all(stats, 3.0, before)
    push_all(stats, 0.0, after)
    assert stats.mean[0] == pytest.approx(3 * weight, rel=1e-6)
    assert stats.spread[0] ** 2 == pytest.approx(weight * (1 - weight) * 9, rel=1e-5)


def test_the_mean_still_moves_after_a_billion_samples():
    stats = ObservationNorm(1)
    stats.set_state(np.array([1e9, 1.0, 1.0]))
    push_all(stats, 2.0, 1000)
    assert stats.mean[0] - 1 == pytest.approx(1e-6, rel=1e-4)


@pytest.mark.parametrize("half_life", [10, 700])
def test_an_exponential_mean_has_the_half_life_that_it_states(half_life):
    stats = ObservationNorm(1)
    push_all(stats, 1.0, 20_000)
    stats.set_half_life(half_life)
    for expected in (0.5, 0.25):
        push_all(stats, 0.0, half_life)
        assert stats.mean[0] == pytest.approx(expected, rel=1e-6)


def test_td_scale_matches_its_closed_form():
    rng, scale = np.random.default_rng(0), TDScale()
    rewards, ends = rng.normal(1, 2, 300), np.arange(1, 301) % 70 == 0
    discounts = np.where(ends, 0, 0.99)
    sigmas = [scale.push(*step) for step in zip(rewards, discounts, ends, strict=True)]
    returns = rewards[:280].reshape(4, 70).sum(axis=1)
    assert sigmas[0] == 1
    assert sigmas[-1] ** 2 == pytest.approx(rewards.var() + discounts.var() * np.mean(returns**2))


@pytest.mark.parametrize("seed", range(10))
def test_the_policys_density_and_gradient_are_those_of_torch(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(1, 400 if seed == 0 else 9)
    noise, q_gradient = rng.standard_normal((2, size), np.float32)
    heads = (rng.standard_normal(2 * size) * np.repeat([1.5, 12], size)).astype(np.float32)
    policy = TanhGaussian(size)
    action = policy.sample(heads, noise)

    outputs = torch.tensor(heads, dtype=torch.float64, requires_grad=True)
    normal = torch.distributions.Normal(outputs[:size], outputs[size:].clamp(-20, 2).exp().sqrt())
    u = normal.mean + normal.stddev * torch.from_numpy(noise)
    log_prob = (
        normal.log_prob(u) - torch.distributions.TanhTransform().log_abs_det_jacobian(u, u.tanh())
    ).sum()
    (u.tanh() @ torch.from_numpy(q_gradient).double() - 0.3 * log_prob).backward()
    np.testing.assert_allclose(action, u.tanh().detach(), atol=1e-6)
    assert policy.log_prob == pytest.approx(log_prob.item(), rel=1e-6)
    np.testing.assert_allclose(policy.reparameterised_gradient(q_gradient, 0.3), outputs.grad, atol=1e-5)
