"""The `rlox-run` command: its signals, its messages and its exit codes. Nothing slow is imported up here."""

import os
import signal
import sys
import traceback

from rlox.errors import RloxError
from rlox.signals import exit_on_stop, interrupt

EXIT_FAILED, EXIT_BAD_INPUT, EXIT_DIVERGED = 1, 2, 3


def main() -> int:
    signal.signal(signal.SIGTERM, interrupt)
    try:
        with exit_on_stop():
            from rlox.cli.dispatch import dispatch
        return dispatch()
    except RloxError as error:
        return fail(f"error: {error}", EXIT_BAD_INPUT)
    except BrokenPipeError:
        return EXIT_FAILED
    except KeyboardInterrupt as error:
        return 128 + getattr(error, "signal_number", signal.SIGINT)
    except Exception as error:
        if os.environ.get("HYDRA_FULL_ERROR"):
            raise
        where = traceback.extract_tb(error.__traceback__)[-1]
        hint = (
            ""
            if isinstance(error, OSError)
            else f" ({where.filename}:{where.lineno}; HYDRA_FULL_ERROR=1 shows more)"
        )
        return fail(f"error: {type(error).__name__}: {error}{hint}", EXIT_FAILED)


def fail(message: str, code: int) -> int:
    print(f"rlox-run: {message}", file=sys.stderr)
    return code
