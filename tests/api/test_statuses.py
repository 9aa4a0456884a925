from urllib.parse import urlencode, urlsplit

import pytest
from django.core.files.storage import default_storage
from django.test.client import MULTIPART_CONTENT
from django.utils import timezone

from apps.accounts.relationships import actions as account_actions
from apps.api.views import statuses
from apps.posts import photos
from apps.posts.models import Photo, Post
from celeryconfig import Task
from tests.support.factories import PostFactory
from tests.support.images import create_image_upload
from tests.support.outbox import run_periodic_task

FORM_CONTENT = "application/x-www-form-urlencoded"


def upload_photo(client, **fields):
    return client.post("/api/v2/media", {"file": create_image_upload(), **fields}, content_type=MULTIPART_CONTENT)


def fetch_image(client, url):
    """Sends no token or cookie, as an app does. Returns the status and the first two bytes."""
    response = client.get(urlsplit(url).path)
    return response.status_code, response.getvalue()[:2]


def test_status_includes_attachments_mentions_and_tags(api, author, stranger, settings):
    client = api(author)
    photo = upload_photo(client, description="A pond")
    post = client.post("statuses", {"status": "#Ponds, @stranger", "media_ids": [photo["id"]], "spoiler_text": "Wet"})
    assert [(attachment["description"], attachment["url"]) for attachment in post["media_attachments"]] == [
        ("A pond", f"{settings.SITE_URL}/photos/{photo['id']}")
    ]
    assert [mention["id"] for mention in post["mentions"]] == [str(stranger.pk)]
    assert post["tags"] == [{"name": "ponds", "url": f"{settings.SITE_URL}/tags/ponds"}]
    assert f'href="{settings.SITE_URL}/@stranger"' in post["content"]
    assert (post["spoiler_text"], post["sensitive"]) == ("Wet", True)
    assert api().get(f"statuses/{post['id']}") == post


def test_deleted_posts_photos_stay_private_for_redrafting(api, client, author, drain):
    author_client = api(author)
    post = author_client.post("statuses", {"status": "Teh pond", "media_ids": [upload_photo(author_client)["id"]]})
    Photo.objects.update(uploaded_at=timezone.now() - 2 * photos.UNATTACHED_RETENTION)
    [photo] = author_client.delete(f"statuses/{post['id']}")["media_attachments"]
    drain()
    run_periodic_task(Task.DELETE_EXPIRED_UPLOADS)
    assert (fetch_image(client, post["media_attachments"][0]["url"])[0], fetch_image(client, photo["url"])[0]) == (
        404,
        200,
    )

    redraft = author_client.post("statuses", {"status": "The pond", "media_ids": [photo["id"]]})
    assert redraft["media_attachments"] == post["media_attachments"]
    author_client.delete(f"statuses/{redraft['id']}?delete_media=true")
    drain()
    assert not Photo.objects.exists()


def test_signed_photo_url_stops_working_after_unfollow(api, client, author, reader):
    author_client = api(author)
    post = author_client.post("statuses", {"media_ids": [upload_photo(author_client)["id"]], "visibility": "private"})
    [photo] = api(reader).get(f"statuses/{post['id']}")["media_attachments"]
    assert fetch_image(client, photo["url"]) == fetch_image(client, photo["preview_url"]) == (200, b"\xff\xd8")
    assert fetch_image(client, photo["url"].replace(f"-{reader.pk}:", f"-{author.pk}:"))[0] == 404
    account_actions.unfollow_account(reader, author)
    assert fetch_image(client, photo["url"])[0] == 404


@pytest.mark.parametrize(("url_field", "small"), [("url", False), ("preview_url", True)])
def test_signed_photo_url_returns_404_if_the_file_is_missing(api, client, author, url_field, small):
    path = urlsplit(upload_photo(api(author))[url_field]).path
    assert path.startswith("/api/photos/")
    assert fetch_image(client, path)[0] == 200
    default_storage.delete(Photo.objects.get().get_storage_name(is_thumbnail=small))
    response = client.get(path)
    assert (response.status_code, list(response.json())) == (404, ["error"])


def test_only_the_owner_can_read_or_update_an_upload(api, client, author, stranger):
    photo = upload_photo(api(author))
    path = f"media/{photo['id']}"
    assert fetch_image(client, photo["preview_url"])[0] == 200
    assert api(author).put(path, {"description": "A pond"})["description"] == "A pond"
    assert api(author).put(path, {"focus": "0,0"})["description"] == "A pond"
    api(author).post("statuses", {"media_ids": [photo["id"]]})
    api(stranger).get(path, status=404)
    api(stranger).put(path, {"description": "Mine"}, status=404)


