"""Planning a sweep, with nothing launched."""

import json
import random
import sys
from collections import Counter
from pathlib import Path

import pytest
from scipy import stats

from rlox import cli
from rlox.config.compose import ConfigLoader, compose, own_hydra_globals, resolve
from rlox.config.schema import RunConfig
from rlox.run.folder import RunFolder
from rlox.sweep.composer import Composer
from rlox.sweep.folder import SweepFolder
from rlox.sweep.grid import read_study
from rlox.sweep.plan import make_plan, take_stock
from rlox.sweep.search import draw
from rlox.sweep.settings import read_search


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "conf/study").mkdir(parents=True)
    with own_hydra_globals():
        yield


def plan(*arguments, study=None):
    if study:
        with open("conf/study/mine.yaml", "w", encoding="utf-8-sig", newline="\r\n") as file:  # noqa: PTH123
            file.write(study)
        arguments = ["study=mine", *arguments]
    loader = ConfigLoader("conf")
    config = Composer(loader).sweep_config(arguments)
    return make_plan(loader, arguments, read_study(config), read_search(config))


def placed(*arguments, name="sweep", study=None):
    """The folder of each length, after planning in the folder `s`."""
    planned, folder = plan(*arguments, study=study), SweepFolder("s")
    with folder.claimed():
        folder.place(planned.jobs, name)
        folder.write_plan(name, planned.jobs, planned.arms)
    return {job.config.steps: job.folder for job in planned.jobs}


def test_the_quick_composer_agrees_with_hydra():
    rng, composer = random.Random(0), Composer(ConfigLoader())
    choices = [
        ["algo=avg", "algo=iac", "algo=stream_ac", "algo=ppo"],
        ["env=hopper", "env.id=Walker2d-v4", "env=pendulum"],
        ["algo.gamma=0.9", "algo={gamma:0.5}", "++algo.gamma=1"],
        ["+env.kwargs.a=1", "+env.kwargs={a:[1,2]}", "+env.kwargs.level=${seed}", "+env.kwargs.n=${steps}"],
        ["seed=3", "seed=1e1", "++seed=4", "seed=${threads}"],
        ["regime=mass", "regime=sensor_offset"],
        ["adapt=reset", "adapt=ema"],
        ["steps=1e4", "wandb.name='a, b'"],
    ]
    for _ in range(20):
        overrides = [rng.choice(each) for each in choices if rng.random() < 0.8]
        rng.shuffle(overrides)
        assert composer.run_config(overrides) == RunConfig.from_values(resolve(compose(overrides)))


@pytest.mark.parametrize("setting", ["+winner=best", "algo={gamma:0.5}", "algo.gamma=0.5"])
@pytest.mark.parametrize("pair", [("algo=mine", "env=hopper"), ("algo=avg", "env=mine")])
def test_inherited_published_settings_yield_to_later_ones(tmp_path, pair, setting):
    for name, text in {
        "algo/mine": "defaults: [avg, _self_]",
        "env/mine": "defaults: [hopper, _self_]",
        "winner/best": "# @package algo\ngamma: 0.5",
    }.items():
        (tmp_path / "conf" / name).parent.mkdir()
        (tmp_path / f"conf/{name}.yaml").write_text(text)
    (job,) = plan(*pair, setting).jobs
    assert job.config == RunConfig.from_values(resolve(compose([*pair, setting], "conf")))
    assert (job.config.algo["gamma"], job.config.algo["actor_lr"]) == (0.5, 1.1e-5)


def test_a_file_that_reads_the_seed_gets_each_jobs_own(tmp_path):
    (tmp_path / "conf/env").mkdir()
    (tmp_path / "conf/env/levels.yaml").write_text(
        "defaults: [gym, _self_]\nid: A-v0\nkwargs:\n  level: ${seed}"
    )
    assert [job.config.env.kwargs["level"] for job in plan("env=levels", "seed=4,5").jobs] == [4, 5]


