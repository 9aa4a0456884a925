"""Creates the demo's fictional accounts, follows and posts."""

import tomllib
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Upper
from django.utils import timezone

from apps.accounts import profiles
from apps.accounts.models import Account
from apps.ops.demo import images
from apps.posts import actions, content, photos, snowflake_ids
from apps.posts.models import Post, Visibility
from apps.transfer.graph_import import loading

DEMO_USERNAME = "demo"
CELEBRITY_USERNAME = "nova_reyes"
WELCOME_USERNAME = "welcome"
FILLER_PREFIX = "filler_"
FILLER_COUNT = 100_500
HISTORY_DURATION = timedelta(hours=46)

PROFILES = tomllib.loads((Path(__file__).parent / "profiles.toml").read_text("utf-8"))
THREADS = tomllib.loads((Path(__file__).parent / "posts.toml").read_text("utf-8"))
# The demo account does not follow these, so that it has accounts to discover.
UNFOLLOWED_USERNAMES = {"felix", "greta", "ines", "callum", "noor", "lupe"}


def has_demo_data() -> bool:
    _, bio = PROFILES[WELCOME_USERNAME]
    return Account.objects.filter(username=WELCOME_USERNAME, bio=bio, password__startswith="!").exists()


@transaction.atomic
def create_demo_data(*, password: str) -> None:
    """Raises ValidationError if an existing account has one of the demo's usernames."""
    is_conflict = Q(upper__in=[name.upper() for name in PROFILES]) | Q(upper__startswith=FILLER_PREFIX.upper())
    if account := Account.objects.alias(upper=Upper("username")).filter(is_conflict).first():
        raise ValidationError(f"The demo needs the username {account}, which is taken. Use a new FEEDSITE_DATA_DIR.")
    builder = _CommunityBuilder()
    builder.create_accounts(password)
    builder.create_follows()
    builder.create_threads()


class _CommunityBuilder:
    def __init__(self) -> None:
        self.random = Random(0)
        self.now = timezone.now()
        self.accounts: dict[str, Account] = {}

    def create_accounts(self, password: str) -> None:
        for username, (display_name, bio) in PROFILES.items():
            joined_at = self.now - timedelta(days=self.random.randint(3, 700))
            account = Account.objects.create_user(
                username, password=password if username == DEMO_USERNAME else None, date_joined=joined_at
            )
            avatar = images.draw_avatar(display_name)
            profiles.update_profile(account, display_name=display_name, bio=bio, avatar=avatar)
            self.accounts[username] = account

    def create_follows(self) -> None:
        loading.import_graph((f"{FILLER_PREFIX}{number}", CELEBRITY_USERNAME) for number in range(1, FILLER_COUNT + 1))
        # Imported last, so that these accounts come first among the celebrity's followers.
        loading.import_graph(
            (follower, followee)
            for follower in PROFILES
            for followee in PROFILES
            if self._should_follow(follower, followee)
        )
        self.accounts[CELEBRITY_USERNAME].refresh_from_db()

    def create_threads(self) -> None:
        interval = HISTORY_DURATION / len(THREADS["earlier"])
        for index, thread in enumerate(THREADS["earlier"]):
            started_at = self.now - HISTORY_DURATION + interval * (index + self.random.uniform(0, 0.3))
            root = self._create_thread(thread, started_at)
            if root.visibility == Visibility.PUBLIC and self.random.random() < 0.3:
                self._create_repost(root, started_at + interval * 0.65)
        for thread in THREADS["just_now"]:
            self._create_thread(thread, None)

    def _should_follow(self, follower: str, followee: str) -> bool:
        if follower == DEMO_USERNAME:
            return followee not in UNFOLLOWED_USERNAMES
        return followee in (CELEBRITY_USERNAME, WELCOME_USERNAME) or self.random.random() < 0.55

    def _create_thread(self, thread: list[list[Any]], started_at: datetime | None) -> Post:
        """Returns the root post. If `started_at` is None, the posts are published now instead of being backdated."""
        posts: list[Post] = []
        for username, text, *rest in thread:
            options = rest[0] if rest else {}
            parent = posts[0 if options.get("to_first") else -1] if posts else None
            created_at = started_at and started_at + timedelta(minutes=7 * len(posts))
            posts.append(self._create_post(self.accounts[username], text, options, parent, created_at))
            self._create_likes(posts[-1])
        return posts[0]

    def _create_post(
        self, author: Account, text: str, options: dict[str, Any], parent: Post | None, created_at: datetime | None
    ) -> Post:
        photo_ids = [
            photos.upload_photo(
                author, images.draw_landscape(name), f"A generated image of {images.SCENES[name].alt}."
            ).pk
            for name in options.get("photos", ())
        ]
        fields = {"text": text, "warning": options.get("warning", ""), "sensitive": False, "photo_ids": photo_ids}
        visibility = options.get("visibility", Visibility.PUBLIC)
        if created_at is None:
            parent_id = parent.pk if parent else None
            return actions.publish_post(author, visibility=visibility, in_reply_to_id=parent_id, **fields)
        post = _build_backdated_post(author, created_at, visibility=visibility)
        if parent:
            post.in_reply_to, post.in_reply_to_account = parent, parent.author
        content.save_post_content(post, **fields)
        actions.record_counter_deltas(post, +1)
        return post

    def _create_repost(self, original: Post, created_at: datetime) -> None:
        reposter = self.random.choice(self._get_other_accounts(original))
        repost = _build_backdated_post(reposter, created_at, visibility=Visibility.PUBLIC, repost_of=original)
        repost.save(force_insert=True)
        actions.record_counter_deltas(repost, +1)

    def _create_likes(self, post: Post) -> None:
        if post.visibility == Visibility.PUBLIC:
            count_range = (0, 6) if post.in_reply_to_id else (20, 27) if post.author.has_timeline else (2, 15)
            for account in self.random.sample(self._get_other_accounts(post), self.random.randint(*count_range)):
                actions.like_post(account, post.pk)

    def _get_other_accounts(self, post: Post) -> list[Account]:
        excluded_usernames = (post.author.username, DEMO_USERNAME, WELCOME_USERNAME)
        return [account for username, account in self.accounts.items() if username not in excluded_usernames]


def _build_backdated_post(author: Account, created_at: datetime, **fields: Any) -> Post:
    """The post needs no fan-out: `author` was created in this transaction, so no cached feed can be missing it."""
    return Post(id=snowflake_ids.get_min_id_at(created_at), author=author, fanout_mode=author.fanout_mode, **fields)
