import numpy as np
import pytest

from rlox.adapt.triggers import Oracle, Periodic, Random
from rlox.regimes.schedule import Schedule, Timing


def schedule(pattern, seed=0, **timing):
    defaults = {"cycle": False, "first": 4, "every": 3, "ramp": 0, "jitter": 0}
    return Schedule(Timing(pattern=pattern, **defaults | timing), seed)


def firings(trigger, steps):
    return [step for step in range(steps) if trigger.next_step(step) == step]


@pytest.mark.parametrize(
    ("pattern", "cycle", "labels"),
    [
        ("AB", False, "AAAABBBBBBBBBBBB"),
        ("B", False, "BBBBBBBBBBBBBBBB"),
        ("ABA", False, "AAAABBBAAAAAAAAA"),
        ("ABCAB", False, "AAAABBBCCCAAABBB"),
        ("ABB", True, "AAAABBBBBBAAABBB"),
    ],
)
def test_patterns(pattern, cycle, labels):
    assert "".join(map(schedule(pattern, cycle=cycle).label_at, range(16))) == labels


def test_a_ramp_climbs_evenly_from_its_shift():
    blends = map(schedule("ABA", every=6, ramp=4).blend_at, range(3, 15))
    shares_of_b = [weight if new == "B" else (1 - weight) * (old == "B") for old, new, weight, _ in blends]
    assert shares_of_b == [0, 0.25, 0.5, 0.75, 1, 1, 1, 0.75, 0.5, 0.25, 0, 0]


def test_jitter_is_seeded_bounded_and_agrees_with_the_labels():
    moves = set()
    for seed in range(30):
        jittered = schedule("AB", seed, cycle=True, first=10, every=9, jitter=3, ramp=2)
        labels = [jittered.label_at(step) for step in range(50)]
        steps = [step for step in range(1, 50) if labels[step] != labels[step - 1]]
        assert firings(Oracle(jittered, 2), 52) == [step + 2 for step in steps]
        moves |= {step - 10 - 9 * index for index, step in enumerate(steps)}
    assert moves == set(range(-3, 4))


def test_periodic_and_random_triggers_have_their_rates():
    assert firings(Periodic(4), 13) == [4, 8, 12]
    trigger, steps = Random(50, seed=0), [0]
    while len(steps) <= 2000:
        steps.append(trigger.next_step(steps[-1] + 1))
    assert firings(trigger, 500) == [step for step in steps[1:] if step < 500]
    # A geometric gap's deviation is about its mean.
    assert [np.diff(steps).mean(), np.diff(steps).std()] == pytest.approx([50, 50], rel=0.1)
