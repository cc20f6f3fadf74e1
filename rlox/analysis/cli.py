"""`rlox-report`. Nothing heavy is imported until the arguments are known to be good."""

import argparse
import contextlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from rlox.errors import RloxError
from rlox.signals import exit_on_stop
from rlox.startup import lasting_imports

MAX_FIGURES = 20
WIDTH_INCHES, NARROWEST, WIDEST = 6.4, 2.5, 20
EXAMPLES = """examples:
  rlox-report outputs/sweeps/NAME
  rlox-report outputs/sweeps/NAME --baseline adapt=none --only regime=mass
  rlox-report outputs/runs/long --diagnostic all
"""


def main(argv: Sequence[str] | None = None) -> int:
    options = vars(_make_parser().parse_intermixed_args(argv))
    folders, out, width = map(options.pop, ("folders", "out", "width"))
    with exit_on_stop(), lasting_imports():
        from threadpoolctl import threadpool_limits

        from rlox.analysis.output import PAGE, to_text, write_report
        from rlox.analysis.report import make_report
        from rlox.analysis.tables import printable

    out = out or _default_out(folders)
    try:
        # The bootstrap's products are small: more threads only spin, on cores that a sweep may be using.
        with threadpool_limits(1):
            report = make_report(folders, **options)
            _say(to_text(report))
            write_report(report, out, width)
        _say(printable(f"Wrote {out / PAGE}, with the tables and figures as files beside it."))
    except RloxError as error:
        print(f"rlox-report: {printable(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _say(text: str) -> None:
    try:
        print(text, end="\n\n", flush=True)
    except BrokenPipeError:
        # `rlox-report | head` still gets its files.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _default_out(folders: Sequence[Path]) -> Path:
    if len(folders) == 1:
        return folders[0] / "report"
    names = [folder.resolve().name[:40] for folder in folders]
    return Path(
        "outputs/reports", "+".join(names if len(names) <= 3 else [names[0], f"{len(names) - 1}-more"])
    )


def _whole_number(text: str, least: int = 0) -> int:
    with contextlib.suppress(ValueError):
        if (number := float(text)).is_integer() and number >= least:
            return int(number)
    raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of at least {least}")


def _inches(text: str) -> float:
    with contextlib.suppress(ValueError):
        if NARROWEST <= (number := float(text)) <= WIDEST:
            return number
    raise argparse.ArgumentTypeError(f"'{text}' is not a number from {NARROWEST} to {WIDEST}")


def _make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rlox-report",
        description="Finds the runs under the folders, groups those that differ only in the seed into arms,\n"
        "and writes tables, figures and one HTML page that compare them.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("folders", nargs="+", type=Path, metavar="FOLDER", help="a run, or a folder with runs at any depth")
    add(
        "-o",
        "--out",
        type=Path,
        metavar="DIR",
        help="where to write (default: FOLDER/report, or under outputs/reports for several folders)",
    )
    add(
        "--baseline",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="compare each arm with the nearest that has this setting, or this name in a study; "
        "can be repeated (default: the first arm of each task)",
    )
    add(
        "--only",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="show only the arms with this setting; can be repeated",
    )
    add(
        "--measure",
        default="return",
        metavar="NAME",
        help="what to compare: return (default), or a column of metrics.csv",
    )
    add(
        "--diagnostic",
        action="append",
        default=[],
        dest="diagnostics",
        metavar="NAME",
        help="also plot this column of metrics.csv, or 'all'; can be repeated",
    )
    add(
        "--after",
        type=_whole_number,
        metavar="STEP",
        help="measure from this step (default: the first shift, or else the start)",
    )
    add(
        "--until",
        type=lambda text: _whole_number(text, 1),
        metavar="STEP",
        help="cut every run at this step, to compare runs of different length or still going",
    )
    add(
        "--max-figures",
        type=_whole_number,
        default=MAX_FIGURES,
        metavar="N",
        help="draw at most N figures, besides the diagnostics (default: %(default)s)",
    )
    add(
        "--label",
        action="append",
        nargs=2,
        default=[],
        dest="labels",
        metavar=("OLD", "NEW"),
        help="call the agent or task OLD by the name NEW; can be repeated",
    )
    add(
        "--width",
        type=_inches,
        default=WIDTH_INCHES,
        metavar="INCHES",
        help="the figures' width; their text keeps its size (default: %(default)s)",
    )
    return parser
