"""AVG's two estimators of the actor's gradient, on a fixed critic, against quadrature through autograd."""

import copy

import numpy as np
import pytest
import torch
from streaming_cases import Case, both_engines, differences, feed, made_up_steps, make_agent

OBS = np.float32([0.5, -1, 0.2])
ETA = 0.05


def fixed_agent(**changes):
    agent = make_agent(Case("avg"), actor_lr=0, critic_lr=0, entropy_coef=ETA, **changes)
    with torch.no_grad():
        agent.actor_module.linears[-1].bias += torch.tensor([0.9, -1.0, -0.3, -0.5])
        # A large level, which only a baseline keeps out of the variance.
        agent.critic_module.linears[-1].bias += 50
        agent.critic_module.linears[-1].weight *= 5
    return agent


def by_quadrature(agent):
    """The true gradient of E[Q - eta log pi] by the heads, and each estimator's total variance."""
    grid = torch.linspace(-5, 5, 121, dtype=torch.float64)
    noise = torch.cartesian_prod(grid, grid)
    weights = torch.softmax(-0.5 * noise.square().sum(1), 0)
    critic, obs = (
        copy.deepcopy(agent.critic_module).double(),
        torch.tensor(OBS).double().expand(len(noise), 3),
    )
    heads = copy.deepcopy(agent.actor_module).double()(obs).detach().requires_grad_()
    gaussian = torch.distributions.Normal(heads[:, :2], (heads[:, 2:] / 2).exp())
    u = gaussian.mean + gaussian.stddev * noise
    q, baseline = (critic(torch.cat([obs, each.tanh()], 1))[:, 0] for each in (u, gaussian.mean))
    entropy = -ETA * (gaussian.log_prob(u) - torch.log(1 - u.tanh() ** 2)).sum(1)
    score = (q - baseline).detach() * gaussian.log_prob(u.detach()).sum(1)
    gradients = {
        name: torch.autograd.grad((objective + entropy).sum(), heads, retain_graph=True)[0]
        for name, objective in (("reparameterised", q), ("likelihood", score))
    }
    truth = weights @ gradients["reparameterised"]
    return truth.numpy(), {
        name: (weights @ (each - truth) ** 2).sum().item() for name, each in gradients.items()
    }


@pytest.mark.parametrize("estimator", ["reparameterised", "likelihood"])
def test_the_step_that_avg_takes_is_the_true_gradient_in_expectation(estimator, monkeypatch):
    agent, gradients = fixed_agent(estimator=estimator), []
    monkeypatch.setattr(agent.actor, "learn", lambda gradient: gradients.append(gradient.copy()))
    for _ in range(20_000):
        agent.learn(OBS, agent.act(OBS), 0.0, OBS, False, False)
    truth, variances = by_quadrature(agent)
    error = np.std(gradients, axis=0) / len(gradients) ** 0.5
    assert (np.abs(np.mean(gradients, axis=0) - truth) < 4 * error).all()
    # A wrong sign, or a scale that is off by a half, in the means or in the spreads, lies outside those bounds.
    assert (np.abs(truth) / 2 > 8 * error).reshape(2, 2).any(axis=1).all()
    assert np.var(gradients, axis=0).sum() == pytest.approx(variances[estimator], rel=0.1)


def test_the_variances_that_avg_reports_are_the_true_ones():
    agent = fixed_agent()
    reported = agent.estimator_variances(OBS, np.random.default_rng(0), 20_000)
    assert reported == pytest.approx(by_quadrature(agent)[1], rel=0.1)


@both_engines
def test_the_likelihood_estimator_reads_the_critic_from_before_its_step(engine):
    agents = [make_agent(Case("avg"), engine=engine, estimator="likelihood", critic_lr=lr) for lr in (0, 0.1)]
    for agent in agents:
        agent.learn(OBS, agent.act(OBS), 1.0, -OBS, False, False)
    assert not differences(*(agent.parts["actor_optimizer"].get_state() for agent in agents))


def test_the_estimator_changes_the_actors_step_and_nothing_else():
    agents = [make_agent(Case("avg")) for _ in range(2)]
    steps = list(made_up_steps(21))
    for agent, estimator in zip(agents, ["reparameterised", "likelihood"], strict=True):
        feed(agent, steps[:20])
        agent.configure(estimator=estimator)
        feed(agent, steps[20:])
    changed = differences(*(agent.get_state() for agent in agents))
    assert [key for key in changed if "actor" not in key] == ["/settings/estimator"] != changed
