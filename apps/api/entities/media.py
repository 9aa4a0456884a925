from typing import Literal, TypedDict

from apps.accounts.models import Account
from apps.api import photo_links
from apps.api.entities.values import Id, Url
from apps.posts.hydration import PhotoSummary
from apps.posts.models import Photo


class ImageSize(TypedDict):
    width: int
    height: int
    size: str
    aspect: float


class MediaMeta(TypedDict):
    original: ImageSize


class MediaAttachment(TypedDict):
    id: Id
    type: Literal["image"]
    url: Url
    preview_url: Url
    remote_url: None
    meta: MediaMeta
    description: str | None
    blurhash: None


def serialize_attachment(photo: PhotoSummary, *, signed_for: Account | None) -> MediaAttachment:
    url, preview_url = photo_links.build_photo_urls(photo["id"], signed_for)
    width, height = photo["width"], photo["height"]
    return {
        "id": str(photo["id"]),
        "type": "image",
        "url": url,
        "preview_url": preview_url,
        "remote_url": None,
        "meta": {"original": {"width": width, "height": height, "size": f"{width}x{height}", "aspect": width / height}},
        "description": photo["alt"] or None,
        "blurhash": None,
    }


def serialize_own_photo(owner: Account, photo: Photo) -> MediaAttachment:
    summary = PhotoSummary(id=photo.pk, width=photo.width, height=photo.height, alt=photo.alt)
    return serialize_attachment(summary, signed_for=owner)
