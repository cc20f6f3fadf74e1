from itertools import product

import numpy as np
import pytest
from made_up_runs import arms_of, regime, write_run

from rlox.analysis.selection import select
from rlox.errors import RloxError


def agents(root):
    return [arm.agent for arm in arms_of(root)]


def test_an_ablation_has_eight_arms_with_the_full_agent_first(tmp_path):
    for seed, a, b, c in product(range(2), *[[False, True]] * 3):
        write_run(
            tmp_path, seed=seed, algo={"obs_norm": a, "pnorm": b, "td_scaling": c}, log={"window_steps": seed}
        )
    arms = arms_of(tmp_path)
    assert [len(arm.runs) for arm in arms] == [2] * 8
    assert arms[0].label == "env=halfcheetah | algo.obs_norm=true algo.pnorm=true algo.td_scaling=true"


def test_settings_that_follow_a_name_are_left_out_of_labels(tmp_path):
    for env, lr in [("hopper", 1), ("ant", 2)]:
        for algo in [
            {"lr": lr, "pnorm": True},
            {"lr": lr, "pnorm": False},
            {"name": "iac", "lr": 5, "pnorm": True},
        ]:
            write_run(tmp_path, env={"name": env, "id": env.title()}, algo=algo)
    assert agents(tmp_path) == ["algo=avg algo.pnorm=true", "algo=avg algo.pnorm=false", "algo=iac"] * 2


def test_length_and_code_are_never_pooled_and_always_shown(tmp_path):
    write_run(tmp_path, seed=0)
    write_run(tmp_path, seed=1, steps=30_000)
    write_run(tmp_path, seed=2, record={"code": "def456"})
    assert [arm.label for arm in arms_of(tmp_path)] == [
        "env=halfcheetah steps=20000 | code=abc123",
        "env=halfcheetah steps=20000 | code=def456",
        "env=halfcheetah steps=30000 | code=abc123",
    ]
    assert [len(arm.runs) for arm in arms_of(tmp_path, until=20_000)] == [2, 1]


def test_a_run_that_went_on_under_new_code_is_kept_apart(tmp_path):
    write_run(tmp_path, seed=0)
    write_run(tmp_path, seed=1, record={"earlier_code": ["old"]})
    assert agents(tmp_path) == ["code=abc123", "code=old+abc123"]


def test_a_repeated_seed_counts_once_and_its_finished_run_wins(tmp_path):
    write_run(tmp_path, record={"status": "interrupted", "steps": 5000}, folder="a")
    write_run(tmp_path, folder="b")
    (arm,) = arms_of(tmp_path)
    assert [run.path.name for run in arm.runs + arm.repeats] == ["b", "a"]
    assert len(arm.results) == 1


def test_a_studys_names_are_the_labels_and_are_completed_where_they_clash(tmp_path):
    write_run(tmp_path, adapt={"name": "reset", "delay": 0}, record={"arm": "fresh"})
    write_run(tmp_path, record={"arm": "keep"})
    assert agents(tmp_path) == ["keep", "fresh"]
    write_run(tmp_path, adapt={"name": "reset", "delay": 9}, record={"arm": "fresh"})
    assert agents(tmp_path) == ["keep", "fresh adapt.delay=0", "fresh adapt.delay=9"]


@pytest.mark.parametrize("seed", range(25))
def test_any_mix_of_runs_gets_one_arm_and_one_label_per_config(tmp_path, seed):
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    configs = [
        {
            "algo": {"name": pick("avg", "iac"), "lr": pick(0.1, 0.2)}
            | pick({}, {"sizes": [1, 2]}, {"sizes": None}),
            "env": pick(
                {"name": "hopper"}, {"name": "gym", "id": pick("X-v0", "Y-v0"), "kwargs": {"a": pick(1, 2)}}
            ),
            "regime": pick({"name": "stationary", "pattern": "A"}, regime(size=pick(2, 3))),
            "steps": pick(1000, 2000),
        }
        for _ in range(rng.integers(1, 14))
    ]
    for index, config in enumerate(configs):
        write_run(tmp_path, seed=index, **config)
    arms = arms_of(tmp_path)
    assert len({arm.label for arm in arms}) == len(arms) == len(set(map(repr, configs)))
    assert all(len({repr(configs[run.seed]) for run in arm.runs}) == 1 for arm in arms)


def test_conditions_are_typed_like_overrides(tmp_path):
    for lr, parts in product([0.0001, 0.01, 0.1], [["actor"], ["actor", "critic"]]):
        write_run(tmp_path, algo={"lr": lr}, adapt={"name": "reset", "parts": parts})
    arms = arms_of(tmp_path)
    chosen = select(arms, ["adapt=reset", "algo.lr=1e-4", "algo.lr=0.1", "adapt.parts=[actor, critic]"])
    assert [arm.agent for arm in chosen] == [
        f"algo.lr={lr} adapt.parts=[actor,critic]" for lr in (0.0001, 0.1)
    ]
    for condition, message in [
        ("algo.lrr=1", "mean 'algo.lr'"),
        ("algo.lr=[", "0.0001, 0.01"),
        ("x", "key=value"),
    ]:
        with pytest.raises(RloxError, match=message):
            select(arms, [condition])


def test_a_module_of_ones_own_is_no_change_of_code_until_it_is_edited(tmp_path):
    own = {"name": "rewind", "response": {"_target_": "lab.Rewind"}}
    write_run(tmp_path)
    write_run(tmp_path, adapt=own, record={"code": "with-lab"})
    assert agents(tmp_path) == ["adapt=none", "adapt=rewind"]
    write_run(tmp_path, adapt=own, record={"code": "edited"})
    assert agents(tmp_path) == [
        "adapt=none code=abc123",
        "adapt=rewind code=edited",
        "adapt=rewind code=with-lab",
    ]
