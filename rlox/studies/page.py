"""A study's `table.md`."""

from collections.abc import Iterator, Sequence

import pandas as pd

from rlox.analysis.report import TASK_METRICS
from rlox.analysis.tables import Table, escape_markdown
from rlox.studies.design import CONTROL, NATIVE, SMOKE, Design
from rlox.studies.effects import Effects
from rlox.studies.scores import SPECIAL, is_wait, meaning

_WAITS = ("steps_to_recover", *filter(is_wait, SPECIAL))
_COUNTS = ("seeds", "diverged", "pairs", "rank", "tasks", "after_step", *_WAITS)
_EFFECT = {"pairs": "seeds", "difference": "difference", "corrected": "corrected", "verdict": "verdict"}


def write_page(design: Design, runs: pd.DataFrame, pictures: Sequence[str]) -> str:
    parts = [f"# {escape_markdown(f'{design.name}: {design.question}')}\n"]
    parts += ["".join(f"- {escape_markdown(note)}\n" for note in _notes(design, runs))]
    parts += [table.to_markdown() for table in _tables(design, runs) if len(table.data)]
    parts += ["## Figures\n\nLines are means over seeds, and bands their pointwise 95% intervals.\n"]
    return "\n".join(parts + [f"![{name.removesuffix('.png')}]({name})\n" for name in pictures])


def _notes(design: Design, runs: pd.DataFrame) -> Iterator[str]:
    if design.scale == SMOKE:
        yield "THIS IS A SMOKE TEST. It shows that the study runs, and its numbers mean nothing."
    seeds = sorted(set(runs["seed"]))
    is_range = len(seeds) > 2 and seeds[-1] - seeds[0] == len(seeds) - 1
    yield (
        f"Scale: {design.scale}. {len(runs):,} runs of {_listed(runs['steps'], ',')} steps"
        + (f", with the first shift after {_listed(runs['after_step'], ',')}" if design.shifts else "")
        + f". Seeds: {f'{seeds[0]} to {seeds[-1]}' if is_range else _listed(runs['seed'])}. "
        f"Code: rlox {_listed(runs['rlox'])}, training source {_listed(runs['code'])}."
    )
    if runs.groupby(["env", "shift", "arm"]).size().groupby("env").nunique().max() > 1:
        yield (
            "The main contrast's arms have more seeds than the others, so compare arms by their paired differences "
            "and not by their means. Recovery and the curves rest on the seeds that all arms of an environment have."
        )
    if design.typed:
        yield f"Overrides: {' '.join(design.typed)}."
    if diverged := (runs["status"] == "diverged").sum():
        yield (
            f"Runs that diverged: {diverged}. From then on they score as a random policy and have no other measure, "
            "and they drop out of any curve but the return."
        )
    rivals = design.matching(design.rivals)
    if any(rival not in design.winners.get(env, {}) for env in design.envs for rival in rivals):
        yield "NOT ALL RIVALS HAVE BEEN TUNED, so a gap may be one of settings. See the table of settings."
    if CONTROL in design.shifts:
        yield f"The shift '{CONTROL}' is the control: nothing changes, but the oracle fires."
    yield "Brackets hold 95% bootstrap intervals over seeds. 'unclear': these seeds cannot show a difference."
    yield from design.notes


