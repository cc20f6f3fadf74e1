"""The `rlox-sync` command: uploading to W&B what has not reached it."""

import argparse
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

from rlox import run_format
from rlox.errors import RloxError

# Keeps a command line short.
_LOGS_PER_CALL = 100
# All that a launch leaves if it is killed at once.
_HEADER_BYTES = 7


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="rlox-sync", description="Upload the offline runs under FOLDER to W&B."
    )
    parser.add_argument(
        "folders", nargs="+", type=Path, metavar="FOLDER", help="a sweep, a run, or any folder above"
    )
    parser.add_argument("--dry-run", action="store_true", help="list what would be uploaded")
    args = parser.parse_args()
    try:
        return _sync(args.folders, args.dry_run)
    except RloxError as error:
        print(f"rlox-sync: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _sync(folders: list[Path], dry_run: bool) -> int:
    runs: dict[Path, list[Path]] = {}
    for folder in folders:
        found = sorted(path.parent for path in folder.rglob(run_format.STATUS))
        if not found:
            raise RloxError(f"No runs under '{folder}'.")
        runs |= {run.resolve(): segments for run in found if (segments := _unsent(run.resolve()))}
    ready = [run for run in runs if _is_idle(run)]
    if len(ready) < len(runs):
        print(
            f"Left for later, since they are still running: {len(runs) - len(ready)} runs.", file=sys.stderr
        )
    if dry_run:
        print(*ready, f"Would upload {len(ready)} runs.", sep="\n")
        return 0
    # Each run's first log, then each one's second: given together, one that a kill cut short would stop the rest.
    for turn in zip_longest(*(runs[run] for run in ready)):
        segments = list(filter(None, turn))
        for start in range(0, len(segments), _LOGS_PER_CALL):
            _upload(segments[start : start + _LOGS_PER_CALL])
    unsent = [run for run in ready if _unsent(run)]
    for run in unsent:
        print(f"Not uploaded in full: {run}", file=sys.stderr)
    print(f"Uploaded {len(ready) - len(unsent)} runs.")
    return int(bool(unsent))


def _unsent(run: Path) -> list[Path]:
    """The logs, one for each launch, that are neither empty nor uploaded, oldest first."""
    # Here and below, so that Ctrl-C during a slow import is caught in `main`.
    from rlox.run.wandb_recorder import SYNCED

    segments = sorted(
        run.glob("wandb/*run-*/run-*.wandb"), key=lambda path: path.parent.name.removeprefix("offline-")
    )
    return [
        path
        for path in segments
        if path.stat().st_size > _HEADER_BYTES and not path.with_suffix(SYNCED).exists()
    ]


def _is_idle(run: Path) -> bool:
    """W&B would mark a log as uploaded although it still grows."""
    from rlox.files import BusyError
    from rlox.run.folder import RunFolder

    with suppress(BusyError), RunFolder(run).claimed():
        return True
    return False


def _upload(segments: Iterable[Path]) -> None:
    command = [sys.executable, "-P", "-m", "wandb", "sync", "--include-online", *map(str, segments)]
    subprocess.run(command, check=False)


if __name__ == "__main__":
    sys.exit(main())
