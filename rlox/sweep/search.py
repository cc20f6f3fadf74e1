"""Random search: seeded draws of an algorithm's settings, and the winner as a config file."""

import json
import random
import shlex
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import yaml

from rlox.config.identity import digest
from rlox.config.schema import RunConfig
from rlox.errors import RloxError, unknown_choice
from rlox.files import replace_atomically
from rlox.sweep.grid import is_about_the_sweep, key_of, keys_set_by
from rlox.sweep.job import Job, slug
from rlox.sweep.settings import Scaled, Search

WINNERS = "winner"


@dataclass
class Contest:
    """The draws of one rival: an arm, at one value of everything else that is swept but the seed."""

    name: str
    keys: list[str]
    # What all its jobs have in common.
    overrides: list[str]
    jobs: dict[int, dict[Job, None]] = field(default_factory=lambda: defaultdict(dict))

    @classmethod
    def for_rival(
        cls, search: Search, words: Sequence[str], config: RunConfig, overrides: Sequence[str]
    ) -> Self:
        """A setting that the rival fixes, or that its algorithm lacks, is not drawn."""
        words = [word for word in words if word not in ("", "none")]
        full_name = "-".join(words or [str(config.algo["name"]), config.env.name]).replace("=", "-")
        name = slug(full_name)
        if name != full_name:
            # Two rivals must not end up with one file.
            name += f"-{digest(full_name)[:6]}"
        fixed = {key for override in overrides for key in keys_set_by(override)}
        keys = [key for key in search.space if key in config.algo and f"algo.{key}" not in fixed]
        if not keys:
            raise RloxError(f"{name} has none of the settings in search.space left to draw.")
        if left_out := [key for key in search.space if key not in keys]:
            print(f"Not drawn for {name}, which fixes or lacks them: {', '.join(left_out)}.", file=sys.stderr)
        common = [each for each in overrides if key_of(each) != "seed" and not is_about_the_sweep(each)]
        return cls(name, keys, common)


def draw(search: Search, index: int, keys: Iterable[str]) -> dict[str, str]:
    """The values of a draw, as in an override. Each depends only on the search's seed, `index` and its key."""
    values = {}
    for key in keys:
        rng, choices = random.Random(f"{search.seed} {index} {key}"), search.space[key]
        if isinstance(choices, Scaled):
            whole = _pick(rng, range(choices.first, choices.last + 1))
            values[key] = f"{whole}e{_pick(rng, choices.exponents)}"
        else:
            values[key] = json.dumps(_pick(rng, choices), ensure_ascii=False)
    return values


def announce_winner(contest: Contest, search: Search, sweep_dir: Path) -> str:
    """Write the ranking and the best draw's settings, and say where. Every job must have a result."""
    # Here, so that other sweeps do not wait for pandas.
    import pandas as pd

    from rlox.analysis.measures import RETURN, main_measure
    from rlox.analysis.runs import read_runs

    rows = []
    for index, jobs in contest.jobs.items():
        runs, unreadable = read_runs([job.folder for job in jobs], metrics=[search.measure])
        if unreadable:
            raise RloxError(unreadable[0])
        if (
            search.measure != RETURN
            and runs[0].status == "finished"
            and search.measure not in runs[0].metrics
        ):
            raise unknown_choice("search.measure", search.measure, [RETURN, *runs[0].metric_names])
        scores = pd.Series([main_measure(run, measure=search.measure) for run in runs])
        config = next(iter(jobs)).config
        rows.append(
            {
                "draw": index,
                "score": scores.mean(skipna=False),
                "standard_error": scores.sem(skipna=False),
                "seeds": len(runs),
                "diverged": sum(run.status == "diverged" for run in runs),
                **{key: config.algo[key] for key in contest.keys},
            }
        )
    ranking = pd.DataFrame(rows).sort_values("score", ascending=False, kind="stable")
    best = rows[ranking.index[0]]
    if pd.isna(best["score"]):
        raise RloxError(
            f"No draw of {contest.name} has a {search.measure} on every seed. "
            "Raise steps, or set search.measure=reward_per_step."
        )
    seeds = ", ".join(str(job.config.seed) for job in jobs)
    typed = " ".join(shlex.join(contest.overrides).split())
    text = (
        "# @package algo\n"
        f"# The best of {len(rows)} draws (search.seed={search.seed}), by mean {search.measure}: {best['score']:.6g}.\n"
        f"# Tuned over {config.steps} steps on the seeds {seeds}, with: {typed or 'the defaults'}\n"
    ) + yaml.safe_dump({key: best[key] for key in contest.keys}, sort_keys=False)
    folder = sweep_dir / WINNERS
    folder.mkdir(exist_ok=True)
    for suffix, content in ((".csv", ranking.to_csv(index=False)), (".yaml", text)):
        with replace_atomically(folder / f"{contest.name}{suffix}") as file:
            file.write(content.encode())
    return f"Draw {best['draw']} wins with a mean {search.measure} of {best['score']:.6g}: {folder / contest.name}.yaml"


def _pick(rng: random.Random, choices: Sequence[Any]) -> Any:
    # Only `random` is promised to give the same numbers in every version of Python.
    return choices[int(rng.random() * len(choices))]
