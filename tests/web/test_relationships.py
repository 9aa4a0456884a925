from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from apps.accounts import profiles
from apps.accounts.models import Follow, Restriction
from apps.accounts.relationships import actions as relationship_actions
from apps.posts import actions
from apps.posts.models import Report
from tests.support.factories import PostFactory
from tests.support.images import create_image_upload
from tests.support.pages import (
    HTMX,
    click_button,
    create_client,
    get_account_names,
    get_error_message,
    get_form_fields,
    get_page_text,
    get_post_texts,
    parse_html,
)


@pytest.fixture
def client(reader, author):
    PostFactory(author=author, text="Hello")
    return create_client(reader)


def test_follow_and_unfollow_apply_on_the_next_page_load(client):
    assert "0 followers" in get_page_text(click_button(client, "/@author", "Unfollow"))
    assert get_post_texts(client.get("/")) == []
    assert "1 follower " in get_page_text(click_button(client, "/@author", "Follow"))
    assert get_post_texts(client.get("/")) == ["Hello"]


@pytest.mark.parametrize(("label", "expected_texts"), [("Accept", ["For friends"]), ("Decline", [])])
def test_locked_account_accepts_or_declines_follow_requests(author, stranger, label, expected_texts):
    profiles.update_profile(author, locked=True)
    PostFactory(author=author, text="For friends", visibility="private")
    requester, owner = create_client(stranger), create_client(author)
    assert "Cancel request" in get_page_text(click_button(requester, "/@author", "Ask to follow"))
    assert "waiting to follow you" in get_page_text(owner.get("/@author"))
    assert "Nobody is waiting" in get_page_text(click_button(owner, "/settings/requests", label))
    assert get_post_texts(requester.get("/")) == expected_texts


def test_removed_follower_loses_the_posts_from_home(client, author):
    assert get_account_names(click_button(create_client(author), "/@author/followers", "Remove")) == []
    assert get_post_texts(client.get("/")) == []


def test_reposts_of_one_account_can_be_hidden_and_shown(client, author, stranger):
    actions.create_repost(author, PostFactory(author=stranger, text="Passed on").pk)
    click_button(client, "/@author", "Hide reposts")
    assert get_post_texts(client.get("/")) == ["Hello"]
    click_button(client, "/@author", "Show reposts")
    assert get_post_texts(client.get("/")) == ["Passed on", "Hello"]


def test_post_subscription_can_be_enabled_and_disabled(client, author):
    for expected in (True, False):
        page = click_button(client, "/@author", "Notify me")
        assert parse_html(page).select_one("#subscribe")["aria-pressed"] == str(expected).lower()
        assert Follow.objects.get(followee=author).notify is expected


def test_mute_ends_on_expiry_or_unmute(client):
    client.post("/@author/mute", {"seconds": 86_400})
    assert get_post_texts(client.get("/")) == []
    assert "23 hours left" in get_page_text(client.get("/settings/muted"))
    Restriction.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert get_post_texts(client.get("/")) == ["Hello"]

    client.post("/@author/mute", get_form_fields(client.get("/@author/mute"), ".form") | {"seconds": 0})
    assert get_post_texts(client.get("/")) == []
    click_button(client, "/settings/muted", "Unmute")
    assert get_post_texts(client.get("/")) == ["Hello"]


def test_block_applies_in_both_directions_and_removes_the_follow(client, author):
    assert "You’ve blocked this account" in get_page_text(client.post("/@author/block", follow=True))
    assert "has blocked you" in get_page_text(create_client(author).get("/@reader"))
    assert "can’t follow" in get_error_message(create_client(author).post("/@reader/follow"))
    click_button(client, "/settings/blocked", "Unblock")
    assert (get_post_texts(client.get("/@author")), get_post_texts(client.get("/"))) == (["Hello"], [])


def test_report_of_a_post_is_validated_and_stored(client, author):
    link = parse_html(client.get("/")).select_one(".post a[href$=report]")["href"]
    rejected = client.post(link, {"category": "spam", "comment": "x" * 1001})
    assert "limit is 1,000" in get_error_message(rejected)
    assert get_form_fields(rejected, ".form")["comment"] == ["x" * 1001]

    assert "Thank you" in get_page_text(client.post(link, {"category": "spam", "comment": "Again"}, follow=True))
    report = Report.objects.get()
    assert (report.target, report.post_ids, report.comment) == (author, [author.posts.get().pk], "Again")


def test_htmx_row_button_returns_its_replacement(client, reader, stranger):
    assert get_page_text(client.post("/@stranger/follow", headers=HTMX)) == "Following"
    relationship_actions.block_account(reader, stranger)
    assert get_page_text(client.post("/@stranger/unblock", headers=HTMX)) == "Unblocked"


def test_anonymous_action_redirects_to_sign_in_with_the_referer_as_next(author):
    anonymous, referer = create_client(None), {"Referer": "http://testserver/@author"}
    assert anonymous.post("/@author/follow", headers=referer).url == "/accounts/login/?next=/%40author"
    assert anonymous.post("/@author/follow", headers=referer | HTMX)["HX-Redirect"].startswith("/accounts/login/")


@pytest.mark.parametrize(
    ("back", "expected_path"),
    [
        ("https://example.test/", "/"),
        ("//example.test", "/"),
        ("http://testserver//example.test", "/example.test"),
        ("/\\x", "/"),
    ],
)
def test_return_path_never_redirects_to_another_host(client, back, expected_path):
    assert client.post("/@author/mute", {"seconds": 0, "back": back}).url == expected_path


def test_profile_fields_and_avatar_can_be_edited(client):
    fields = {"display_name": "Rea Der", "bio": "Likes #bees", "locked": "on", "avatar": create_image_upload()}
    client.post("/settings/profile", fields)
    page = parse_html(client.get("/@reader"))
    assert page.select_one(".profile h2").get_text() == "Rea Der"
    assert page.select_one(".profile .text a")["href"] == "/tags/bees"
    avatar = create_client(None).get(page.select_one(".profile img.avatar")["src"])
    assert (avatar.status_code, avatar["Content-Type"]) == (200, "image/jpeg")

    client.post(
        "/settings/profile", get_form_fields(client.get("/settings/profile"), ".form") | {"remove_avatar": "on"}
    )
    page = client.get("/@reader")
    assert not parse_html(page).select(".profile img")
    assert "Approves followers" in get_page_text(page)


def test_rejected_avatar_preserves_the_other_fields(client):
    response = client.post("/settings/profile", {"bio": "New", "avatar": SimpleUploadedFile("me.png", b"junk")})
    assert "isn’t a JPEG" in get_error_message(response)
    assert get_form_fields(response, ".form")["bio"] == ["New"]
