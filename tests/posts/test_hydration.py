import pytest

from apps.accounts.models import Account
from apps.core.db.records import ColumnMismatchError
from apps.posts import actions, queries
from apps.posts.hydration import AccountSummary, HydrationStatement
from tests.support.factories import PostFactory


def test_author_and_reposter_fields_match_the_account_columns(author, stranger):
    repost = actions.create_repost(stranger, PostFactory(author=author).pk)
    for number, account in enumerate((author, stranger), start=1):
        Account.objects.filter(pk=account.pk).update(
            display_name=f"Name {number}",
            avatar=f"avatars/{number}.webp",
            bio=f"Bio {number}",
            locked=account == author,
            followers_count=10 + number,
            following_count=20 + number,
            posts_count=30 + number,
        )

    post = queries.get_visible_post(None, repost.pk)

    accounts = Account.objects.values(*AccountSummary._fields)
    assert post.author._asdict() == accounts.get(pk=author.pk)
    assert post.reposter._asdict() == accounts.get(pk=stranger.pk)


@pytest.mark.parametrize(
    ("original", "replacement"),
    [
        pytest.param("post.html, post.warning", "post.warning, post.html", id="reordered"),
        pytest.param("AS liked", "AS favourited", id="renamed"),
    ],
)
def test_changed_result_columns_raise(settings, author, original, replacement):
    source = (settings.BASE_DIR / "apps/posts/sql/hydrate_posts.sql").read_text()
    statement = HydrationStatement(source.replace(original, replacement), is_listing=False)

    with pytest.raises(ColumnMismatchError):
        statement.fetch_posts(author, [PostFactory(author=author).pk], limit=1)
