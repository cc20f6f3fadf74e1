"""The fused kernels against autograd, and the rules against torch's own optimiser."""

import copy

import numpy as np
import pytest
import torch

from rlox.nn.autograd import AutogradNetwork
from rlox.nn.fused import FusedNetwork
from rlox.nn.mlp import MLP
from rlox.nn.network import BODY_FROZEN, HEAD_FROZEN, ITSELF, SCALE_FROZEN
from rlox.nn.rules import (
    Adam,
    AdamWithoutMomentum,
    Intentional,
    NoLearning,
    ObGD,
    TraceMax,
    TraceMaxWithoutTrace,
)

RULES = {
    Adam: {"lr": 1e-3, "beta1": 0.9},
    AdamWithoutMomentum: {"lr": 1e-3, "beta1": 0.0},
    TraceMax: {"lr": 1e-3, "trace_decay": 0.8},
    TraceMaxWithoutTrace: {"lr": 1e-3, "trace_decay": 0.0},
    Intentional: {"eta": 0.05, "trace_decay": 0.8, "normalise_error": True},
    ObGD: {"lr": 1.0, "trace_decay": 0.8, "kappa": 2.0},
}


def random_mlp(rng):
    hidden = rng.choice([5, 7, 16, 24, 33, 64, 100], size=rng.integers(1, 5))
    pnorm, layer_norm = rng.integers(2, size=2).astype(bool).tolist()
    module = MLP(
        int(rng.integers(2, 40)),
        hidden.tolist(),
        int(rng.integers(1, 20)),
        pnorm=pnorm,
        layer_norm=layer_norm,
    )
    for weight in module.parameters():
        weight.data = torch.from_numpy(normal(rng, *weight.shape) / weight.shape[-1] ** 0.5)
    return module


def normal(rng, *shape):
    return rng.standard_normal(shape, dtype=np.float32)


def flat(module):
    return torch.cat([weight.detach().double().reshape(-1) for weight in module.parameters()]).numpy()


def assert_close(actual, expected, tolerance=2e-3):
    assert np.linalg.norm(actual - expected) <= tolerance * np.linalg.norm(expected) + 1e-6


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("seed", range(12))
def test_fused_agrees_with_autograd_on_random_shapes(rule, seed):
    rng = np.random.default_rng(seed)
    module = random_mlp(rng)
    inputs, outputs = module.linears[0].in_features, module.linears[-1].out_features
    start = flat(module)
    oracle = AutogradNetwork(copy.deepcopy(module).double(), rule, **RULES[rule])
    fused = FusedNetwork(module, rule, **RULES[rule])
    for step in range(10):
        if step == 6 and seed % 4:
            frozen = [SCALE_FROZEN, HEAD_FROZEN, [BODY_FROZEN, HEAD_FROZEN]][seed % 4 - 1]
            fused.control[frozen] = oracle.control[frozen] = 1
        (obs, next_obs), (action, next_action) = normal(rng, 2, inputs - 1), normal(rng, 2, 1)
        gradient, error = normal(rng, outputs), rng.normal()
        if step % 2:
            both = fused.forward_and_peek(obs, next_obs, action, next_action)
        else:
            both = fused.forward(obs, action), fused.peek(next_obs, next_action)
        assert_close(np.array(both), np.array(oracle.forward_and_peek(obs, next_obs, action, next_action)))
        assert_close(fused.input_gradient(gradient), oracle.input_gradient(gradient))
        assert_close(fused.peek_gradient(gradient), oracle.peek_gradient(gradient))
        assert_close(fused.learn(gradient, error), oracle.learn(gradient, error))
        assert_close(np.concatenate(fused.hidden_activations()), np.concatenate(oracle.hidden_activations()))
        assert fused.gradient_norm() == pytest.approx(oracle.gradient_norm(), rel=1e-3)
    assert_close(flat(fused.module) - start, flat(oracle.module) - start)


@pytest.mark.parametrize("engine", [FusedNetwork, AutogradNetwork])
@pytest.mark.parametrize("rule", [Adam, AdamWithoutMomentum])
@pytest.mark.parametrize("size", [1.0, 1e-7])
def test_adam_is_torchs_adam_also_where_eps_matters(engine, rule, size):
    rng = np.random.default_rng(0)
    module = random_mlp(rng)
    twin, start = copy.deepcopy(module).double(), flat(module)
    network = engine(module, rule, **RULES[rule])
    optimizer = torch.optim.Adam(twin.parameters(), 1e-3, (RULES[rule]["beta1"], 0.999), maximize=True)
    for _ in range(20):
        obs, gradient = (
            normal(rng, module.linears[0].in_features),
            normal(rng, module.linears[-1].out_features),
        )
        network.forward(obs)
        network.learn(gradient, size)
        optimizer.zero_grad()
        twin(torch.from_numpy(obs).double()).backward(size * torch.from_numpy(gradient).double())
        optimizer.step()
    assert_close(flat(module) - start, flat(twin) - start, 1e-4)


