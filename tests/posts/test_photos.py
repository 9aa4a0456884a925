import struct
import zlib
from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone
from PIL import ExifTags, Image

from apps.accounts.relationships import actions as relationship_actions
from apps.media import decoding
from apps.posts import actions, photos, queries
from apps.posts.models import Photo
from celeryconfig import Task
from tests.support.factories import PostFactory
from tests.support.images import create_image_upload, encode_upload
from tests.support.outbox import run_periodic_task

pytestmark = pytest.mark.django_db


def can_view_photo(viewer, photo):
    try:
        return photos.get_visible_photo(viewer, photo.pk) == photo
    except Photo.DoesNotExist:
        return False


def create_png_with_declared_size(width, height):
    data = create_image_upload(image_format="PNG").read()
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF"])
def test_upload_applies_exif_orientation_and_strips_metadata(author, kind):
    image = Image.new("RGB", (80, 40), "white")
    image.paste("black", (0, 0, 40, 40))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSMapDatum: "my-house"}
    upload = encode_upload(image, kind, exif=exif, xmp=b"<x>my-house</x>", comment=b"my-house")
    assert b"my-house" in upload.file.getvalue()

    photo = photos.upload_photo(author, upload)

    assert (photo.width, photo.height) == (40, 80)
    for file in (photo.file, photo.thumbnail):
        assert b"my-house" not in file.read()
        assert "holiday" not in file.name
        stored_image = Image.open(file)
        assert not stored_image.getexif()
        assert stored_image.getpixel((20, 10))[0] < 20 < 235 < stored_image.getpixel((20, 70))[0]


def test_large_photo_is_scaled_down(author):
    photo = photos.upload_photo(author, create_image_upload((4096, 64)))

    assert Image.open(photo.file).size == (photo.width, photo.height) == (2048, 32)
    assert Image.open(photo.thumbnail).width == 800


@pytest.mark.parametrize(
    ("kind", "mode", "colour", "expected"),
    [
        ("PNG", "RGBA", (255, 0, 0, 100), (255, 0, 0, 100)),
        ("PNG", "I;16", 0x8080, (128, 128, 128)),
        ("JPEG", "CMYK", (0, 0, 0, 0), (255, 255, 255)),
        ("GIF", "RGB", "black", (0, 0, 0)),
    ],
)
def test_colours_are_preserved_across_image_modes(author, kind, mode, colour, expected):
    photo = photos.upload_photo(author, create_image_upload(image_format=kind, mode=mode, colour=colour))

    assert Image.open(photo.file).getpixel((5, 5)) == expected


@pytest.mark.parametrize(
    ("create_content", "message"),
    [
        (lambda: b"", "isn’t a JPEG"),
        (lambda: b"<svg xmlns='http://www.w3.org/2000/svg'/>", "isn’t a JPEG"),
        (lambda: create_image_upload(image_format="TIFF").read(), "isn’t a JPEG"),
        (lambda: create_image_upload((600, 400)).read()[:1500], "damaged"),
        (lambda: create_png_with_declared_size(9000, 9000), "64 megapixels"),
        (lambda: create_png_with_declared_size(10**6, 10**6), "64 megapixels"),
        (lambda: bytes(decoding.MAX_BYTES + 1), "20 MB"),
    ],
)
def test_invalid_or_oversized_image_is_rejected(author, create_content, message):
    with pytest.raises(ValidationError, match=message):
        photos.upload_photo(author, ContentFile(create_content(), "photo.jpg"))


def test_photo_has_the_visibility_of_its_post(author, reader, stranger):
    photo = photos.upload_photo(author, create_image_upload())

    def get_audience():
        return [viewer for viewer in (author, reader, stranger, None) if can_view_photo(viewer, photo)]

    assert get_audience() == [author]
    post = PostFactory(author=author, text="", visibility="private", photo_ids=[photo.pk])
    assert get_audience() == [author, reader]
    relationship_actions.unfollow_account(reader, author)
    assert get_audience() == [author]
    actions.delete_post(author, post.pk)
    assert get_audience() == []


def test_post_accepts_up_to_four_unattached_photos_of_its_author(author, stranger):
    own_photo_ids = [photos.upload_photo(author, create_image_upload()).pk for _ in range(5)]
    post = PostFactory(author=author, photo_ids=own_photo_ids[:0:-1])
    assert [photo["id"] for photo in queries.get_visible_post(None, post.pk).photos] == own_photo_ids[:0:-1]

    for photo_ids in (
        own_photo_ids,
        own_photo_ids[1:2],
        [photos.upload_photo(stranger, create_image_upload()).pk],
        [2**70],
    ):
        with pytest.raises(ValidationError, match="photos"):
            PostFactory(author=author, photo_ids=photo_ids)


def test_only_the_owner_can_set_alt_text_and_it_marks_the_post_edited(author, stranger):
    photo = photos.upload_photo(author, create_image_upload())
    post = PostFactory(author=author, photo_ids=[photo.pk])

    with pytest.raises(Photo.DoesNotExist):
        photos.set_alt_text(stranger, photo.pk, "Mine now")
    photos.set_alt_text(author, photo.pk, "A teal square")

    hydrated_post = queries.get_visible_post(None, post.pk)
    assert hydrated_post.photos[0]["alt"] == "A teal square"
    assert hydrated_post.edited_at


def test_unattached_photos_are_deleted_after_the_retention_period(author, drain):
    attached, detached, never_attached = (photos.upload_photo(author, create_image_upload()) for _ in range(3))
    post = PostFactory(author=author, photo_ids=[attached.pk, detached.pk])
    actions.edit_post(author, post.pk, "One is enough", photo_ids=[attached.pk])
    assert not can_view_photo(None, detached)
    Photo.objects.update(uploaded_at=timezone.now() - timedelta(hours=25))
    recent = photos.upload_photo(author, create_image_upload())

    run_periodic_task(Task.DELETE_EXPIRED_UPLOADS)
    drain()

    assert set(Photo.objects.all()) == {attached, recent}
    assert default_storage.exists(attached.file.name)
    assert not any(default_storage.exists(file.name) for file in (never_attached.file, detached.thumbnail))
