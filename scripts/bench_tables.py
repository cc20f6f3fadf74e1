"""The Markdown tables that the benchmarks print, in the form that the docs use."""

import argparse
from collections.abc import Iterable, Sequence
from typing import Any


def asked_for(cases: Iterable[Any], description: str | None) -> list[Any]:
    """The cases that the command line picks by words of their `label`."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("words", nargs="*", help="time only the cases whose label has all of these")
    words = parser.parse_args().words
    return [case for case in cases if all(word in case.label for word in words)]


def print_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints each row as soon as it is measured. The first column is a label, and the others are figures."""
    print(f"\n| {' | '.join(columns)} |\n|---|{'--:|' * (len(columns) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
