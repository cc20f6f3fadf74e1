"""The agents that have no recorded trace, against their equations written out in plain torch."""

import copy

import numpy as np
import pytest
import torch
from streaming_cases import Case, both_engines, made_up_steps, make_agent

GAMMA, LAMBDA = 0.9, 0.8


class TraceMaxByHand:
    def __init__(self, network, lr):
        self.module, self.lr = copy.deepcopy(network.module).double(), lr
        self.start = self.weights()
        self.trace, self.largest = torch.zeros(2, len(self.start), dtype=torch.float64)

    def weights(self):
        return flat(self.module.parameters())

    def step(self, output, delta, clear):
        self.trace = GAMMA * LAMBDA * self.trace + flat(torch.autograd.grad(output, self.module.parameters()))
        self.largest = torch.maximum(0.99995 * self.largest, (delta * self.trace).abs())
        moved = self.weights() + self.lr * delta * self.trace / (self.largest + 1e-8)
        torch.nn.utils.vector_to_parameters(moved, self.module.parameters())
        self.trace = self.trace * (not clear)


def flat(tensors):
    return torch.cat([tensor.detach().double().reshape(-1) for tensor in tensors])


def assert_same_move(network, module, start):
    end = flat(module.parameters())
    assert (flat(network.module.parameters()) - end).norm() <= 1e-3 * (end - start).norm()


def lived(agent, count=60):
    """The transitions that the agent learned from, each with the action that it took next."""
    steps = []
    for obs, reward, next_obs, terminated, truncated in made_up_steps(count):
        obs, next_obs = np.float32([obs, next_obs])
        action = agent.act(obs)
        agent.learn(obs, action, reward, next_obs, terminated, truncated)
        obs, next_obs = torch.tensor(np.float64([obs, next_obs]))
        steps.append((obs, action, reward, next_obs, 0 if terminated else GAMMA, terminated or truncated))
    return steps


@both_engines
@pytest.mark.parametrize("algo", ["stream_q", "stream_sarsa"])
def test_action_value_agents(algo, engine, monkeypatch):
    settings = {"gamma": GAMMA, "reward_scaling": False, "sparsity": 0.2, "epsilon_end": 0.5}
    agent = make_agent(Case(algo, discrete=True), engine=engine, **settings)
    # At a time limit the next action is drawn but never taken, so it has to be overheard.
    next_actions, bootstrap = [], agent.bootstrap
    monkeypatch.setattr(agent, "bootstrap", lambda q, a: next_actions.append(a) or bootstrap(q, a))
    by_hand = TraceMaxByHand(agent.critic, 3e-4)
    steps = lived(agent)
    for index, (obs, action, reward, next_obs, discount, ended) in enumerate(steps):
        assert index == 0 or steps[index - 1][-1] or action == next_actions[index - 1]
        q, next_q = by_hand.module(obs)[action], by_hand.module(next_obs).detach()
        chosen = next_q[next_actions[index]]
        delta = reward + discount * (next_q.max() if algo == "stream_q" else chosen) - q.item()
        by_hand.step(q, delta, ended or (algo == "stream_q" and chosen < next_q.max()))
    assert_same_move(agent.critic, by_hand.module, by_hand.start)


@both_engines
def test_stream_ac(engine):
    agent = make_agent(
        Case("stream_ac", True), engine=engine, gamma=GAMMA, reward_scaling=False, sparsity=0.2
    )
    actor, critic = TraceMaxByHand(agent.actor, 1e-4), TraceMaxByHand(agent.critic, 3e-4)
    for obs, action, reward, next_obs, discount, ended in lived(agent):
        value, policy = critic.module(obs), torch.distributions.Categorical(logits=actor.module(obs))
        delta = reward + discount * critic.module(next_obs).item() - value.item()
        critic.step(value, delta, ended)
        actor.step(policy.logits[action] + 0.2 * np.sign(delta) * policy.entropy(), delta, ended)
    assert_same_move(agent.actor, actor.module, actor.start)
    assert_same_move(agent.critic, critic.module, critic.start)


@both_engines
def test_iac(engine):
    settings = {"gamma": GAMMA, "td_scaling": False, "actor_lr": 1e-3, "critic_lr": 1e-3, "entropy_coef": 0.3}
    agent = make_agent(Case("iac", True), engine=engine, beta1=0.5, **settings)
    actor, critic = (copy.deepcopy(network.module).double() for network in (agent.actor, agent.critic))
    starts = flat(actor.parameters()), flat(critic.parameters())
    optimizer = torch.optim.Adam([*actor.parameters(), *critic.parameters()], 1e-3, (0.5, 0.999))
    for obs, action, reward, next_obs, discount, _ in lived(agent):
        delta = reward + discount * critic(next_obs).item() - critic(obs)
        policy = torch.distributions.Categorical(logits=actor(obs))
        optimizer.zero_grad()
        (delta**2 - delta.item() * policy.logits[action] - 0.3 * policy.entropy()).backward()
        optimizer.step()
    assert_same_move(agent.actor, actor, starts[0])
    assert_same_move(agent.critic, critic, starts[1])
