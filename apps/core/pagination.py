"""Keyset pagination. Pages are ordered newest first, and all bounds are exclusive."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet

MAX_ID = 2**63 - 1
DEFAULT_LIMIT = 20
MAX_LIMIT = 40
BATCH_SIZE = 1000


@dataclass(frozen=True, slots=True)
class Window:
    """Up to `limit` items with ids between `after` and `before`: the newest of them, or the oldest if `ascending`."""

    before: int = MAX_ID
    after: int = 0
    limit: int = DEFAULT_LIMIT
    ascending: bool = False

    @classmethod
    def parse(
        cls, query: Mapping[str, Any], *, default_limit: int = DEFAULT_LIMIT, max_limit: int = MAX_LIMIT
    ) -> Window:
        """Reads `max_id`, `since_id`, `min_id` and `limit` from a query string."""
        min_id = _parse_integer(query, "min_id")
        max_id = _parse_integer(query, "max_id")
        return cls(
            before=MAX_ID if max_id is None else max_id,
            after=max(min_id or 0, _parse_integer(query, "since_id") or 0),
            limit=min(_parse_integer(query, "limit") or default_limit, max_limit),
            ascending=min_id is not None,
        )

    def apply_to[Row: Model](self, rows: QuerySet[Row], key: str = "id", **index_prefix: int | str) -> QuerySet[Row]:
        """Returns the window's rows in scan order. `index_prefix` filters the index columns that precede `key`."""
        bounds: dict[str, int | str] = {f"{key}__lt": self.before, f"{key}__gt": self.after}
        for column, value in index_prefix.items():
            # For an equality on a common value, Postgres may scan the whole table by `key`, expecting early matches.
            # A range keeps the column in the sort order, which only the composite index can provide.
            bounds |= {f"{column}__gte": value, f"{column}__lte": value}
        order = [column if self.ascending else f"-{column}" for column in (*index_prefix, key)]
        return rows.filter(**bounds).order_by(*order)[: self.limit]


@dataclass(frozen=True, slots=True)
class Page[Item]:
    items: list[Item]
    next_max_id: int | None  # `max_id` for the next page; None at the end.
    previous_min_id: int | None  # `min_id` for the previous page; None if this page is empty.

    @classmethod
    def from_items(cls, window: Window, items: list[Item], keys: list[int]) -> Page[Item]:
        """Builds a page from `items` and their cursor `keys`, both in the scan order of `window`."""
        if not items:
            return cls([], None, None)
        has_next_page = window.ascending or len(items) == window.limit
        return cls(items[::-1] if window.ascending else items, min(keys) if has_next_page else None, max(keys))


def iterate_batches(rows: QuerySet[Any, Any], key: str = "id") -> Iterator[list[dict[str, Any]]]:
    """Yields all rows of a `values()` query in `key` order, without holding a transaction or a cursor open."""
    last_key = 0
    while batch := list(rows.filter(**{f"{key}__gt": last_key}).order_by(key)[:BATCH_SIZE]):
        yield batch
        last_key = batch[-1][key]


def _parse_integer(query: Mapping[str, Any], name: str) -> int | None:
    text = query.get(name)
    if not text:
        return None
    if not (text.isascii() and text.isdigit() and len(text) <= 19 and int(text) <= MAX_ID):
        raise ValidationError(f"{name} must be a whole number from 0 to {MAX_ID}.", code="cursor")
    return int(text)
