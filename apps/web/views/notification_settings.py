"""Notification preferences, and the push, email and SMS destinations of an account."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from apps.accounts import profiles
from apps.accounts.models import Account
from apps.notifications import channels, phones, preferences, push_subscriptions, unsubscribe_links
from apps.notifications.channels import push_services
from apps.notifications.models import EmailFrequency, Kind, Phone
from apps.web import errors
from apps.web.access import require_account
from apps.web.sign_in import PUSH_SUBSCRIPTION_SESSION_KEY

TEMPLATE_NAME = "notifications/settings.html"


class PreferencesForm(forms.Form):
    """Also has one multiple-choice field for each configured channel, named after the channel."""

    email_frequency = forms.ChoiceField(label="Send email", choices=EmailFrequency.choices)
    quiet_from = forms.TimeField(label="From", required=False, widget=forms.TimeInput({"type": "time"}, "%H:%M"))
    quiet_until = forms.TimeField(label="Until", required=False, widget=forms.TimeInput({"type": "time"}, "%H:%M"))

    def __init__(self, account: Account, data: Any = None) -> None:
        saved_preferences = preferences.get_preferences(account.pk)
        super().__init__(data, initial={name: getattr(saved_preferences, name) for name in self.base_fields})
        self.channels = channels.get_configured_channels()
        for channel in self.channels:
            enabled_kinds = preferences.get_enabled_kinds(saved_preferences, channel)
            self.fields[channel.name] = forms.MultipleChoiceField(
                choices=Kind.choices, required=False, initial=enabled_kinds
            )


@require_account
def edit_preferences(request: HttpRequest, viewer: Account) -> HttpResponse:
    form = PreferencesForm(viewer, request.POST or None)
    if not form.is_valid():
        return render(
            request, TEMPLATE_NAME, _build_context(request, viewer, form), status=400 if form.is_bound else 200
        )
    delivery_times = {name: form.cleaned_data[name] for name in form.base_fields}
    try:
        with transaction.atomic():
            # Workers cannot read the `zone` cookie, so store it when a preference depends on local time.
            uses_local_time = (
                delivery_times["quiet_from"] is not None or delivery_times["email_frequency"] == EmailFrequency.DAILY
            )
            if uses_local_time and not viewer.time_zone and request.COOKIES.get("zone") in profiles.get_time_zones():
                profiles.update_profile(viewer, time_zone=request.COOKIES["zone"])
            preferences.set_delivery_times(viewer, **delivery_times)
            preferences.set_enabled_kinds(
                viewer, {channel.name: form.cleaned_data[channel.name] for channel in form.channels}
            )
    except ValidationError as error:
        return errors.render_form_error(request, TEMPLATE_NAME, _build_context(request, viewer, form), error)
    return _redirect_with_message(request, "Saved.")


@require_POST
@require_account
def enable_push(request: HttpRequest, viewer: Account) -> HttpResponse:
    subscription_fields = {name: request.POST.get(name, "") for name in ("endpoint", "p256dh", "auth")}
    try:
        request.session[PUSH_SUBSCRIPTION_SESSION_KEY] = push_subscriptions.create_subscription(
            viewer, **subscription_fields
        ).pk
    except ValidationError as error:
        return errors.render_form_error(
            request, TEMPLATE_NAME, _build_context(request, viewer, error_section="push"), error
        )
    return _redirect_with_message(request, "Push is on in this browser.")


@require_POST
@require_account
def disable_push(request: HttpRequest, viewer: Account) -> HttpResponse:
    if "everywhere" in request.POST:
        push_subscriptions.delete_all_subscriptions(viewer)
        return _redirect_with_message(request, "Push is off everywhere.")
    push_subscriptions.delete_subscription(request.session.pop(PUSH_SUBSCRIPTION_SESSION_KEY, 0))
    return _redirect_with_message(request, "Push is off in this browser.")


@require_POST
@require_account
def update_phone(request: HttpRequest, viewer: Account) -> HttpResponse:
    if "remove" in request.POST:
        phones.remove_phone(viewer)
        return _redirect_with_message(request, "Number removed.")
    try:
        if "code" in request.POST:
            phones.verify_code(viewer, request.POST["code"])
            return _redirect_with_message(request, "Number confirmed. Tick what you want by text.")
        phones.request_code(viewer, request.POST.get("number", ""))
    except ValidationError as error:
        return errors.render_form_error(
            request, TEMPLATE_NAME, _build_context(request, viewer, error_section="phone"), error
        )
    return _redirect_with_message(request, "A code is on its way.", fragment="phone")


@csrf_exempt
def unsubscribe_from_email(request: HttpRequest, token: str) -> HttpResponse:
    """Mail clients POST here without cookies. Link scanners GET every link, so a GET only asks for confirmation."""
    account = unsubscribe_links.get_account_from_token(token)
    if is_unsubscribed := request.method == "POST":
        preferences.set_enabled_kinds(account, {"email": []})
    return render(request, "notifications/unsubscribe.html", {"account": account, "is_unsubscribed": is_unsubscribed})


def _build_context(
    request: HttpRequest, viewer: Account, form: PreferencesForm | None = None, error_section: str = ""
) -> dict[str, Any]:
    subscription_ids = list(channels.CHANNELS["push"].get_account_destinations(viewer.pk).values_list("pk", flat=True))
    has_push_subscription = request.session.get(PUSH_SUBSCRIPTION_SESSION_KEY) in subscription_ids
    return {
        "form": form or PreferencesForm(viewer),
        "error_section": error_section,
        "kinds": Kind.choices,
        "push_key": push_services.get_public_key(),
        "has_push_subscription": has_push_subscription,
        "other_subscription_count": len(subscription_ids) - has_push_subscription,
        "email_address": channels.CHANNELS["email"].get_account_destinations(viewer.pk).first(),
        "daily_sms_limit": settings.SMS_PER_ACCOUNT if channels.CHANNELS["sms"].is_configured() else 0,
        "phone": Phone.objects.filter(account=viewer).first(),
    }


def _redirect_with_message(request: HttpRequest, message: str, fragment: str | None = None) -> HttpResponse:
    messages.success(request, message)
    return HttpResponseRedirect(reverse("notification_settings", fragment=fragment))