def _tables(design: Design, runs: pd.DataFrame) -> Iterator[Table]:
    effects = Effects(design, runs)
    task = "{env}, shift: {shift}" if design.shifts else "{env}"
    shift = {"shift": "shift"} if design.shifts else {}

    def table(
        title: str, caption: str, data: pd.DataFrame, columns: dict[str, str], heading: str = ""
    ) -> Table:
        if "difference" in columns and "agrees" in data and data["agrees"].notna().any():
            columns = columns | {"paper": "the AVG paper", "agrees": "agrees"}
        return Table(title, title, caption, data, columns, heading, _COUNTS)

    contrast = "{name}. In {measure}: {formula}"
    where = {"env": "environment", **shift}
    yield table(
        "Main contrast",
        "It is fixed in the study's file. Its corrected intervals hold on all environments at once.",
        effects.main(),
        where | _EFFECT,
        contrast,
    )
    yield table(
        "Other contrasts",
        "The corrected intervals of this table hold all at once (Bonferroni), and the verdict rests on them.",
        effects.contrasts(),
        where | _EFFECT,
        contrast,
    )
    yield table(
        "Ranking",
        f"By the gain in return over '{design.baseline}'. An arm is apart from the next if their paired difference "
        "is clear, corrected for all pairs. Where it is not, these seeds do not settle their order.",
        effects.ranking() if design.ranked else pd.DataFrame(),
        {
            "rank": "rank",
            "name": "arm",
            "difference": "gain",
            "verdict": "verdict",
            "apart": "apart from the next",
        },
        task,
    )

    # Where episodes can end early, the return mixes how well with how long.
    measures = list(dict.fromkeys([*design.all_measures, *TASK_METRICS * bool(runs["terminations"].any())]))
    columns = {"arm": "arm"} if len(design.arms) > 1 else shift
    columns |= {"seeds": "seeds"} | ({"diverged": "diverged"} if (runs["status"] == "diverged").any() else {})
    columns |= {"after_step": "N"} if runs["after_step"].nunique() > 1 else {}
    for name in measures:
        columns |= {name: f"median {name}", f"{name}_ended": "got there"} if is_wait(name) else {name: name}
    means = effects.means(measures)
    yield table(
        "Arms",
        " ".join(f"{name}: {meaning(name)}." for name in measures)
        + f" '{NATIVE}' is the baseline after living in B from the start."
        * (NATIVE in means["arm"].to_numpy()),
        means,
        columns,
        task if len(design.arms) > 1 else "{env}",
    )
    yield table(
        "Against the baseline",
        f"Each arm's {design.returns} less that of '{design.baseline}', seed by seed. "
        "The corrected intervals under one heading hold all at once.",
        effects.differences(),
        {"name": "arm"} | _EFFECT,
        task,
    )
    yield table(
        "Net of the control",
        "Those differences, less the same with no shift. What helps as much without a shift is no adaptation.",
        effects.differences(net=True),
        {"name": "arm"} | _EFFECT,
        task,
    )
    yield table(
        "Recovery",
        "Shortfall is 0 at the reference and 1 at a random policy. A run recovers when three windows average 90% of "
        "the way from random to the reference. Neither is given unless the reference clearly beats random.",
        effects.recovery(),
        {name: name for name in ("arm", "reference", "random", "shortfall")}
        | {"steps_to_recover_ended": "recovered", "steps_to_recover": "median steps"},
        task,
    )
    yield table(
        "Across shifts",
        "The interquartile mean of the shortfall over the true shifts that have one, with a stratified bootstrap "
        "that takes the references as exact.",
        effects.across(),
        {"arm": "arm", "tasks": "shifts and environments", "shortfall": "shortfall"},
    )
    yield table(
        "Settings",
        "An arm that was not tuned here has the settings in conf/ for its algorithm and environment, "
        "which it shares with the other such arms of that algorithm.",
        pd.DataFrame(_settings(design, list(dict.fromkeys(runs["env"])))),
        {"arms": "arms", "settings": "settings"},
        "{env}",
    )


def _settings(design: Design, envs: list[str]) -> Iterator[dict[str, str]]:
    for env in envs:
        winners, untuned = design.winners.get(env, {}), []
        for arm in design.arms:
            found = [
                f"{' '.join(f'{place}.{key}={value}'.lstrip('+') for key, value in winner.settings.items())} "
                f"(the best of {winner.draws} draws for {rival}, over {winner.steps:,} steps on the seeds "
                f"{', '.join(map(str, winner.seeds))})"
                for place, rival in design.lenders(arm).items()
                if (winner := winners.get(rival))
            ]
            if found:
                yield {"env": env, "arms": arm, "settings": f"tuned: {'; '.join(found)}"}
            else:
                untuned.append(arm)
        if untuned:
            yield {"env": env, "arms": ", ".join(untuned) if winners else "all", "settings": "not tuned here"}


def _listed(values: pd.Series, style: str = "") -> str:
    return " / ".join(format(value, style) for value in sorted(set(values)))
