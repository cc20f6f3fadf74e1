import subprocess
import sys

import pandas as pd
import pytest
from made_up_runs import regime, write_run

from rlox.analysis.load import load_runs
from rlox.errors import RloxError

LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


def append(file, text):
    file.write_text(file.read_text() + text)


def test_the_frames_are_tidy(tmp_path):
    for seed in range(2):
        for pnorm in (True, False):
            write_run(
                tmp_path / "deep" / "er", 10 * seed + pnorm, seed=seed, algo={"pnorm": pnorm}, regime=regime()
            )
    write_run(tmp_path / ".trunks")
    write_run(tmp_path / "wandb")
    data = load_runs(str(tmp_path), tmp_path / "deep")
    expected = [[True, 0, 1], [True, 1, 11], [False, 0, 0], [False, 1, 10]]
    assert data.runs[["algo.pnorm", "seed", "score"]].values.tolist() == expected
    for frame in (data.curves, data.episodes):
        means = frame.groupby("agent", observed=True)["return"].mean()
        assert means.to_dict() == {"algo.pnorm=true": 6, "algo.pnorm=false": 5}
    assert len(data.metrics) == 80
    assert (data.metrics["reward_per_step"] == data.metrics["step"] / 1000).all()
    assert data.events[["step", "event", "detail"]].values.tolist() == [[10_000, "shift", "A->B"]] * 4


def test_links_are_followed_once(tmp_path):
    (tmp_path / "picked").mkdir()
    (tmp_path / "picked" / "link").symlink_to(write_run(tmp_path))
    (tmp_path / "picked" / "loop").symlink_to(tmp_path / "picked")
    assert len(load_runs(tmp_path / "picked").runs) == 1


def test_a_killed_run_loses_only_its_torn_line(tmp_path):
    path = write_run(tmp_path, 125, record={"status": "running", "steps": 3000})
    append(path / "episodes.csv", "4000,12")
    append(path / "events.csv", "35")
    (path / "metrics.csv").unlink()
    data = load_runs(tmp_path)
    assert data.episodes["return"].tolist() == data.curves["return"].tolist() == [125] * 3
    assert data.events.empty
    assert data.runs["score"].isna().all()


def test_crlf_a_bom_and_exponents_change_nothing(tmp_path):
    clean = write_run(tmp_path, algo={"lr": 0.0001}, regime=regime())
    odd = write_run(tmp_path, algo={"lr": 0.0001}, regime=regime(), seed=1)
    for file in odd.iterdir():
        text = file.read_text().replace("0.0001", "1e-4").replace("steps: 20000", "steps: 2e4")
        file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert load_runs(tmp_path).runs["agent"].nunique() == 1
    for name in ("curves", "episodes", "metrics", "events"):
        pd.testing.assert_frame_equal(*(getattr(load_runs(path), name).iloc[:, 4:] for path in (clean, odd)))


def test_nothing_in_a_config_is_run_or_resolved(tmp_path):
    write_run(tmp_path, algo={"note": "${oc.env:HOME}", "_target_": "no.such.module"})
    write_run(tmp_path)
    append(write_run(tmp_path) / "config.yaml", f"x: !!python/object/apply:os.mkdir ['{tmp_path}/ran']\n")
    with pytest.warns(UserWarning, match="config.yaml: could not determine a constructor"):
        runs = load_runs(tmp_path).runs
    assert runs["algo.note"].dropna().tolist() == ["${oc.env:HOME}"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("run.json", "{", "Invalid JSON"),
        ("run.json", '{"format": 2, "status": "finished"}', "format 2"),
        ("run.json", '{"format": 1, "status": "fine"}', "status"),
        ("config.yaml", "", "dictionary"),
        ("config.yaml", "seed: 0\nsteps: 1e15", "steps"),
        (
            "config.yaml",
            "{seed: 0, steps: 1e9, regime: {pattern: AB, cycle: true, every: 1}}",
            "100,000 times",
        ),
        ("config.yaml", LAUGHS, "more than 100,000 values"),
        ("config.yaml", "&a [*a]", "recursion"),
        ("episodes.csv", "", "empty"),
        ("episodes.csv", "step,length\n", "return"),
        ("episodes.csv", "step,return,length,regime\n5,lots,5,A\n", "lots"),
        ("episodes.csv", "step,return,length,regime\n9,1,5,A\n5,1,5,A\n", "out of order"),
        ("episodes.csv", "step,return,length,regime\n9,1\n", "length"),
        ("events.csv", "a,b\n1,2\n", "columns"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file_is_named_with_its_fault(tmp_path, name, text, message):
    (write_run(tmp_path) / name).write_text(text)
    with pytest.raises(RloxError, match=f"{name}: .*{message}"):
        load_runs(tmp_path)


def test_torch_is_never_imported_and_help_imports_nothing_heavy():
    script = """
import sys
import rlox.analysis.cli
assert not {"numpy", "pandas", "matplotlib"} & set(sys.modules)
import rlox.analysis.load
assert "matplotlib" not in sys.modules
import rlox.analysis.output
assert not {"torch", "hydra", "omegaconf"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
