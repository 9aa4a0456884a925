import pytest
from django.core.exceptions import ValidationError

from apps.accounts.relationships import actions as relationship_actions
from apps.posts import actions, queries, threads
from tests.support.factories import AccountFactory, PostFactory


def create_reply(author, parent, **fields):
    return PostFactory(author=author, in_reply_to_id=parent.pk, **fields)


def get_descendant_ids(viewer, post, limit=40):
    """Returns (depth, id) for every reply, reading `limit` at a time."""
    root, pairs, after = queries.get_visible_post(viewer, post.pk), [], None
    while True:
        page = threads.get_descendants(viewer, root, after=after, limit=limit)
        pairs += [(depth, reply.id) for depth, reply in page.items]
        if (after := page.next_after) is None:
            return pairs
        assert len(page.items) == limit


def get_ancestor_ids(viewer, post):
    return [ancestor.id for ancestor in threads.get_ancestors(viewer, queries.get_visible_post(viewer, post.pk))]


@pytest.mark.parametrize("limit", [1, 2, 3, 40])
def test_descendants_are_in_preorder_at_any_page_size(author, stranger, limit):
    root = PostFactory(author=author)
    first, second = create_reply(stranger, root), create_reply(author, root)
    first_child = create_reply(author, first)
    grandchild = create_reply(stranger, first_child)
    second_child, first_child_sibling = create_reply(stranger, second), create_reply(stranger, first)
    create_reply(author, PostFactory(author=author))

    expected_order = [
        (1, first),
        (2, first_child),
        (3, grandchild),
        (2, first_child_sibling),
        (1, second),
        (2, second_child),
    ]
    assert get_descendant_ids(None, root, limit) == [(depth, post.pk) for depth, post in expected_order]
    assert get_descendant_ids(None, first, limit) == [
        (1, first_child.pk),
        (2, grandchild.pk),
        (1, first_child_sibling.pk),
    ]
    assert get_ancestor_ids(None, grandchild) == [root.pk, first.pk, first_child.pk]


def test_deleted_post_keeps_its_thread_connected(author, stranger):
    root = PostFactory(author=author)
    middle = create_reply(stranger, root)
    last = create_reply(author, middle)
    actions.delete_post(stranger, middle.pk)

    assert get_descendant_ids(None, root) == [(2, last.pk)]
    assert get_ancestor_ids(None, last) == [root.pk]


@pytest.mark.parametrize("restrict_account", [relationship_actions.mute_account, relationship_actions.block_account])
def test_mutes_and_blocks_apply_to_threads(reader, author, stranger, restrict_account):
    root = PostFactory(author=author)
    restricted_reply = create_reply(stranger, root)
    child = create_reply(author, restricted_reply)
    visible_reply = create_reply(author, root)
    restrict_account(reader, stranger)

    assert get_descendant_ids(reader, root) == [(1, visible_reply.pk)]
    assert get_ancestor_ids(reader, child) == [root.pk]


def test_mute_of_the_requested_posts_author_does_not_hide_replies(reader, author, stranger):
    root = PostFactory(author=author)
    child = create_reply(stranger, root)
    relationship_actions.mute_account(reader, author)

    assert get_descendant_ids(reader, root) == [(1, child.pk)]


def test_hidden_replies_do_not_shorten_a_page(author, stranger):
    root = PostFactory(author=author)
    for _ in range(12):
        create_reply(stranger, root, visibility="private")
    visible_replies = [create_reply(stranger, root) for _ in range(3)]

    assert get_descendant_ids(AccountFactory(), root, limit=2) == [(1, post.pk) for post in visible_replies]


def test_only_the_nearest_ancestors_are_returned(author, monkeypatch):
    monkeypatch.setattr(threads, "MAX_ANCESTORS", 2)
    chain = [PostFactory(author=author)]
    for _ in range(4):
        chain.append(create_reply(author, chain[-1]))

    assert get_ancestor_ids(None, chain[-1]) == [chain[2].pk, chain[3].pk]


def test_cursor_outside_the_thread_is_rejected(author):
    root = PostFactory(author=author)
    unrelated_reply = create_reply(author, PostFactory(author=author))

    for after in (unrelated_reply.pk, root.pk, 7, -1, 2**70):
        with pytest.raises(ValidationError, match="belong"):
            threads.get_descendants(None, queries.get_visible_post(None, root.pk), after=after)
