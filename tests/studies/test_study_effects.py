"""The tables' numbers, on runs whose effects are known."""

import numpy as np
import pytest
from scipy import stats
from study_tools import design_of, effects_of, runs_of

from rlox.studies.effects import Effects
from rlox.studies.page import write_page


def noise(cell, seed):
    """The same for a cell and seed whenever it is asked for."""
    return np.random.default_rng([seed, *"".join(cell).encode()]).normal()


def test_q1_recovers_the_terms_of_a_factorial_model():
    def score(cell, seed):
        stabilised, kind = not cell.arm.startswith("bare"), cell.arm.removeprefix("bare ")
        level = {"AVG": 100 + 40 * stabilised, "likelihood": 0, "IAC": -10 - 6 * stabilised}[kind]
        return level + 1000 * stabilised + 77 * seed

    effects = effects_of(design_of("q1"), score)
    assert effects.main()["difference"].item() == pytest.approx(120)
    assert list(effects.contrasts()["difference"]) == pytest.approx([1000 + 34 / 3, 13, 40, 6, 1150])
    assert effects.contrasts()["agrees"].iloc[-1] == "yes"


def test_a_response_that_helps_without_a_shift_has_no_net_effect():
    def score(cell, seed):
        gain = {"reset": 50, "recount": 30 * (cell.shift == "mass")}.get(cell.arm, 0)
        return 1000 * seed - 200 * (cell.shift != "none") + gain

    effects = effects_of(design_of("q8", "study.shifts=[none,sensor_offset,mass]"), score)
    plain, net = (
        effects.differences(net).query("shift == 'mass'").set_index("name") for net in (False, True)
    )
    assert plain["difference"].to_dict() == {"reset": 50, "recount": 30, "swap": 0, "compensated swap": 0}
    assert net["difference"].to_dict() == {"reset": 0, "recount": 30, "swap": 0, "compensated swap": 0}
    main = effects.main()
    assert list(zip(main["env"], main["pairs"], strict=True)) == [("halfcheetah", 20), ("hopper", 20)]


def test_intervals_are_corrected_for_the_arms_and_checked_against_the_paper():
    gains = {"no pnorm": -10, "no obs_norm": 10}
    effects = effects_of(design_of("ablation"), lambda cell, seed: gains.get(cell.arm, 0) + noise(cell, seed))
    rows = effects.differences().set_index("name")
    assert list(rows.loc[["no pnorm", "no obs_norm", "only pnorm"], "agrees"]) == ["yes", "no", "cannot tell"]
    returns = {cell.arm: runs["return"] for cell, runs in effects.cells.items()}
    student = stats.ttest_rel(returns["no pnorm"], returns["all three"]).confidence_interval(1 - 0.05 / 7)
    assert rows.loc["no pnorm", "corrected_low"] <= student.low + 1e-9
    assert rows.loc["no pnorm", "corrected_high"] >= student.high - 1e-9


def test_a_run_with_no_score_is_never_dropped():
    effects = effects_of(design_of("ablation"), lambda cell, seed: np.nan if seed == 3 else noise(cell, seed))
    assert effects.main()["difference"].isna().all()
    assert effects.means(["return"])["return"].isna().all()


def test_q9_ranks_the_parts_and_says_which_it_cannot_tell_apart():
    gains = {
        ("sensor_offset", "reset obs_stats"): 500,
        ("mass", "reset td_scale"): 80,
        ("mass", "reset critic"): -90,
    }
    design = design_of("q9", "study.shifts=[none,sensor_offset,mass]", "env=halfcheetah")
    ranking = effects_of(design, lambda cell, seed: gains.get(cell[1:], 0) + noise(cell, seed)).ranking()
    offset, mass = (ranking[ranking["shift"] == shift] for shift in ("sensor_offset", "mass"))
    assert offset["name"].iloc[0] == "reset obs_stats"
    assert list(offset["apart"].iloc[:-1]) == ["yes"] + ["no"] * 7
    assert list(mass["name"].iloc[[0, -1]]) == ["reset td_scale", "reset critic"]
    assert list(mass["rank"]) == list(range(1, 10))


def test_shortfall_is_from_the_twin_for_a_shift_of_units_and_else_from_the_native():
    def score(cell, seed):
        level = 500 if cell.arm == "native" else 2000 if cell.shift == "none" else 200
        return level + (-1) ** seed

    design = design_of("q8", "study.shifts=[none,sensor_offset,mass]", "env=halfcheetah")
    runs = runs_of(design, score, random_return=-100.0)
    runs.loc[runs["seed"] < 4, "steps_to_recover"] = np.inf
    effects = Effects(design, runs)
    recovery = effects.recovery().query("arm == 'swap'").set_index("shift")
    assert list(recovery["shortfall"]) == pytest.approx([0, 1800 / 2100, 300 / 600])
    assert recovery.loc["mass", "steps_to_recover_ended"] == "6 of 10"
    assert list(effects.across()["shortfall"]) == pytest.approx([(1800 / 2100 + 0.5) / 2] * 5, abs=1e-3)


def test_the_main_contrasts_extra_seeds_make_no_shortfall():
    """No arm has an effect, and the seeds that only the main contrast has are lucky."""
    design = design_of("q8", "study.shifts=[none,sensor_offset]")
    runs = runs_of(design, lambda cell, seed: 1000 + seed + 500 * (seed >= 10))
    recovery = Effects(design, runs).recovery()
    assert not recovery[["shortfall", "shortfall_low", "shortfall_high"]].to_numpy().any()
    assert recovery.groupby("env")["reference"].mean().to_dict() == {"halfcheetah": 1004.5, "hopper": 1259.5}
    assert "more seeds than the others" in write_page(design, runs, [])


def test_a_reference_with_an_unscored_run_has_no_level():
    design = design_of("q8", "study.shifts=[none,sensor_offset]", "study.seeds=3")
    recovery = effects_of(design, lambda cell, seed: 1000 if seed else np.nan).recovery()
    assert recovery["reference"].isna().all()


def test_the_page_states_scale_seeds_code_and_tuning():
    design = design_of("q1", "study.seeds=[3,5]")
    page = write_page(design, runs_of(design, noise), [])
    for words in ("Scale: laptop", "Seeds: 3 / 5", "training source abc", "NOT ALL RIVALS HAVE BEEN TUNED"):
        assert words in page
