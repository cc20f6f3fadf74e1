import pickle
from pathlib import Path

import numpy as np
import pytest
import yaml
from gymnasium.spaces import Box, Discrete

from rlox import Callback, RloxError, Trainer
from rlox.adapt.detector import Detector
from rlox.adapt.detector_model import StepModel
from rlox.adapt.detector_settings import DetectorSettings
from rlox.state import is_plain
from scripts.detector_tapes import TRUNK, Case, replay, tapes_of

DEFAULTS = yaml.safe_load((Path(__file__).parents[1] / "conf/detector/default.yaml").read_text())
JOINTS, EPISODE, CHANGE = 4, 400, 6130
ACTIONS = Box(-1, 1, (JOINTS,), np.float32)


def make_detector(tape, space=ACTIONS, **changes):
    return Detector(tape[0].shape[1], space, 0, DetectorSettings(**DEFAULTS | changes))


def alarms_of(tape, space=ACTIONS, **changes):
    return replay(make_detector(tape, space, **changes), tape)


def springs(steps, seed=0, policy=None, discrete=False, until=np.inf, **change):
    """Damped springs, which are changed after the step CHANGE and up to the step `until`."""
    rng, rows = np.random.default_rng(seed), []
    nominal = {"gain": 1, "offset": 0, "pay": 1}
    for step in range(steps):
        world = nominal | change if CHANGE <= step < until else nominal
        if step % EPISODE == 0:
            position, speed = rng.uniform(-0.1, 0.1, (2, JOINTS))
            obs = np.concatenate([position, speed]) + world["offset"]
        if discrete:
            action = int(rng.integers(2 * JOINTS))
            force = np.eye(JOINTS)[action // 2] * (-1) ** action
        else:
            action = (policy(step, obs, rng) if policy else rng.normal(0, 0.6, JOINTS)).astype(np.float32)
            force = action.clip(-1, 1)
        speed = (
            0.8 * speed
            - 0.1 * (position + np.tanh(position))
            + 0.3 * world["gain"] * force
            + rng.normal(0, 0.02, JOINTS)
        )
        position = position + 0.2 * speed
        next_obs = np.concatenate([position, speed]) + world["offset"]
        rows.append((obs, action, world["pay"] * (speed[0] - 0.1 * force @ force), next_obs))
        obs = next_obs
    return [np.array(column) for column in zip(*rows, strict=True)]


def with_entries(tape, values):
    """`values` has a row for each observation, and one more for the last `next_obs`."""
    obs, action, reward, next_obs = tape
    return [np.hstack([obs, values[:-1]]), action, reward, np.hstack([next_obs, values[1:]])]


def assert_one_alarm(alarms, words=""):
    ((step, detail),) = alarms
    assert CHANGE < step <= CHANGE + 1000
    assert words in detail


CHANGES = {
    "offset": ({"offset": 0.7}, "large errors in obs["),
    "flip": ({"gain": np.array([1, 1, -1, 1])}, "obs[2]"),
    "weaker": ({"gain": 0.85}, "weaker effect"),
    "stronger": ({"gain": 1.15}, "stronger effect"),
    "reward_scale": ({"pay": 10}, "large errors in reward"),
    "reverse": ({"pay": -1}, "reward"),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_raises_one_alarm_and_so_does_the_way_back(name):
    change, words = CHANGES[name]
    there, (back, _) = alarms_of(springs(18_000, until=13_000, **change))
    assert_one_alarm([there], words)
    assert 13_000 < back <= 14_000


@pytest.mark.parametrize("seed", range(3))
def test_a_new_policy_is_no_new_world(seed):
    draw = np.random.default_rng(seed)
    feedback, bias = draw.normal(0, 0.3, (10, JOINTS, 2 * JOINTS)), draw.normal(0, 0.4, (10, JOINTS))
    noise = draw.choice([0.01, 0.1, 1], 10)

    def policy(step, obs, rng):
        phase = step // 3500
        return feedback[phase] @ np.tanh(obs) + bias[phase] + noise[phase] * rng.normal(size=JOINTS)

    assert alarms_of(springs(35_000, seed, policy)) == []


@pytest.mark.parametrize("name", ["offset", "weaker", "reward_scale"])
def test_units_make_no_difference(name):
    obs, action, reward, next_obs = tape = springs(8000, **CHANGES[name][0])
    unit = np.array([1e-9, 1e9, -3, 1, 1e-3, 1e40, 1e-40, 7])
    zero = unit * [0, 1e6, 5, -1e6, 0, 0, 1, 1e3]
    assert_one_alarm(alarms_of(tape))
    assert alarms_of([obs * unit + zero, action, reward * 1e-7, next_obs * unit + zero]) == alarms_of(tape)


def bursts(rng, steps):
    """Quiet sensors, each of which is a thousand times as loud for most of one late episode."""
    loud = np.abs(np.arange(steps)[:, None] - [3800, 4600, 5400]) < 190
    return rng.normal(size=(steps, 3)) * np.where(loud, 1000, 1)


ODD_ENTRIES = {
    "constant": lambda rng, steps: np.tile([0, 1, 1e6, -0.1], (steps, 1)),
    "around_1e6": lambda rng, steps: 1e6 + rng.normal(size=(steps, 3)) * [1, 1e-3, 1e-10],
    "one_hot": lambda rng, steps: np.eye(12)[rng.integers(12, size=steps)],
    "new_rooms": lambda rng, steps: np.eye(20)[np.arange(steps) // 1100],
    "sparse": lambda rng, steps: rng.exponential(100, (steps, 6)) * (rng.random((steps, 6)) < 0.002),
    "heavy_tailed": lambda rng, steps: rng.standard_cauchy((steps, 6)),
    "bursts": bursts,
    "wakes_late": lambda rng, steps: rng.normal(size=(steps, 2)) * (np.arange(steps) > 4000)[:, None],
    "clock": lambda rng, steps: np.arange(steps, dtype=float)[:, None],
    "repeated": lambda rng, steps: np.repeat(rng.normal(size=(steps, 1)), 5, axis=1),
}


@pytest.mark.parametrize("name", ODD_ENTRIES)
def test_odd_entries_neither_raise_an_alarm_nor_hide_a_change(name):
    values = ODD_ENTRIES[name](np.random.default_rng(1), 20_001)
    assert alarms_of(with_entries(springs(20_000), values)) == []
    assert_one_alarm(alarms_of(with_entries(springs(8000, pay=10), values[:8001])), "reward")


def test_a_sparse_reward_that_the_agent_learns_to_get_raises_no_alarm():
    obs, action, _, next_obs = springs(25_000)
    steps = np.arange(25_000)
    reward = (steps % 700 == 0) | ((steps > 5000) & (steps < 22_000))
    assert alarms_of([obs, action, reward.astype(float), next_obs]) == []


def test_a_constant_reward_that_changes_raises_an_alarm():
    obs, action, _, next_obs = springs(8000)
    assert_one_alarm(alarms_of([obs, action, np.where(np.arange(8000) < CHANGE, 1, 0.5), next_obs]), "reward")


@pytest.mark.parametrize("size", [1e8, 1e200])
@pytest.mark.filterwarnings("error")
def test_a_glitch_neither_raises_an_alarm_nor_blinds_it(size):
    tape = springs(8000, offset=0.7)
    tape[3][2500] = tape[0][2501] = size
    assert_one_alarm(alarms_of(tape))


@pytest.mark.filterwarnings("error")
def test_a_world_in_which_nothing_happens():
    nothing = np.zeros((5000, 3))
    assert alarms_of([nothing, np.zeros(5000, int), nothing[:, 0], nothing], Discrete(1)) == []


def test_discrete_actions():
    space = Discrete(2 * JOINTS)
    assert alarms_of(springs(15_000, discrete=True), space) == []
    assert_one_alarm(alarms_of(springs(8000, discrete=True, gain=0.7), space), "weaker")


def test_an_offset_so_large_that_it_excuses_all_errors_shows_in_the_starts():
    tape = springs(8000, offset=50)
    assert_one_alarm(alarms_of(tape, error_ratio=1e6), "episodes start elsewhere")


def test_an_offset_shows_in_the_jump_at_its_onset():
    assert_one_alarm(alarms_of(springs(8000, offset=50), error_threshold=1e6), "jumped and stayed")


def test_a_large_observation_takes_no_more_memory_than_max_entries():
    tape = springs(7200, pay=10)
    wide = with_entries(tape, np.random.default_rng(0).normal(size=(7201, 340)))
    detector = make_detector(wide)
    assert_one_alarm(replay(detector, wide), "reward")
    huge = Detector(1_000_000, ACTIONS, 0, DetectorSettings(**DEFAULTS))
    for _ in range(500):
        assert not huge.watch(*(obs := np.zeros(1_000_000), tape[1][0], 0.0, obs))
    assert len(pickle.dumps(huge.get_state())) == pytest.approx(len(pickle.dumps(detector.get_state())), 0.01)


@pytest.mark.parametrize("cut", [0, 1, 777, CHANGE + 93, 7001])
def test_a_restored_detector_goes_on_exactly(cut):
    tape = springs(8000, offset=0.7)
    straight, first, second = (make_detector(tape) for _ in range(3))
    replay(first, [column[:cut] for column in tape])
    state = first.get_state()
    assert is_plain(state)
    # The state is a copy, so this must not reach it.
    replay(first, tape)
    second.set_state(state)
    rest = replay(second, [column[cut:] for column in tape])
    assert [(cut + step, text) for step, text in rest] == [
        each for each in replay(straight, tape) if each[0] > cut
    ]
    np.testing.assert_equal(second.get_state(), straight.get_state())


def test_the_forecast_follows_the_commonest_mode_where_least_squares_would_not():
    rng = np.random.default_rng(0)
    model = StepModel(np.arange(1), np.arange(1), 10_000)
    actions = rng.uniform(-1, 1, (20_000, 1)).astype(np.float32)
    obs = rng.normal(size=(20_000, 1))
    gains = np.where(rng.random((20_000, 1)) < 0.2, 0.1, 2)
    for step, transition in enumerate(
        zip(obs, actions, obs[:, 0], 0.5 * obs + gains * actions, strict=True), 1
    ):
        model.add(*transition)
        assert step % 200 or model.refit(200)
    # Least squares would give the action the weight 0.2 * 0.1 + 0.8 * 2 = 1.62.
    np.testing.assert_allclose(model._weights[:, 0], [0, -0.5, 0, 2], atol=0.01)


def test_a_replayed_tape_raises_the_alarms_of_a_real_run(tmp_path):
    class Alarms(Callback):
        seen = []

        def on_event(self, row):
            if row["event"] == "alarm":
                self.seen.append((row["step"], row["detail"]))

    case = Case("avg", "hopper", 100, 4000)
    tapes = tapes_of(case, tmp_path, ["reward_scale"])
    tape = [np.concatenate(pair) for pair in zip(tapes[TRUNK], tapes["reward_scale"], strict=True)]
    regime = {"name": "reward_scale", "pattern": "ABA", "first": 4000, "every": 5000}
    log = {"alarms": True, "progress": False}
    Trainer("avg", "hopper", 100, regime=regime, log=log, callbacks=[Alarms()]).train(10_000)
    assert [step // 1000 for step, _ in Alarms.seen] == [4, 9]
    assert replay(case.make_detector(), tape) == Alarms.seen


def test_a_setting_out_of_range_is_refused():
    with pytest.raises(RloxError, match=r"detector\.error_ratio"):
        Trainer("avg", "pendulum", overrides=["detector.error_ratio=0.5"])
