"""The numbers of a study's table, all from its `runs.csv`. A column X has its 95% interval in X_low and X_high."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import comb
from typing import Any

import numpy as np
import pandas as pd

from rlox.analysis import intervals
from rlox.analysis.comparison import interval_columns, verdict
from rlox.studies.design import CONTROL, NATIVE, Cell, Contrast, Design
from rlox.studies.scores import is_wait

Row = dict[str, Any]


class Effects:
    def __init__(self, design: Design, runs: pd.DataFrame) -> None:
        self.design = design
        groups = runs.groupby(list(Cell._fields), sort=False)
        self.cells = {Cell(*map(str, key)): rows.set_index("seed") for key, rows in groups}
        self.tasks = list(dict.fromkeys(cell[:2] for cell in self.cells))

    def means(self, measures: Sequence[str]) -> pd.DataFrame:
        rows = []
        for cell, runs in self.cells.items():
            row = {**cell._asdict(), "seeds": len(runs), "diverged": (runs["status"] == "diverged").sum()}
            row["after_step"] = runs["after_step"].median()
            for name in measures:
                values = runs[name]
                row |= (
                    _wait(name, values)
                    if is_wait(name)
                    else interval_columns(name, intervals.mean_interval(values))
                )
            rows.append(row)
        return pd.DataFrame(rows)

    def main(self) -> pd.DataFrame:
        return self._judged(list(self._sums(self.design.main)))

    def contrasts(self) -> pd.DataFrame:
        """The other contrasts, corrected as one family. The main one is not repeated."""
        main = self.design.main
        return self._judged(
            [
                (row, values)
                for contrast in self.design.contrasts[1:]
                for row, values in self._sums(contrast)
                if contrast.model_copy(update={"shift": row["shift"]}) != main
            ]
        )

    def differences(self, net: bool = False) -> pd.DataFrame:
        """Each arm's return less the baseline's. The arms of one environment and shift are a family."""
        baseline, *others = self.design.arms
        contrasts = [
            Contrast(
                name=arm,
                arms={arm: 1, baseline: -1},
                measure=self.design.returns,
                net=net,
                paper=self.design.paper,
            )
            for arm in others
        ]
        sums = [each for contrast in contrasts for each in self._sums(contrast)]
        families = [
            [each for each in sums if (each[0]["env"], each[0]["shift"]) == task] for task in self.tasks
        ]
        return pd.concat(map(self._judged, families), ignore_index=True)

    def ranking(self) -> pd.DataFrame:
        """The ranked arms by what they gain under each shift, and whether each is told apart from the next."""
        differences, ranked = self.differences(), self.design.matching([self.design.ranked or ""])
        tasks = []
        for _, task in differences[differences["name"].isin(ranked)].groupby(["env", "shift"], sort=False):
            order = task.sort_values("difference", ascending=False, kind="stable")
            returns = [
                self.cells[Cell(*cell)][self.design.returns]
                for cell in order[["env", "shift", "name"]].to_numpy()
            ]
            # The order comes from the data, so any pair could have been neighbours.
            gaps = [intervals.paired_difference(*pair, comb(len(order), 2)) for pair in pairwise(returns)]
            apart = ["yes" if gap.low > 0 else "no" for gap in gaps]
            tasks += [order.assign(rank=range(1, len(order) + 1), apart=[*apart, ""])] * bool(gaps)
        return pd.concat(tasks or [pd.DataFrame()])

    def recovery(self) -> pd.DataFrame:
        return pd.DataFrame(row for row, _ in self._recoveries())

    def across(self) -> pd.DataFrame:
        """The interquartile mean of the shortfall, for the arms that have one on every true shift that any has."""
        known = {
            Cell(row["env"], row["shift"], row["arm"]): shortfalls
            for row, shortfalls in self._recoveries()
            if row["shift"] != CONTROL and row["env"] in self.design.envs and np.isfinite(row["shortfall"])
        }
        tasks = list(dict.fromkeys(cell[:2] for cell in known))
        return pd.DataFrame(
            {
                "arm": arm,
                "tasks": len(tasks),
                **interval_columns(
                    "shortfall", intervals.interquartile_mean([known[Cell(*t, arm)] for t in tasks])
                ),
            }
            for arm in self.design.arms
            if len(tasks) > 1 and all(Cell(*task, arm) in known for task in tasks)
        )

    def _recoveries(self) -> Iterator[tuple[Row, pd.Series]]:
        seeds, measure = self.design.shared_seeds(), self.design.returns
        for cell in self.cells:
            if cell.arm != NATIVE and (its_reference := self.design.reference(cell)):
                runs = self.cells[cell].loc[seeds[cell.env]]
                reference = self.cells[its_reference][measure].loc[seeds[cell.env]]
                level, random = reference.mean(skipna=False), runs["random_return"].mean()
                row = {**cell._asdict(), "reference": level, "random": random}
                row |= interval_columns("shortfall", intervals.shortfall(runs[measure], reference, random))
                row |= _wait("steps_to_recover", runs["steps_to_recover"])
                yield row, (level - runs[measure]) / (level - random)

    def _sums(self, contrast: Contrast) -> Iterator[tuple[Row, pd.Series]]:
        """On each task that has all its arms, the contrast for each seed that they share."""
        for env, shift in self.tasks:
            signs = {shift: 1, CONTROL: -1} if contrast.net else {shift: 1}
            weights = {
                Cell(env, under, arm): sign * weight
                for under, sign in signs.items()
                for arm, weight in contrast.arms.items()
            }
            is_asked = contrast.shift in (None, shift) and not (contrast.net and shift == CONTROL)
            if is_asked and weights.keys() <= self.cells.keys():
                terms = [weight * self.cells[cell][contrast.measure] for cell, weight in weights.items()]
                values = pd.concat(terms, axis=1, join="inner").sum(axis=1, skipna=False)
                row = contrast.model_dump(include={"name", "measure", "paper"}) | {"env": env, "shift": shift}
                yield row | {"formula": _formula(contrast)}, values

    @staticmethod
    def _judged(family: list[tuple[Row, pd.Series]]) -> pd.DataFrame:
        rows = []
        for row, values in family:
            zero = pd.Series(0.0, values.index)
            corrected = intervals.paired_difference(values, zero, len(family))
            found = verdict(corrected)
            clear = found in ("higher", "lower")
            rows.append(
                {
                    **row,
                    "pairs": len(values),
                    **interval_columns("difference", intervals.paired_difference(values, zero)),
                    "corrected_low": corrected.low,
                    "corrected_high": corrected.high,
                    "verdict": found,
                    "agrees": row["paper"]
                    and ("cannot tell" if not clear else "yes" if found == row["paper"] else "no"),
                }
            )
        return pd.DataFrame(rows)


def _wait(name: str, steps: pd.Series) -> Row:
    """Runs that never get there are counted, and are in the median."""
    ended = None if steps.isna().any() else f"{np.isfinite(steps).sum()} of {len(steps)}"
    return {name: np.median(steps), f"{name}_ended": ended}


def _formula(contrast: Contrast) -> str:
    terms = (
        f"{'+' if weight > 0 else '-'} {f'{abs(weight):.3g} ' * (abs(weight) != 1)}({arm})"
        for arm, weight in contrast.arms.items()
    )
    return " ".join(terms).removeprefix("+ ") + ", less the same with no shift" * contrast.net