@pytest.mark.parametrize("engine", [FusedNetwork, AutogradNetwork])
def test_a_zero_vector_passes_pnorm_with_an_ordinary_gradient(engine):
    module = MLP(3, [8, 8], 1, pnorm=True)
    module.initialise_orthogonally(torch.Generator().manual_seed(0))
    network = engine(module, Adam, **RULES[Adam])
    assert network.forward(np.zeros(3, np.float32)) == 0
    network.learn(ITSELF)
    assert 1 <= network.gradient_norm() < 2


def test_a_copy_of_a_fused_network_learns_on_its_own_parameters():
    rng = np.random.default_rng(1)
    network = FusedNetwork(random_mlp(rng), Adam, **RULES[Adam])
    obs = normal(rng, network.module.linears[0].in_features)
    network.learn(network.forward(obs))
    twin, start = copy.deepcopy(network), flat(network.module)
    twin.learn(twin.forward(obs))
    assert np.array_equal(flat(network.module), start)
    network.learn(network.forward(obs))
    assert np.array_equal(flat(network.module), flat(twin.module))


def test_the_kernels_refuse_an_array_of_the_wrong_size():
    network = FusedNetwork(MLP(3, [8], 1), Adam, **RULES[Adam])
    with pytest.raises(ValueError, match="input's size"):
        network.forward(np.zeros(400, np.float32))
    with pytest.raises(ValueError, match="gradient's size"):
        network.learn(np.zeros(400, np.float32))


@pytest.mark.parametrize("engine", [FusedNetwork, AutogradNetwork])
@pytest.mark.parametrize("frozen", [[], [HEAD_FROZEN], [BODY_FROZEN]])
def test_a_target_moves_its_share_of_the_way_except_where_it_is_frozen(engine, frozen):
    source, target = (engine(random_mlp(np.random.default_rng(3)), NoLearning) for _ in range(2))
    for weight in source.weights.values():
        weight.detach().add_(4)
    start = {name: weight.detach().clone() for name, weight in target.weights.items()}
    target.control[frozen] = 1
    target.follow(source, 0.25)
    for name, weight in target.weights.items():
        still = frozen == [BODY_FROZEN] or (frozen and name in target.head_names)
        np.testing.assert_allclose(weight.detach() - start[name], 0 if still else 1, atol=1e-6)


@pytest.mark.parametrize("engine", [FusedNetwork, AutogradNetwork])
def test_an_intentional_step_closes_its_share_of_the_error_and_a_spike_is_clipped(engine):
    module = MLP(5, [32], 1)
    module.initialise_orthogonally(torch.Generator().manual_seed(0))
    network = engine(module, Intentional, eta=0.01, trace_decay=0.0, normalise_error=False)
    obs = normal(np.random.default_rng(0), 5)

    def change(error):
        before = network.forward(obs).item()
        network.learn(ITSELF, error)
        return network.peek(obs).item() - before

    assert change(-0.5) == pytest.approx(-0.005, rel=0.01)
    for _ in range(500):
        change(0.0)
    # After 502 steps the corrected average of the squared error is (0.9998^502 + 0.0002 * 1e8) / (1 - 0.9998^502).
    network.set_rule(Intentional, eta=1e-6, trace_decay=0.0, normalise_error=False)
    assert change(1e4) == pytest.approx(1e-6 * 20 * (2e4 / (1 - 0.9998**502)) ** 0.5, rel=0.01)


@pytest.mark.parametrize("engine", [FusedNetwork, AutogradNetwork])
@pytest.mark.parametrize("rule", RULES)
def test_an_optimiser_that_is_frozen_before_it_has_met_a_gradient_takes_a_small_step(engine, rule):
    rng = np.random.default_rng(0)
    network = engine(random_mlp(rng), rule, **RULES[rule])
    network.control[SCALE_FROZEN] = 1
    start = flat(network.module)
    network.learn(network.forward(normal(rng, network.module.linears[0].in_features)))
    assert 0 < np.abs(flat(network.module) - start).max() < 0.1
