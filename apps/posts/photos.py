"""Photos. A photo has the visibility of its post. An unattached photo is visible only to its owner."""

from datetime import timedelta
from typing import Any

from django.core.files.base import File
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from apps.accounts.models import Account
from apps.core import text_validation
from apps.media import storage
from apps.posts import queries
from apps.posts.models import Photo, Post

# apps.media.decoding is imported where it is used, so that only a process that decodes an image loads Pillow.

MAX_DIMENSION = 2048
MAX_THUMBNAIL_DIMENSION = 800
MAX_ALT_LENGTH = 1500
UNATTACHED_RETENTION = timedelta(days=1)
DELETE_BATCH_SIZE = 100


def upload_photo(owner: Account, file: File[Any], alt: str = "") -> Photo:
    from apps.media import decoding

    alt = _clean_alt_text(alt)
    image = decoding.decode_image(file, MAX_DIMENSION)
    return Photo.objects.create(
        owner=owner,
        file=decoding.encode_image(image),
        thumbnail=decoding.encode_image(decoding.scale_image(image, MAX_THUMBNAIL_DIMENSION)),
        width=image.width,
        height=image.height,
        alt=alt,
    )


@transaction.atomic
def set_alt_text(owner: Account, photo_id: int, alt: str) -> Photo:
    """If the photo is attached to a post, a changed `alt` marks the post as edited."""
    photo = Photo.objects.exclude(post__deleted=True).get(pk=photo_id, owner=owner)
    alt = _clean_alt_text(alt)
    if alt != photo.alt:
        if photo.post_id:
            Post.objects.filter(pk=photo.post_id).update(edited_at=Now())
        photo.alt = alt
        Photo.objects.filter(pk=photo.pk).update(alt=alt)
    return photo


def get_visible_photo(viewer: Account | None, photo_id: int) -> Photo:
    """Raises Photo.DoesNotExist if the photo is hidden or missing."""
    photo = Photo.objects.get(pk=photo_id)
    is_own_draft = photo.post_id is None and viewer is not None and photo.owner_id == viewer.pk
    if not (is_own_draft or (photo.post_id and queries.get_visible_posts(viewer, [photo.post_id]))):
        raise Photo.DoesNotExist
    return photo


def get_expired_uploads() -> QuerySet[Photo]:
    return Photo.objects.filter(post=None, uploaded_at__lt=Now() - UNATTACHED_RETENTION)


@transaction.atomic
def delete_photo_batch(photos: QuerySet[Photo]) -> bool:
    """Deletes one batch of `photos` and schedules deletion of their files. Returns whether more may remain."""
    # Locking re-evaluates the filter, which excludes a photo that a concurrent transaction attaches to a post.
    batch = list(photos.select_for_update()[:DELETE_BATCH_SIZE])
    Photo.objects.filter(pk__in=[photo.pk for photo in batch]).delete()
    storage.schedule_file_deletion(file.name for photo in batch for file in (photo.file, photo.thumbnail))
    return len(batch) == DELETE_BATCH_SIZE


def _clean_alt_text(alt: str) -> str:
    return text_validation.clean_text(alt, label="The photo’s description", max_length=MAX_ALT_LENGTH)
