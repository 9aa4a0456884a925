import csv
import io
import json
import zipfile

import pytest

from apps.accounts import profiles, state
from apps.accounts.relationships import actions as relationship_actions
from apps.core import pagination
from apps.posts import actions, photos
from apps.transfer import archive
from tests.support.factories import AccountFactory, PostFactory
from tests.support.images import create_image_upload

pytestmark = pytest.mark.django_db


def download_archive(account):
    return zipfile.ZipFile(io.BytesIO(b"".join(archive.stream_archive(account))))


def read_csv(zip_file, name):
    return list(csv.reader(io.StringIO(zip_file.read(name).decode("utf-8-sig"))))


def test_archive_contains_all_posts_photos_and_relationships(reader, author, stranger, monkeypatch, settings):
    monkeypatch.setattr(pagination, "BATCH_SIZE", 2)
    settings.SITE_URL = "https://example.test"
    profiles.update_profile(reader, bio="Hello", avatar=create_image_upload())
    original = PostFactory(author=author, text="Someone else’s words")
    photo = photos.upload_photo(reader, create_image_upload(), "A teal square")
    PostFactory(author=reader, text="Café ☕", photo_ids=[photo.pk], in_reply_to_id=original.pk)
    PostFactory(author=reader, text="A secret", visibility="direct")
    actions.delete_post(reader, PostFactory(author=reader).pk)
    actions.create_repost(reader, original.pk)
    actions.like_post(reader, original.pk)
    relationship_actions.block_account(reader, stranger)
    *_, suspended = (AccountFactory(username=f"follower{n}", follows=[reader]) for n in range(4))
    state.suspend_account(suspended)

    zip_file = download_archive(reader)

    original_url = f"https://example.test/@author/{original.pk}"
    reply, direct, repost = json.loads(zip_file.read("posts.json"))
    assert (reply["text"], reply["in_reply_to"], reply["photos"][0]["alt"]) == (
        "Café ☕",
        original_url,
        "A teal square",
    )
    assert (direct["visibility"], repost["repost_of"], repost["text"]) == ("direct", original_url, "")
    assert zip_file.read(reply["photos"][0]["file"]) == photo.file.read()
    assert zip_file.read(json.loads(zip_file.read("profile.json"))["avatar"]) == reader.avatar.read()
    assert [row[5] for row in read_csv(zip_file, "posts.csv")] == ["text", "Café ☕", "A secret", ""]
    assert read_csv(zip_file, "likes.csv") == [["url"], [original_url]]
    assert read_csv(zip_file, "following_accounts.csv")[1] == ["author@example.test", "true", "false", ""]
    assert read_csv(zip_file, "blocked_accounts.csv") == [["stranger@example.test"]]
    assert read_csv(zip_file, "followers.csv")[1:] == [[f"follower{n}@example.test"] for n in range(3)]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(1)", "＝1"])
def test_formula_is_escaped_in_csv_and_unchanged_in_json(author, text):
    PostFactory(author=author, text=text, warning=text)

    zip_file = download_archive(author)

    assert read_csv(zip_file, "posts.csv")[1][4:6] == [f"'{text}"] * 2
    assert json.loads(zip_file.read("posts.json"))[0]["text"] == text


def test_posts_hidden_from_the_account_are_omitted(reader, author):
    post = PostFactory(author=author)
    actions.like_post(reader, post.pk)
    actions.create_repost(reader, post.pk)
    relationship_actions.block_account(author, reader)

    zip_file = download_archive(reader)

    assert (json.loads(zip_file.read("posts.json")), read_csv(zip_file, "likes.csv")) == ([], [["url"]])


def test_archive_is_streamed_and_skips_a_photo_deleted_meanwhile(author, monkeypatch):
    monkeypatch.setattr(archive, "CHUNK_BYTES", 1)
    stored_photo, deleted_photo = (photos.upload_photo(author, create_image_upload()) for _ in range(2))
    PostFactory(author=author, photo_ids=[stored_photo.pk, deleted_photo.pk])
    chunks = archive.stream_archive(author)
    first_chunk = next(chunks)

    deleted_photo.file.storage.delete(deleted_photo.file.name)

    names = zipfile.ZipFile(io.BytesIO(first_chunk + b"".join(chunks))).namelist()
    assert [name for name in names if name.startswith("photos/")] == [stored_photo.file.name]


def test_query_count_is_independent_of_post_count(author, stranger, django_assert_max_num_queries):
    for post in PostFactory.create_batch(20, author=stranger):
        actions.create_repost(author, post.pk)
        actions.like_post(author, post.pk)

    with django_assert_max_num_queries(14):
        download_archive(author)
