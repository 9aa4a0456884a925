"""Streams an account's data as a zip file, so that no copy is stored and memory use is constant."""

import csv
import time
import zipfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import PurePosixPath
from typing import Any

import orjson
from django.conf import settings
from django.contrib.postgres.expressions import ArraySubquery
from django.core.files.storage import default_storage
from django.db.models import OuterRef
from django.db.models.functions import JSONObject

from apps.accounts import queries as account_queries
from apps.accounts.models import Account
from apps.core.pagination import iterate_batches
from apps.posts import queries, snowflake_ids
from apps.posts.models import Like, Photo, Post
from apps.transfer.relationships import exports
from apps.transfer.relationships.formats import CSV_FORMATS

CHUNK_BYTES = 64 * 1024
# Above this, followers.csv may exceed the 2 GB limit of a zip entry without ZIP64.
ZIP64_FOLLOWER_THRESHOLD = 10_000_000
POST_CSV_COLUMNS = ["url", "created_at", "edited_at", "visibility", "warning", "text", "in_reply_to", "repost_of"]


class _OutputBuffer(bytearray):
    """The bytes that `zipfile` has written and `stream_archive` has not yet yielded."""

    def write(self, data: bytes) -> int:
        self.extend(data)
        return len(data)

    def flush(self) -> None:
        pass


def stream_archive(account: Account) -> Iterator[bytes]:
    buffer = _OutputBuffer()
    needs_zip64 = account.followers_count > ZIP64_FOLLOWER_THRESHOLD
    with zipfile.ZipFile(buffer, "w") as archive:  # type: ignore[call-overload]
        for name, chunks in _generate_files(account):
            zip_info = zipfile.ZipInfo(name, time.gmtime()[:6])
            zip_info.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(zip_info, "w", force_zip64=needs_zip64) as file:
                for chunk in chunks:
                    file.write(chunk.encode() if isinstance(chunk, str) else chunk)
                    if len(buffer) >= CHUNK_BYTES:
                        yield bytes(buffer)
                        buffer.clear()
    yield bytes(buffer)


def _generate_files(account: Account) -> Iterator[tuple[str, Iterable[str | bytes]]]:
    yield "profile.json", [orjson.dumps(_serialize_profile(account), option=orjson.OPT_INDENT_2)]
    yield "posts.json", _generate_json_array(_serialize_posts(account))
    yield "posts.csv", _generate_posts_csv(account)
    yield "likes.csv", exports.generate_csv_lines(chain([["url"]], _generate_like_rows(account)))
    for kind, csv_format in CSV_FORMATS.items():
        yield f"{csv_format.stem}.csv", exports.export_relationships(account, kind)
    yield "followers.csv", exports.export_followers(account)
    photos = Photo.objects.filter(owner=account, post__deleted=False).values("id", "file")
    photo_names = (photo["file"] for batch in iterate_batches(photos) for photo in batch)
    for name in chain(filter(None, [account.avatar.name]), photo_names):
        # A post can be deleted while its author downloads the archive.
        try:
            file = default_storage.open(name)
        except FileNotFoundError:
            continue
        with file:
            yield _get_archive_path(name), file.chunks()


def _serialize_profile(account: Account) -> dict[str, Any]:
    fields = ["username", "display_name", "bio", "email", "locked", "time_zone", "date_joined"]
    avatar = _get_archive_path(account.avatar.name) if account.avatar.name else None
    address = account_queries.format_address(account.username)
    return {"address": address, **{field: getattr(account, field) for field in fields}, "avatar": avatar}


def _serialize_posts(account: Account) -> Iterator[dict[str, Any]]:
    photos = Photo.objects.filter(post=OuterRef("pk")).order_by("position")
    posts = Post.objects.filter(author=account, deleted=False).values(
        *["id", "edited_at", "visibility", "warning", "sensitive", "text", "in_reply_to", "repost_of"],
        attachments=ArraySubquery(photos.values(photo=JSONObject(file="file", alt="alt"))),
    )
    for batch in iterate_batches(posts):
        urls = _get_post_urls(
            account, [post[key] for post in batch for key in ("in_reply_to", "repost_of") if post[key]]
        )
        for post in batch:
            if post["repost_of"] and post["repost_of"] not in urls:
                continue
            yield {
                "id": str(post["id"]),
                "url": f"{settings.SITE_URL}{account.get_absolute_url()}/{post['id']}",
                "created_at": snowflake_ids.get_datetime(post["id"]).isoformat(timespec="seconds"),
                "edited_at": post["edited_at"] and post["edited_at"].isoformat(timespec="seconds"),
                **{key: post[key] for key in ("visibility", "warning", "sensitive", "text")},
                **{key: urls.get(post[key]) for key in ("in_reply_to", "repost_of")},
                "photos": [
                    {"file": _get_archive_path(photo["file"]), "alt": photo["alt"]} for photo in post["attachments"]
                ],
            }


def _generate_like_rows(account: Account) -> Iterator[list[str]]:
    for batch in iterate_batches(Like.objects.filter(account=account).values("id", "post")):
        yield from ([url] for url in _get_post_urls(account, [like["post"] for like in batch]).values())


def _get_post_urls(viewer: Account, post_ids: list[int]) -> dict[int, str]:
    """Other accounts' posts are exported only as URLs, and only if they are visible to `viewer`."""
    return {post.id: f"{settings.SITE_URL}{post.path}" for post in queries.get_visible_posts(viewer, post_ids)}


def _generate_posts_csv(account: Account) -> Iterator[str]:
    rows = (
        [*(post[column] or "" for column in POST_CSV_COLUMNS), " ".join(photo["file"] for photo in post["photos"])]
        for post in _serialize_posts(account)
    )
    # Without the byte-order mark, Excel reads the file in the system's legacy encoding.
    yield "\ufeff"
    yield from exports.generate_csv_lines(chain([[*POST_CSV_COLUMNS, "photos"]], rows), quoting=csv.QUOTE_ALL)


def _generate_json_array(items: Iterable[Any]) -> Iterator[bytes]:
    yield b"["
    for index, item in enumerate(items):
        yield (b",\n" if index else b"\n") + orjson.dumps(item)
    yield b"\n]\n"


def _get_archive_path(storage_name: str) -> str:
    return f"photos/{PurePosixPath(storage_name).name}"
