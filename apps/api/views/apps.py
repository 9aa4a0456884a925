"""App registration, and the OAuth endpoints that issue and revoke tokens."""

import time
from typing import cast

from django.http import Http404
from rest_framework import serializers
from rest_framework.request import Request

from apps.api import models, tokens
from apps.api.entities.apps import (
    Application,
    CredentialApplication,
    ServerMetadata,
    Token,
    serialize_application,
    serialize_credential_application,
    serialize_server_metadata,
)
from apps.api.entities.values import Empty
from apps.api.oauth import registration, server
from apps.api.permissions import HasToken
from apps.api.responses import EntityResponse
from apps.api.serializers import ParamsSerializer
from apps.api.views.base import ApiView, PublicApiView


class RegisterAppSerializer(ParamsSerializer):
    client_name = serializers.CharField()
    redirect_uris = serializers.ListField(
        child=serializers.CharField(max_length=2000),
        help_text=f"A list, or one per line. With `{registration.OUT_OF_BAND_URI}` the user is shown the code.",
    )
    scopes = serializers.ListField(
        child=serializers.CharField(max_length=2000), default=list, help_text="Separated by spaces; `read` by default."
    )
    website = serializers.CharField(default="", max_length=2000)

    class Meta:
        ref_name = "NewApp"


class ClientCredentialsSerializer(ParamsSerializer):
    client_id = serializers.CharField(required=False, help_text="Or send both as HTTP Basic credentials.")
    client_secret = serializers.CharField(required=False)


class IssueTokenSerializer(ClientCredentialsSerializer):
    grant_type = serializers.CharField(required=False, help_text="`authorization_code` or `client_credentials`.")
    code = serializers.CharField(required=False, help_text="From `/oauth/authorize`.")
    redirect_uri = serializers.CharField(required=False, help_text="The one that the code was sent to.")
    code_verifier = serializers.CharField(required=False, help_text="For PKCE.")
    scope = serializers.CharField(required=False, help_text="For `client_credentials`.")

    class Meta:
        ref_name = "TokenRequest"


class RevokeTokenSerializer(ClientCredentialsSerializer):
    token = serializers.CharField(required=False)

    class Meta:
        ref_name = "Revocation"


class AppRegistrationView(PublicApiView):
    throttle_scopes = {"POST": "oauth"}
    serializer_classes = {"POST": RegisterAppSerializer}

    def post(self, request: Request) -> EntityResponse[CredentialApplication]:
        """Register an app. Store its secret: it is not shown again."""
        params = self.validate_params()
        application, client_secret = registration.register_application(
            params["client_name"],
            " ".join(params["redirect_uris"]).split(),
            " ".join(params["scopes"]),
            params["website"],
        )
        return EntityResponse(serialize_credential_application(application, client_secret))


class VerifyAppCredentialsView(ApiView):
    permission_classes = [HasToken]

    def get(self, request: Request) -> EntityResponse[Application]:
        """Get the app that a token belongs to."""
        application_id = cast(tokens.Token, request.auth).application_id
        if application_id is None:
            raise Http404
        return EntityResponse(serialize_application(models.Application.objects.get(pk=application_id)))


class IssueTokenView(PublicApiView):
    throttle_scopes = {"POST": "oauth"}
    serializer_classes = {"POST": IssueTokenSerializer}

    def post(self, request: Request) -> EntityResponse[Token]:
        """Exchange an authorization code, or the app's own credentials, for a token. It lasts until it is revoked."""
        token = server.issue_token(self.validate_params(), request.META.get("HTTP_AUTHORIZATION", ""))
        return EntityResponse(
            Token(
                access_token=token["access_token"],
                token_type="Bearer",
                scope=token["scope"],
                created_at=int(time.time()),
            )
        )


class RevokeTokenView(PublicApiView):
    serializer_classes = {"POST": RevokeTokenSerializer}

    def post(self, request: Request) -> EntityResponse[Empty]:
        """Revoke one of the app's tokens."""
        server.revoke_token(self.validate_params(), request.META.get("HTTP_AUTHORIZATION", ""))
        return EntityResponse({})


class ServerMetadataView(PublicApiView):
    def get(self, request: Request) -> EntityResponse[ServerMetadata]:
        """Get the OAuth server's metadata (RFC 8414)."""
        return EntityResponse(serialize_server_metadata())
