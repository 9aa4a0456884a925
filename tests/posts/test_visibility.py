import pytest

from apps.accounts import state
from apps.accounts.relationships import actions as relationship_actions
from apps.core.pagination import Window
from apps.posts import actions, queries
from tests.support.factories import AccountFactory, PostFactory

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("visibility", "expected_audience"),
    [
        ("public", {"author", "mentioned", "reader", "muter", "requester", "stranger", "anonymous"}),
        ("unlisted", {"author", "mentioned", "reader", "muter", "requester", "stranger", "anonymous"}),
        ("private", {"author", "mentioned", "reader", "muter"}),
        ("direct", {"author", "mentioned"}),
    ],
)
def test_visibility_limits_the_audience_of_a_post_and_its_profile_item(
    author, reader, stranger, visibility, expected_audience
):
    viewers = {name: AccountFactory(username=name, follows=[author]) for name in ("muter", "blocked", "blocker")}
    author.locked = True
    author.save()
    viewers |= {"requester": AccountFactory(follows=[author]), "mentioned": AccountFactory(username="mentioned")}
    viewers |= {"author": author, "reader": reader, "stranger": stranger, "anonymous": None}
    post = PostFactory(author=author, text="@mentioned @blocked @blocker", visibility=visibility)
    relationship_actions.mute_account(viewers["muter"], author)
    relationship_actions.block_account(author, viewers["blocked"])
    relationship_actions.block_account(viewers["blocker"], author)

    assert {
        name for name, viewer in viewers.items() if queries.get_visible_posts(viewer, [post.pk])
    } == expected_audience
    assert {
        name for name, viewer in viewers.items() if queries.get_profile_page(viewer, author, Window()).items
    } == expected_audience
    state.suspend_account(author)
    assert not any(queries.get_visible_posts(viewer, [post.pk]) for viewer in viewers.values())


@pytest.mark.parametrize(
    ("add_restriction", "remove_restriction"),
    [
        (relationship_actions.mute_account, relationship_actions.unmute_account),
        (relationship_actions.block_account, relationship_actions.unblock_account),
    ],
)
def test_mutes_and_blocks_apply_to_reposts_and_replies(author, reader, stranger, add_restriction, remove_restriction):
    post = PostFactory(author=stranger)
    item_ids = [
        post.pk,
        actions.create_repost(author, post.pk).pk,
        PostFactory(author=author, in_reply_to_id=post.pk).pk,
    ]

    add_restriction(reader, stranger)
    assert queries.get_listed_posts(reader, item_ids) == []

    remove_restriction(reader, stranger)
    assert [item.item_id for item in queries.get_listed_posts(reader, item_ids)] == item_ids


def test_profile_filters_exclude_replies_and_reposts(author, stranger):
    other_post, own_post = PostFactory(author=stranger), PostFactory(author=author)
    self_reply, reply = (PostFactory(author=author, in_reply_to_id=parent.pk) for parent in (own_post, other_post))
    repost = actions.create_repost(author, other_post.pk)

    def get_profile_ids(**options):
        return [item.item_id for item in queries.get_profile_page(None, author, Window(), **options).items]

    assert get_profile_ids(include_replies=False) == [repost.pk, self_reply.pk, own_post.pk]
    assert get_profile_ids(include_reposts=False) == [reply.pk, self_reply.pk, own_post.pk]
    assert get_profile_ids(only_photos=True) == []
