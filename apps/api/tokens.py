"""Issues, finds and revokes tokens. Every kind is an OAuth access token, stored only as a hash."""

import hashlib
import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Min, QuerySet, StringAgg, Value
from django.utils import timezone
from oauth2_provider.models import AccessToken, DeviceGrant, Grant, IDToken, RefreshToken
from oauth2_provider.settings import oauth2_settings

from apps.accounts.models import Account
from apps.accounts.queries import ACCOUNT_COLUMNS
from apps.api.models import Application
from apps.core import text_validation
from apps.core.db.records import CheckedStatement

FULL_ACCESS = "read write"
MAX_PERSONAL_TOKENS = 100

_FIND_TOKEN = CheckedStatement(
    "api/sql/find_token.sql", ["scope", "application_id", *ACCOUNT_COLUMNS], columns=ACCOUNT_COLUMNS
)


class Token(NamedTuple):
    account: Account | None  # None if the token belongs only to an app.
    application_id: int | None  # None if the `token` command issued it.
    scopes: list[str]


class AuthorizedClient(NamedTuple):
    """An app or a personal token that has access to an account."""

    application_id: int | None
    name: str
    is_personal: bool
    authorized_at: datetime
    scopes: set[str]


def find_token(secret: str) -> Token | None:
    """Also reads the account's state, so that suspension and deletion end access on the next request."""
    row = _FIND_TOKEN.fetch_one(checksum=_hash_secret(secret))
    if row is None:
        return None
    scope, application_id, *account_values = row
    account = None if account_values[0] is None else Account.from_db("default", ACCOUNT_COLUMNS, account_values)
    return Token(account, application_id, scope.split())


def issue_tokens(
    account_ids: Sequence[int], scope: str = FULL_ACCESS, application: Application | None = None
) -> list[str]:
    """Returns one new token for each of `account_ids`, in the same order."""
    expires = timezone.now() + timedelta(seconds=oauth2_settings.ACCESS_TOKEN_EXPIRE_SECONDS)
    token_secrets = [secrets.token_hex(32) for _ in account_ids]
    rows = [
        AccessToken(
            user_id=pk, token_checksum=_hash_secret(secret), scope=scope, application=application, expires=expires
        )
        for pk, secret in zip(account_ids, token_secrets, strict=True)
    ]
    AccessToken.objects.bulk_create(rows, batch_size=1000)
    return token_secrets


@transaction.atomic
def issue_personal_token(account: Account, name: str, scope: str) -> str:
    name = text_validation.clean_text(name, label="The name", max_length=Application.MAX_NAME_LENGTH)
    if Application.objects.filter(user=account).count() >= MAX_PERSONAL_TOKENS:
        raise ValidationError(f"You can have {MAX_PERSONAL_TOKENS} tokens. Revoke one first.", code="limit")
    application = Application.objects.create(
        user=account, name=name[:255], scopes=scope, client_type=Application.CLIENT_CONFIDENTIAL
    )
    return issue_tokens([account.pk], scope, application)[0]


def get_authorized_clients(account_id: int) -> list[AuthorizedClient]:
    """Newest first. An app with several tokens appears once."""
    rows = (
        _get_account_tokens(account_id)
        .values_list("application", "application__name", "application__user")
        .annotate(authorized_at=Min("created"), granted_scopes=StringAgg("scope", Value(" "), distinct=True))
        .order_by("-authorized_at")
    )
    return [
        AuthorizedClient(
            application_id=application_id,
            name=name if application_id else "Made by the site’s operator",
            is_personal=application_id is None or owner_id is not None,
            authorized_at=authorized_at,
            scopes=set(granted_scopes.split()),
        )
        for application_id, name, owner_id, authorized_at, granted_scopes in rows
    ]


@transaction.atomic
def revoke_all_access(account_id: int) -> None:
    for queryset in get_credential_querysets(account_id):
        queryset.delete()


def get_credential_querysets(account_id: int) -> list[QuerySet[Any]]:
    """The account's unused authorization codes, its tokens, and the Application rows of its personal tokens."""
    return [
        Grant.objects.filter(user_id=account_id),
        _get_account_tokens(account_id),
        *(model.objects.filter(user_id=account_id) for model in (RefreshToken, IDToken, DeviceGrant)),
        Application.objects.filter(user_id=account_id),
    ]


@transaction.atomic
def revoke_access(account_id: int, application_id: int | None) -> None:
    """Revokes one app or personal token. If `application_id` is None, revokes the tokens from the `token` command."""
    Grant.objects.filter(user_id=account_id, application_id=application_id).delete()
    _get_account_tokens(account_id).filter(application_id=application_id).delete()
    Application.objects.filter(user_id=account_id, pk=application_id or 0).delete()


def _hash_secret(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def _get_account_tokens(account_id: int) -> QuerySet[AccessToken]:
    return AccessToken.objects.filter(user_id=account_id)
