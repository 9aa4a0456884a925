from apps.outbox.schemas import Event


class AccountDeleted(Event, frozen=True):
    account_id: int


class AccountUnlocked(Event, frozen=True):
    """The account stopped approving its followers."""

    account_id: int


class FollowCreated(Event, frozen=True):
    follower_id: int
    followee_id: int


class FollowRequested(Event, frozen=True):
    follower_id: int
    followee_id: int


class FollowAccepted(Event, frozen=True):
    follower_id: int
    followee_id: int
