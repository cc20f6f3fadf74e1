"""Reading a run folder's logs back, as the calls that wrote them."""

import csv
import heapq
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from rlox import run_format
from rlox.run.callback import Callback, Row

_WHOLE_NUMBERS = ("step", "length", "terminations")
_TEXTS = ("regime", "event", "detail")


def replay(folder: Path, recorders: Sequence[Callback], rows: dict[str, int] | None = None) -> None:
    """Hand a folder's episodes and windows to `recorders` in their order: all, or the first `rows`."""
    episodes, windows = (
        _rows(folder / name, rows[name] if rows else None)
        for name in (run_format.EPISODES, run_format.METRICS)
    )
    for row in heapq.merge(episodes, windows, key=lambda row: row["step"]):
        for recorder in recorders:
            (recorder.on_window if "reward_per_step" in row else recorder.on_episode)(row)


def replay_events(folder: Path, recorders: Sequence[Callback], rows: dict[str, int]) -> None:
    for row in _rows(folder / run_format.EVENTS, rows[run_format.EVENTS]):
        for recorder in recorders:
            recorder.on_event(row)


def _rows(path: Path, count: int | None) -> Iterator[Row]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        for row in islice(csv.DictReader(file), count):
            yield {
                name: text if name in _TEXTS else int(text) if name in _WHOLE_NUMBERS else float(text)
                for name, text in row.items()
                if text
            }
