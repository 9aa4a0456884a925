from typing import Literal, TypedDict

from apps.api import links, models, scopes
from apps.api.entities.values import Id, Url
from apps.api.oauth.server import GRANT_TYPES


class Application(TypedDict):
    id: Id
    name: str
    website: str | None
    scopes: list[str]
    redirect_uri: str
    redirect_uris: list[str]
    vapid_key: str


class CredentialApplication(Application):
    client_id: str
    client_secret: str
    client_secret_expires_at: int


class Token(TypedDict):
    access_token: str
    token_type: Literal["Bearer"]
    scope: str
    created_at: int


class ServerMetadata(TypedDict):
    issuer: Url
    service_documentation: Url
    authorization_endpoint: Url
    token_endpoint: Url
    revocation_endpoint: Url
    app_registration_endpoint: Url
    scopes_supported: list[str]
    response_types_supported: list[str]
    response_modes_supported: list[str]
    code_challenge_methods_supported: list[str]
    grant_types_supported: list[str]
    token_endpoint_auth_methods_supported: list[str]


def serialize_application(application: models.Application) -> Application:
    return {
        "id": str(application.pk),
        "name": application.name,
        "website": application.website or None,
        "scopes": application.scopes.split(),
        "redirect_uri": application.redirect_uris,
        "redirect_uris": application.redirect_uris.split(),
        "vapid_key": "",
    }


def serialize_credential_application(application: models.Application, client_secret: str) -> CredentialApplication:
    return {
        **serialize_application(application),
        "client_id": application.client_id,
        "client_secret": client_secret,
        "client_secret_expires_at": 0,
    }


def serialize_server_metadata() -> ServerMetadata:
    return {
        "issuer": links.build_route_url("home"),
        "service_documentation": links.build_route_url("api:reference"),
        "authorization_endpoint": links.build_route_url("oauth_authorize"),
        "token_endpoint": links.build_route_url("oauth_token"),
        "revocation_endpoint": links.build_route_url("oauth_revoke"),
        "app_registration_endpoint": links.build_route_url("api:apps"),
        "scopes_supported": list(scopes.DESCRIPTIONS),
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "code_challenge_methods_supported": ["S256"],
        "grant_types_supported": GRANT_TYPES,
        "token_endpoint_auth_methods_supported": ["client_secret_basic", "client_secret_post"],
    }
