"""The random search, from the command to a run with the winner's settings."""

import pandas as pd
import pytest
from sweep_tools import QUIET, config_of, run, runs_in

from rlox.config.compose import compose, resolve


def test_the_winner_has_the_best_mean_and_is_a_config_file(tmp_path):
    search = ["search=paper", "search.draws=3", "search.seeds=[5,6]", "search.measure=reward_per_step"]
    output = run(tmp_path, *QUIET, *search, "steps=400", "cluster=serial", "hydra.sweep.dir=s")
    keys = ["actor_lr", "critic_lr", "beta1", "entropy_coef", "gamma"]
    rows = [
        config_of(each)["algo"] | {"score": pd.read_csv(each / "metrics.csv")["reward_per_step"].mean()}
        for each in runs_in(tmp_path / "s")
    ]
    scores = (
        pd.DataFrame(rows).groupby(keys)["score"].agg(["mean", "size"]).sort_values("mean", ascending=False)
    )
    assert list(scores["size"]) == [2, 2, 2]

    assert "winner/avg-gym.yaml" in output
    ranking = pd.read_csv(tmp_path / "s/winner/avg-gym.csv")
    assert list(ranking["score"]) == pytest.approx(list(scores["mean"]))
    # On a task with published settings, which the winner must override.
    algo = resolve(compose(["env=hopper", "+winner=avg-gym"], tmp_path / "s"))["algo"]
    assert tuple(algo[key] for key in keys) == scores.index[0]
