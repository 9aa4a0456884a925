"""The typed values that a task receives and returns. Payloads and cursors are stored as JSON and validated on read."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct


class Payload(Struct, frozen=True):
    """The arguments of a job. Pass ids, not objects: the task reads the current row when it runs."""


class Event(Payload, frozen=True):
    """A payload that `producer.emit` delivers to every task registered with its type."""


class Cursor(Struct, frozen=True):
    """The position of a job's next page. Every field needs a default, which is the position of the first page."""


class KeysetCursor(Cursor, frozen=True):
    after_id: int = 0


class Progress(Struct, frozen=True, kw_only=True):
    """The result of one page. The job is finished unless `cursor` or `repeat` is set."""

    cursor: Cursor | None = None
    repeat: bool = False  # Run another page with the same cursor.
    delay_seconds: float = 0  # Before the next page.
    counters: Mapping[str, int] = {}  # Added to the job's and the site's counters, exactly once.

    @property
    def is_finished(self) -> bool:
        return self.cursor is None and not self.repeat


def continue_after(last_id: int | None, counters: Mapping[str, int] = {}) -> Progress:
    """Progress with a `KeysetCursor` at `last_id`, or finished if `last_id` is None."""
    return Progress(cursor=None if last_id is None else KeysetCursor(last_id), counters=counters)


class JobPage[PayloadT, CursorT](NamedTuple):
    """One job's input to a batch task."""

    payload: PayloadT
    cursor: CursorT
    correlation_id: str
