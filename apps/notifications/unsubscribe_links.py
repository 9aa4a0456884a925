"""Signed, non-expiring links that disable an account's notification email without a session, and grant nothing else."""

from django.conf import settings
from django.core import signing

from apps.accounts.models import Account


def create_unsubscribe_link(account_id: int) -> str:
    return f"{settings.SITE_URL}/unsubscribe/{_create_signer().sign(str(account_id))}"


def get_account_from_token(token: str) -> Account:
    """Raises `Account.DoesNotExist` if the signature of `token` is invalid."""
    try:
        return Account.objects.get(pk=_create_signer().unsign(token))
    except signing.BadSignature:
        raise Account.DoesNotExist from None


def _create_signer() -> signing.Signer:
    return signing.Signer(salt="notifications.unsubscribe", sep=".")
