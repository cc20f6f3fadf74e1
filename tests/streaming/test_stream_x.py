"""Stream-X's initialisation, scaling, schedule and settings."""

import numpy as np
import pytest
from streaming_cases import Case, feed, made_up_steps, make_agent

from rlox import Trainer
from rlox.agents.streaming.settings import StreamACSettings
from rlox.errors import RloxError
from rlox.nn.sparse import spread_sparsity
from rlox.stats.reward_scale import RewardScale


def blocks(agent):
    networks = agent.networks.items()
    return [
        block.numpy()
        for name, each in networks
        for block in each.module.weight_blocks(agent.head_count(name))
    ]


@pytest.mark.parametrize("seed", range(10))
def test_spread_sparsity_meets_the_total_with_densities_in_proportion_or_capped(seed):
    rng = np.random.default_rng(seed)
    shapes, sparsity = rng.choice([1, 3, 17, 128, 256], (7, 2)), [0, 0.5, 0.95][seed % 3]
    densities, sizes = 1 - np.array(spread_sparsity(shapes, sparsity)), shapes.prod(axis=1)
    assert densities @ sizes == pytest.approx((1 - sparsity) * sizes.sum())
    shares = shapes.sum(axis=1) / sizes
    assert densities == pytest.approx(np.minimum(1, shares * (densities / shares).max()))


def test_the_default_spreads_95_percent_zeros_over_actor_and_critic():
    weights = blocks(make_agent(Case("stream_ac"), hidden=[128, 128]))
    # Of 34,176 weights 1,708.8 stay. The critic's head is dense, and the rest share 1,580.8 as 1.529 * (in + out).
    assert [set(np.count_nonzero(block, axis=1)) for block in weights] == [
        {1},
        {3},
        {99},
        {99},
        {1},
        {3},
        {128},
    ]
    for block in weights:
        assert 0.9 < np.abs(block).max() * block.shape[1] ** 0.5 <= 1


@pytest.mark.parametrize(("width", "kept"), [(130, 13), (128, 12), (8, 1)])
def test_obgd_zeroes_nine_tenths_of_each_row_but_never_cuts_a_layer_off(width, kept):
    agent = make_agent(Case("stream_q", True, "algo.optimizer=obgd"), hidden=[width, width])
    assert [set(np.count_nonzero(block, axis=1)) for block in blocks(agent)] == [{0}, {kept}, {kept}]
    feed(agent, made_up_steps(5))
    assert blocks(agent)[0].any()


def test_the_reward_scale_is_the_sample_spread_of_the_discounted_trace():
    scale, trace, traces = RewardScale(), 0, []
    for _, reward, _, terminated, truncated in made_up_steps(60):
        traces.append(trace := 0.9 * trace + reward)
        variance = np.var(traces, ddof=1) if len(traces) > 1 else 1
        assert scale.push(reward, 0.9, terminated or truncated) == pytest.approx((variance + 1e-8) ** 0.5)
        trace *= not (terminated or truncated)


@pytest.mark.parametrize("case", [Case("stream_ac"), Case("stream_rac"), Case("stream_q", True)], ids=str)
def test_an_agent_learns_from_scaled_rewards_and_reports_in_the_tasks_units(case):
    scale, steps = RewardScale(), list(made_up_steps(40))
    sigmas = np.array([scale.push(reward, 0.99, any(ends)) for _, reward, _, *ends in steps])
    scaled_steps = [
        (obs, reward / sigma, *rest) for (obs, reward, *rest), sigma in zip(steps, sigmas, strict=True)
    ]
    scaling, plain = feed(make_agent(case), steps), feed(make_agent(case, reward_scaling=False), scaled_steps)
    td_error = 1 if case.discrete else 2
    assert np.array_equal(scaling[:, :td_error], plain[:, :td_error])
    assert scaling[:, td_error] == pytest.approx(sigmas * plain[:, td_error])


def test_epsilon_falls_over_a_fifth_of_the_first_launch_and_extending_leaves_it():
    trainer = Trainer("stream_q", "cartpole", config={"hidden": [16]}, log={"progress": False})
    trainer.train(1000)
    trainer.train(1000)
    assert trainer.config["algo"]["schedule_steps"] == 1000
    for steps, epsilon in [(0, 1), (100, 0.505), (200, 0.01), (2000, 0.01)]:
        trainer.agent.parts["exploration"].set_state(steps)
        assert trainer.agent.epsilon() == pytest.approx(epsilon)


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        (Case("stream_ac"), {"actor_lr": 1e-4, "critic_lr": 2e-4, "entropy_coef": 0.01}),
        (Case("stream_ac", True), {"actor_lr": 1e-4, "critic_lr": 3e-4, "entropy_coef": 0.2}),
        (
            Case("stream_ac", True, "algo.critic_lr=0 algo.entropy_coef=0"),
            {"critic_lr": 0, "entropy_coef": 0},
        ),
        (Case("stream_ac", True, "algo.optimizer=obgd"), {"critic_lr": 1, "actor_kappa": 3, "sparsity": 0.9}),
        (Case("stream_ac", False, "algo.optimizer=intentional"), {"critic_lr": None, "actor_eta": 0.05}),
        (Case("stream_sarsa", True, "algo.optimizer=intentional"), {"critic_eta": 0.5, "sparsity": 0.9}),
    ],
    ids=str,
)
def test_defaults_follow_the_optimiser_and_the_kind_of_actions(case, expected):
    assert make_agent(case).settings.model_dump(include=set(expected)) == expected


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("algo.optimizer=adam", "algo.optimizer='adam'.*'trace_max'"),
        ("algo.optimizer=intentional algo.actor_lr=1e-3", "does not use actor_lr. It takes actor_eta"),
        ("algo.actor_lr=null", "needs a value for actor_lr"),
        ("algo.optimizer=obgd algo.critic_lr=null", "needs a value for critic_lr"),
        ("algo.sparsity=1", "algo.sparsity=1"),
    ],
)
def test_settings_that_could_not_act_are_refused(overrides, message):
    with pytest.raises(RloxError, match=message):
        make_agent(Case("stream_ac", overrides=overrides))


def test_a_subclass_may_have_its_own_settings_for_the_actor():
    class OwnSettings(StreamACSettings):
        actor_dropout: float

    values = make_agent(Case("stream_ac")).settings.model_dump()
    assert OwnSettings.checked(values | {"actor_dropout": 0.1}).actor_dropout == 0.1
