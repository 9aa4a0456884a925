"""Settings pages for the viewer's profile, follow requests, mutes and blocks."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render

from apps.accounts import profiles
from apps.accounts.models import Account
from apps.accounts.relationships import queries as relationship_queries
from apps.core import rate_limits
from apps.core.pagination import Window
from apps.web import errors, pagination
from apps.web.access import require_account


def _get_time_zone_choices() -> list[tuple[str, str]]:
    names = sorted(name for name in profiles.get_time_zones() if name not in ("Factory", "localtime"))
    return [("", "Same as my browser"), *((name, name.replace("_", " ")) for name in names)]


class ProfileForm(forms.Form):
    """Only parses the values. `profiles.update_profile` validates them."""

    avatar = forms.FileField(label="Picture", required=False, widget=forms.FileInput({"accept": "image/*"}))
    remove_avatar = forms.BooleanField(label="Remove my picture", required=False)
    display_name = forms.CharField(required=False, widget=forms.TextInput({"dir": "auto"}))
    bio = forms.CharField(required=False, widget=forms.Textarea({"rows": 4, "dir": "auto"}))
    # The template renders the options, because a Select widget would render one template for each of about 600.
    time_zone = forms.CharField(required=False)
    locked = forms.BooleanField(
        label="Approve each new follower",
        help_text="Your public posts stay public. Turning this off accepts everyone who is waiting.",
        required=False,
    )


@require_account
def edit_profile(request: HttpRequest, viewer: Account) -> HttpResponse:
    initial = {name: getattr(viewer, name) for name in ("display_name", "bio", "time_zone", "locked")}
    form = ProfileForm(request.POST or None, request.FILES or None, initial=initial)
    context = {"form": form, "time_zone_choices": _get_time_zone_choices()}
    if not form.is_valid():
        return render(request, "settings/profile.html", context, status=400 if form.is_bound else 200)
    try:
        if form.cleaned_data["avatar"]:
            rate_limits.consume_rate_limit("photo", viewer.pk)
        profiles.update_profile(viewer, **form.cleaned_data)
    except errors.FORM_EXCEPTIONS as error:
        return errors.render_form_error(request, "settings/profile.html", context, error)
    messages.success(request, "Profile saved.")
    return HttpResponseRedirect(request.path)


@require_account
def list_follow_requests(request: HttpRequest, viewer: Account) -> HttpResponse:
    page = relationship_queries.get_follow_requests_page(viewer, Window.parse(request.GET))
    return render(request, "settings/follow_requests.html", pagination.build_accounts_context(request, page))


@require_account
def list_muted_accounts(request: HttpRequest, viewer: Account) -> HttpResponse:
    page = relationship_queries.get_muted_accounts_page(viewer, Window.parse(request.GET))
    expiry_times = dict(
        relationship_queries.get_active_mutes(viewer).filter(target__in=page.items).values_list("target", "expires_at")
    )
    context = pagination.build_accounts_context(request, page) | {"expiry_times": expiry_times}
    return render(request, "settings/muted.html", context)


@require_account
def list_blocked_accounts(request: HttpRequest, viewer: Account) -> HttpResponse:
    page = relationship_queries.get_blocked_accounts_page(viewer, Window.parse(request.GET))
    return render(request, "settings/blocked.html", pagination.build_accounts_context(request, page))
