"""What every streaming agent promises."""

import gc
import pickle
import tracemalloc

import numpy as np
import pytest
import torch
from streaming_cases import (
    CASES,
    OBS_SIZE,
    both_engines,
    differences,
    every_agent,
    feed,
    leaves,
    made_up_steps,
    make_agent,
)

from rlox import Trainer
from rlox.agents.catalogue import SETTINGS_MODELS
from rlox.errors import RloxError


def make_trainer(case, *more, seed=0):
    return Trainer(case.algo, case.env(), seed, overrides=[*case.arguments(), "log.progress=false", *more])


def test_the_suite_covers_each_agent_with_each_kind_of_action():
    offered = {
        (target.split(".")[-2], kind == "discrete")
        for target, model in SETTINGS_MODELS.items()
        for kind in model.action_kinds
        if ".streaming." in target
    }
    assert {(case.algo, case.discrete) for case in CASES} == offered


@every_agent
def test_it_learns_a_toy_task_whose_answer_is_known(case):
    trainer = make_trainer(case)
    trainer.train(30_000)
    answers = [trainer.predict([cue, 0, 0]) for cue in (-1, 1)]
    assert np.ravel(answers) == pytest.approx([1, 2] if case.discrete else [-0.5, 0.5], abs=0.25)


@every_agent
def test_the_same_seed_gives_the_same_run_and_another_seed_another(case):
    agents = [make_agent(case, seed) for seed in (1, 1, 2)]
    first, again, other = (feed(agent, made_up_steps(50)) for agent in agents)
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert not differences(agents[0].get_state(), agents[1].get_state())


@every_agent
def test_a_run_that_is_resumed_from_a_file_in_mid_episode_equals_one_that_never_stopped(case, tmp_path):
    trainer = make_trainer(case)
    trainer.train(301)
    trainer.save(tmp_path / "agent.pt")
    resumed = Trainer.from_checkpoint(tmp_path / "agent.pt", case.env())
    assert trainer.train(300)["mean_reward"] == resumed.train(300)["mean_reward"]
    assert not differences(trainer.agent.get_state(), resumed.agent.get_state())


@every_agent
def test_the_engines_take_the_same_steps_and_each_others_state(case):
    steps = list(made_up_steps(40))
    fused, oracle = make_agent(case), make_agent(case, seed=5, engine="autograd")
    feed(fused, steps[:20])
    oracle.set_state(fused.get_state())
    np.testing.assert_allclose(feed(fused, steps[20:]), feed(oracle, steps[20:]), rtol=2e-3, atol=2e-3)


@every_agent
def test_it_stores_no_transitions_and_its_memory_is_flat(case):
    agent = make_agent(case)
    steps = list(made_up_steps(3000))
    feed(agent, steps[:200])
    size = len(pickle.dumps(leaves(agent.get_state())))
    tracemalloc.start()
    feed(agent, steps[200:600])
    gc.collect(0)
    early = tracemalloc.get_traced_memory()[0]
    feed(agent, steps[600:])
    gc.collect(0)
    late = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    # One block of noise comes and goes. A pointer and a float kept for each step would be twice this.
    assert late - early < 38_000
    state = leaves(agent.get_state())
    assert len(pickle.dumps(state)) < size + 200
    last_seen = agent.obs_stats.normalise(steps[-1][2])
    assert not any(np.isin(last_seen, leaf).any() for leaf in state.values() if isinstance(leaf, np.ndarray))


@every_agent
@both_engines
def test_looking_at_the_policy_between_steps_changes_nothing(case, engine):
    watched, left_alone = make_agent(case, engine=engine), make_agent(case, engine=engine)
    rng = np.random.default_rng(0)
    for step in made_up_steps(9):
        obs = rng.standard_normal(OBS_SIZE, np.float32)
        watched.choose(obs, None)
        watched.choose(obs, rng)
        watched.policy_distribution(obs)
        if case.algo == "avg":
            watched.estimator_variances(obs, rng, 2)
        assert np.array_equal(feed(watched, [step]), feed(left_alone, [step]))
    assert not differences(watched.get_state(), left_alone.get_state())


