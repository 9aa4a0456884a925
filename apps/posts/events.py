from apps.outbox.schemas import Event


class PostPublished(Event, frozen=True):
    """A post or a repost needs fan-out."""

    post_id: int
    author_id: int


class PostPublishedToLargeAudience(PostPublished, frozen=True):
    """Emitted instead of `PostPublished` when the fan-out has more than one page."""


class PostAddressed(Event, frozen=True):
    """A post mentions or replies to another account."""

    post_id: int


class PostAnnounced(Event, frozen=True):
    """The author's subscribers must be notified of a post."""

    post_id: int


class PostDeleted(Event, frozen=True):
    post_id: int


class PostLiked(Event, frozen=True):
    post_id: int
    account_id: int


class PostReposted(Event, frozen=True):
    post_id: int
    account_id: int
