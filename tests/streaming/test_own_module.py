"""The example in docs/networks.md, and a user's own module in the other agents."""

import importlib
import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from gymnasium.spaces import Box
from streaming_cases import Case, differences, every_agent, feed, made_up_steps, make_agent

from rlox import Trainer
from rlox.errors import RloxError

PAGE = Path(__file__).parents[2] / "docs/networks.md"


@pytest.fixture
def residual(tmp_path, monkeypatch):
    source = re.search(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[1]
    (tmp_path / "residual.py").write_text(source, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("residual")
    del sys.modules["residual"]


def test_the_example_runs_as_a_script_and_by_its_target_to_the_same_return(residual, capsys):
    runpy.run_path(residual.__file__, run_name="__main__")
    overrides = ["algo._target_=residual.ResidualAVG", "algo.engine=autograd"]
    trainer = Trainer("avg", "pendulum", overrides=overrides)
    assert type(trainer.agent.actor_module) is residual.Residual
    assert float(capsys.readouterr().out) == trainer.train(1000)["mean_reward"]


@every_agent
def test_every_agent_trains_a_users_module_and_restores_it(case, residual, monkeypatch):
    monkeypatch.setattr(type(make_agent(case)), "make_module", residual.ResidualAVG.make_module)
    agent, restored = make_agent(case, engine="autograd"), make_agent(case, engine="autograd")
    start = agent.get_state()["module"]
    feed(agent, made_up_steps(5))
    assert len(differences(agent.get_state()["module"], start)) == len(start)
    restored.set_state(agent.get_state())
    assert np.array_equal(feed(agent, made_up_steps(5)), feed(restored, made_up_steps(5)))


def test_a_module_that_does_not_fit_is_refused(residual, monkeypatch):
    spaces, settings = (Box(-1, 1, (3,)), Box(-1, 1, (2,))), make_agent(Case("avg")).settings.model_dump()
    with pytest.raises(RloxError, match=r"cannot run a Residual: set algo\.engine=autograd"):
        residual.ResidualAVG(*spaces, 0, **settings)
    monkeypatch.setattr(residual.ResidualAVG, "make_module", lambda *_: residual.Residual(3, 2))
    with pytest.raises(RloxError, match="Residual has 2 outputs"):
        residual.ResidualAVG(*spaces, 0, **settings | {"engine": "autograd"})
