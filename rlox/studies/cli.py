"""The `rlox-tables` command. Nothing slow is imported up here."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from rlox.errors import RloxError
from rlox.signals import exit_on_stop


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="rlox-tables",
        description="Rebuilds a study's table.md and figures from its runs.csv and curves.csv, without training. "
        "`rlox-run study=NAME` makes those files.",
    )
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER", help="such as outputs/tables/q3")
    folders = parser.parse_args(argv).folders
    with exit_on_stop():
        from rlox.studies.results import PAGE, rebuild
    try:
        for folder in folders:
            rebuild(folder)
            print(f"Wrote {folder / PAGE}")
    except (RloxError, OSError) as error:
        print(f"rlox-tables: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0
