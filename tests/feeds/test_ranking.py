import pytest
from django.core.exceptions import ValidationError

from apps.feeds.ranking import read_top_page
from apps.posts import actions
from tests.support.factories import PostFactory


def test_later_likes_do_not_reorder_a_stored_ranking(reader, author, stranger):
    post_ids = [post.pk for post in PostFactory.create_batch(5, author=author)]
    actions.like_post(reader, post_ids[1])
    first_page = read_top_page(reader, limit=2)
    for account in (reader, stranger):
        actions.like_post(account, post_ids[0])
    actions.delete_post(author, post_ids[2])
    second_page = read_top_page(reader, first_page.next_cursor, limit=3)

    ranked_ids = [post.id for post in first_page.items + second_page.items]
    assert ranked_ids == [post_ids[1], post_ids[4], post_ids[3], post_ids[0]]
    assert second_page.next_cursor is None
    assert read_top_page(reader).items[0].id == post_ids[0]


def test_cursor_is_valid_only_for_its_reader(reader, author):
    PostFactory.create_batch(3, author=author)

    with pytest.raises(ValidationError, match="expired"):
        read_top_page(author, read_top_page(reader, limit=1).next_cursor)


@pytest.mark.parametrize("cursor", ["invalid", "1-", "-1", "1-²", "9" * 30 + "-1"])
def test_malformed_cursor_is_rejected(reader, cursor):
    with pytest.raises(ValidationError, match="link"):
        read_top_page(reader, cursor)
