"""A study's folder. `study.yaml`, `runs.csv` and `curves.csv` come from the runs, and all else from those three."""

import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from threadpoolctl import threadpool_limits

from rlox.analysis import figures, intervals, measures
from rlox.analysis.config_file import parse_yaml
from rlox.analysis.measures import RETURN, WINDOW_STEPS, Phase
from rlox.analysis.report import TASK_METRICS
from rlox.analysis.runs import Run, read_runs
from rlox.errors import RloxError, unknown_choice
from rlox.files import replace_atomically
from rlox.studies import plots, scores
from rlox.studies.design import Cell, Design
from rlox.studies.page import write_page
from rlox.studies.scores import Context
from rlox.studies.staleness import with_staleness

DESIGN, RUNS, CURVES, PAGE = "study.yaml", "runs.csv", "curves.csv", "table.md"
POINTS = 50
_LABELS = (*Cell._fields, "status", "code", "rlox", "curve")


def write_results(design: Design, folders: dict[Cell, list[Path]], out: Path) -> None:
    rows, curves, levels, logged = {}, {}, {}, {RETURN}
    reached: dict[tuple[str, str, int], float] = {}
    # References come first. One cell is in memory at a time, since all those of a large study would not fit.
    references = set(map(design.reference, folders))
    seeds = design.shared_seeds()
    with threadpool_limits(1):
        for cell in sorted(folders, key=lambda cell: cell not in references):
            runs = _read(folders[cell])
            logged.update(*(run.metrics.columns for run in runs))
            shared = [run for run in runs if run.seed in seeds[cell.env]]
            levels[cell] = [scores.score(run, Context(cell.shift), design.returns) for run in shared]
            level = levels[reference] if (reference := design.reference(cell)) else None
            # Under each shift, the baseline comes before the other arms.
            if cell.arm == design.baseline:
                reached |= {(*cell[:2], run.seed): scores.end_of_first_visit(run) for run in runs}
            rows[cell] = pd.DataFrame(
                _row(design, cell, run, level, reached.get((*cell[:2], run.seed), np.nan)) for run in runs
            )
            curves[cell] = pd.concat(_curves(design, cell, shared))
    asked = {measure.partition(":")[0] for measure in (*design.all_measures, *design.curves)}
    for name in sorted(asked - logged - scores.SPECIAL.keys()):
        print(
            f"{design.name} lacks a measure. {unknown_choice('curve', name, sorted(logged))}", file=sys.stderr
        )
    out.mkdir(parents=True, exist_ok=True)
    _write(out / DESIGN, yaml.safe_dump(design.model_dump(), sort_keys=False, allow_unicode=True))
    for name, frames, digits in ((RUNS, rows, "%.8g"), (CURVES, curves, "%.5g")):
        frame = pd.concat(frames[cell] for cell in folders)
        _write(out / name, frame.to_csv(index=False, float_format=digits, lineterminator="\n"))
    rebuild(out)


def rebuild(folder: Path) -> None:
    """Write `table.md` and the figures anew. It needs no run folder."""
    try:
        design = Design.checked(parse_yaml((folder / DESIGN).read_text("utf-8-sig")), "study")
        runs, curves = (
            pd.read_csv(folder / name, converters=dict.fromkeys(_LABELS, str)) for name in (RUNS, CURVES)
        )
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise RloxError(f"Cannot read the study in {folder}: {error}") from None
    if missing := [name for name in (*Cell._fields, "seed", *design.all_measures) if name not in runs]:
        raise RloxError(f"{folder / RUNS} has no column {missing[0]}.")
    with threadpool_limits(1), figures.style():
        pictures = {
            f"{name}.png": figures.render(figure, "png") for name, figure in plots.draw(design, runs, curves)
        }
        page = write_page(design, runs, list(pictures))
    for name, content in {**pictures, PAGE: page.encode()}.items():
        _write(folder / name, content)


def _read(folders: list[Path]) -> list[Run]:
    runs, unreadable = read_runs(folders)
    if unreadable:
        raise RloxError(unreadable[0])
    return sorted(map(with_staleness, runs), key=lambda run: run.seed)


def _row(
    design: Design, cell: Cell, run: Run, reference: list[float] | None, reached: float
) -> dict[str, Any]:
    start, stop = scores.later_phases(run)[0]
    row = {**cell._asdict(), "seed": run.seed, "status": run.status, "after_step": start, "steps": run.steps}
    # What is measured up to the end of a run that stops early is of other steps than in the other arms.
    context = Context(cell.shift, reached)
    stops_early = len(scores.later_phases(run)) < len(design.phases)
    for name in (*design.all_measures, *TASK_METRICS):
        row[name] = (
            np.nan if stops_early and scores.reaches_the_end(name) else scores.score(run, context, name)
        )
    if reference is not None:
        random = row["random_return"] = run.random_return("B")
        row["steps_to_recover"] = (
            measures.steps_to_recover(run, Phase("B", start, stop), float(np.mean(reference)), random)
            if intervals.beats_random(reference, random)
            else np.nan
        )
    return row | {"code": run.settings["code"], "rlox": run.record.versions.get("rlox", "unknown")}


def _curves(design: Design, cell: Cell, runs: list[Run]) -> Iterator[pd.DataFrame]:
    """Each curve's mean and band, from a little before the shift. `step` counts from the shift."""
    shift, steps = int(np.median([scores.later_phases(run)[0][0] for run in runs])), runs[0].steps
    unit = min(WINDOW_STEPS, max(1, (steps - shift) // 10))
    width = unit * math.ceil((steps - shift) / (unit * POINTS))
    before = min(shift // width, POINTS // 5) * width
    later_shifts = [shift + step for step in design.shift_steps if shift + step < steps]
    edges = np.union1d(np.arange(shift - before, steps, width), [*later_shifts, steps])
    logged = dict.fromkeys(name for run in runs for name in run.metrics.columns)
    for name in (*design.curves, *plots.curves_needed(design, logged)):
        samples = np.array([measures.curve(run, name).means(edges) for run in runs])
        mean, low, high = figures.band(samples, survivors=name != RETURN)
        points = {"step": (edges[:-1] + edges[1:]) // 2 - shift, "mean": mean}
        # The band of two seeds would flood a figure, and a heat map draws none.
        if len(runs) < 3 or name.startswith("entry"):
            low = high = np.nan
        yield pd.DataFrame({**cell._asdict(), "curve": name, **points, "low": low, "high": high})


def _write(path: Path, content: str | bytes) -> None:
    with replace_atomically(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)
