"""Customizes django-allauth's sign-up and sign-in."""

from typing import Any

from allauth.account import forms
from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.auth_backends import AuthenticationBackend
from allauth.core import context as allauth_context
from django.conf import settings
from django.contrib.sites.shortcuts import get_current_site
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from apps.accounts.models import Account, AccountState
from apps.notifications import push_subscriptions
from apps.notifications.delivery.account_mail import enqueue_account_mail

PUSH_SUBSCRIPTION_SESSION_KEY = "push_subscription"


class Backend(AuthenticationBackend):
    def get_user(self, user_id: int) -> Account | None:
        session_account = allauth_context.request and allauth_context.request.session.account
        return session_account if session_account and session_account.pk == user_id else super().get_user(user_id)


class Adapter(DefaultAccountAdapter):
    error_messages = DefaultAccountAdapter.error_messages | {
        "duplicate_email": "That’s already your address.",
        "email_password_mismatch": "That email and password don’t match.",
        "email_taken": "Another account has that address.",
        "enter_current_password": "That isn’t your password.",
        "incorrect_code": "That code is wrong or has expired.",
        "incorrect_password": "That isn’t your password.",
        "too_many_login_attempts": "That’s too many tries. Wait a few minutes, or reset your password.",
        "username_password_mismatch": "That username and password don’t match.",
        "username_taken": "That username is taken.",
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return settings.SIGNUP != "closed"

    def new_user(self, request: HttpRequest) -> Account:
        return Account(state=AccountState.PENDING if settings.SIGNUP == "approval" else AccountState.ACTIVE)

    def save_user(self, request: HttpRequest, user: Account, form: BaseForm, commit: bool = True) -> Account:
        try:
            with transaction.atomic():
                return super().save_user(request, user, form, commit)
        except IntegrityError:
            # Two concurrent sign-ups passed the form's uniqueness check, typically after a double click.
            raise ValidationError("That username has just been taken. If that was you, sign in.") from None

    def logout(self, request: HttpRequest) -> None:
        # Push messages contain post text, which the next user of this browser must not see.
        if subscription_id := request.session.get(PUSH_SUBSCRIPTION_SESSION_KEY):
            push_subscriptions.delete_subscription(subscription_id)
        super().logout(request)

    def set_password(self, user: Account, password: str) -> None:
        # A password change invalidates the other sessions, so their push subscriptions must end too.
        push_subscriptions.delete_all_subscriptions(user)
        super().set_password(user, password)

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        site = get_current_site(allauth_context.request)
        common_context = {
            "request": allauth_context.request,
            "email": email,
            "current_site": site,
            "site_name": settings.SITE_NAME,
        }
        message = self.render_mail(template_prefix, email, common_context | context)
        enqueue_account_mail(to=email, subject=message.subject, body=message.body)

    def respond_user_inactive(self, request: HttpRequest, user: Account) -> HttpResponse:
        return render(request, "inactive.html", {"pending": user.state == AccountState.PENDING})

    def add_message(
        self, request: HttpRequest, level: int, message_template: str = "", *args: Any, **kwargs: Any
    ) -> None:
        if message_template != "account/messages/logged_in.txt":
            super().add_message(request, level, message_template, *args, **kwargs)


class LoginForm(forms.LoginForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["login"].label = "Username or email"

    def clean_login(self) -> str:
        self.cleaned_data["login"] = self.cleaned_data["login"].removeprefix("@")
        return super().clean_login()


class SignupForm(forms.SignupForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["username"].help_text = "Letters, digits and underscores. It can’t be changed later."
        if settings.SIGNUP == "approval":
            self.fields["email"].help_text = "A moderator approves each new account. We’ll email you when yours is in."
        self.fields["password1"].help_text = "At least 8 characters, and not a common one."
