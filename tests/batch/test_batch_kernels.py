"""The Numba kernels against NumPy, autograd and torch's own optimisers and distributions."""

import numpy as np
import pytest
import torch
from torch.distributions import Normal, TanhTransform

from rlox.agents.batch.matmul import multiply, padded, transpose
from rlox.agents.batch.mlp import BatchMLP
from rlox.agents.batch.optimizers import Adam, RMSprop
from rlox.agents.batch.squashed_gaussian import squashed_gaussian
from rlox.errors import DivergedError, RloxError

SIZES = [1, 2, 5, 6, 7, 16, 17, 32, 64, 65, 96, 256, 300, 512]
GUARD = 64


def guarded(*shape):
    """An array of NaN, and the memory around it, which nothing may touch."""
    memory = np.full(np.prod(shape) + 2 * GUARD, np.nan, np.float32)
    return memory[GUARD:-GUARD].reshape(shape), (memory[:GUARD], memory[-GUARD:])


@pytest.mark.parametrize("sparse", [False, True])
def test_products_of_every_shape_match_numpy(sparse):
    rng = np.random.default_rng(0)
    for height, depth, width in rng.choice(SIZES, (300, 3)).tolist():
        left, _ = guarded(height, padded(depth))
        left[:, :depth] = rng.normal(size=(height, depth)) * (rng.random((height, depth)) < rng.random())
        right = rng.standard_normal((depth, padded(width)), np.float32)
        bias = rng.standard_normal(padded(width), np.float32)
        out, around = guarded(height, padded(width))
        multiply(out, left, right, bias, sparse)
        np.testing.assert_allclose(out, left[:, :depth].astype(float) @ right + bias, atol=2e-4)
        assert np.isnan(around).all()


def test_transposes_of_every_shape_match_numpy():
    rng = np.random.default_rng(0)
    for height, width in rng.choice(SIZES, (100, 2)).tolist():
        source = rng.standard_normal((width, padded(height)), np.float32)
        out, around = guarded(height, padded(width))
        transpose(out, source)
        np.testing.assert_array_equal(out, np.pad(source.T[:height], [(0, 0), (0, padded(width) - width)]))
        assert np.isnan(around).all()


def random_mlp(sizes, activation):
    """Ours, and the same network in float64 from torch's own layers."""
    network, layers = BatchMLP(sizes, activation), []
    for matrix, bias in network.layers():
        linear = torch.nn.Linear(*matrix.shape[::-1])
        matrix.copy_(linear.weight.detach()), bias.copy_(linear.bias.detach())
        layers += [linear, torch.nn.Tanh() if activation == "tanh" else torch.nn.ReLU()]
    return network, torch.nn.Sequential(*layers[:-1]).double()


@pytest.mark.usefixtures("either_path")
@pytest.mark.parametrize("activation", ["relu", "tanh"])
def test_networks_of_every_shape_match_autograd(activation):
    rng = np.random.default_rng(1)
    torch.manual_seed(1)
    for _ in range(40):
        batch, *sizes = rng.choice(SIZES, rng.integers(3, 7)).tolist()
        network, reference = random_mlp(sizes, activation)
        x, pull = torch.randn(batch, sizes[0], requires_grad=True), torch.randn(batch, sizes[-1])
        y, expected = network(x), reference(x.double())
        # A pass in between must not disturb the one that waits for its gradient.
        inferred = network.infer(2 * x.detach().numpy())
        by_x, by_weights = torch.autograd.grad(y, [x, network.weights], pull)
        (by_x_alone,) = torch.autograd.grad(network(x, frozen=True), x, pull)
        true_by_x, *true_by_layer = torch.autograd.grad(expected, [x, *reference.parameters()], pull.double())

        by_layer = [tensor for layer in network.layers(by_weights) for tensor in layer]
        ours = [y, torch.from_numpy(inferred), by_x, by_x_alone, *by_layer]
        truths = [expected, reference(2 * x.double()), true_by_x, true_by_x, *true_by_layer]
        for value, truth in zip(ours, truths, strict=True):
            torch.testing.assert_close(value.double(), truth.double(), atol=1e-4, rtol=1e-4)
        # What pads the weights gets no gradient, and so stays zero.
        assert by_weights.count_nonzero() == sum(tensor.count_nonzero() for tensor in by_layer)


