"""The learning curves behind the tables of returns."""

import math

import pandas as pd
from matplotlib.figure import Figure

COLUMNS = 3


def window_means(episodes: pd.DataFrame, window_steps: int) -> pd.DataFrame:
    """The mean `return` of the episodes that ended in each window, by its last `step`."""
    ends = -(-episodes["step"] // window_steps) * window_steps
    return episodes.groupby(ends)["return"].mean().round(1).reset_index()


def plot(curves: pd.DataFrame, lines: str) -> Figure:
    """A panel for each `env`, with a line for each value of the column `lines`."""
    tasks = curves.groupby("env", sort=False)
    colours = {label: f"C{index}" for index, label in enumerate(curves[lines].unique())}
    rows = math.ceil(len(tasks) / COLUMNS)
    figure = Figure(figsize=(4.5 * COLUMNS, 3.8 * rows), layout="constrained")
    figure.suptitle("Training return: the median of the seeds, and their range")
    for axes, (env, task) in zip(figure.subplots(rows, COLUMNS).flat, tasks, strict=False):
        for label, runs in task.groupby(lines, sort=False):
            seeds = runs.groupby(runs["step"] / 1000)["return"].agg(["min", "median", "max"])
            axes.plot(seeds["median"], color=colours[label], label=label)
            axes.fill_between(seeds.index, seeds["min"], seeds["max"], color=colours[label], alpha=0.15, lw=0)
        axes.set(title=env, xlabel="Steps (thousands)", ylabel="Return")
        axes.legend(fontsize="small")
    return figure
