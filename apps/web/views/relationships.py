"""Following, muting, blocking and reporting."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render

from apps.accounts import queries
from apps.accounts.models import Account
from apps.accounts.relationships import actions
from apps.core import rate_limits
from apps.moderation import reports
from apps.posts import queries as post_queries
from apps.posts.models import Report
from apps.web import errors, pagination
from apps.web.access import is_htmx, require_account, require_rate_limited_post
from apps.web.redirects import get_return_path, redirect_back


class RelationshipChange(NamedTuple):
    action: Callable[[Account, Account], object]
    result_label: str = ""  # Replaces the button in an account row. If empty, the follow button replaces it.
    message: str = ""  # A format string that takes the target account.


def _remove_follower(account: Account, follower: Account) -> None:
    actions.unfollow_account(follower, account)


RELATIONSHIP_CHANGES = {
    "follow": RelationshipChange(actions.follow_account),
    "unfollow": RelationshipChange(actions.unfollow_account),
    "notify": RelationshipChange(
        partial(actions.follow_account, notify=True), message="You’ll be notified when {} posts."
    ),
    "stop-notifying": RelationshipChange(
        partial(actions.follow_account, notify=False), message="You won’t be notified when {} posts."
    ),
    "show-reposts": RelationshipChange(
        partial(actions.follow_account, show_reposts=True), message="Your home shows reposts by {}."
    ),
    "hide-reposts": RelationshipChange(
        partial(actions.follow_account, show_reposts=False), message="Your home hides reposts by {}."
    ),
    "accept": RelationshipChange(actions.accept_follow_request, "Accepted", "{} now follows you."),
    "decline": RelationshipChange(actions.reject_follow_request, "Declined", "Declined the request from {}."),
    "remove": RelationshipChange(_remove_follower, "Removed", "{} no longer follows you."),
    "unmute": RelationshipChange(actions.unmute_account, "Unmuted", "Unmuted {}."),
    "unblock": RelationshipChange(actions.unblock_account, "Unblocked", "Unblocked {}."),
}


class MuteForm(forms.Form):
    seconds = forms.TypedChoiceField(
        label="For how long?",
        choices=[
            (3600, "1 hour"),
            (86_400, "1 day"),
            (604_800, "7 days"),
            (2_592_000, "30 days"),
            (0, "Until I undo it"),
        ],
        coerce=int,
        initial=0,
        widget=forms.RadioSelect,
    )
    hide_notifications = forms.BooleanField(label="Hide notifications from them too", initial=True, required=False)


class ReportForm(forms.Form):
    category = forms.ChoiceField(label="What’s wrong?", choices=Report.Category.choices, widget=forms.RadioSelect)
    comment = forms.CharField(
        label="Anything else that the moderators should know?", required=False, widget=forms.Textarea({"rows": 4})
    )


@require_rate_limited_post("relate")
def change_relationship(request: HttpRequest, viewer: Account, username: str, verb: str) -> HttpResponse:
    account, change = queries.get_account_by_username(username), RELATIONSHIP_CHANGES[verb]
    change.action(viewer, account)
    # In an account row htmx swaps only the button. On a profile it targets #main and follows the redirect.
    if is_htmx(request) and request.headers.get("HX-Target") != "main":
        [(_, relationship)] = pagination.get_account_rows(viewer, [account])
        context = {"account": account, "relationship": relationship, "result_label": change.result_label}
        return render(request, "fragments/relationship.html", context)
    if change.message:
        messages.success(request, change.message.format(account))
    return redirect_back(request, account.get_absolute_url())


@require_account
def mute_account(request: HttpRequest, viewer: Account, username: str) -> HttpResponse:
    account, form = queries.get_account_by_username(username), MuteForm(request.POST or None)

    def submit_mute() -> None:
        rate_limits.consume_rate_limit("relate", viewer.pk)
        actions.mute_account(
            viewer,
            account,
            duration_seconds=form.cleaned_data["seconds"],
            hide_notifications=form.cleaned_data["hide_notifications"],
        )

    return _process_form(request, "mute.html", {"account": account}, form, submit_mute, f"Muted {account}.")


@require_account
def block_account(request: HttpRequest, viewer: Account, username: str) -> HttpResponse:
    account = queries.get_account_by_username(username)
    if request.method != "POST":
        return render(request, "block.html", {"account": account, "return_path": get_return_path(request)})
    rate_limits.consume_rate_limit("relate", viewer.pk)
    actions.block_account(viewer, account)
    # Not `redirect_back`, because the previous page may be a post that the block now hides.
    return HttpResponseRedirect(account.get_absolute_url())


@require_account
def report_account(request: HttpRequest, viewer: Account, username: str, post_id: int | None = None) -> HttpResponse:
    account, form = queries.get_account_by_username(username), ReportForm(request.POST or None)
    posts = [] if post_id is None else [post_queries.get_visible_post(viewer, post_id)]

    def submit_report() -> None:
        rate_limits.consume_rate_limit("report", viewer.pk)
        reports.create_report(viewer, account, post_ids=[post.id for post in posts], **form.cleaned_data)

    message = "Thank you. The moderators will look at your report."
    return _process_form(request, "report.html", {"account": account, "posts": posts}, form, submit_report, message)


def _process_form(
    request: HttpRequest,
    template_name: str,
    context: dict[str, object],
    form: forms.Form,
    submit_form: Callable[[], None],
    message: str,
) -> HttpResponse:
    """Renders `form` until it is valid and `submit_form` succeeds, then redirects back with `message`."""
    context |= {"form": form, "return_path": get_return_path(request)}
    if not form.is_valid():
        return render(request, template_name, context, status=400 if form.is_bound else 200)
    try:
        submit_form()
    except errors.FORM_EXCEPTIONS as error:
        return errors.render_form_error(request, template_name, context, error)
    messages.success(request, message)
    return redirect_back(request)
