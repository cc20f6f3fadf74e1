"""What stands beside the loop: the recorders, and users' callbacks."""

from dataclasses import dataclass
from typing import Any, Literal

Row = dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    status: Literal["finished", "interrupted", "diverged", "failed"]
    cause: str | None = None
    # What to raise once all is saved.
    error: BaseException | None = None


class Callback:
    """Override what you need. Each row is that of the CSV file of the same name.

    The loop pauses a few times a second and at the end of each window, and makes its calls then.
    """

    def on_episode(self, row: Row) -> None:
        pass

    def on_window(self, row: Row) -> None:
        pass

    def on_event(self, row: Row) -> None:
        pass

    def on_pause(self, step: int) -> bool | None:
        """Return False to end training here."""
        return None

    def on_end(self, outcome: Outcome) -> None:
        pass
