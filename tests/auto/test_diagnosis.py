"""Evidence, laws and diagnoses, against NumPy and a world whose changes are known."""

import numpy as np
import pytest
from linear_world import ACTUATORS, ENTRIES, LAYOUT, evidence_of, steps_of

from rlox.adapt.auto.diagnosis import Undoable, diagnose
from rlox.adapt.auto.evidence import joined
from rlox.adapt.auto.laws import Laws
from rlox.adapt.auto.lookout import BLOCK_STEPS, Lookout
from rlox.adapt.auto.regimes import Regime, likeliest, most_lived_in
from rlox.adapt.auto.units import Units

NOMINAL, ALL = Units.nominal(ENTRIES, ACTUATORS), Undoable(True, True, True)


@pytest.fixture(scope="module")
def laws():
    return Laws(evidence_of(steps_of(6000, 0)), LAYOUT)


def test_evidence_holds_the_moments_of_its_steps_however_they_are_split():
    steps = list(steps_of(700, 1, offset=1e6))
    joint = np.array(
        [[*obs, action @ action, *action, *after, reward] for obs, action, reward, after in steps]
    )
    evidence = joined(evidence_of(steps[:300]), evidence_of(steps[300:]))
    np.testing.assert_allclose(evidence.steps.mean, joint.mean(axis=0), atol=1e-6)
    np.testing.assert_allclose(evidence.steps.spread, np.cov(joint.T, bias=True), atol=1e-6)
    np.testing.assert_allclose(evidence.entries.spread, joint[:, :ENTRIES].var(axis=0), atol=1e-6)
    np.testing.assert_allclose(evidence.starts.spread, joint[::100, :ENTRIES].var(axis=0), atol=1e-6)
    assert evidence.episode_steps == pytest.approx(100)


@pytest.mark.parametrize("seed", range(12))
def test_any_change_of_units_is_undone(laws, seed):
    rng = np.random.default_rng(seed)
    gain = [1.0, rng.choice([0.3, 4.0]), np.where(np.arange(ENTRIES) < 2, 3.0, 1.0)][seed % 3]
    offset = (seed % 3 < 2) * (seed % 2) * rng.uniform(1, 4, ENTRIES) * rng.choice([-1, 1], ENTRIES)
    signs, scale = rng.choice([-1, 1], ACTUATORS), rng.choice([0.1, 1, 10])
    # Under another policy than the one that the laws were learned from.
    seen = evidence_of(steps_of(1000, seed + 1, gain, offset, signs, scale, pull=0.5))
    found = diagnose(laws, seen, NOMINAL, ALL)
    np.testing.assert_allclose(found.units.gain * gain, 1, atol=0.07)
    # The fit leans on the ten starts, whose mean has a standard error of 0.1.
    np.testing.assert_allclose(found.units.gain * offset + found.units.offset, 0, atol=0.3)
    np.testing.assert_array_equal(found.units.signs, signs)
    assert found.units.reward_gain * scale == pytest.approx(1, abs=0.03)
    assert not found.is_new_task


@pytest.mark.parametrize(
    "change", [{}, {"mass": 2}, {"signs": np.array([0, 1, 1])}, {"noise": 0.5}, {"heading": -1}]
)
def test_what_is_no_change_of_units_is_left_alone(laws, change):
    found = diagnose(laws, evidence_of(steps_of(1000, 3, pull=0.5, **change)), NOMINAL, ALL)
    assert not found.units.moves_sensors
    assert (found.units.signs == 1).all()
    assert found.is_new_task == ("heading" in change)


def test_a_part_that_is_switched_off_undoes_nothing(laws):
    seen = evidence_of(steps_of(1000, 3, offset=2.0, signs=-1.0, scale=10.0))
    assert diagnose(laws, seen, NOMINAL, Undoable(False, False, False)).units.same_as(NOMINAL)


def test_strength_is_the_inverse_of_the_mass(laws):
    strengths = laws.strengths(evidence_of(steps_of(1000, 4, offset=3.0, pull=0.5, mass=2)).steps)
    np.testing.assert_allclose(strengths.each, 0.5, atol=0.01)


def test_the_lookout_is_quiet_under_a_new_policy_and_names_a_new_world(laws):
    def reasons(blocks, **change):
        lookout = Lookout()
        seen = (evidence_of(steps_of(BLOCK_STEPS, 10 + block, **change)) for block in range(blocks))
        return [lookout.weigh(laws, each) for each in seen]

    assert not any(reasons(40, pull=1.0))
    assert reasons(2, scale=2.0) == [None, "the reward's law is broken"]
    assert reasons(2, mass=2) == [None, "actions have less effect"]
    assert reasons(1, offset=3.0) == ["episodes start elsewhere"]


def test_each_remembered_regime_is_recognised_in_new_units():
    worlds = [{}, {"mass": 2}, {"heading": -1}, {"mass": 0.5}]
    regimes = [
        Regime(i, {}, evidence_of(steps_of(4000, i, **world)), NOMINAL) for i, world in enumerate(worlds)
    ]
    for number, world in enumerate(worlds):
        regime, found = likeliest(regimes, evidence_of(steps_of(300, 9, offset=2.0, **world)), LAYOUT, ALL)
        assert regime.number == number
        np.testing.assert_allclose(found.units.offset, -2, atol=0.1)


def test_brief_regimes_are_forgotten_first_and_then_old_ones():
    regimes = [
        Regime(i, {}, evidence_of(steps_of(steps, 0)), NOMINAL) for i, steps in enumerate([50, 50, 10, 50])
    ]
    kept = [[each.number for each in most_lived_in(regimes, capacity)] for capacity in range(4)]
    assert kept == [[], [3], [1, 3], [0, 1, 3]]