@pytest.mark.parametrize("as_form", [False, True])
def test_edit_keeps_photos_and_updates_descriptions(api, author, as_form):
    client = api(author)
    photo = upload_photo(client)["id"]
    path = f"statuses/{client.post('statuses', {'status': 'Before', 'media_ids': [photo]})['id']}"
    if as_form:
        form = {"status": "After", "media_attributes[][id]": photo, "media_attributes[][description]": "A pond"}
        edited = client.put(path, urlencode(form), content_type=FORM_CONTENT)
    else:
        edited = client.put(path, {"status": "After", "media_attributes": [{"id": photo, "description": "A pond"}]})
    assert (edited["content"], edited["media_attachments"][0]["description"]) == ("<p>After</p>", "A pond")
    assert edited["edited_at"]
    client.put(path, {"status": "Lost", "media_attributes": [{"id": "999999", "description": ""}]}, status=404)
    assert client.get(f"{path}/source")["text"] == "After"
    assert client.put(path, {"status": "Bare", "media_ids": []})["media_attachments"] == []


@pytest.mark.parametrize(
    ("method", "suffix"),
    [("get", suffix) for suffix in ("", "/context", "/source", "/favourited_by", "/reblogged_by")]
    + [("post", suffix) for suffix in ("/favourite", "/unfavourite", "/reblog", "/unreblog")]
    + [("put", ""), ("delete", "")],
)
def test_hidden_and_missing_posts_return_the_same_404(api, author, stranger, method, suffix):
    hidden_id = PostFactory(author=author, visibility="private").pk
    request_json = getattr(api(stranger), method)
    bodies = [
        request_json(f"statuses/{post_id}{suffix}", {"status": "Hi"}, status=404)
        for post_id in (hidden_id, hidden_id + 1)
    ]
    assert bodies == [{"error": "Record not found"}] * 2


def test_only_the_author_can_edit_or_delete_a_post(api, author, stranger):
    path = f"statuses/{PostFactory(author=author, text='Mine').pk}"
    api(stranger).put(path, {"status": "Theirs"}, status=404)
    api(stranger).delete(path, status=404)
    assert api().get(path)["content"] == "<p>Mine</p>"


def test_context_is_in_reading_order_and_continues_after_a_cursor(api, author, stranger, monkeypatch):
    def create_reply(parent_id, **options):
        return api(author).post("statuses", {"status": "Hi", "in_reply_to_id": parent_id, **options})["id"]

    root = create_reply(None)
    first, second = create_reply(root), create_reply(root)
    nested = create_reply(first)
    create_reply(root, visibility="private")
    assert [status["id"] for status in api().get(f"statuses/{nested}/context")["ancestors"]] == [root, first]
    monkeypatch.setattr(statuses, "MAX_REPLIES", 2)
    pages = [api(stranger).get(f"statuses/{root}/context", query) for query in ({}, {"after": nested})]
    assert [[status["id"] for status in page["descendants"]] for page in pages] == [[first, nested], [second]]


def test_likes_and_reposts_are_idempotent_and_reversible(api, author, stranger):
    client, path = api(stranger), f"statuses/{PostFactory(author=author).pk}"
    for _ in range(2):
        liked, repost = client.post(f"{path}/favourite"), client.post(f"{path}/reblog")
    assert (liked["favourited"], liked["favourites_count"]) == (True, 1)
    assert (repost["account"]["acct"], repost["reblog"]["account"]["acct"]) == ("stranger", "author")
    assert (repost["reblogged"], repost["reblog"]["reblogs_count"]) == (True, 1)
    assert client.get_ids(f"{path}/favourited_by") == client.get_ids(f"{path}/reblogged_by") == [stranger.pk]
    assert not client.post(f"{path}/unfavourite")["favourited"]
    assert client.post(f"statuses/{repost['id']}/unreblog")["reblogs_count"] == 0


def test_favourites_are_ordered_by_like_time(api, author, stranger):
    posts = [PostFactory(author=author).pk for _ in range(4)]
    client = api(stranger)
    for index in (2, 0, 3, 1):
        client.post(f"statuses/{posts[index]}/favourite")
    api(author).delete(f"statuses/{posts[3]}")
    first = client.request("get", "favourites", {"limit": 2})
    assert [int(status["id"]) for status in first.json()] == [posts[1], posts[0]]
    assert client.get_ids(first["Link"].partition("/api/v1/")[2].partition(">")[0]) == [posts[2]]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"status": ""}, "Write something"),
        ({"status": "x" * 501}, "the limit is 500"),
        ({"status": "a\0b"}, "status: "),
        ({"status": "Hi", "visibility": "friends"}, "visibility: "),
        ({"status": "Hi", "media_ids": ["7"]}, "photos is missing"),
        ({"status": "Hi", "in_reply_to_id": "soon"}, "in_reply_to_id: "),
        ({"status": "Hi", "poll": {"options": ["a", "b"]}}, "no polls"),
        ({"status": "Hi", "scheduled_at": "2099-01-01T00:00:00Z"}, "no scheduled posts"),
    ],
)
def test_invalid_status_returns_422(api, author, body, message):
    assert message in api(author).post("statuses", body, status=422)["error"]
    assert not Post.objects.exists()
