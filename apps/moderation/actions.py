"""Actions that operators perform on accounts, posts and staff roles."""

from allauth.account.models import EmailAddress, EmailConfirmationHMAC
from allauth.mfa.models import Authenticator
from django.conf import settings
from django.contrib.auth.models import Group, Permission
from django.core.exceptions import ValidationError
from django.db import transaction
from django.template.loader import render_to_string

from apps.accounts import state
from apps.accounts.models import Account
from apps.notifications.delivery.account_mail import enqueue_account_mail
from apps.posts import actions as post_actions
from apps.posts.models import Post

MODERATOR_GROUP_NAME = "Moderators"
MODERATED_MODEL_NAMES = ["account", "post", "report"]


@transaction.atomic
def approve_signup(account: Account) -> None:
    """The mail includes the email confirmation link, because sign-up sends none to an account that awaits approval."""
    if not state.approve_account(account) or not account.email:
        return
    address = EmailAddress.objects.filter(user=account, email__iexact=account.email, verified=False).first()
    site_context = {"site_name": settings.SITE_NAME, "site_url": settings.SITE_URL}
    context = site_context | {"account": account, "confirmation": address and EmailConfirmationHMAC(address)}
    subject = f"{settings.ACCOUNT_EMAIL_SUBJECT_PREFIX}Your account is ready"
    body = render_to_string("moderation/approval_mail.txt", context)
    enqueue_account_mail(to=account.email, subject=subject, body=body)


def suspend_account(operator: Account, account: Account) -> None:
    if account == operator:
        raise ValidationError("You can’t suspend yourself.")
    _require_superuser_for_staff(operator, account)
    state.suspend_account(account)


def restore_account(operator: Account, account: Account) -> None:
    _require_superuser_for_staff(operator, account)
    state.restore_account(account)


def delete_post(post: Post) -> None:
    try:
        post_actions.delete_post(post.author, post.pk)
    except Post.DoesNotExist:
        raise ValidationError("It has been deleted already.") from None


@transaction.atomic
def appoint_moderator(account: Account) -> None:
    group, _ = Group.objects.get_or_create(name=MODERATOR_GROUP_NAME)
    codenames = [f"{verb}_{model}" for verb in ("view", "change") for model in MODERATED_MODEL_NAMES]
    group.permissions.add(
        *Permission.objects.filter(content_type__app_label__in=["accounts", "posts"], codename__in=codenames)
    )
    account.groups.add(group)
    Account.objects.filter(pk=account.pk).update(is_staff=True)


@transaction.atomic
def remove_from_staff(operator: Account, account: Account) -> None:
    if account == operator:
        raise ValidationError("You can’t dismiss yourself.")
    account.groups.clear()
    account.user_permissions.clear()
    Account.objects.filter(pk=account.pk).update(is_staff=False, is_superuser=False)


def has_two_factor(account: Account) -> bool:
    return Authenticator.objects.filter(user=account).exists()


def disable_two_factor(account: Account) -> None:
    Authenticator.objects.filter(user=account).delete()


def _require_superuser_for_staff(operator: Account, account: Account) -> None:
    if account.is_staff and not operator.is_superuser:
        raise ValidationError("Only a superuser can do that to staff.")
