"""The learning curve in a run's own folder."""

import csv
from pathlib import Path
from typing import Any

import numpy as np

from rlox import run_format
from rlox.files import replace_atomically

_BINS = 200
_MARKS: list[tuple[str, str, Any]] = [("shift", "black", "dashed"), ("alarm", "tab:red", "dotted")]


def draw_curve(folder: Path, title: str) -> None:
    # Here, so that the first step does not wait for it.
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), dpi=120)
    figure.subplots_adjust(left=0.12, right=0.97, bottom=0.13, top=0.92)
    axes = figure.add_subplot(xlabel="step", ylabel="episode return")
    axes.set_title(title, parse_math=False)
    axes.plot(*_binned_returns(folder / run_format.EPISODES), marker=".", markersize=3, linewidth=1.2)
    axes.grid(alpha=0.3)
    with (folder / run_format.EVENTS).open(encoding="utf-8-sig", newline="") as file:
        events = [(row["event"], int(row["step"])) for row in csv.DictReader(file)]
    for kind, colour, line in _MARKS:
        if steps := [step for event, step in events if event == kind]:
            axes.vlines(
                steps,
                0,
                1,
                colors=colour,
                linestyles=line,
                label=kind,
                transform=axes.get_xaxis_transform(),
                linewidth=1,
            )
            axes.legend(loc="upper left")
    with replace_atomically(folder / run_format.CURVE) as file:
        figure.savefig(file, format="png")


def _binned_returns(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Mean step and return in bins that double in width as the file is read, so that memory stays flat."""
    sums, width = np.zeros((2 * _BINS, 3)), 1
    with path.open(encoding="utf-8-sig") as file:
        file.readline()
        while lines := file.readlines(2**20):
            episodes = np.loadtxt(lines, delimiter=",", usecols=(0, 1), ndmin=2)
            while episodes[-1, 0] >= width * len(sums):
                sums, width = np.vstack([sums[::2] + sums[1::2], np.zeros((_BINS, 3))]), 2 * width
            bins = (episodes[:, 0] // width).astype(int)
            np.add.at(sums, bins, np.column_stack([episodes, np.ones(len(bins))]))
    steps, returns, counts = sums[sums[:, 2] > 0].T
    return steps / counts, returns / counts
