"""OAuth scopes, with Mastodon's names."""

from collections.abc import Collection, Iterable

DEFAULT_SCOPE = "read"

# Clients request scopes for lists, filters and so on from every server, so those are accepted but grant nothing.
DESCRIPTIONS = {
    "read": "Read everything you can see, including followers-only and direct posts",
    "write": "Post, like, follow and change your profile as you",
    "follow": "See and change whom you follow, mute and block",
    "push": "Receive push notifications (not offered to apps here)",
    "profile": "See your name and profile",
    "read:accounts": "See your profile and other people’s",
    "read:blocks": "See whom you block",
    "read:bookmarks": "See your bookmarks (not offered here)",
    "read:favourites": "See what you have liked",
    "read:filters": "See your filters (not offered here)",
    "read:follows": "See whom you follow and who asks to follow you",
    "read:lists": "See your lists (not offered here)",
    "read:mutes": "See whom you mute",
    "read:notifications": "Read your notifications",
    "read:search": "Search the people and posts you can see",
    "read:statuses": "Read the posts you can see, including followers-only and direct ones",
    "write:accounts": "Change your profile",
    "write:blocks": "Block and unblock people",
    "write:bookmarks": "Bookmark posts (not offered here)",
    "write:conversations": "Mute and remove conversations (not offered here)",
    "write:favourites": "Like posts",
    "write:filters": "Change your filters (not offered here)",
    "write:follows": "Follow and unfollow people, and answer follow requests",
    "write:lists": "Change your lists (not offered here)",
    "write:media": "Upload photos",
    "write:mutes": "Mute and unmute people",
    "write:notifications": "Clear your notifications",
    "write:reports": "Report people and posts",
    "write:statuses": "Post, edit, delete and repost as you",
}


def _get_covering_scopes(scope: str) -> frozenset[str]:
    """Returns `scope` and the broader scopes that include it."""
    if scope == "profile":
        return frozenset({scope, "read", "read:accounts"})
    parent, _, resource = scope.partition(":")
    return frozenset({scope, parent, "follow"} if resource in ("follows", "blocks", "mutes") else {scope, parent})


_COVERING_SCOPES = {scope: _get_covering_scopes(scope) for scope in DESCRIPTIONS}


def is_granted(scope: str, granted_scopes: Iterable[str]) -> bool:
    return not _COVERING_SCOPES[scope].isdisjoint(granted_scopes)


def filter_grantable_scopes(requested_scopes: Iterable[str]) -> list[str]:
    """Drops `admin:` scopes. Clients with moderation tools request them for every user, and there is no admin API."""
    return [scope for scope in dict.fromkeys(requested_scopes) if not scope.startswith("admin:")] or [DEFAULT_SCOPE]


def describe_scopes(granted_scopes: Collection[str]) -> list[str]:
    """Omits each scope that a broader one in `granted_scopes` includes."""
    return [
        description
        for scope, description in DESCRIPTIONS.items()
        if scope in granted_scopes and not is_granted(scope, set(granted_scopes) - {scope})
    ]
