"""Every streaming agent under shifts, responses, probes and forks."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch
from streaming_cases import Case, differences, every_agent, leaves

from rlox import Trainer
from rlox.config.compose import compose, resolve
from rlox.config.schema import RunConfig
from rlox.run.experiment import Experiment

TO_B, BACK_TO_A, END = 43, 86, 101


def arguments(case):
    shifts = f"regime=sensor_gain regime.pattern=ABA regime.first={TO_B} regime.every={BACK_TO_A - TO_B}"
    # Short episodes, so that some end in each phase.
    return [*case.arguments(), *shifts.split(), "+env.kwargs.max_episode_steps=15", "log.progress=false"]


def task(case):
    return "cartpole" if case.discrete else "pendulum"


@cache
def composed(case):
    return resolve(compose([f"algo={case.algo}", f"env={task(case)}", *arguments(case)]))


@cache
def response_defaults(name):
    return resolve(compose([f"adapt={name}"]))["adapt"]


def make_experiment(case, response="none", **settings):
    values = composed(case) | {"adapt": response_defaults(response) | settings}
    experiment = Experiment(RunConfig.from_values(values))
    experiment.fix_schedule(1000)
    return experiment


def advance(experiment, step):
    while experiment.step < step:
        experiment.advance(step, [])
    return experiment


def around_response(experiment, step, read):
    """What `read` gives before and after the response at `step`, with no learning between the two."""
    agent, after = advance(experiment, step).agent, []
    before, act = read(), agent.act
    agent.act = lambda obs: after.append(read()) or act(obs)
    advance(experiment, step + 1)
    del agent.act
    return before, after[0]


def is_same(name, state, other):
    if name == "weight_scale":
        return np.allclose(state, other, rtol=1e-6, atol=0)
    return not differences(state, other)


def assert_end_alike(experiment, twin):
    states = [advance(each, END + 20).get_state() for each in (experiment, twin)]
    assert differences(*states) == []


def assert_resumes_exactly(experiment, twin):
    twin.set_state(experiment.get_state())
    assert_end_alike(experiment, twin)


@every_agent
def test_reset_takes_each_part_to_its_start_and_leaves_the_unrelated_ones(case):
    for name in make_experiment(case).agent.parts:
        experiment, twin = (make_experiment(case, "reset", parts=[name]) for _ in range(2))
        parts = experiment.agent.parts

        def read(parts=parts):
            return {key: part.get_state() for key, part in parts.items()}

        start = read()
        before, after = around_response(experiment, TO_B, read)
        assert not is_same(name, before[name], start[name]) and is_same(name, after[name], start[name]), name
        if name in ("actor", "critic"):
            assert not differences(after[f"{name}_optimizer"], start[f"{name}_optimizer"])
        related = ("actor", "critic") if name == "weight_scale" else (name.split("_")[0], "weight_scale")
        assert not [
            key
            for key in parts
            if not key.startswith((name, *related)) and differences(before[key], after[key])
        ]
        assert_resumes_exactly(experiment, twin)


@every_agent
def test_freeze_holds_each_part_while_the_rest_learns_and_then_lets_it_go(case):
    for name in make_experiment(case).agent.parts:
        settings = {"parts": [name], "trigger": "at", "at": [TO_B], "duration": END - TO_B}
        experiment, twin = (make_experiment(case, "freeze", **settings) for _ in range(2))
        agent = advance(experiment, TO_B).agent

        def read(part=agent.parts[name]):
            # A frozen optimiser's traces go on.
            return [leaf for key, leaf in leaves(part.get_state()).items() if "traces" not in key]

        held, weights = read(), agent.get_state()["module"]
        twin.set_state(advance(experiment, BACK_TO_A).get_state())
        assert is_same(name, around_response(experiment, END, read)[1], held), name
        assert differences(agent.get_state()["module"], weights) or list(agent.networks) == [name]
        assert_end_alike(experiment, twin)
        assert not is_same(name, read(), held), name


@every_agent
def test_memory_brings_each_part_back_with_its_regime(case):
    for name in make_experiment(case).agent.parts:
        experiment, twin = (make_experiment(case, "memory", parts=[name]) for _ in range(2))
        read = experiment.agent.parts[name].get_state
        left, _ = around_response(experiment, TO_B, read)
        twin.set_state(experiment.get_state())
        before, after = around_response(experiment, BACK_TO_A, read)
        assert not is_same(name, before, left) and is_same(name, after, left), name
        assert_end_alike(experiment, twin)


@every_agent
def test_the_other_responses_change_the_run_and_resume_exactly(case):
    usual = advance(make_experiment(case), END + 20).agent.get_state()["module"]
    for response, settings in {
        "recount": {"parts": ["td_scale"], "count": 3},
        "ema": {"parts": ["td_scale"], "half_life": 5},
        "shrink": {"parts": ["critic"]},
        "swap": {"duration": 20, "compensate": True},
        "set": {"settings": {"gamma": 0.5}},
    }.items():
        experiment, twin = (make_experiment(case, response, **settings) for _ in range(2))
        assert_resumes_exactly(advance(experiment, TO_B + 5), twin)
        assert differences(experiment.agent.get_state()["module"], usual), response


@pytest.mark.parametrize("parts", [["critic"], ["critic_head"], ["critic_head", "critic"]], ids=str)
def test_shrink_gives_a_target_the_noise_of_its_critic(parts):
    experiment = make_experiment(Case("sac1"), "shrink", parts=parts, factor=0.5, noise=1)
    agent = experiment.agent

    def read():
        return np.array([each.weights["layers.2.weight"].tolist() for each in networks])

    networks = [*agent.critics, *agent.targets]
    before, after = around_response(experiment, TO_B, read)
    first, second, *of_targets = after - 0.5 * before
    np.testing.assert_allclose(of_targets, [first, second], atol=1e-6)
    assert np.std(first - second) > 0.1


@every_agent
def test_an_inexact_resume_leaves_the_agent_as_a_time_limit_would(case):
    cut, timed_out = make_experiment(case), make_experiment(case)
    advance(cut, 4)
    advance(timed_out, 3)
    step = timed_out.task.step
    timed_out.task.step = lambda action: (*step(action)[:4], True)
    advance(timed_out, 4)

    resumed = make_experiment(case)
    restore = resumed.task.set_state
    resumed.task.set_state = lambda state: not restore(state)
    resumed.set_state(cut.get_state())
    _, state = around_response(resumed, 4, resumed.agent.get_state)
    # The two have counted different first observations, and the test has replaced one's `act`.
    found = differences(state, timed_out.agent.get_state())
    assert [key for key in found if not key.startswith(("/parts/obs_stats", "/attributes/act/"))] == []


@every_agent
def test_a_compensated_swap_and_a_reset_weight_scale_leave_every_network_the_same_function(case):
    raw_obs = np.float64([0.3, -0.2, 0.1, 0.2])
    experiments = {TO_B + 20: make_experiment(case, "swap", duration=20, compensate=True)}
    if "weight_scale" in experiments[TO_B + 20].agent.parts:
        experiments[TO_B] = make_experiment(case, "reset", parts=["weight_scale"])
    for step, experiment in experiments.items():

        def read(agent=experiment.agent):
            x = torch.tensor([*agent.obs_stats.normalise(raw_obs[: agent.obs_size]), 0.5])
            outputs = [module(x[: module.linears[0].in_features]) for module in agent.children()]
            return torch.cat(outputs).detach(), agent.get_state()["module"]

        (before, old_weights), (after, new_weights) = around_response(experiment, step, read)
        assert differences(old_weights, new_weights)
        np.testing.assert_allclose(after, before, atol=1e-4)


@every_agent
def test_a_probed_run_that_forks_from_a_trunk_equals_a_plain_one_from_step_0(case, tmp_path):
    probes = "kl,rank,gradient_variance" if case.algo == "avg" else "kl,rank"
    common = [*arguments(case), "wandb.mode=disabled", "log.window_steps=50", "log.probe_steps=50"]
    probed, reset = [*common, f"log.probes=[{probes}]"], ["adapt=reset", "adapt.parts=[critic]"]
    cache_dir = str(tmp_path / "cache")
    trainers = [
        Trainer(case.algo, task(case), run_dir=tmp_path / "first", cache_dir=cache_dir, overrides=probed),
        Trainer(
            case.algo, task(case), run_dir=tmp_path / "fork", cache_dir=cache_dir, overrides=probed + reset
        ),
        Trainer(case.algo, task(case), overrides=common + reset),
    ]
    for trainer in trainers:
        trainer.train(150)
    assert json.loads((tmp_path / "fork/run.json").read_text())["trunk"]
    assert not differences(trainers[1].agent.get_state(), trainers[2].agent.get_state())
    metrics = pd.read_csv(tmp_path / "fork/metrics.csv")
    assert metrics["policy_kl"].max() > 0 and metrics["critic_effective_rank"].max() > 1
