"""The policies' densities and gradients against torch.distributions."""

import numpy as np
import pytest
import torch
from torch import distributions

from rlox.nn.gaussian import Gaussian
from rlox.nn.softmax import Softmax
from rlox.nn.tanh_gaussian import TanhGaussian


def assert_gradient(actual, objective, heads):
    expected = torch.autograd.grad(objective, heads, retain_graph=True)[0]
    np.testing.assert_allclose(actual, expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("kind", [Gaussian, TanhGaussian])
@pytest.mark.parametrize("softplus", [False, True])
@pytest.mark.parametrize("size", [1, 6, 38])
def test_gaussians(kind, softplus, size):
    rng = np.random.default_rng(size)
    # Wide enough for some spreads to be clamped.
    values, noise, by_action = (
        scale * rng.standard_normal(n * size, np.float32) for scale, n in [(3, 2), (1, 1), (1, 1)]
    )
    policy = kind(size, softplus=softplus)
    action = policy.sample(values, noise)

    heads = torch.tensor(values, dtype=torch.float64, requires_grad=True)
    mean, spread = heads.chunk(2)
    std = torch.nn.functional.softplus(spread) if softplus else (spread.clamp(-20, 2) / 2).exp()
    gaussian, u = distributions.Normal(mean, std), mean + std * torch.tensor(noise)
    squash = distributions.TanhTransform() if kind is TanhGaussian else distributions.AffineTransform(0, 1)
    log_prob = (gaussian.log_prob(u) - squash.log_abs_det_jacobian(u, squash(u))).sum()
    score = gaussian.log_prob(u.detach()).sum()

    np.testing.assert_allclose(action, squash(u).detach(), atol=1e-5)
    np.testing.assert_allclose(policy.distribution(values), torch.stack([mean, std]).detach(), rtol=1e-6)
    assert policy.log_prob == pytest.approx(log_prob.item(), rel=1e-5)
    assert_gradient(policy.score_gradient(-1.5, 0.3), -1.5 * score + 0.3 * gaussian.entropy().sum(), heads)
    if kind is TanhGaussian:
        q = (torch.tensor(by_action) * u.tanh()).sum()
        assert_gradient(policy.reparameterised_gradient(by_action, 0.3), q - 0.3 * log_prob, heads)
        assert_gradient(policy.likelihood_gradient(-1.5, 0.3), -1.5 * score - 0.3 * log_prob, heads)
        np.testing.assert_allclose(policy.mode(), mean.tanh().detach(), atol=1e-6)


@pytest.mark.parametrize("size", [1, 2, 18])
@pytest.mark.parametrize("scale", [1, 1000])
def test_softmax(size, scale):
    rng = np.random.default_rng(size)
    values, policy = scale * rng.standard_normal(size, np.float32), Softmax(size)
    heads = torch.tensor(values, dtype=torch.float64, requires_grad=True)
    truth = distributions.Categorical(logits=heads)
    for noise in np.float32([[-9], [0.3], [9]]):
        action = policy.sample(values, noise)
        assert truth.probs[action] > 0
        assert policy.log_prob == pytest.approx(truth.logits[action].item(), abs=1e-5)
        assert_gradient(
            policy.score_gradient(-1.5, 0.3), -1.5 * truth.logits[action] + 0.3 * truth.entropy(), heads
        )


@pytest.mark.parametrize("policy", [Gaussian(2), TanhGaussian(2), Softmax(2)])
def test_heads_of_the_wrong_size_are_refused(policy):
    with pytest.raises(ValueError, match="policy needs"):
        policy.sample(np.zeros(3, np.float32), np.zeros(2, np.float32))
