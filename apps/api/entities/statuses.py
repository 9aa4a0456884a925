from collections.abc import Iterable
from functools import lru_cache
from typing import Annotated, NotRequired, TypedDict
from urllib.parse import quote

from apps.accounts import models
from apps.api import links
from apps.api.entities.accounts import Account, serialize_account_summary
from apps.api.entities.media import MediaAttachment, serialize_attachment
from apps.api.entities.values import (
    EmptyList,
    Id,
    SchemaKeywords,
    Timestamp,
    Url,
    format_timestamp,
    make_links_absolute,
)
from apps.posts import snowflake_ids
from apps.posts.hydration import HydratedPost
from apps.posts.models import OPEN_VISIBILITIES, Visibility

type Viewer = models.Account | None


class Mention(TypedDict):
    id: Id
    username: str
    acct: str
    url: Url


class StatusTag(TypedDict):
    name: str
    url: Url


class Status(TypedDict):
    id: Id
    uri: Url
    url: Url
    created_at: Timestamp
    edited_at: Timestamp | None
    account: Account
    content: str
    visibility: Annotated[str, SchemaKeywords(enum=Visibility.values)]
    sensitive: bool
    spoiler_text: str
    media_attachments: list[MediaAttachment]
    mentions: list[Mention]
    tags: list[StatusTag]
    emojis: EmptyList
    reblogs_count: int
    favourites_count: int
    replies_count: int
    in_reply_to_id: Id | None
    in_reply_to_account_id: Id | None
    reblog: Status | None
    poll: None
    card: None
    language: None
    text: NotRequired[Annotated[str, SchemaKeywords(description="The source, only in the response to a deletion.")]]
    favourited: bool
    reblogged: bool
    muted: bool
    bookmarked: bool


class Context(TypedDict):
    ancestors: list[Status]
    descendants: list[Status]


class StatusSource(TypedDict):
    id: Id
    text: str
    spoiler_text: str


def serialize_statuses(viewer: Viewer, posts: Iterable[HydratedPost]) -> list[Status]:
    return [serialize_status(viewer, post) for post in posts]


def serialize_status(viewer: Viewer, post: HydratedPost) -> Status:
    """A repost is an empty status by the reposter, wrapped around the original."""
    original = _serialize_original(viewer, post)
    if post.reposter is None:
        return original
    repost_id, url, created_at = _format_id_fields(post.item_id, post.reposter.username)
    return {
        **original,
        "id": repost_id,
        "uri": url,
        "created_at": created_at,
        "edited_at": None,
        "account": serialize_account_summary(post.reposter),
        "content": "",
        "sensitive": False,
        "spoiler_text": "",
        "media_attachments": [],
        "mentions": [],
        "tags": [],
        "reblogs_count": 0,
        "favourites_count": 0,
        "replies_count": 0,
        "in_reply_to_id": None,
        "in_reply_to_account_id": None,
        "reblog": original,
    }


def _serialize_original(viewer: Viewer, post: HydratedPost) -> Status:
    post_id, url, created_at = _format_id_fields(post.id, post.author.username)
    return {
        "id": post_id,
        "uri": url,
        "url": url,
        "created_at": created_at,
        "edited_at": format_timestamp(post.edited_at) if post.edited_at else None,
        "account": serialize_account_summary(post.author),
        "content": make_links_absolute(post.html) if post.tags or post.mentioned_ids else post.html,
        "visibility": post.visibility,
        "sensitive": post.sensitive,
        "spoiler_text": post.warning,
        "media_attachments": _serialize_attachments(viewer, post) if post.photos else [],
        "mentions": _serialize_mentions(post) if post.mentioned_ids else [],
        "tags": [serialize_status_tag(name) for name in post.tags] if post.tags else [],
        "emojis": [],
        "reblogs_count": post.reposts_count,
        "favourites_count": post.likes_count,
        "replies_count": post.replies_count,
        "in_reply_to_id": str(post.in_reply_to_id) if post.in_reply_to_id else None,
        "in_reply_to_account_id": str(post.in_reply_to_account_id) if post.in_reply_to_account_id else None,
        "reblog": None,
        "poll": None,
        "card": None,
        "language": None,
        "favourited": post.liked,
        "reblogged": post.reposted,
        "muted": False,
        "bookmarked": False,
    }


@lru_cache(maxsize=4096)
def _format_id_fields(post_id: int, username: str) -> tuple[Id, Url, Timestamp]:
    """Cached, because every follower's feed repeats the same recent posts."""
    created_at = format_timestamp(snowflake_ids.get_datetime(post_id))
    return str(post_id), links.POST.build_url(username, post_id), created_at


@lru_cache(maxsize=1024)
def serialize_status_tag(name: str) -> StatusTag:
    """Callers must not mutate the result, which is cached."""
    return {"name": name, "url": links.TAG.build_url(quote(name))}


def _serialize_attachments(viewer: Viewer, post: HydratedPost) -> list[MediaAttachment]:
    signed_for = None if post.visibility in OPEN_VISIBILITIES else viewer
    return [serialize_attachment(photo, signed_for=signed_for) for photo in post.photos or ()]


def _serialize_mentions(post: HydratedPost) -> list[Mention]:
    return [
        {"id": str(account_id), "username": username, "acct": username, "url": links.PROFILE.build_url(username)}
        for account_id, username in zip(post.mentioned_ids or (), post.mentioned_names or (), strict=True)
    ]
