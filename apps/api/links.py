"""Absolute URLs for entities. A page of posts has dozens, so each route is reversed once per process."""

from functools import cache, cached_property

from django.conf import settings
from django.templatetags.static import static
from django.urls import reverse

from apps.core.routes import get_route_literals


class UrlTemplate:
    def __init__(self, route_name: str, argument_count: int = 1) -> None:
        self.route_name = route_name
        self.argument_count = argument_count

    @cached_property
    def path_format(self) -> str:
        return "%s".join(get_route_literals(self.route_name, self.argument_count))

    def build_url(self, *arguments: int | str) -> str:
        """The arguments are inserted as they are, so they must be URL-safe."""
        return settings.SITE_URL + self.path_format % arguments


PROFILE = UrlTemplate("profile")
POST = UrlTemplate("post", argument_count=2)
TAG = UrlTemplate("tag")
AVATAR = UrlTemplate("avatar")
PHOTO = UrlTemplate("photo")
SMALL_PHOTO = UrlTemplate("photo_small")
SIGNED_PHOTO = UrlTemplate("api:signed_photo")
SMALL_SIGNED_PHOTO = UrlTemplate("api:signed_photo_small")

_get_static_path = cache(static)


def build_route_url(route_name: str) -> str:
    """Calls reverse() every time, so it is not for use per post."""
    return settings.SITE_URL + reverse(route_name)


def build_avatar_url(storage_name: str) -> str:
    """Returns the default avatar's URL if `storage_name` is empty."""
    return AVATAR.build_url(storage_name) if storage_name else settings.SITE_URL + _get_static_path("web/avatar.png")


def build_blank_header_url() -> str:
    return settings.SITE_URL + _get_static_path("api/header.png")
