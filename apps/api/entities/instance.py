"""The site's description and limits, which clients read before authenticating."""

from typing import NamedTuple, TypedDict
from urllib.parse import urlsplit

from django.conf import settings

from apps.api import links
from apps.api.entities.values import EmptyList, Url
from apps.core.db.records import RecordStatement
from apps.posts import content, photos

# Clients select endpoints by these two. API version 2 would advertise grouped notifications.
VERSION = "4.3.0 (compatible; Feedsite)"
API_VERSION = 1
DESCRIPTION = "A Feedsite community. It does not federate."


class Usage(NamedTuple):
    account_count: int
    active_account_count: int
    post_count: int


_ESTIMATE_USAGE = RecordStatement("api/sql/estimate_usage.sql", Usage, max_page_count=500)


class MediaLimits(TypedDict):
    supported_mime_types: list[str]
    description_limit: int
    image_size_limit: int
    image_matrix_limit: int
    video_size_limit: int
    video_frame_rate_limit: int
    video_matrix_limit: int


class Configuration(TypedDict):
    urls: dict[str, str]
    vapid: dict[str, str]
    accounts: dict[str, int]
    statuses: dict[str, int]
    media_attachments: MediaLimits
    polls: dict[str, int]
    translation: dict[str, bool]


class Registrations(TypedDict):
    enabled: bool
    approval_required: bool
    message: None
    url: Url


class Contact(TypedDict):
    email: str
    account: None


class CommonInstanceFields(TypedDict):
    title: str
    description: str
    version: str
    languages: list[str]
    configuration: Configuration
    rules: EmptyList


class Instance(CommonInstanceFields):
    domain: str
    source_url: str
    api_versions: dict[str, int]
    usage: dict[str, dict[str, int]]
    thumbnail: dict[str, Url]
    icon: EmptyList
    registrations: Registrations
    contact: Contact


class V1Instance(CommonInstanceFields):
    uri: str
    short_description: str
    email: str
    urls: dict[str, str]
    stats: dict[str, int]
    thumbnail: None
    registrations: bool
    approval_required: bool
    invites_enabled: bool
    contact_account: None


def serialize_instance() -> Instance:
    usage = _ESTIMATE_USAGE.fetch_record()
    return {
        **_serialize_common_fields(),
        "domain": urlsplit(settings.SITE_URL).netloc,
        "source_url": "",
        "api_versions": {"mastodon": API_VERSION},
        "usage": {"users": {"active_month": usage.active_account_count}},
        "thumbnail": {"url": links.build_blank_header_url()},
        "icon": [],
        "registrations": {
            "enabled": settings.SIGNUP != "closed",
            "approval_required": settings.SIGNUP == "approval",
            "message": None,
            "url": links.build_route_url("account_signup"),
        },
        "contact": {"email": "", "account": None},
    }


def serialize_v1_instance() -> V1Instance:
    usage = _ESTIMATE_USAGE.fetch_record()
    return {
        **_serialize_common_fields(),
        "uri": urlsplit(settings.SITE_URL).netloc,
        "short_description": DESCRIPTION,
        "email": "",
        "urls": {"streaming_api": ""},
        "stats": {"user_count": usage.account_count, "status_count": usage.post_count, "domain_count": 0},
        "thumbnail": None,
        "registrations": settings.SIGNUP != "closed",
        "approval_required": settings.SIGNUP == "approval",
        "invites_enabled": False,
        "contact_account": None,
    }


def _serialize_common_fields() -> CommonInstanceFields:
    from apps.media import decoding

    return {
        "title": settings.SITE_NAME,
        "description": DESCRIPTION,
        "version": VERSION,
        "languages": ["en"],
        "rules": [],
        "configuration": {
            "urls": {"streaming": ""},
            "vapid": {"public_key": ""},
            "accounts": {"max_featured_tags": 0, "max_pinned_statuses": 0},
            "statuses": {
                "max_characters": content.MAX_POST_LENGTH,
                "max_media_attachments": content.MAX_PHOTOS,
                # A link counts at its real length here, which this field cannot express. This is Mastodon's value.
                "characters_reserved_per_url": 23,
            },
            "media_attachments": {
                "supported_mime_types": [f"image/{name.lower()}" for name in decoding.FORMATS],
                "description_limit": photos.MAX_ALT_LENGTH,
                "image_size_limit": decoding.MAX_BYTES,
                "image_matrix_limit": decoding.MAX_PIXELS,
                "video_size_limit": 0,
                "video_frame_rate_limit": 0,
                "video_matrix_limit": 0,
            },
            "polls": {"max_options": 0, "max_characters_per_option": 0, "min_expiration": 0, "max_expiration": 0},
            "translation": {"enabled": False},
        },
    }
