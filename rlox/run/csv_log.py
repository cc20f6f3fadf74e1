"""A CSV file that grows by rows, and can go back to the row that a checkpoint knows."""

import csv
import io
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from rlox.errors import RloxError
from rlox.files import replace_atomically
from rlox.run.callback import Row


class CsvLog:
    """A row is one line. A row with a new key widens the file, whose earlier rows get an empty cell."""

    def __init__(self, path: Path, columns: list[str], rows: int) -> None:
        """Keep the first `rows` of the file at `path`, or with none start it anew with `columns`."""
        self.rows = rows
        self._path = path
        self._columns = columns
        if rows:
            self._rewind()
        else:
            path.write_text(",".join(columns) + "\n", encoding="utf-8")
        self._open()

    @staticmethod
    def check(path: Path, rows: int) -> int:
        """The bytes that the header and the first `rows` take, or an error if the file has fewer."""
        size, lines = 0, 0
        if path.exists():
            with path.open("rb") as file:
                for line in islice(file, rows + 1):
                    size, lines = size + len(line), lines + line.endswith(b"\n")
        if rows and lines <= rows:
            raise RloxError(
                f"{path} should have {rows} rows, but some are missing. Restore it, or use a new run_dir."
            )
        return size

    def append(self, row: Row) -> None:
        if not row.keys() <= self._known:
            self._widen([name for name in row if name not in self._known])
        self._writer.writerow([row.get(name, "") for name in self._columns])
        self.rows += 1

    def read(self) -> Iterator[dict[str, str]]:
        self.flush()
        with self._path.open(encoding="utf-8-sig", newline="") as file:
            yield from csv.DictReader(file)

    def flush(self) -> None:
        self._file.flush()

    def sync(self) -> None:
        self.flush()
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()

    def _open(self) -> None:
        self._file = self._path.open("a", encoding="utf-8", newline="")
        self._writer = csv.writer(self._file, lineterminator="\n")
        self._known = set(self._columns)

    def _rewind(self) -> None:
        os.truncate(self._path, self.check(self._path, self.rows))
        with self._path.open(encoding="utf-8-sig", newline="") as file:
            self._columns = next(csv.reader(file))

    def _widen(self, names: list[str]) -> None:
        self._columns = [*self._columns, *names]
        with replace_atomically(self._path) as file:
            text = io.TextIOWrapper(file, encoding="utf-8", newline="")
            writer = csv.DictWriter(text, self._columns, lineterminator="\n")
            writer.writeheader()
            writer.writerows(self.read())
            text.detach()
        self.close()
        self._open()
