"""The allowlist of push services, and authentication to them with VAPID (RFC 8292)."""

import re
import time
from email.utils import parseaddr
from functools import lru_cache

# py_vapid is imported in functions, because every process imports the channels and few use the VAPID key.
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from django.conf import settings

if TYPE_CHECKING:
    from py_vapid import Vapid02

# The services of Chromium-based browsers, Firefox, Edge and Safari.
_KNOWN_HOST_PATTERN = re.compile(
    r"fcm\.googleapis\.com|updates\.push\.services\.mozilla\.com|"
    r"[a-z0-9-]+\.(?P<domain>notify\.windows\.com|push\.apple\.com)"
)
# Stricter than any URL parser, so that no parser can read a different host from a URL that matches.
_ENDPOINT_PATTERN = re.compile(r"https://(?P<host>[a-z0-9.:-]+)/[A-Za-z0-9._~%:/?=&+-]*")
SECONDS_PER_HOUR = 3600


def is_allowed_endpoint(endpoint: str) -> bool:
    """Prevents SSRF: `endpoint` is user input, and a worker inside the site's network sends requests to it."""
    match = _ENDPOINT_PATTERN.fullmatch(endpoint)
    return bool(match and (_KNOWN_HOST_PATTERN.fullmatch(match["host"]) or match["host"] in settings.PUSH_HOSTS))


def get_service_name(endpoint: str) -> str:
    """The host of `endpoint`, or for Microsoft and Apple the parent domain of their many hosts."""
    host = urlsplit(endpoint).netloc
    match = _KNOWN_HOST_PATTERN.fullmatch(host)
    return (match and match["domain"]) or host


def get_public_key() -> str:
    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
    from py_vapid.utils import b64urlencode

    return b64urlencode(_load_vapid_key().public_key.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint))


def create_authorization_header(endpoint: str) -> str:
    return _sign_claims(urlsplit(endpoint).netloc, unix_hour=int(time.time()) // SECONDS_PER_HOUR)


@lru_cache(maxsize=64)
def _sign_claims(host: str, unix_hour: int) -> str:
    contact_address = parseaddr(settings.DEFAULT_FROM_EMAIL)[1]
    claims = {"aud": f"https://{host}", "exp": (unix_hour + 12) * SECONDS_PER_HOUR, "sub": f"mailto:{contact_address}"}
    return _load_vapid_key().sign(claims)["Authorization"]


def _load_vapid_key() -> Vapid02:
    # In strict mode, py_vapid rejects a contact address whose host has no dot.
    from py_vapid import Vapid02

    return Vapid02(Vapid02.from_raw(settings.VAPID_KEY.encode()).private_key, conf={"no-strict": True})