@every_agent
def test_its_actions_follow_the_distribution_that_it_reports(case):
    agent, rng = make_agent(case), np.random.default_rng(0)
    feed(agent, made_up_steps(54))
    obs = np.float32([0.5, -1, 0.2])
    distribution, mode = agent.policy_distribution(obs), agent.choose(obs, None)
    for draw in (lambda: agent.choose(obs, rng), lambda: agent.act(obs)):
        actions = np.array([np.copy(draw()) for _ in range(3000)])
        if case.discrete:
            assert np.bincount(actions) / len(actions) == pytest.approx(distribution[0], abs=0.03)
            assert mode == distribution[0].argmax()
        else:
            unsquash = np.asarray if case.algo == "stream_ac" else np.arctanh
            mean, std = distribution
            quartiles = (unsquash(np.quantile(actions, [0.1587, 0.5, 0.8413], axis=0)) - mean) / std
            assert quartiles.T.ravel() == pytest.approx([-1, 0, 1] * 2, abs=0.1)
            assert unsquash(mode) == pytest.approx(mean, abs=1e-4)


@every_agent
@both_engines
def test_a_critics_diagnostics_describe_the_step_that_it_learned(case, engine):
    agent = make_agent(case, engine=engine)
    feed(agent, made_up_steps(10))
    obs, next_obs = np.float32([[0.5, -1, 0.2], [1, 1, -2]])
    action = agent.act(obs)
    expected = {}
    for name, network in agent.networks.items():
        module = network.module
        reads_action = module.linears[0].in_features > OBS_SIZE
        x = torch.from_numpy(np.concatenate([obs, action]) if reads_action else obs)
        output = module(x)
        gradients = torch.autograd.grad(output[action if len(output) == 3 else 0], module.parameters())
        norm = torch.nn.utils.get_total_norm(gradients).item()
        expected[name] = torch.cat(module.hidden_activations(x)).detach(), norm
    agent.learn(obs, action, 1.0, next_obs, False, False)
    for name, (hidden, norm) in expected.items():
        network = agent.networks[name]
        np.testing.assert_allclose(np.concatenate(network.hidden_activations()), hidden, atol=2e-5)
        assert name == "actor" or network.gradient_norm() == pytest.approx(norm, rel=1e-3)


@every_agent
def test_it_declares_the_parts_that_apply_to_it(case):
    agent = make_agent(case)
    expected = {"obs_stats", "td_scale", "critic", "critic_head", "critic_optimizer"}
    expected |= {"actor", "actor_head", "actor_optimizer"} if "actor" in agent.networks else {"exploration"}
    expected |= set() if case.algo.startswith("stream_") else {"weight_scale"}
    expected |= {"temperature"} if case.algo == "sac1" else set()
    assert set(agent.parts) == expected
    covered = {
        id(tensor) for name in ("actor", "critic") if name in expected for tensor in agent.parts[name].tensors
    }
    assert covered == set(map(id, agent.parameters()))
    assert len(agent.first_layers()) == len(list(agent.children()))


@every_agent
def test_each_changeable_setting_acts_as_if_the_agent_had_been_built_with_it(case):
    usual = make_agent(case)
    usual_record = feed(usual, made_up_steps(150))
    for key in sorted(usual.settings.changeable):
        value = getattr(usual.settings, key)
        changed = make_agent(case)
        if value is None:
            with pytest.raises(RloxError, match=f"does not use {key}"):
                changed.configure(**{key: 1})
            continue
        other = {"likelihood": "reparameterised", "reparameterised": "likelihood", 0: 0.5}
        value = other.get(value) or value / 1000
        changed.configure(**{key: value})
        restored = make_agent(case)
        restored.set_state(changed.get_state())
        records = [
            feed(agent, made_up_steps(150)) for agent in (changed, restored, make_agent(case, **{key: value}))
        ]
        assert np.array_equal(records[0], records[1]) and np.array_equal(records[0], records[2]), key
        assert not np.array_equal(records[0], usual_record), key
    with pytest.raises(RloxError, match="hidden"):
        usual.configure(hidden=[8])
