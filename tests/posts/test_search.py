import pytest
from django.core.exceptions import ValidationError

from apps.accounts import state
from apps.accounts.relationships import actions as relationship_actions
from apps.core.pagination import Window
from apps.posts import actions, search, snowflake_ids
from apps.posts.models import Post
from tests.support.factories import PostFactory


def search_post_ids(viewer, query, **window):
    return [post.id for post in search.search_posts(viewer, query, Window(**window)).items]


MATCHING_QUERIES = {
    "Sourdough, day three": ["sourdough", "THREE sourdough", '"day three"', "“day three”"],
    "Un café à Montréal": ["cafe", "MONTRÉAL"],
    "Привет, Москва": ["москва"],
    "مرحبا بالعالم": ["مرحبا"],
    "नमस्ते दुनिया": ["नमस्ते"],
    "今日は東京タワーに行った": ["東京", "タワー", "ﾀﾜｰ"],
    "서울에서 만나요": ["서울"],
    "ฉันชอบกินข้าวผัด": ["ข้าวผัด"],
    "Don’t miss #OpenSource at https://example.test/talks <now>": ["don't", "#opensource", "example.test", "now"],
    "this or that": ["this or", "-that"],
}
NON_MATCHING_QUERIES = ["sour", '"three day"', "京東", "sourdough or cafe", "", "  ", "!!!", "' & | :* \\", '"']


def test_words_are_found_in_any_script(author):
    post_ids = {text: PostFactory(author=author, text=text).pk for text in MATCHING_QUERIES}

    expected = {query: [post_ids[text]] for text, queries in MATCHING_QUERIES.items() for query in queries}
    expected |= {query: [] for query in NON_MATCHING_QUERIES}
    assert {query: search_post_ids(None, query) for query in expected} == expected


def test_search_applies_visibility_and_mutes(reader, author, stranger):
    public, unlisted, private, direct, _ = (
        PostFactory(author=author, text=f"plums {text}", visibility=visibility).pk
        for visibility, text in [
            ("public", ""),
            ("unlisted", ""),
            ("private", ""),
            ("direct", "@stranger"),
            ("direct", ""),
        ]
    )

    assert search_post_ids(None, "plums") == [unlisted, public]
    assert search_post_ids(reader, "plums") == [private, unlisted, public]
    assert search_post_ids(stranger, "plums") == [direct, unlisted, public]
    relationship_actions.mute_account(reader, author)
    assert search_post_ids(reader, "plums") == []


def test_search_reflects_edits_and_deletions(author):
    post = PostFactory(author=author, text="plums")
    actions.edit_post(author, post.pk, "pears", warning="fruit")
    assert (search_post_ids(None, "plums"), search_post_ids(None, "pears fruit")) == ([], [post.pk])

    actions.delete_post(author, post.pk)
    assert search_post_ids(author, "pears") == []


@pytest.mark.parametrize("hours_apart", [0.01, 2, 100])
def test_pagination_returns_each_post_once_across_periods(author, hours_apart):
    post_ids = [
        Post.objects.create(id=snowflake_ids.get_min_id_for_age(3600 * hours_apart * age), author=author, text=text).pk
        for age, text in enumerate(["plums", "pears"] * 5)
    ]
    expected_ids = post_ids[::2]

    assert search_post_ids(None, "plums") == expected_ids
    assert search_post_ids(None, "plums", before=expected_ids[1], limit=2) == expected_ids[2:4]
    assert search_post_ids(None, "plums", after=expected_ids[4], limit=3, ascending=True) == expected_ids[1:4]


def test_search_that_times_out_is_rejected(author, monkeypatch):
    monkeypatch.setattr(search, "TIMEOUT_SECONDS", 0.001)
    for post_id in (1, 2**62):
        Post.objects.create(id=post_id, author=author, text="plums")

    with pytest.raises(ValidationError, match="takes too long"):
        search_post_ids(None, "pears")


@pytest.mark.parametrize("query", ["a\0b", "x" * 201])
def test_invalid_query_is_rejected(db, query):
    with pytest.raises(ValidationError, match="The search"):
        search_post_ids(None, query)


def test_tags_are_found_by_prefix_on_public_posts_only(author, stranger):
    PostFactory.create_batch(2, author=author, text="#Bread #breakfast #brunch #bread_2")
    PostFactory(author=author, text="#breakup", visibility="private")
    PostFactory(author=stranger, text="#breach")
    state.suspend_account(stranger)

    assert search.search_tags("#BREA", 10) == ["bread", "bread_2", "breakfast"]
    assert search.search_tags("b", 1) == ["bread"]
    assert search.search_tags("#", 10) == search.search_tags("%", 10) == []
