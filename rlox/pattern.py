"""What a regime's `pattern` means, for the runs that follow it and the reports that read it."""

from collections.abc import Iterator
from itertools import count


def changes(pattern: str, cycle: bool, start: int = 0) -> Iterator[tuple[int, str, str]]:
    """From the phase `start` on, each that ends in another regime: its index, its regime and the next."""
    for index in count(start) if cycle and len(set(pattern)) > 1 else range(start, len(pattern) - 1):
        old, new = pattern[index % len(pattern)], pattern[(index + 1) % len(pattern)]
        if old != new:
            yield index, old, new
