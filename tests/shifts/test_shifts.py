"""Each shift against an unshifted twin."""

from pathlib import Path

import gymnasium as gym
import mujoco
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from run_helpers import rows, same, small
from toy_envs import Counting

from rlox import RloxError, with_regime
from rlox.envs.make import make_env
from rlox.envs.physics import Physics
from rlox.regimes.settings import SHIFTS

CHEETAH, FIRST = "HalfCheetah-v5", 40
ACTIONS = np.random.default_rng(0).uniform(-1, 1, (80, 6)).astype(np.float32)


def shifted(regime, env_id=CHEETAH, **settings):
    return with_regime(make_env(env_id, {}), regime, **{"first": FIRST} | settings)


def roll(env, actions=ACTIONS):
    """A row per step: the observation, then the reward."""
    env.reset(seed=0)
    return np.array([np.append(*env.step(action)[:2]) for action in actions])


@pytest.fixture(scope="module")
def twin():
    return roll(make_env(CHEETAH, {}))


@pytest.fixture(scope="module")
def spread():
    env = make_env(CHEETAH, {})
    actions = np.random.default_rng(1).uniform(-1, 1, (10, 1000, 6))
    return np.concatenate([roll(env, episode) for episode in actions])[:, :-1].std(axis=0)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("regime", SHIFTS)
def test_a_shift_comes_at_its_exact_step_and_passes_check_env(regime, twin):
    steps = roll(shifted(regime))
    assert np.array_equal(steps[:FIRST], twin[:FIRST])
    # Friction waits for a foot to touch the ground.
    soon = FIRST + (10 if regime == "friction" else 0)
    assert not np.array_equal(steps[soon], twin[soon])
    check_env(shifted(regime, pattern="B"), skip_render_check=True)


def test_sensor_shifts(twin, spread):
    before = twin[FIRST:, :-1]
    offset = roll(shifted("sensor_offset"))[FIRST:, :-1] - before
    assert np.ptp(offset, axis=0).max() < 1e-12
    # The torso's height and angle depend on how often the cheetah has flipped.
    np.testing.assert_allclose(offset[0, 2:], 2 * spread[2:], rtol=0.15)
    noise = (roll(shifted("sensor_noise"))[FIRST:, :-1] - before) / (offset / 2)
    assert [noise.mean(), noise.std()] == pytest.approx([0, 0.5], abs=0.05)
    gain = np.where(np.isin(np.arange(18), [1, 4]), 3, 1)
    assert np.array_equal(roll(shifted("sensor_gain", targets=[1, 4]))[FIRST:], twin[FIRST:] * gain)


@pytest.mark.parametrize(
    ("regime", "targets", "gains"),
    [
        ("actuator_flip", None, [-1, -1, 1, 1, 1, 1]),
        ("actuator_flip", ["fthigh", 5], [1, 1, 1, -1, 1, -1]),
        ("actuator_gain", None, [0.5] * 6),
        ("actuator_dead", None, [0, 1, 1, 1, 1, 1]),
    ],
)
def test_actuator_shifts(regime, targets, gains):
    by_hand = np.concatenate([ACTIONS[:FIRST], ACTIONS[FIRST:] * np.float32(gains)])
    assert np.array_equal(roll(shifted(regime, targets=targets)), roll(make_env(CHEETAH, {}), by_hand))


def test_a_flip_mirrors_a_lopsided_box():
    env = with_regime(Counting(), "actuator_flip", pattern="B")
    env.reset()
    env.step(np.full((2, 3), 2.5))
    assert env.unwrapped.last_action.tolist() == [[5.5, 5.5, 2.5], [2.5, 2.5, 2.5]]


def test_reward_shifts(twin):
    assert np.array_equal(roll(shifted("reward_scale"))[FIRST:, -1], 10 * twin[FIRST:, -1])
    cost = 0.1 * np.square(ACTIONS[FIRST:]).sum(axis=1)
    np.testing.assert_allclose(
        roll(shifted("reverse"))[FIRST:, -1] + cost, -(twin[FIRST:, -1] + cost), atol=1e-6
    )


def test_logged_returns_leave_a_reward_scale_out():
    regime = {"name": "reward_scale", "first": 4}
    small(Counting, regime=regime, run_dir="run").train(9)
    assert [(row["return"], row["regime"]) for row in rows("run/episodes.csv")] == [
        ("3.0", "A"),
        *[("3.0", "B")] * 2,
    ]
    assert [(row["step"], row["regime"], row["reward_per_step"]) for row in rows("run/metrics.csv")] == [
        ("4", "A", "1"),
        ("9", "B", "1"),
    ]


def compiled_with(old, new):
    text = Path(make_env(CHEETAH, {}).unwrapped.fullpath).read_text()
    assert old in text
    Path("model.xml").write_text(text.replace(old, new))
    return make_env(CHEETAH, {"xml_file": str(Path("model.xml").absolute())})


@pytest.mark.parametrize(
    ("regime", "old", "new"),
    [
        ("mass", 'settotalmass="14"', 'settotalmass="28"'),
        ("gravity", 'gravity="0 0 -9.81"', 'gravity="0 0 -19.62"'),
        ("friction", 'friction=".4 .1 .1"', 'friction="1.2 .1 .1"'),
    ],
)
def test_a_dynamics_shift_matches_a_model_compiled_that_way(regime, old, new):
    np.testing.assert_allclose(
        roll(shifted(regime, pattern="B"))[:30], roll(compiled_with(old, new))[:30], atol=1e-6
    )


