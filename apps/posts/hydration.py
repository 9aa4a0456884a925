"""A hydrated post is a post as one viewer sees it: plain values for a template or a serializer."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple, TypedDict

from apps.accounts.models import Account
from apps.core.db.records import CheckedStatement
from apps.core.db.statements import format_array
from apps.posts import snowflake_ids
from apps.posts.models import OPEN_VISIBILITIES


class AccountSummary(NamedTuple):
    """The public fields of an account. Each is read from the `Account` column of the same name."""

    id: int
    username: str
    display_name: str
    avatar: str  # A storage name, or empty.
    bio: str
    locked: bool
    date_joined: datetime
    followers_count: int
    following_count: int
    posts_count: int

    @property
    def name(self) -> str:
        return self.display_name or self.username


class PhotoSummary(TypedDict):
    id: int
    width: int
    height: int
    alt: str


class HydratedPost(NamedTuple):
    item_id: int  # The pagination key: the repost's id for a repost, otherwise `id`.
    id: int
    visibility: str
    html: str  # Already escaped. Links within the site are relative.
    warning: str
    sensitive: bool
    edited_at: datetime | None
    in_reply_to_id: int | None
    in_reply_to_account_id: int | None
    in_reply_to_username: str | None
    mentioned_ids: list[int] | None
    mentioned_names: list[str] | None
    tags: list[str] | None
    photos: list[PhotoSummary] | None
    likes_count: int
    reposts_count: int
    replies_count: int
    liked: bool
    reposted: bool
    # `_build_post` requires these two to be last.
    author: AccountSummary
    reposter: AccountSummary | None

    @property
    def created_at(self) -> datetime:
        return snowflake_ids.get_datetime(self.id)

    @property
    def path(self) -> str:
        return f"/@{self.author.username}/{self.id}"

    @property
    def repostable(self) -> bool:
        return self.visibility in OPEN_VISIBILITIES


_AUTHOR_INDEX = HydratedPost._fields.index("author")
_DATE_JOINED_INDEX = AccountSummary._fields.index("date_joined")


class HydrationStatement(CheckedStatement):
    """sql/hydrate_posts.sql, or a template that extends it with another condition.

    The result columns are checked against the fields of `HydratedPost`, with `author` flattened. The author's columns
    and the reposter's JSON array are generated from the fields of `AccountSummary`.
    """

    def __init__(self, source: str, /, **template_context: Any) -> None:
        column_names = list(HydratedPost._fields)
        column_names[_AUTHOR_INDEX : _AUTHOR_INDEX + 1] = [f"author_{name}" for name in AccountSummary._fields]
        super().__init__(source, column_names, account_fields=AccountSummary._fields, **template_context)

    def fetch_posts(
        self, viewer: Account | None, item_ids: Sequence[int], limit: int, *, mute_exempt_id: int = 0
    ) -> list[HydratedPost]:
        if not item_ids:
            return []
        rows = self.fetch_all(
            viewer_id=viewer.pk if viewer else 0,
            item_ids=format_array(item_ids),
            limit=limit,
            mute_exempt_id=mute_exempt_id,
        )
        return [_build_post(row) for row in rows]


def _build_post(row: tuple[Any, ...]) -> HydratedPost:
    if reposter := row[-1]:
        reposter[_DATE_JOINED_INDEX] = datetime.fromisoformat(reposter[_DATE_JOINED_INDEX])
        reposter = AccountSummary._make(reposter)
    return HydratedPost._make((*row[:_AUTHOR_INDEX], AccountSummary._make(row[_AUTHOR_INDEX:-1]), reposter))
