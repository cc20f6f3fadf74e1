import numpy as np
import pytest
import torch
from run_helpers import rows, same, small

from rlox import RloxError
from rlox.adapt.response import Moment

STEP = 600
BODY, HEAD = ("layers.0", "layers.1"), ("layers.2",)
OBSERVATIONS = np.random.default_rng(0).normal(size=(20, 17))
ENGINES = ["fused", "autograd"]


def trained(adapt, *overrides, steps=STEP, **arguments):
    trainer = small("halfcheetah", *overrides, adapt={"trigger": "at", "at": [STEP]} | adapt, **arguments)
    trainer.train(steps)
    return trainer


def fire(trainer):
    """Let what is due happen, with no step after it."""
    experiment = trainer._experiment
    return list(experiment.adaptation.act(Moment(trainer.step, "A", "A", experiment.stream.renormalise)))


def pieces(agent):
    """The state in the smallest pieces that a part may change."""
    state = agent.get_state()
    found = {name: state["parts"][name] for name in ("obs_stats", "td_scale")}
    found["noise"] = agent.noise.get_state()
    for net in ("actor", "critic"):
        (rule,) = state["parts"][f"{net}_optimizer"]
        for age, (group, layers) in zip(rule["counters"], (("body", BODY), ("head", HEAD)), strict=False):
            names = [f"{layer}.{kind}" for layer in layers for kind in ("weight", "bias")]
            found[f"{net} {group}"] = [state["module"][f"{net}_module.{name}"] for name in names]
            moments = [rule[kind].get(name) for kind in ("traces", "scales") for name in names]
            found[f"{net} {group} optimizer"] = [age, *moments]
    return found


def changed(before, after):
    return {name for name in before if not same(before[name], after[name])}


def policy(trainer):
    return np.array([trainer.predict(obs) for obs in OBSERVATIONS])


def values(trainer):
    agent, action = trainer.agent, np.full(6, 0.3, np.float32)
    return np.array(
        [agent.critic.peek(agent.obs_stats.normalise(obs), action).item() for obs in OBSERVATIONS]
    )


def pieces_of(part):
    net, _, kind = part.partition("_")
    if net not in ("actor", "critic"):
        return {part}
    groups = ["head"] if kind == "head" else ["body", "head"]
    return {
        f"{net} {group}{suffix}"
        for group in groups
        for suffix in (" optimizer", "")[: 1 + (kind != "optimizer")]
    }


PARTS = [
    "obs_stats",
    "td_scale",
    *(net + kind for net in ("actor", "critic") for kind in ("", "_head", "_optimizer")),
]


@pytest.mark.parametrize("part", PARTS)
def test_a_reset_brings_back_its_part_and_touches_nothing_else(part):
    trainer = trained({"name": "reset", "parts": [part]}, "algo.beta1=0.5")
    initial, before = pieces(small("halfcheetah", "algo.beta1=0.5").agent), pieces(trainer.agent)
    fire(trainer)
    after = pieces(trainer.agent)
    assert changed(before, after) == pieces_of(part)
    assert not changed(initial, after) & pieces_of(part)


@pytest.mark.parametrize("part", ["actor_optimizer", "actor_head"])
def test_the_step_after_a_reset_is_adams_first_step(part):
    trainer = trained({"name": "reset", "parts": [part]})
    fire(trainer)
    before = pieces(trainer.agent)["actor head"][1]
    trainer.train(1)
    assert (pieces(trainer.agent)["actor head"][1] - before).abs().max() == pytest.approx(6.3e-3, rel=1e-3)


@pytest.mark.parametrize("part", PARTS)
def test_a_frozen_part_stays_for_its_duration_while_the_rest_learns(part):
    trainer = trained({"name": "freeze", "parts": [part], "duration": 50})
    before = pieces(trainer.agent)
    trainer.train(50)
    during = pieces(trainer.agent)
    assert before.keys() - changed(before, during) == pieces_of(part)
    trainer.train(1)
    assert changed(during, pieces(trainer.agent)) == before.keys()


def hidden_norms(trainer):
    return np.array(trainer.agent.parts["weight_scale"].get_state())


