import subprocess
import sys
from pathlib import Path

import pytest
from run_helpers import ROOT

from rlox import RloxError
from rlox.config.code_hash import code_hash
from rlox.config.compose import CONF, compose, resolve
from rlox.config.schema import RunConfig

NEEDS = {"env=gym": ["env.id=Any-v0"], "adapt=set": ["+adapt.settings.gamma=0.9"]}
OPTIONS = [
    f"{g}={path.stem}"
    for g in ("algo", "env", "regime", "adapt")
    for path in sorted(CONF.glob(f"{g}/*.yaml"))
]


def config(*overrides, folder=None):
    return RunConfig.from_values(resolve(compose(overrides, folder)))


@pytest.mark.parametrize("option", OPTIONS)
def test_every_option_composes_and_its_config_reads_back_the_same(option):
    values = config(option, *NEEDS.get(option, [])).values()
    group, name = option.split("=")
    assert values[group]["name"] == name
    assert RunConfig.from_values(values).values() == values


@pytest.mark.parametrize(
    ("overrides", "actor_lr", "action_map"),
    [
        ("env=humanoid", 6.3e-3, "clip"),
        ("env=walker2d", 1.1e-5, "clip"),
        ("env=dog_trot", 6e-6, "affine"),
        ("env=gym env.id=Hopper-v4", 1.1e-5, "clip"),
        ("env.id=Hopper-v5", 1.1e-5, "clip"),
        ("env=hopper algo.actor_lr=1e-4", 1e-4, "clip"),
        ("env.id=Other-v0", 3e-4, "affine"),
    ],
)
def test_published_settings_follow_the_task(overrides, actor_lr, action_map):
    composed = config(*overrides.split())
    assert (composed.algo["actor_lr"], composed.env.action_map) == (actor_lr, action_map)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("env=halfcheeta", "Did you mean 'halfcheetah'"),
        ("algo.actr_lr=1", "Did you mean 'algo.actor_lr'"),
        ("+algo.typo=1", "Unknown setting 'algo.typo'"),
        ("+typo=1", "Unknown setting 'typo'"),
        ("+log.typo=1", "Unknown setting 'log.typo'"),
        ("algo.actor_lr=-1", "algo.actor_lr=-1: should be greater than or equal to 0"),
        ("algo.gamma=nan", "algo.gamma"),
        ("algo.hidden=[]", "algo.hidden"),
        ("algo.hidden=[100000]", "8192"),
        ("steps=1.5", "steps=1.5"),
        ("seed=true", "seed=True"),
        ("env=gym", "env.id is not set"),
        ("steps=[", "steps=\\["),
        ("regime=mass regime.size=-1", "regime.size=-1"),
        ("regime=mass regime.pattern=ABC", "regime C that is not defined"),
        ("regime=mass regime.pattern=ABA regime.ramp=3e5", "overlap"),
        ("regime=reverse regime.size=2", "regime.size"),
        ("+regime.regimes.B=[{shift:mas}]", "Did you mean 'mass'"),
        ("adapt=reset adapt.trigger=orcle", "Did you mean 'oracle'"),
        ("adapt=reset adapt.at=[5]", "at needs trigger=at"),
        ("adapt=reset adapt.trigger=periodic", "needs a value for every"),
        ("adapt=reset +adapt.half_life=5", "Unknown setting 'adapt.half_life'"),
        ("adapt=ema adapt.half_life=0", "adapt.half_life"),
    ],
)
def test_bad_settings_are_named(overrides, message):
    with pytest.raises(RloxError, match=message):
        config(*overrides.split())


def test_a_shift_of_ones_own_is_the_same_under_shift_as_under_regimes():
    own = "{_target_:lab.Lag,steps:2}"
    short, listed = (
        RunConfig.from_values(resolve(compose([override])))
        for override in (f"regime.shift={own}", f"+regime.regimes.B=[{own}]")
    )
    assert short == listed
    assert short.regime.pattern == "AB"


def test_a_users_file_wins_and_may_have_a_bom_and_crlf():
    path = Path("my conf=é/tuned/avg/hopper.yaml")
    path.parent.mkdir(parents=True)
    path.write_bytes("\ufeff# @package algo\r\nactor_lr: 1e-4\r\npnorm: False\r\nhidden: [1e2]\r\n".encode())
    algo = config("env=hopper", folder="my conf=é").algo
    assert (algo["actor_lr"], algo["pnorm"], algo["hidden"]) == (1e-4, False, [100])


def test_the_code_hash_follows_a_users_module_and_what_it_imports(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("lab").mkdir()
    files = {
        "lab/__init__.py": "",
        "lab/agent.py": "import torch\nfrom . import loss",
        "lab/loss.py": "import far",
    }
    for name, text in {**files, "far.py": "", "unrelated.py": ""}.items():
        Path(name).write_text(text)
    values = {"algo": {"_target_": "lab.agent.Agent"}}
    hashes = [code_hash(values)]
    for name in (*files, "far.py", "unrelated.py"):
        Path(name).write_text(Path(name).read_text() + "\nedited = 1")
        hashes.append(code_hash(values))
    assert len(set(hashes)) == 5
    assert hashes[-1] == hashes[-2]


def test_checking_a_config_imports_no_torch():
    program = (
        "import sys, rlox.cli; sys.argv = ['rlox-run', 'regime=mass', 'adapt=ema', 'algo.gamma=2'];"
        "assert rlox.cli.main() == 2; assert not {'torch', 'numba', 'wandb'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)
