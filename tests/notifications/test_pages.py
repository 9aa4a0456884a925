import re
from datetime import time

import pytest

from apps.accounts import profiles
from apps.accounts.relationships import actions as relationship_actions
from apps.notifications import preferences
from apps.notifications.inbox import queries
from apps.notifications.models import Phone, PushSubscription
from apps.posts import actions as post_actions
from tests.notifications.conftest import PHONE_NUMBER
from tests.support.factories import PASSWORD, AccountFactory, PostFactory
from tests.support.pages import create_client, get_page_text, parse_html

SETTINGS_PATH = "/settings/notifications"


@pytest.fixture
def author_client(author):
    return create_client(author)


def get_badge_text(response):
    return parse_html(response).select_one("#unread").get_text()


def count_unread_entries(response):
    return len(parse_html(response).select(".entry.unread"))


def test_badge_count_decreases_as_inbox_pages_are_loaded(author_client, stranger, drain):
    for _ in range(23):
        post_actions.publish_post(stranger, "@author")
    drain()
    assert (
        get_badge_text(author_client.get("/")) == get_badge_text(author_client.get("/notifications/badge")) == "20+ new"
    )

    first = author_client.get("/notifications")
    assert (count_unread_entries(first), get_badge_text(first)) == (20, "3 new")
    second = author_client.get("/notifications" + parse_html(first).select_one(".next-page")["href"])
    assert (count_unread_entries(second), get_badge_text(second)) == (3, "")
    assert count_unread_entries(author_client.get("/notifications")) == 0


def test_tab_marks_only_its_kinds_and_mark_all_read_skips_newer_entries(author_client, author, stranger, drain):
    post_actions.like_post(stranger, PostFactory(author=author).pk)
    post_actions.publish_post(stranger, "@author")
    drain()
    page = author_client.get("/notifications/mentions")
    assert ("liked your post" in get_page_text(page), get_badge_text(page)) == (False, "1 new")

    relationship_actions.follow_account(stranger, author)
    drain()
    author_client.post(parse_html(page).select_one(".inbox-actions button")["formaction"])
    assert queries.get_badge_count(author) == 1
    assert "followed you" in parse_html(author_client.get("/notifications")).select_one(".entry.unread").get_text()


def test_prefetch_marks_nothing_as_read(author_client, author, stranger, drain):
    relationship_actions.follow_account(stranger, author)
    drain()
    author_client.get("/notifications", headers={"Sec-Purpose": "prefetch;prerender"})
    author_client.head("/notifications")
    assert queries.get_badge_count(author) == 1


def test_post_text_and_display_names_are_escaped(author_client, author, drain):
    post = post_actions.publish_post(author, "<img src=x>")
    for actor in AccountFactory.create_batch(2, display_name="<img src=y>"):
        post_actions.like_post(actor, post.pk)
        post_actions.publish_post(actor, "@author")
    drain()
    page = author_client.get("/notifications")
    assert "<img src=y> and <img src=y> liked your post <img src=x>" in get_page_text(page)
    assert not parse_html(page).select("main img")


def test_follow_request_can_be_accepted_from_the_inbox(author_client, author, stranger, drain):
    profiles.update_profile(author, locked=True)
    relationship_actions.follow_account(stranger, author)
    drain()
    author_client.post(parse_html(author_client.get("/notifications")).select_one(".entry .primary")["formaction"])
    assert author.follows_in.get().follower == stranger


def test_anonymous_requests_redirect_and_badge_polling_stops(db):
    anonymous = create_client(None)
    assert [anonymous.get(path).status_code for path in ("/notifications", SETTINGS_PATH)] == [302, 302]
    assert anonymous.get("/notifications/badge").status_code == 286


