"""Apps fetch images without their access token, so the URL of a non-public photo carries a signed viewer id."""

from django.core.signing import BadSignature, Signer

from apps.accounts import queries
from apps.accounts.models import Account
from apps.api import links
from apps.posts import photos
from apps.posts.models import Photo

SALT = "api.photo_links"


def build_photo_urls(photo_id: int, signed_for: Account | None) -> tuple[str, str]:
    """Returns the URLs of the full-size image and the preview: the public ones if `signed_for` is None."""
    if signed_for is None:
        return links.PHOTO.build_url(photo_id), links.SMALL_PHOTO.build_url(photo_id)
    signed_ids = Signer(salt=SALT).sign(f"{photo_id}-{signed_for.pk}")
    return links.SIGNED_PHOTO.build_url(signed_ids), links.SMALL_SIGNED_PHOTO.build_url(signed_ids)


def get_signed_photo(signed_ids: str) -> Photo:
    """Visibility is checked on every request, so a URL works only while its viewer may see the photo."""
    try:
        photo_id, viewer_id = map(int, Signer(salt=SALT).unsign(signed_ids).split("-"))
    except BadSignature:
        raise Photo.DoesNotExist from None
    return photos.get_visible_photo(queries.get_account_by_id(viewer_id), photo_id)
