import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from apps.accounts import profiles
from apps.posts import actions, snowflake_ids
from apps.web import formats
from tests.support.factories import AccountFactory, PostFactory
from tests.support.pages import (
    HTMX,
    click_button,
    create_client,
    get_account_names,
    get_page_text,
    get_post_texts,
    parse_html,
    read_all_pages,
)


def test_every_post_list_paginates_to_its_end(reader, author):
    expected_texts = [PostFactory(author=author, text=f"#bees {number}").text for number in range(45)][::-1]
    client = create_client(reader)
    for path in ("/", "/top", "/@author", "/explore/latest", "/tags/BEES", "/search?q=bees"):
        assert read_all_pages(client, path) == expected_texts, path


def test_every_account_list_paginates_to_its_end(client, author):
    followers = [str(AccountFactory(username=f"fan{number}", follows=[author])) for number in range(25)]
    assert read_all_pages(client, "/@author/followers", get_account_names) == followers[::-1]
    assert sorted(read_all_pages(client, "/search/people?q=fan", get_account_names)) == sorted(followers)
    assert get_account_names(client.get("/@fan3/following")) == ["@author"]


def test_long_thread_paginates_in_depth_first_order(client, author):
    root = PostFactory(author=author)
    replies = [PostFactory(author=author, in_reply_to_id=root.pk) for _ in range(42)]
    nested = PostFactory(author=author, in_reply_to_id=replies[0].pk)
    texts = read_all_pages(client, root.get_absolute_url(), lambda page: get_post_texts(page)[1:])
    assert texts == [post.text for post in (replies[0], nested, *replies[1:])]


def test_thread_shows_a_notice_for_a_deleted_parent(client, author):
    root = PostFactory(author=author)
    reply = PostFactory(author=author, in_reply_to_id=root.pk)
    assert "has been deleted" not in get_page_text(client.get(reply.get_absolute_url()))
    actions.delete_post(author, root.pk)
    assert "has been deleted" in get_page_text(client.get(reply.get_absolute_url()))


def test_repost_or_noncanonical_username_redirects_to_the_canonical_path(client, author, reader):
    post = PostFactory(author=author)
    for path in (f"/@AUTHOR/{post.pk}", actions.create_repost(reader, post.pk).get_absolute_url()):
        assert client.get(path).url == post.get_absolute_url()


def test_top_ranks_the_liked_post_first(reader, author, stranger):
    liked = PostFactory(author=author, text="Liked")
    PostFactory(author=author, text="Newer")
    actions.like_post(stranger, liked.pk)
    client = create_client(reader)
    assert (get_post_texts(client.get("/")), get_post_texts(client.get("/top"))) == (
        ["Newer", "Liked"],
        ["Liked", "Newer"],
    )


def test_new_posts_button_counts_newer_posts_by_other_accounts(reader, author):
    PostFactory(author=author)
    client = create_client(reader)
    poll_path = parse_html(client.get("/")).select_one(".new-posts")["hx-get"]
    PostFactory(author=reader)
    assert get_page_text(client.get(poll_path, headers=HTMX)) == ""
    PostFactory.create_batch(2, author=author)
    assert get_page_text(client.get(poll_path, headers=HTMX)) == "2 new posts"
    assert create_client(None).get(poll_path, headers=HTMX).status_code == 286


def test_empty_home_suggests_accounts_to_follow(reader, stranger):
    PostFactory(author=reader)
    client = create_client(stranger)
    assert "@author" in get_account_names(client.get("/"))
    home = click_button(client, "/", "Follow", ".account:has([href='/@reader'])")
    assert len(get_post_texts(home)) == 1


@pytest.mark.parametrize(("label", "path_suffix"), [("Like", "likes"), ("Repost", "reposts")])
def test_reaction_and_undo_work_without_javascript(reader, author, label, path_suffix):
    post = PostFactory(author=author)
    client = create_client(reader)
    pressed = parse_html(click_button(client, "/@author", label)).select_one(".post [aria-pressed=true]")
    assert pressed.get_text() == f"{label} 1"
    assert get_account_names(client.get(f"{post.get_absolute_url()}/{path_suffix}")) == ["@reader"]
    assert not parse_html(click_button(client, "/@author", label)).select(".post [aria-pressed=true]")


def test_pages_have_a_strict_csp_and_no_external_or_inline_resources(reader, author):
    PostFactory(author=author)
    response = create_client(reader).get("/")
    assert "default-src 'self'" in response["Content-Security-Policy"]
    assert "unsafe" not in response["Content-Security-Policy"]
    assert not re.search(r"https?://|\sstyle=|\son\w+=", response.content.decode())


def test_times_use_the_account_time_zone_or_else_the_cookie(author):
    path = PostFactory(author=author).get_absolute_url()
    client = create_client(author)
    for cookie, account_zone, expected_zone in [
        ("../junk", "", "UTC"),
        ("Asia/Tokyo", "", "JST"),
        ("Asia/Tokyo", "Asia/Kolkata", "IST"),
    ]:
        client.cookies["zone"] = cookie
        profiles.update_profile(author, time_zone=account_zone)
        assert parse_html(client.get(path)).time.get_text().endswith(expected_zone)


def test_age_becomes_a_local_date_after_a_week():
    ages = [
        formats.format_age(snowflake_ids.get_min_id_at(datetime.now(UTC) - timedelta(seconds=age_seconds)), UTC)
        for age_seconds in (5, 90, 7300, 9e4)
    ]
    assert ages == ["now", "1m", "2h", "1d"]
    assert (
        formats.format_age(snowflake_ids.get_min_id_at(datetime(2021, 12, 31, 20, tzinfo=UTC)), ZoneInfo("Asia/Tokyo"))
        == "1 Jan 2022"
    )


def test_compact_numbers_round_down():
    formatted = [
        formats.format_compact_number(number) for number in (9999, 10_000, 12_399, 999_999, 1_290_000, 80_000_000)
    ]
    assert formatted == ["9,999", "10K", "12.3K", "999K", "1.2M", "80M"]
