"""Creates and deletes web push subscriptions. An account has one for each browser in which it enabled push."""

from cryptography.hazmat.primitives.asymmetric import ec
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode

from apps.accounts.models import Account
from apps.notifications.channels import push_services
from apps.notifications.models import PushSubscription

MAX_SUBSCRIPTIONS = 10
MAX_ENDPOINT_LENGTH = 2000
AUTH_SECRET_BYTES = 16
PUBLIC_KEY_BYTES = 65


@transaction.atomic
def create_subscription(account: Account, *, endpoint: str, p256dh: str, auth: str) -> PushSubscription:
    """Moves an existing `endpoint` to `account`, and deletes its oldest subscriptions beyond `MAX_SUBSCRIPTIONS`."""
    if len(endpoint) > MAX_ENDPOINT_LENGTH or not push_services.is_allowed_endpoint(endpoint):
        raise ValidationError("This browser’s push service isn’t one that this site sends to.", code="endpoint")
    subscription, _ = PushSubscription.objects.update_or_create(
        endpoint=endpoint, defaults={"account": account, **_validate_keys(p256dh, auth)}
    )
    other_subscriptions = PushSubscription.objects.filter(account=account).exclude(pk=subscription.pk).order_by("-pk")
    PushSubscription.objects.filter(pk__in=other_subscriptions.values("pk")[MAX_SUBSCRIPTIONS - 1 :]).delete()
    return subscription


def delete_subscription(subscription_id: int) -> None:
    PushSubscription.objects.filter(pk=subscription_id).delete()


def delete_all_subscriptions(account: Account) -> None:
    PushSubscription.objects.filter(account=account).delete()


def _validate_keys(p256dh: str, auth: str) -> dict[str, str]:
    """Returns the keys in canonical base64url form."""
    validation_error = ValidationError("This browser’s push keys can’t be used.", code="keys")
    try:
        public_key, auth_secret = urlsafe_base64_decode(p256dh), urlsafe_base64_decode(auth)
        ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), public_key)
    except ValueError:
        raise validation_error from None
    if (len(public_key), len(auth_secret)) != (PUBLIC_KEY_BYTES, AUTH_SECRET_BYTES):
        raise validation_error
    return {"p256dh": urlsafe_base64_encode(public_key), "auth": urlsafe_base64_encode(auth_secret)}
