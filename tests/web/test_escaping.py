"""Renders markup in every user-controlled field, and checks that each page shows it as text."""

from urllib.parse import quote

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.template.loader import render_to_string

from apps.accounts import profiles
from apps.accounts.relationships import actions as relationship_actions
from apps.posts import actions, photos, queries
from tests.support.factories import AccountFactory, PostFactory
from tests.support.images import create_image_upload
from tests.support.pages import HTMX, create_client, parse_html

# Closes an attribute value with either quote, then opens an element.
PAYLOAD = """"'><blink x=1>&lt;"""
ESCAPED_PAYLOAD = "&#34;&#39;&gt;&lt;blink x=1&gt;&amp;lt;"


def assert_escaped(html, label):
    assert "&lt;blink" in html, label
    assert "<blink" not in html, label


def create_hostile_account(**fields):
    account = AccountFactory(**fields)
    profiles.update_profile(account, display_name=PAYLOAD, bio=PAYLOAD)
    return account


def create_hostile_post(author, mention="", **fields):
    photo = photos.upload_photo(author, create_image_upload(), PAYLOAD)
    text = f"{PAYLOAD} #x https://example.test/{PAYLOAD} {mention}"
    return PostFactory(author=author, text=text, photo_ids=[photo.pk], **fields)


@pytest.fixture
def viewer(db):
    return create_hostile_account(username="viewer")


@pytest.fixture
def other(viewer):
    account = create_hostile_account(username="other", follows=[viewer])
    relationship_actions.follow_account(viewer, account, notify=True)
    return account


@pytest.mark.parametrize("warning", ["", PAYLOAD], ids=["without warning", "with warning"])
def test_post_account_and_photo_fields_are_escaped_on_every_page(viewer, other, warning):
    post = create_hostile_post(viewer, warning=warning)
    reply = create_hostile_post(other, warning=warning, in_reply_to_id=post.pk)
    actions.like_post(other, post.pk)
    actions.create_repost(other, post.pk)
    paths = [
        *("/", "/top", "/explore", "/explore/latest", "/tags/x", "/search?q=blink", "/search/people?q=other"),
        *("/@viewer", "/@other", "/@other/replies", "/@viewer/photos", "/@viewer/followers", "/@viewer/following"),
        *(f"/@viewer/{post.pk}{suffix}" for suffix in ("", "/likes", "/reposts")),
        *(f"/@other/{reply.pk}", f"/@other/{reply.pk}/report", f"/posts/{post.pk}/edit", f"/posts/{post.pk}/delete"),
        "/settings/profile",
    ]
    client = create_client(viewer)
    for path in paths:
        response = client.get(path)
        assert response.status_code == 200, path
        assert_escaped(response.text, path)
    assert_escaped(client.post(f"/posts/{reply.pk}/like", headers=HTMX).text, "like fragment")

    for restrict_account, path in [
        (relationship_actions.mute_account, "/settings/muted"),
        (relationship_actions.block_account, "/settings/blocked"),
    ]:
        restrict_account(viewer, other)
        assert_escaped(client.get(path).text, path)


def test_post_template_escapes_fields_that_validation_normally_restricts(viewer):
    post = queries.get_visible_post(viewer, create_hostile_post(viewer).pk)
    account = post.author._replace(username=PAYLOAD, avatar=PAYLOAD)
    post = post._replace(author=account, reposter=account, in_reply_to_id=1, in_reply_to_username=PAYLOAD)

    html = render_to_string("fragments/post.html", {"post": post, "viewer": viewer})

    assert_escaped(html, "post")
    assert f'alt="{ESCAPED_PAYLOAD}"' in html
    assert 'href="/@%22&#39;%3E%3Cblink%20x=1%3E&amp;lt;"' in html


@pytest.mark.parametrize("warning", ["", PAYLOAD], ids=["without warning", "with warning"])
def test_every_kind_of_inbox_entry_is_escaped(viewer, other, drain, warning):
    post = create_hostile_post(viewer, warning=warning)
    for actor in (other, create_hostile_account(follows=[viewer])):
        actions.like_post(actor, post.pk)
        actions.create_repost(actor, post.pk)
    create_hostile_post(other, warning=warning)
    create_hostile_post(other, "@viewer", warning=warning)
    create_hostile_post(other, warning=warning, in_reply_to_id=post.pk)
    locked = create_hostile_account(locked=True)
    relationship_actions.follow_account(viewer, locked)
    relationship_actions.accept_follow_request(locked, viewer)
    profiles.update_profile(viewer, locked=True)
    create_hostile_account(follows=[viewer])
    drain()

    client = create_client(viewer)
    response = client.get("/notifications")

    assert_escaped(response.text, "inbox")
    assert {entry["class"][1].removeprefix("kind-") for entry in parse_html(response).select(".entry")} == {
        *("like", "repost", "post", "mention", "reply", "follow", "follow_request", "follow_accepted")
    }
    assert_escaped(client.get("/settings/requests").text, "follow requests")


def test_request_input_is_escaped_when_it_is_echoed(viewer):
    client = create_client(viewer)
    responses = {
        "search query": client.get("/search", {"q": PAYLOAD}),
        "tag": client.get(f"/tags/{quote(PAYLOAD)}"),
        "prefilled text": client.get("/compose", {"text": PAYLOAD}),
        "rejected draft": client.post("/compose", dict.fromkeys(["text", "warning", "nonce", "visibility"], PAYLOAD)),
        "file name": client.post("/compose/photos", {"files": [SimpleUploadedFile("<blink x=1>.jpg", b"text")]}),
        "form error": client.post("/@viewer/report", {"category": PAYLOAD, "back": f"/{PAYLOAD}"}),
        "error page": create_client(None).post("/compose", {"text": PAYLOAD}),
    }
    for label, response in responses.items():
        assert_escaped(response.text, label)


def test_html_help_text_of_library_forms_is_not_escaped(viewer):
    assert parse_html(create_client(viewer).get("/accounts/password/change/")).select(".help li")
    assert parse_html(create_client(None).get("/accounts/login/")).select(".help a")
