"""Loading large libraries quickly, in a process that is rlox's own."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_imports() -> Iterator[None]:
    """Keep the garbage collector away from all that exists by the end of this block.

    It would search the objects of torch and its like again and again, which takes a third of a short command.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