def test_arms_cross_the_command_line_and_equal_ones_are_one_job(capsys):
    study = """
seeds: 2
overrides: ['seed=range(${study.seeds})', steps=100]
arms:
  plain: []
  spelt out: [algo.actor_lr=6.3e-3, algo.pnorm=true]
  rates: ['algo.gamma=0.9,0.99', 'algo.critic_lr=${algo.actor_lr}']
"""
    planned = plan("env=halfcheetah,hopper", "steps=200", study=study)
    assert planned.name == "mine"
    assert {arm: len(jobs) for arm, jobs in planned.arms.items()} == {"plain": 4, "spelt out": 4, "rates": 8}
    shared = set(planned.arms["plain"]) & set(planned.arms["spelt out"])
    assert [job.config.env.name for job in shared] == ["halfcheetah"] * 2
    assert len(planned.jobs) == 14
    assert {job.config.steps for job in planned.jobs} == {200}
    assert all(job.config.algo["critic_lr"] == job.config.algo["actor_lr"] for job in planned.arms["rates"])
    assert planned.arms["rates"][0].label == "rates env=halfcheetah algo.gamma=0.9 seed=0"

    planned = plan("algo.pnorm=true", "seed=7", study="arms: {a: [], b: [algo.pnorm=false, 'seed=range(9)']}")
    assert [(job.config.algo["pnorm"], job.config.seed) for job in planned.jobs] == [(True, 7), (False, 7)]
    assert "keep their own algo.pnorm: b" in capsys.readouterr().err


def test_the_command_line_can_set_what_only_the_arms_files_have():
    (job,) = plan("algo.optimizer=obgd", study="arms: {a: [algo=stream_ac]}").jobs
    assert job.config.algo["optimizer"] == "obgd"


def test_a_sweep_over_mappings_keeps_the_chosen_file():
    jobs = plan("algo=iac", "algo={gamma:0.5},{gamma:0.6}", "regime=mass", "regime={size:3},{size:4}").jobs
    assert [(job.config.algo["name"], job.config.regime.name) for job in jobs] == [("iac", "mass")] * 4
    assert {(job.config.algo["gamma"], job.config.regime.size) for job in jobs} == {
        (gamma, size) for gamma in (0.5, 0.6) for size in (3, 4)
    }
    drawn = plan("search=paper", "search.draws=3", "algo={gamma:0.5}").jobs
    assert {job.config.algo["gamma"] for job in drawn} == {0.5}


def test_a_run_whose_schedule_follows_its_length_is_not_extended():
    first = placed("algo=stream_q", "steps=100")[100]
    assert SweepFolder("s").place(plan("algo=stream_q", "steps=200").jobs, "sweep") == 1
    longer = placed("algo=stream_q", "steps=200")[200]
    assert longer != first
    assert placed("algo=stream_q", "steps=200")[200] == longer
    fixed = ["algo=stream_q", "algo.schedule_steps=50"]
    assert placed(*fixed, "steps=100")[100] == placed(*fixed, "steps=200")[200]


def test_a_run_serves_only_arms_that_log_the_same():
    planned = plan(study="arms: {a: [], b: [log.progress=false], c: ['log.probes=[kl]']}")
    assert planned.arms["a"] == planned.arms["b"] != planned.arms["c"]


def test_a_longer_sweep_extends_its_own_runs_and_no_other_studys():
    first = placed("steps=100")[100]
    assert placed("steps=200")[200] == first
    several = placed("steps=100,200,300")
    assert several[200] == first
    assert len(set(several.values())) == 3
    assert placed("steps=300,100,200") == several

    theirs = placed(name="other", study="arms: {short: [steps=200], long: [steps=400]}")
    assert theirs[200] == first
    assert theirs[400] not in several.values()
    assert json.loads(Path("s/plans/other.json").read_text())["arms"]["long"] == [theirs[400].name]
    assert placed("steps=250")[250] not in (*theirs.values(), several[300])


def test_a_run_that_diverged_stays_in_its_arm_when_the_arm_is_extended():
    placed("steps=100")
    short, long = plan("steps=100").jobs[0], plan("steps=900").jobs[0]
    for job in (short, long):
        SweepFolder("s").place([job], "sweep")
    folder = RunFolder(short.folder)
    with folder.claimed():
        folder.write_config(short.config)
        folder.write_status({"format": 1, "status": "diverged", "steps": 40, "code": short.code})
    done, left = take_stock([long])
    assert (done[long].status, left) == ("diverged", [])
    assert "\nsteps: 900\n" in (short.folder / "config.yaml").read_text()


