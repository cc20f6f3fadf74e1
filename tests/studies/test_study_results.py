"""From made-up run folders to a study's folder."""

import numpy as np
import pandas as pd
import pytest
from analysis.made_up_runs import regime, write_run
from study_tools import design_of

from rlox.studies.results import write_results


def test_recovery_and_divergence_reach_the_table(tmp_path):
    sizes = ["study.trunk=1e4", "study.phase=1e4", "study.seeds=3", "study.shifts=[none,sensor_offset,mass]"]
    design = design_of("q8", *sizes, "env=halfcheetah")

    def folder(cell, seed):
        # The shift takes the return from 1,000 to 0, and a reset brings it back after 4,000 steps.
        back = 14_000 if cell.arm == "reset" else np.inf
        hurt = cell.shift != "none" and cell.arm != "native"
        dies = cell[1:] == ("mass", "reset") and seed == 0
        return write_run(
            tmp_path / "runs",
            lambda step: seed + (0 if hurt and 10_000 < step <= back else 1000),
            seed=seed,
            regime=regime(cell.shift, "B" if cell.arm == "native" else "AB", every=10_000),
            record={"status": "diverged", "steps": 5000} if dies else {},
        )

    folders = {cell: [folder(cell, seed) for seed in seeds] for cell, seeds in design.cells().items()}
    write_results(design, folders, tmp_path / "out")
    runs = pd.read_csv(tmp_path / "out/runs.csv").set_index(["shift", "arm"]).sort_index()
    assert list(runs.loc[("mass", "reset"), "return"]) == pytest.approx([0, 601, 602])
    assert list(runs.loc[("mass", "reset"), "steps_to_recover"]) == [np.inf, 4000, 4000]
    assert list(runs.loc[("sensor_offset", "keep"), "steps_to_recover"]) == [np.inf] * 3
    page = (tmp_path / "out/table.md").read_text()
    assert r"| halfcheetah | sensor\_offset | 3 | 600 \[600, 600\] | \[600, 600\] | higher |" in page
    assert "| 2 of 3 | 4,000 |" in page
    assert "Runs that diverged: 1." in page


def test_curves_in_one_panel_rest_on_the_same_seeds(tmp_path):
    design = design_of("q8", "study.trunk=1e4", "study.phase=1e4", "study.shifts=[none,sensor_offset]")
    design.seeds, design.main_seeds, design.main_envs, design.figures = [0, 1], 3, [], []
    folders = {
        cell: [write_run(tmp_path, 1000.0 * seed, seed=seed, regime=regime(cell.shift)) for seed in seeds]
        for cell, seeds in design.cells().items()
    }
    write_results(design, folders, tmp_path / "out")
    assert set(pd.read_csv(tmp_path / "out/curves.csv")["mean"]) == {500}
    assert pd.read_csv(tmp_path / "out/runs.csv").groupby("arm")["seed"].max()["reset"] == 2


def test_an_arm_that_stops_early_is_compared_on_the_first_phase_alone(tmp_path):
    sizes = ["study.trunk=1e4", "study.phase=5e3", "study.seeds=2", "study.shifts=[sensor_offset]"]
    design = design_of("q7", *sizes, "study.pattern=ABAB", "study.later_phase=null", "study.figures=[]")
    design.first_phase_only, design.measures = ["recount"], ["return"]

    def folder(cell, seed):
        steps = 15_000 if cell.arm == "recount" else 25_000
        return write_run(tmp_path, float, seed=seed, steps=steps, regime=regime(cell.shift, "ABAB"))

    folders = {cell: [folder(cell, seed) for seed in seeds] for cell, seeds in design.cells().items()}
    write_results(design, folders, tmp_path / "out")
    runs = pd.read_csv(tmp_path / "out/runs.csv")
    assert set(runs[design.returns]) == {13_000}
    assert set(runs.loc[runs["return"].isna(), "arm"]) == {"recount"}
