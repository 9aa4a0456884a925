"""The expected content of each home feed, computed from the documented rules. It shares no code with the site.

Accounts are identified by their index in the state machine's `accounts`.
"""

from dataclasses import dataclass, field

REPOST_WINDOW = 24 * 3600 * 1000 << 22  # 24 hours, as a difference between post ids.


@dataclass
class Item:
    id: int
    author: int
    visibility: str = "public"
    mentions: set[int] = field(default_factory=set)
    parent_author: int | None = None
    repost_of: Item | None = None
    deleted: bool = False


class ReferenceModel:
    def __init__(self):
        self.items = []
        self.follows = {}  # (follower, followee) -> show_reposts
        self.follow_requests = {}
        self.blocks = set()
        self.mutes = set()
        self.locked = set()
        self.suspended = set()
        self.deleted = set()

    def is_blocked(self, account, other_account):
        return (account, other_account) in self.blocks or (other_account, account) in self.blocks

    def follow_account(self, follower, followee, show_reposts):
        pair = (follower, followee)
        if followee in self.locked and pair not in self.follows:
            self.follow_requests[pair] = show_reposts
        else:
            self.follow_requests.pop(pair, None)
            self.follows[pair] = show_reposts

    def unfollow_account(self, follower, followee):
        self.follows.pop((follower, followee), None)
        self.follow_requests.pop((follower, followee), None)

    def block_account(self, blocker, target):
        self.blocks.add((blocker, target))
        self.unfollow_account(blocker, target)
        self.unfollow_account(target, blocker)

    def unlock_account(self, account):
        self.locked.remove(account)
        for pair in [pair for pair in self.follow_requests if pair[1] == account]:
            self.follows[pair] = self.follow_requests.pop(pair)

    def delete_account(self, account):
        self.deleted.add(account)
        self.suspended.add(account)

    def delete_account_data(self, account):
        """The effect of the background jobs that follow `delete_account`."""
        for item in self.items:
            item.deleted |= item.author == account
        for pair in [*self.follows, *self.follow_requests, *self.blocks, *self.mutes]:
            if account in pair:
                self.unfollow_account(*pair)
                self.blocks.discard(pair)
                self.mutes.discard(pair)

    def find_repost(self, account, post):
        live_items = (item for item in self.items if not item.deleted)
        return next((item for item in live_items if item.author == account and item.repost_of is post), None)

    def can_view_post(self, viewer, post):
        if post.deleted or post.author in self.suspended or self.is_blocked(viewer, post.author):
            return False
        if post.visibility in ("public", "unlisted") or viewer == post.author or viewer in post.mentions:
            return True
        return post.visibility == "private" and (viewer, post.author) in self.follows

    def get_home_ids(self, reader):
        item_ids, last_item_ids_by_post = [], {}
        for item in self.items:
            if self._is_eligible(reader, item):
                post = item.repost_of or item
                if post.id not in last_item_ids_by_post or item.id - last_item_ids_by_post[post.id] >= REPOST_WINDOW:
                    item_ids.append(item.id)
                last_item_ids_by_post[post.id] = item.id
        return item_ids[::-1]

    def _is_eligible(self, reader, item):
        post = item.repost_of or item
        if item.deleted or item.author in self.suspended or not self.can_view_post(reader, post):
            return False
        if item.author == reader and item is post:
            return True
        involved_accounts = {item.author, post.author, post.parent_author}
        if any(self.is_blocked(reader, account) or (reader, account) in self.mutes for account in involved_accounts):
            return False
        if item.author == reader:
            return True
        if (reader, item.author) not in self.follows:
            return False
        if item is not post:
            return self.follows[reader, item.author]
        return post.parent_author in (None, reader, post.author) or (reader, post.parent_author) in self.follows
