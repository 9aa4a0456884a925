from apps.accounts import state
from apps.accounts.relationships import actions as relationship_actions
from apps.core.pagination import Window
from apps.posts import actions, counters, discovery
from apps.posts.models import Visibility
from tests.support.factories import AccountFactory, PostFactory


def get_item_ids(posts):
    return [post.item_id for post in posts]


def test_discovery_lists_only_public_posts_even_for_their_author(author):
    public, *_ = [PostFactory(author=author, text=f"#{value} #Tea", visibility=value) for value in Visibility.values]

    assert get_item_ids(discovery.get_public_page(author, Window()).items) == [public.pk]
    assert get_item_ids(discovery.get_tag_page(author, "TEA", Window()).items) == [public.pk]
    assert get_item_ids(discovery.get_popular_posts(author, 10)) == [public.pk]
    assert discovery.get_trending_tags(10) == [("public", 1), ("tea", 1)]


def test_explore_excludes_reposts_and_replies_to_other_accounts(author, stranger):
    post = PostFactory(author=author)
    self_reply = PostFactory(author=author, in_reply_to_id=post.pk)
    PostFactory(author=stranger, in_reply_to_id=post.pk)
    actions.create_repost(stranger, post.pk)

    assert get_item_ids(discovery.get_public_page(None, Window()).items) == [self_reply.pk, post.pk]
    assert get_item_ids(discovery.get_popular_posts(None, 10)) == [self_reply.pk, post.pk]


def test_mutes_apply_to_explore_and_tag_pages(reader, author):
    PostFactory(author=author, text="#tea")
    relationship_actions.mute_account(reader, author)

    assert discovery.get_public_page(reader, Window()).items == []
    assert discovery.get_tag_page(reader, "tea", Window()).items == []
    assert discovery.get_popular_posts(reader, 10) == []


def test_tag_page_reflects_edits_and_paginates(author):
    first, edited, third, fourth = PostFactory.create_batch(4, author=author, text="#茶")
    actions.edit_post(author, edited.pk, "#coffee")

    page = discovery.get_tag_page(None, "茶", Window(limit=2))
    assert get_item_ids(page.items) == [fourth.pk, third.pk]
    assert get_item_ids(discovery.get_tag_page(None, "茶", Window(before=page.next_max_id)).items) == [first.pk]
    assert discovery.get_tag_page(None, "茶\0", Window()).items == []


def test_popular_posts_rank_by_engagement(author, stranger):
    reposted, liked, _ = PostFactory.create_batch(3, author=author)
    actions.create_repost(stranger, reposted.pk)
    actions.like_post(stranger, liked.pk)
    counters.apply_counter_deltas()

    assert get_item_ids(discovery.get_popular_posts(None, 2)) == [reposted.pk, liked.pk]


def test_trending_tags_rank_by_distinct_active_authors(author, stranger):
    PostFactory.create_batch(3, author=author, text="#me")
    PostFactory(author=author, text="#us")
    PostFactory(author=stranger, text="#us")
    spammer = AccountFactory()
    PostFactory(author=spammer, text="#spam")
    state.suspend_account(spammer)

    assert discovery.get_trending_tags(10) == [("us", 2), ("me", 3)]
