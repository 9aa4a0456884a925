from apps.accounts import counters
from apps.accounts.models import Account
from apps.posts import counters as post_counters
from apps.posts.models import OPEN_VISIBILITIES, Post


def assert_counters_match_rows():
    """Aggregates all pending deltas, then compares every stored counter with the rows that it counts."""
    while counters.apply_counter_deltas() | post_counters.apply_counter_deltas():
        pass
    for account in Account.objects.all():
        assert (account.followers_count, account.following_count, account.posts_count) == (
            account.follows_in.count(),
            account.follows_out.count(),
            account.posts.filter(deleted=False).exclude(visibility="direct").count(),
        ), account
    for post in Post.objects.filter(deleted=False):
        assert (post.likes_count, post.reposts_count, post.replies_count) == (
            post.likes.count(),
            post.reposts.filter(deleted=False).count(),
            post.replies.filter(deleted=False, visibility__in=OPEN_VISIBILITIES).count(),
        ), post