def test_wind_is_a_force_in_proportion_to_the_weight():
    pushed = make_env(CHEETAH, {})
    pushed.reset(seed=0)
    pushed.unwrapped.data.xfrc_applied[:, 0] = -0.2 * 9.81 * pushed.unwrapped.model.body_mass
    expected = [pushed.step(action)[0] for action in ACTIONS[:20]]
    np.testing.assert_allclose(roll(shifted("wind", pattern="B"))[:20, :-1], expected, atol=1e-6)


@pytest.mark.parametrize("ramp", [0, 10])
def test_the_robot_does_not_jump(ramp, twin):
    steps = roll(shifted("mass", size=1 + 1e-9, ramp=ramp))
    np.testing.assert_allclose(steps[: FIRST + 10], twin[: FIRST + 10], atol=1e-5)


@pytest.mark.parametrize("ramp", [0, 7])
def test_regimes_never_compound_and_a_returns_exactly(ramp):
    regimes = {
        "B": ["mass", "friction", "wind", "gravity"],
        "C": [{"shift": "mass", "size": 3, "targets": ["torso"]}],
    }
    env = shifted(None, regimes=regimes, pattern="ABCBA", first=10, every=10, ramp=ramp)
    physics, seen = Physics.find(env), []
    env.reset(seed=0)
    for action in ACTIONS[:50]:
        env.step(action)
        seen.append(physics.model_values())
    nominal = Physics.find(make_env(CHEETAH, {})).model_values()
    assert same(seen[49], nominal)
    assert same(seen[19], seen[39])
    assert seen[19]["opt.gravity"] == pytest.approx([-0.2 * 9.81, 0, -2 * 9.81])
    assert (seen[29]["body_mass"][1:] / nominal["body_mass"][1:]).tolist() == [3, 1, 1, 1, 1, 1, 1]
    if ramp:
        assert [values["body_mass"].sum() for values in seen[10:17]] == pytest.approx(np.arange(16, 29, 2))


def test_a_ramp_blends_what_the_agent_sees(twin):
    ratios = roll(shifted("sensor_gain", ramp=4))[FIRST - 1 : FIRST + 5, 0] / twin[FIRST - 1 : FIRST + 5, 0]
    assert ratios == pytest.approx([1, 1.5, 2, 2.5, 3, 3])


@pytest.mark.parametrize(
    ("env_id", "name", "by_hand"),
    [
        ("CartPole-v1", "masspole", {"masspole": 0.2, "total_mass": 1.2, "polemass_length": 0.1}),
        ("Acrobot-v1", "LINK_MASS_2", {"LINK_MASS_2": 2.0}),
    ],
)
def test_named_attributes_shift_classic_control(env_id, name, by_hand):
    edited, actions = gym.make(env_id), [0, 1] * 4
    vars(edited.unwrapped).update(by_hand)
    env = shifted("mass", env_id, targets=[name], pattern="BA", first=8)
    assert np.array_equal(roll(env, actions), roll(edited, actions))
    env.step(0)
    assert np.array_equal(roll(env, actions), roll(gym.make(env_id), actions))


def test_dm_controls_dict_observations_and_model_shift_too():
    env = shifted(
        None,
        "dm_control/reacher-hard-v0",
        regimes={"B": ["sensor_gain"], "C": ["mass"]},
        pattern="BC",
        first=1,
    )
    plain = make_env("dm_control/reacher-hard-v0", {})
    assert env.reset(seed=0)[0]["position"] == pytest.approx(3 * plain.reset(seed=0)[0]["position"])
    for _ in range(2):
        env.step(np.zeros(2))
    masses = (mujoco.mj_getTotalmass(Physics.find(each).model) for each in (env, plain))
    assert next(masses) == 2 * next(masses)


@pytest.mark.parametrize(
    ("env_id", "regime", "settings", "message"),
    [
        ("CartPole-v1", "mass", {}, "Choices: .*masscart, masspole"),
        ("CartPole-v1", "mass", {"targets": ["masspol"]}, "Did you mean 'masspole'"),
        ("CartPole-v1", "actuator_flip", {}, "continuous actions"),
        ("FrozenLake-v1", "sensor_gain", {}, "made of floats"),
        ("Pendulum-v1", "reverse", {}, "forward speed"),
        (CHEETAH, "mass", {"targets": ["tail"]}, "Choices: world, torso"),
        (CHEETAH, "mass", {"targets": ["world"]}, "would not change"),
        (CHEETAH, "actuator_flip", {"size": 7}, "Choices: 0 to 6"),
        (CHEETAH, "actuator_dead", {"size": 0.5}, "counts actuators"),
        (CHEETAH, "sensor_offset", {"targets": [17]}, "Choices: 0 to 16"),
        (CHEETAH, "friction", {"targets": ["world"], "size": 0.5}, "larger friction"),
        (CHEETAH, "gravity", {"targets": ["torso"]}, "takes no targets"),
        ("Reacher-v5", "gravity", {}, "would not change"),
        ("InvertedPendulum-v5", "friction", {}, "No contact"),
    ],
)
def test_a_shift_that_cannot_act_is_refused(env_id, regime, settings, message):
    with pytest.raises(RloxError, match=message):
        shifted(regime, env_id, **settings)