def test_preferences_are_saved_with_the_browser_time_zone(author_client, author):
    author_client.cookies["zone"] = "Asia/Tokyo"
    author_client.post(
        SETTINGS_PATH, {"push": ["like"], "email_frequency": "daily", "quiet_from": "22:00", "quiet_until": "07:30"}
    )

    saved = preferences.get_preferences(author.pk)
    assert (saved.kinds, saved.quiet_until) == ({"push": ["like"], "email": []}, time(7, 30))
    page = parse_html(author_client.get(SETTINGS_PATH))
    assert [(checkbox["name"], checkbox["value"]) for checkbox in page.select(".kinds [checked]")] == [("push", "like")]
    author.refresh_from_db()
    assert author.time_zone == "Asia/Tokyo"


@pytest.mark.parametrize("invalid_fields", [{"quiet_from": "22:00"}, {"quiet_from": "late"}, {"email": "\0"}])
def test_invalid_preferences_save_nothing_and_preserve_the_form(author_client, author, invalid_fields):
    response = author_client.post(SETTINGS_PATH, {"push": ["like"], "email_frequency": "daily"} | invalid_fields)
    assert response.status_code == 400
    assert any(alert.get_text() for alert in parse_html(response).select("main [role=alert]"))
    assert parse_html(response).select_one(".kinds [checked]")["value"] == "like"
    assert preferences.get_preferences(author.pk).kinds == {}


UNSUBSCRIBE_REQUESTS = {
    "turning it off": (f"{SETTINGS_PATH}/push/off", {}, 1),
    "signing out": ("/accounts/logout/", {}, 1),
    "turning it off everywhere": (f"{SETTINGS_PATH}/push/off", {"everywhere": ""}, 0),
    "a new password": (
        "/accounts/password/change/",
        {"oldpassword": PASSWORD, "password1": "another long one", "password2": "another long one"},
        0,
    ),
}


@pytest.mark.parametrize(("path", "form", "remaining_count"), UNSUBSCRIBE_REQUESTS.values(), ids=UNSUBSCRIBE_REQUESTS)
def test_push_subscriptions_are_deleted(author_client, author, push, enable_push, path, form, remaining_count):
    enable_push(author, "tablet")
    page = author_client.post(f"{SETTINGS_PATH}/push/on", push.create_browser_subscription("laptop"), follow=True)
    assert "On in this browser, and in 1 other" in get_page_text(page)
    author_client.post(path, form)
    assert [subscription.endpoint.rpartition("/")[2] for subscription in PushSubscription.objects.all()] == ["tablet"][
        :remaining_count
    ]


def test_unknown_push_service_is_rejected_with_a_message(author_client, push):
    response = author_client.post(
        f"{SETTINGS_PATH}/push/on", push.create_browser_subscription("laptop") | {"endpoint": "https://a.test/b"}
    )
    assert (response.status_code, "isn’t one that this site sends to" in get_page_text(response)) == (400, True)


def test_sms_is_offered_only_when_configured(author_client):
    assert "Text" not in get_page_text(author_client.get(SETTINGS_PATH))


def test_phone_number_is_added_verified_and_removed(author_client, sms, drain):
    phone = f"{SETTINGS_PATH}/phone"
    assert parse_html(author_client.post(phone, {"number": "07400"})).select_one("#number")["value"] == "07400"
    author_client.post(phone, {"number": PHONE_NUMBER})
    drain()
    assert "isn’t the code" in get_page_text(author_client.post(phone, {"code": "1"}))
    page = author_client.post(phone, {"code": re.search(r"\d{6}", sms.received[0].content)[0]}, follow=True)
    assert f"Sent to {PHONE_NUMBER}" in get_page_text(page)
    author_client.post(phone, {"remove": ""})
    assert not Phone.objects.exists()


def test_manifest_icons_are_served(author_client):
    manifest = author_client.get(parse_html(author_client.get("/")).select_one("[rel=manifest]")["href"]).json()
    assert [author_client.get(icon["src"]).status_code for icon in manifest["icons"]] == [200, 200]