def test_draws_follow_the_papers_distribution():
    search = read_search(compose(["search=paper"]))
    draws = [draw(search, index, search.space) for index in range(6000)]
    support = {
        "actor_lr": {f"{digits}e-{power}" for digits in range(1, 100) for power in (4, 5, 6)},
        "entropy_coef": {f"{digits}e-{power}" for digits in range(1, 10) for power in range(1, 6)},
        "beta1": {"0", "0.9"},
        "gamma": {"0.95", "0.97", "0.99", "0.995", "1"},
    }
    for key, values in support.items():
        counts = Counter(each[key] for each in draws)
        assert counts.keys() == values
        assert stats.chisquare(list(counts.values())).pvalue > 1e-3
    rates = ([float(each[key]) for each in draws] for key in ("actor_lr", "critic_lr"))
    assert stats.spearmanr(*rates).pvalue > 1e-3


def test_rivals_get_the_same_draws_on_every_tuning_seed_and_more_draws_keep_the_first():
    few = plan("search=paper", "search.draws=2", "algo=avg,iac", "algo.gamma=0.5")
    assert [contest.name for contest in few.contests] == ["algo-avg", "algo-iac"]
    avg, iac = ([job.config for job in contest.jobs[1]] for contest in few.contests)
    assert [config.seed for config in avg] == [1000, 1001, 1002]
    assert len({config.algo["actor_lr"] for config in avg + iac}) == 1
    assert {job.config.algo["gamma"] for job in few.jobs} == {0.5}
    more = plan("search=paper", "search.draws=5", "algo.gamma=0.5")
    assert [job.config for job in more.contests[0].jobs[1]] == avg


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-m algo.gamma=0.9,2", "In the job algo.gamma=2: algo.gamma=2"),
        ("-m seed=0,1 algo.pnrom=false", "Did you mean 'algo.pnorm'"),
        ("-m algo=avg,avgg", "Unknown algo 'avgg'"),
        ("-m seed=range(1000000000000)", "more than 100,000 jobs"),
        ("-m seed=range(1000) steps=range(1,1000)", "more than 100,000 jobs"),
        ("search=paper search.draws=50000", "more than 100,000 jobs"),
        ("-m seed=shuffle(range(1000000000000))", "more than 100,000 jobs"),
        ("-m seed=range(0,5,0)", "gives no values"),
        ("-m seed=range(0)", "gives no values"),
        ("-m seed=range(", "Cannot read the override seed=range("),
        ("-m algo.gamma=interval(0,1)", "search=paper"),
        ("-m seed=0,1 run_dir=x", "set hydra.sweep.dir"),
        ("-m cluster=local,serial", "a sweep has one cluster"),
        ("-m cluster.jobs=0", "cluster.jobs=0"),
        ("+cluster.job=2", "Did you mean 'cluster.jobs'"),
        ("cluster=slurm", "needs sbatch"),
        ("seed=0,1", "--multirun"),
        ("hydra.sweep.dir=s", "Add -m"),
        ("+study.arms.a=[cluster\\=slurm]", "settings of runs"),
        ("-m +hydra.sweeper.params.seed=1", "write a study"),
        ("-m hydra.sweep.subdir=x", "does not use hydra.sweep.subdir"),
        ("++hydra.run.dir=x", "set run_dir"),
        ("hydra.job.chdir=true", "does not use hydra.job.chdir"),
        ("+hydra.job.env_set.A=1", "in the shell"),
        ("-m hydra.sweep.dir=/dev/null/s", "Cannot write to"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.setattr(sys, "argv", ["rlox-run", *arguments.split()])
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setenv("PATH", "")
    assert cli.main() == cli.EXIT_BAD_INPUT
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["conf"]


def test_the_plan_names_every_job(tmp_path):
    placed("algo.pnorm=true,false", "+env.kwargs.path='../a b/c'")
    jobs = json.loads((tmp_path / "s/plans/sweep.json").read_text())["jobs"]
    assert [job["label"] for job in jobs.values()] == ["algo.pnorm=true", "algo.pnorm=false"]
    assert all(name.replace("-", "").isalnum() for name in jobs)
