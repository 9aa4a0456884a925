"""App registration. As on Mastodon, it is open to anyone, and an app has no access until an account authorizes it."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from oauthlib.uri_validate import is_absolute_uri

from apps.api import scopes
from apps.api.models import Application
from apps.core import text_validation

OUT_OF_BAND_URI = "urn:ietf:wg:oauth:2.0:oob"
MAX_REDIRECT_URIS = 20
# Mobile apps use custom schemes, so every scheme is allowed except those that a browser would execute or read.
FORBIDDEN_SCHEMES = frozenset({"javascript", "vbscript", "data", "blob", "file", "about"})


def register_application(
    name: str, redirect_uris: Sequence[str], scope_text: str, website: str = ""
) -> tuple[Application, str]:
    """Returns the application and its client secret, which is stored only as a hash."""
    if not 1 <= len(redirect_uris) <= MAX_REDIRECT_URIS:
        raise ValidationError(f"An app needs from 1 to {MAX_REDIRECT_URIS} redirect URIs.", code="redirect")
    for uri in redirect_uris:
        if not _is_valid_redirect_uri(uri):
            raise ValidationError(f"“{uri}” is not an absolute URI that a member can be sent to.", code="redirect")
    requested_scopes = scopes.filter_grantable_scopes(scope_text.split())
    if unknown_scopes := [scope for scope in requested_scopes if scope not in scopes.DESCRIPTIONS]:
        raise ValidationError(f"There is no scope named {unknown_scopes[0]}.", code="scope")
    application = Application(
        name=text_validation.clean_text(name, label="The name", max_length=Application.MAX_NAME_LENGTH)[:255],
        website=website,
        redirect_uris="\n".join(redirect_uris),
        scopes=" ".join(requested_scopes),
        client_type=Application.CLIENT_CONFIDENTIAL,
        authorization_grant_type=Application.GRANT_AUTHORIZATION_CODE,
    )
    client_secret = application.client_secret
    application.save()
    return application, client_secret


def _is_valid_redirect_uri(uri: str) -> bool:
    try:
        parts = urlsplit(uri)
    except ValueError:
        return False
    is_host_missing = parts.scheme in ("http", "https") and not parts.hostname
    return bool(is_absolute_uri(uri)) and parts.scheme not in FORBIDDEN_SCHEMES and not is_host_missing
