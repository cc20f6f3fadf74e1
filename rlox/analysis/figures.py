"""Figures of arms: a measure over time, and paired differences."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import TABLEAU_COLORS
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from rlox.analysis import measures
from rlox.analysis.arms import Arm
from rlox.analysis.intervals import mean_band
from rlox.analysis.measures import RETURN, WINDOW_STEPS
from rlox.analysis.tables import printable

COLOURS = list(TABLEAU_COLORS)
MOST_POINTS = 200
MOST_MARKED_SHIFTS = 100
MOST_NAMED_SHIFTS = 20
BAND_RESAMPLES = 2000
_STYLE = {
    # A label is a user's text, where `$` is not mathematics.
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "grid.color": "0.92",
    # Publishers refuse the default Type 3 fonts.
    "pdf.fonttype": 42,
    "savefig.dpi": 160,
}
_LINE_INCHES = 0.165
_CHARACTER_INCHES = 0.07


@contextmanager
def style(width_inches: float | None = None) -> Iterator[None]:
    """Figures are both made and saved inside this."""
    settings = _STYLE | {"figure.figsize": (width_inches or _width(), 1)}
    with mpl.rc_context(settings), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def render(figure: Figure, kind: str) -> bytes:
    """The figure as a "png" or "pdf" file, which is the same whenever it is made."""
    file = io.BytesIO()
    figure.savefig(file, format=kind, metadata={"CreationDate": None} if kind == "pdf" else None)
    return file.getvalue()


def describe(measure: str) -> str:
    names = {"reward_per_step": "reward per step", "terminations": f"terminations per {WINDOW_STEPS:,} steps"}
    return names.get(measure, measure)


def plot_over_time(
    arms: Sequence[Arm], measure: str, colours: Sequence[str] = COLOURS, start: int = 0
) -> Figure:
    """The mean of each of a task's arms with its 95% band, and the shifts, alarms and divergences."""
    labels = [_wrap(f"{arm.agent}  ({_census(arm)})", _width() - 0.4) for arm in arms]
    legend_inches = _LINE_INCHES * sum(label.count("\n") + 1 for label in labels)
    figure, axes = _canvas(
        arms[0].task, 0.7 + 0.28 * _width(), left_inches=0.75, below_inches=0.55 + legend_inches
    )
    shifts = _mark_shifts(axes, arms, start)
    steps = arms[0].steps
    width = WINDOW_STEPS * max(1, math.ceil((steps - start) / (WINDOW_STEPS * MOST_POINTS)))
    edges = np.union1d(np.arange(start, steps, width), [*shifts, steps])
    drawn = [
        _draw_arm(axes, arm, measure, edges, shifts, colour)
        for arm, colour in zip(arms, colours, strict=False)
    ]
    _limit_height(axes, np.concatenate(drawn))
    axes.set(xlim=(start, max(steps, 1)), xlabel="steps", ylabel=_wrap(describe(measure), 3))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(axis="y")
    handles = [Line2D([], [], color=colour, linewidth=2) for colour in colours[: len(arms)]]
    # Given to `legend` itself, a label that starts with an underscore would be dropped.
    legend = figure.legend(handles, ["-"] * len(arms), loc="lower left", frameon=False, labelspacing=0.4)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)
    return figure


def plot_differences(rows: pd.DataFrame, measure: str) -> Figure:
    """Rows of `Comparison.differences` on one task: the 95% interval thick, and the corrected one thin."""
    shared = rows["baseline"].nunique() == 1
    names = rows["agent"] if shared else rows["agent"] + ", against " + rows["baseline"]
    labels = [_wrap(name, 0.46 * _width()) for name in names]
    lines = [line for label in labels for line in label.splitlines()]
    row_inches = 0.08 + _LINE_INCHES * max(label.count("\n") + 1 for label in labels)
    title = rows["task"].iloc[0] + (f", against {rows['baseline'].iloc[0]}" if shared else "")
    left_inches = 0.3 + _CHARACTER_INCHES * max(map(len, lines))
    figure, axes = _canvas(title, row_inches * (len(rows) + 0.5), left_inches, below_inches=0.5)
    draw_differences(axes, rows, labels)
    axes.set_xlabel(printable(f"difference in mean {describe(measure)}"))
    return figure


def draw_differences(axes: Axes, rows: pd.DataFrame, labels: Sequence[str]) -> None:
    places = np.arange(len(rows))
    axes.axvline(0, color="0.4", linewidth=0.8)
    axes.hlines(places, rows["corrected_low"], rows["corrected_high"], COLOURS[0], linewidth=1)
    axes.hlines(places, rows["difference_low"], rows["difference_high"], COLOURS[0], linewidth=3.5)
    axes.plot(rows["difference"], places, "o", color="black", markersize=4)
    axes.set_yticks(places, labels)
    axes.set_ylim(len(rows) - 0.25, -0.75)
    axes.grid(axis="x")