@pytest.mark.parametrize("hidden", ["[16,16]", "[24,16,8]"])
def test_resetting_the_weight_scale_keeps_the_function_and_the_step_size(hidden):
    overrides = (f"algo.hidden={hidden}", "algo.beta1=0.5")
    trainer, twin = (
        trained({"name": "reset", "parts": ["weight_scale"], "at": [at]}, *overrides) for at in (STEP, 10**6)
    )
    before, grown = pieces(trainer.agent), hidden_norms(trainer)
    fire(trainer)
    np.testing.assert_allclose(
        hidden_norms(trainer), hidden_norms(small("halfcheetah", *overrides)), rtol=1e-6
    )
    assert (grown / hidden_norms(trainer)).max() > 1.2
    np.testing.assert_allclose(policy(trainer), policy(twin), atol=1e-5)
    np.testing.assert_allclose(values(trainer), values(twin), rtol=1e-5, atol=1e-5)
    assert not changed(before, pieces(trainer.agent)) & {"obs_stats", "td_scale", "noise"}
    # Adam's step does not depend on the gradient's scale, if its moments have been rescaled with it.
    moves = []
    for each in (trainer, twin):
        start = [network.flat_weights() for network in each.agent.networks.values()]
        each._experiment.stream.advance(STEP + 1)
        moves.append(
            np.concatenate(
                [n.flat_weights() - w for n, w in zip(each.agent.networks.values(), start, strict=True)]
            )
        )
    np.testing.assert_allclose(*moves, atol=2e-5)


def test_a_frozen_weight_scale_is_held():
    trainer = trained({"name": "freeze", "parts": ["weight_scale"]})
    held = hidden_norms(trainer)
    trainer.train(2001)
    np.testing.assert_allclose(hidden_norms(trainer), held, rtol=0.01)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("compensate", [True, False])
def test_a_swap_brings_in_the_new_regimes_statistics_and_compensation_keeps_the_policy(engine, compensate):
    adapt = {"name": "swap", "at": [100], "duration": 200, "compensate": compensate}
    regime = {"name": "sensor_gain", "size": 0.2, "first": 100}
    trainer = trained(adapt, f"algo.engine={engine}", regime=regime, steps=300)
    stats, stream = trainer.agent.obs_stats, trainer._experiment.stream
    before, held = (policy(trainer), values(trainer)), trainer.agent.choose(stream.obs, None).copy()
    assert stats.count == pytest.approx(301, abs=0.01)
    old_spread = stats.spread
    fire(trainer)
    assert stats.count == pytest.approx(200, abs=0.01)
    assert np.median(stats.spread / old_spread) < 0.5
    assert np.allclose(policy(trainer), before[0], atol=1e-4) == compensate
    assert np.allclose(values(trainer), before[1], atol=1e-4) == compensate
    assert np.allclose(trainer.agent.choose(stream.obs, None), held, atol=1e-4) == compensate


def test_the_steps_after_a_compensated_swap_are_no_larger_than_those_before():
    regime = {"name": "sensor_gain", "size": 0.02, "first": 3000}
    trainer = trained(
        {"name": "swap", "at": [3000], "duration": 5000, "compensate": True}, regime=regime, steps=7980
    )
    first_layer, moves = trainer.agent.first_layers()[1].weight, []
    for _ in range(40):
        before = first_layer.detach().clone()
        trainer.train(1)
        moves.append((first_layer - before)[:, :17].abs().mean().item())
    # The 21st holds the fold itself. In units of the step size, Adam's steps are below 1 on average.
    assert np.mean(moves[21:]) < 8.7e-3


def test_recount_and_ema_change_the_weight_of_the_past_alone():
    trainer = trained({"name": "recount", "count": 50, "parts": ["obs_stats", "td_scale"]})
    before = pieces(trainer.agent)
    fire(trainer)
    for name in ("obs_stats", "td_scale"):
        assert pieces(trainer.agent)[name].tolist() == [50, *before[name][1:]]
    trainer = trained({"name": "ema", "half_life": 10, "duration": 100}, steps=STEP + 130)
    assert trainer.agent.obs_stats.count == pytest.approx(1 / (1 - 0.5**0.1) + 30)


