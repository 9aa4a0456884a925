"""Composes a delivery's message. This runs before each attempt, so that recent blocks and deletions apply."""

import uuid
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from django.conf import settings

from apps.core.db.records import CheckedStatement
from apps.notifications.inbox import formatting, queries
from apps.notifications.inbox.queries import EntryRow, InboxEntry
from apps.notifications.models import GROUPED_KINDS, PERSONAL_KINDS, Delivery, Kind

MAX_LINES = 50
MAX_ACTORS_PER_LINE = 30

_SELECT_ENTRIES = CheckedStatement("notifications/delivery/sql/message_entries.sql", [*EntryRow._fields, "entry_count"])


@dataclass(frozen=True, slots=True)
class MessageLine:
    headline: str
    plain_headline: str  # Has usernames instead of display names, so it contains no free-form user input.
    actor_names: str  # Set if `headline` only counts the group's actors.
    excerpt: str
    url: str

    @classmethod
    def from_entry(cls, entry: InboxEntry) -> Self:
        omitted_count = entry.size - len(entry.actors)
        actor_names = ", ".join(map(str, entry.actors)) + (f" and {omitted_count:,} more" if omitted_count else "")
        return cls(
            headline=formatting.format_headline(entry),
            plain_headline=formatting.format_headline(entry, format_name=str),
            actor_names=actor_names if entry.size > 2 else "",
            excerpt=formatting.format_excerpt(entry),
            url=settings.SITE_URL + formatting.get_entry_path(entry),
        )


@dataclass(frozen=True, slots=True)
class Message:
    id: uuid.UUID  # The delivery's id, so it is the same on every attempt.
    lines: list[MessageLine]
    omitted_count: int  # Entries beyond `MAX_LINES`.

    @property
    def title(self) -> str:
        return self.lines[0].headline + self._title_suffix

    @property
    def plain_title(self) -> str:
        return self.lines[0].plain_headline + self._title_suffix

    @property
    def preview(self) -> str:
        return "\n".join(line.headline for line in self.lines[1:4]) or self.lines[0].excerpt

    @property
    def url(self) -> str:
        return f"{settings.SITE_URL}/notifications" if self._title_suffix else self.lines[0].url

    @property
    def _title_suffix(self) -> str:
        other_entry_count = len(self.lines) - 1 + self.omitted_count
        return f", and {other_entry_count:,} more" if other_entry_count else ""


def compose_message(delivery: Delivery, enabled_kinds: Collection[Kind]) -> Message | None:
    """Returns None if no item of `delivery` is enabled, visible and unread."""
    rows = _SELECT_ENTRIES.fetch_all(
        viewer_id=delivery.recipient_id,
        delivery_id=delivery.pk,
        enabled_kinds=list(map(str, enabled_kinds)),
        grouped_kinds=list(map(str, GROUPED_KINDS)),
        priority_kinds=list(map(str, PERSONAL_KINDS)),
        max_actors=MAX_ACTORS_PER_LINE,
        limit=MAX_LINES,
    )
    entries = queries.hydrate_entries(delivery.recipient, [EntryRow(*fields) for *fields, _ in rows])
    if not entries:
        return None
    *_, entry_count = rows[0]
    return Message(delivery.pk, list(map(MessageLine.from_entry, entries)), omitted_count=entry_count - len(rows))