def jump_at(middles: np.ndarray, shifts: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """The steps of a line through the windows' `middles` that jumps at each shift, and the window shown at each.

    A straight line from one middle to the next would start to fall before the shift that causes it.
    """
    inside = np.array([step for step in sorted(shifts) if middles[0] < step < middles[-1]], dtype=int)
    after = np.searchsorted(middles, inside)
    windows = np.insert(np.arange(len(middles)), after.repeat(2), np.column_stack([after - 1, after]).ravel())
    return np.insert(middles, after.repeat(2), inside.repeat(2)), windows


def _canvas(title: str, plot_inches: float, left_inches: float, below_inches: float) -> tuple[Figure, Axes]:
    # Margins are worked out here because a layout engine draws everything twice.
    title = _wrap(title)
    height = below_inches + plot_inches + 0.25 + _LINE_INCHES * (title.count("\n") + 1)
    figure = Figure(figsize=(_width(), height))
    left, right = left_inches / _width(), 1 - 0.22 / _width()
    axes = figure.add_axes((left, below_inches / height, right - left, plot_inches / height))
    axes.set_axisbelow(True)
    figure.text(0.015, 1 - 0.06 / height, title, va="top", size=9)
    return figure, axes


def _draw_arm(
    axes: Axes, arm: Arm, measure: str, edges: np.ndarray, shifts: list[int], colour: str
) -> np.ndarray:
    """Returns the values of all the arm's runs."""
    x, windows = jump_at((edges[:-1] + edges[1:]) / 2, shifts)
    values = {run: measures.curve(run, measure).means(edges)[windows] for run in arm.runs}
    if arm.results:
        samples = np.array([values[run] for run in arm.results])
        mean, low, high = band(samples, survivors=measure != RETURN)
        if len(arm.results) == 2:
            # Their band is 13 times as wide as the gap between them, and would flood the figure.
            axes.plot(x, samples.T, color=colour, alpha=0.35, linewidth=0.6)
        else:
            axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
        marker = "." if np.isfinite(mean).sum() <= 10 else ""
        axes.plot(x, mean, color=colour, linewidth=1.3, marker=marker, zorder=3)
    for run in arm.runs:
        if not run.complete:
            axes.plot(x, values[run], ":", color=colour, linewidth=0.7)
    alarms = [step for run in arm.runs for step in run.event_steps("alarm")]
    deaths = [run.record.steps for run in arm.runs if run.status == "diverged"]
    for steps, marker in ((alarms, "|"), (deaths, "x")):
        if steps:
            height = np.full(len(steps), 0.025)
            axes.plot(steps, height, marker, color=colour, markersize=5, transform=axes.get_xaxis_transform())
    return np.concatenate(list(values.values()))


def _limit_height(axes: Axes, values: np.ndarray) -> None:
    # The band of a few seeds can be many times wider than the runs' range, and would flatten the lines.
    known = values[np.isfinite(values)]
    if len(known) and (margin := np.ptp(known) / 10):
        low, high = axes.get_ylim()
        axes.set_ylim(max(low, known.min() - margin), min(high, known.max() + margin))


def band(samples: np.ndarray, survivors: bool) -> np.ndarray:
    """With `survivors`, each point rests on the runs that have a value there."""
    if not survivors:
        return mean_band(samples, resamples=BAND_RESAMPLES)
    rows = np.empty((3, samples.shape[1]))
    patterns, owners = np.unique(np.isfinite(samples), axis=1, return_inverse=True)
    for index, present in enumerate(patterns.T):
        points = owners.ravel() == index
        rows[:, points] = mean_band(samples[present][:, points], resamples=BAND_RESAMPLES)
    return rows


def _mark_shifts(axes: Axes, arms: Sequence[Arm], start: int) -> list[int]:
    """Draws each shift at its median step, over a strip for its jitter, and returns those steps."""
    lived = [measures.phases(run)[: MOST_MARKED_SHIFTS + 1] for arm in arms for run in arm.runs]
    longest = max(lived, key=len)
    medians = []
    for shift in range(1, len(longest)):
        steps = [phases[shift].start for phases in lived if shift < len(phases)]
        medians.append(int(np.median(steps)))
        if min(steps) < max(steps):
            axes.axvspan(min(steps), max(steps), color="0.5", alpha=0.12, linewidth=0)
        axes.axvline(medians[-1], color="0.3", linestyle="--", linewidth=0.8)
    if 0 < len(medians) <= MOST_NAMED_SHIFTS:
        for step, phase in zip([start, *medians], longest, strict=True):
            label = f" {printable(phase.regime)}"
            axes.text(step, 1, label, transform=axes.get_xaxis_transform(), color="0.3", va="bottom")
    return medians


def _census(arm: Arm) -> str:
    seeds = len(arm.results)
    others = {
        "diverged": sum(run.status == "diverged" for run in arm.runs),
        "unfinished": len(arm.runs) - seeds,
    }
    return ", ".join(
        [f"{seeds} seed{'s' * (seeds != 1)}", *(f"{n} {kind}" for kind, n in others.items() if n)]
    )


def _width() -> float:
    return mpl.rcParams["figure.figsize"][0]


def _wrap(text: str, inches: float | None = None) -> str:
    """`text` in lines that fit into `inches`, by default the figure's width."""
    characters = int((inches or _width()) / _CHARACTER_INCHES)
    return textwrap.fill(printable(text), characters, max_lines=4, break_on_hyphens=False)
