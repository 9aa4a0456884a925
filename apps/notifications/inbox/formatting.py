"""Formats inbox entries as text, for the site and for outgoing messages."""

import html
from collections.abc import Callable

from django.utils.html import strip_tags
from django.utils.text import Truncator

from apps.accounts.models import Account
from apps.notifications.inbox.queries import InboxEntry
from apps.notifications.models import Kind

MAX_EXCERPT_LENGTH = 200

ACTION_PHRASES = {
    Kind.MENTION: "mentioned you",
    Kind.REPLY: "replied to you",
    Kind.LIKE: "liked your post",
    Kind.REPOST: "reposted your post",
    Kind.FOLLOW: "followed you",
    Kind.FOLLOW_REQUEST: "asked to follow you",
    Kind.FOLLOW_ACCEPTED: "accepted your follow request",
    Kind.POST: "posted",
}

type NameFormatter = Callable[[Account], str]


def _format_display_name(account: Account) -> str:
    # Collapses line breaks, because the name is used in email headers.
    return " ".join(account.name.split())


def format_action(entry: InboxEntry) -> str:
    return ACTION_PHRASES[Kind(entry.kind)]


def format_other_actors(entry: InboxEntry, format_name: NameFormatter = _format_display_name) -> str:
    """A group's actors after the first, such as "Ben" or "12 others"."""
    return format_name(entry.actors[1]) if entry.size == 2 else f"{entry.size - 1:,} others"


def format_headline(entry: InboxEntry, format_name: NameFormatter = _format_display_name) -> str:
    other_actors = f" and {format_other_actors(entry, format_name)}" if entry.size > 1 else ""
    return f"{format_name(entry.actors[0])}{other_actors} {format_action(entry)}"


def format_excerpt(entry: InboxEntry) -> str:
    """The start of the post as plain text. If it has a content warning, only that is returned."""
    post = entry.post
    if post is None:
        return ""
    if post.warning:
        return f"Content warning: {post.warning}"
    text = html.unescape(strip_tags(post.html.replace("<br", " <br").replace("</p>", " ")))
    return Truncator(" ".join(text.split())).chars(MAX_EXCERPT_LENGTH) or "Photo"


def get_entry_path(entry: InboxEntry) -> str:
    if entry.post:
        return entry.post.path
    if entry.kind == Kind.FOLLOW_REQUEST:
        return "/settings/requests"
    return entry.actors[0].get_absolute_url() if entry.size == 1 else "/notifications"