def test_tanh_is_within_rounding_everywhere():
    network = BatchMLP([1, 1, 1], "tanh")
    for matrix, _ in network.layers():
        matrix.fill_(1)
    x = np.concatenate([np.linspace(-12, 12, 100_001), [1e-20, -1e30, 1e30]]).astype(np.float32)[:, None]
    np.testing.assert_allclose(network.infer(x), np.tanh(x.astype(float)), rtol=5e-7)


@pytest.mark.parametrize("activation", ["relu", "tanh"])
def test_a_nan_is_not_hidden(activation):
    network, _ = random_mlp([3, 256, 256, 2], activation)
    outputs = network.infer(np.array([[1, np.nan, 1], [1, 1, 1]]))
    assert np.isnan(outputs).tolist() == [[True, True], [False, False]]


def test_what_the_kernels_cannot_do_is_refused():
    network = BatchMLP([3, 4, 2], "relu")
    with pytest.raises(RloxError, match="rows of 3 numbers"):
        network(torch.zeros(5, 4))
    with pytest.raises(RuntimeError, match="create_graph"):
        torch.autograd.grad(network(torch.zeros(5, 3)).sum(), network.weights, create_graph=True)
    with pytest.raises(RloxError, match="The limit is 50,000,000"):
        BatchMLP([3, 10**6, 10**6, 1], "relu")


@pytest.mark.usefixtures("either_path")
@pytest.mark.parametrize("name", ["adam", "rmsprop"])
def test_optimizers_match_torch(name):
    torch.manual_seed(0)
    ours = [torch.randn(7, 5, requires_grad=True), torch.randn((), requires_grad=True)]
    theirs = [weights.detach().clone().requires_grad_() for weights in ours]
    if name == "adam":
        optimizer, reference = Adam(ours, 0.01, 4.0, eps=1e-3), torch.optim.Adam(theirs, 0.01, eps=1e-3)
    else:
        optimizer, reference = RMSprop(ours, 0.01, 4.0, False), torch.optim.RMSprop(theirs, 0.01, eps=1e-5)
    for step in range(30):
        for weights in theirs:
            weights.grad = torch.randn_like(weights) * 10.0 ** (step % 6 - 4)
        optimizer.step([weights.grad for weights in theirs])
        torch.nn.utils.clip_grad_norm_(theirs, 4.0)
        reference.step()
    torch.testing.assert_close(ours, theirs)

    with pytest.raises(DivergedError, match="gradient"):
        optimizer.step([torch.full_like(weights, torch.nan) for weights in ours])


@pytest.mark.usefixtures("either_path")
def test_squashed_gaussian_matches_torch_distributions():
    torch.manual_seed(0)
    # Wide enough to saturate the tanh, and to pass both ends of the clamp.
    outputs, noise = (10 * torch.randn(200, 6)).requires_grad_(), torch.randn(200, 3)
    mean, log_std = outputs.double().chunk(2, 1)
    normal = Normal(mean, log_std.clamp(-20, 2).exp())
    u = mean + normal.scale * noise
    log_prob = (normal.log_prob(u) - TanhTransform().log_abs_det_jacobian(u, u.tanh())).sum(1, keepdim=True)

    ours, truth = squashed_gaussian(outputs, noise), (u.tanh().float(), log_prob.float())
    torch.testing.assert_close(ours, truth, atol=2e-5, rtol=1e-5)
    pulls = torch.randn(200, 3), torch.randn(200, 1)
    gradients = [torch.autograd.grad(values, outputs, pulls) for values in (ours, truth)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_an_empty_batch_has_a_gradient_of_zero():
    out, _ = guarded(4, 256)
    multiply(
        out, np.empty((4, 0), np.float32), np.empty((0, 256), np.float32), np.zeros(256, np.float32), True
    )
    assert not out.any()


def test_the_product_refuses_memory_of_another_type():
    square = np.ones((16, 16), np.float32)
    with pytest.raises(Exception, match="float32 only"):
        multiply(np.empty((16, 16)), square, square, square[0], False)