def test_shrink_scales_the_weights_and_adds_noise_of_the_initial_size():
    trainer = trained(
        {"name": "shrink", "parts": ["actor", "actor_head"], "factor": 0.3, "noise": 0.2},
        "algo.hidden=[64,64]",
    )
    before = pieces(trainer.agent)
    fire(trainer)
    after = pieces(trainer.agent)
    assert changed(before, after) == {"actor body", "actor head"}
    # An orthogonal 64 x 64 matrix has a root mean square of 1/8.
    assert (after["actor body"][2] - 0.3 * before["actor body"][2]).std() == pytest.approx(0.2 / 8, rel=0.05)
    torch.testing.assert_close(after["actor head"][1], 0.3 * before["actor head"][1])


def test_set_changes_a_setting_from_its_step_on():
    trainer = trained({"name": "set", "settings": {"actor_lr": 0, "beta1": 0.9}}, run_dir="run")
    before = pieces(trainer.agent)
    trainer.train(20)
    assert changed(before, pieces(trainer.agent)) & {"actor body", "critic body"} == {"critic body"}
    assert rows("run/events.csv") == [
        {"step": "600", "event": "response", "detail": "set on at: actor_lr=0 beta1=0.9"}
    ]


@pytest.mark.parametrize("on_new", ["keep", "reset", "recount"])
def test_memory_restores_what_a_regime_left(on_new):
    trainer = small(
        "halfcheetah",
        adapt={"name": "memory", "parts": ["obs_stats", "critic"], "on_new": on_new, "capacity": 2},
    )
    memory, initial = trainer._experiment.adaptation._rules[0].response, pieces(trainer.agent)
    held = pieces_of("critic") | {"obs_stats"}

    def enter(label):
        trainer.train(150)
        left = pieces(trainer.agent)
        return left, memory.respond(Moment(trainer.step, "A", label, None)), pieces(trainer.agent)

    left_a, _, in_b = enter("B")
    assert changed(left_a, in_b) == {"keep": set(), "reset": held, "recount": {"obs_stats"}}[on_new]
    assert on_new != "reset" or not changed(initial, in_b) & held
    left_b, _, in_a = enter("A")
    assert changed(left_b, in_a) == held
    assert not changed(left_a, in_a) & held
    assert ["restored" in enter(label)[1] for label in "CDAB"] == [False, False, True, False]


@pytest.mark.parametrize(
    ("trigger", "steps"),
    [
        ({"trigger": "oracle"}, [250, 350]),
        ({"trigger": "oracle", "delay": 17}, [267, 367]),
        ({"trigger": "at", "at": [399, 3]}, [3, 399]),
        ({"trigger": "periodic", "every": 150}, [150, 300]),
        ({"trigger": "start"}, [0]),
    ],
)
def test_each_firing_is_a_row_at_its_step(trigger, steps):
    regime = {"name": "sensor_gain", "pattern": "ABA", "first": 250, "every": 100}
    small(regime=regime, adapt={"name": "reset", **trigger}, run_dir="run").train(400)
    events = rows("run/events.csv")
    assert [int(row["step"]) for row in events if row["event"] == "response"] == steps
    assert [(row["step"], row["detail"]) for row in events if row["event"] == "shift"] == [
        ("250", "A->B"),
        ("350", "B->A"),
    ]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("adapt=reset adapt.parts=[critc]", "Did you mean 'critic'.*Choices: obs_stats, td_scale, actor"),
        ("adapt=reset adapt.parts=[weight_scale] algo.pnorm=false", "algo.pnorm=true"),
        ("adapt=reset adapt.parts=[]", "needs parts"),
        ("adapt=ema adapt.parts=[critic]", "Choices: obs_stats, td_scale"),
        ("adapt=shrink adapt.parts=[obs_stats]", "Choices: actor"),
        ("adapt=swap adapt.parts=[td_scale]", "Choices: obs_stats"),
        ("adapt=set +adapt.settings.hidden=[4]", "can change in mid-run"),
        ("adapt=set +adapt.settings.gamma=2", "gamma=2"),
    ],
)
def test_a_response_that_cannot_act_is_refused_before_the_first_step(overrides, message):
    with pytest.raises(RloxError, match=message):
        small("pendulum", *overrides.split())
