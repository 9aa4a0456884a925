from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path
from django.utils.text import Truncator

from apps.accounts.models import Account
from apps.media.serving import serve_private_file
from apps.moderation import actions as moderation_actions
from apps.moderation import reports
from apps.ops.admin.actions import ActionAdmin, row_action
from apps.ops.admin.filters import create_choice_filter
from apps.ops.admin.model_admins.posts import MAX_EXCERPT_LENGTH
from apps.ops.templatetags.ops import account_link
from apps.posts.models import Photo, Post, Report


def _is_open(report: Report) -> bool:
    return report.state == Report.State.OPEN


def _get_reported_posts(report: Report) -> QuerySet[Post]:
    return Post.objects.filter(pk__in=report.post_ids).select_related("author").order_by("id")


@admin.register(Report)
class ReportAdmin(ActionAdmin):
    change_form_template = "admin/ops/report.html"
    list_display = ["__str__", "target_link", "category", "excerpt", "reporter_link", "created_at"]
    list_select_related = ["target", "reporter"]
    list_filter = [
        create_choice_filter("state", {state.label: Q(state=state) for state in Report.State}, with_all=False)
    ]
    fields = [
        "target_link",
        "reporter_link",
        "category",
        "comment",
        "created_at",
        "state",
        "resolved_at",
        "resolved_by",
    ]
    actions = ["resolve_report", "delete_posts", "suspend_account"]

    def get_ordering(self, request: HttpRequest) -> list[Any]:
        """Open reports are listed oldest first, and resolved reports newest first."""
        return ["-id" if request.GET.get("state") == Report.State.RESOLVED else "id"]

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.serve_photo)
        return [path("<int:report_id>/photo/<int:photo_id>", view, name="reported_photo"), *super().get_urls()]

    def get_change_form_context(self, request: HttpRequest, report: Report) -> dict[str, Any]:
        return {"posts": _get_reported_posts(report).prefetch_related("photos")}

    def serve_photo(self, request: HttpRequest, report_id: int, photo_id: int) -> Any:
        """Staff may view a photo of any visibility, but only if its post is in the report `report_id`."""
        if not self.has_view_permission(request):
            raise PermissionDenied
        posts = _get_reported_posts(get_object_or_404(Report, pk=report_id)).filter(deleted=False)
        photo = get_object_or_404(Photo, pk=photo_id, post__in=posts)
        return serve_private_file(request, photo.get_storage_name(is_thumbnail=True))

    @admin.display(description="reported account")
    def target_link(self, report: Report) -> str:
        return account_link(report.target)

    @admin.display(description="reporter")
    def reporter_link(self, report: Report) -> str:
        return account_link(report.reporter)

    @admin.display(description="comment")
    def excerpt(self, report: Report) -> str:
        return Truncator(report.comment).chars(MAX_EXCERPT_LENGTH)

    @row_action("Resolve", applies_to=_is_open)
    def resolve_report(self, operator: Account, report: Report) -> None:
        reports.resolve_report(report, operator=operator)

    @row_action(
        "Delete the posts and resolve",
        applies_to=lambda report: _is_open(report) and report.post_ids,
        warning="The reported posts cannot be restored.",
    )
    def delete_posts(self, operator: Account, report: Report) -> None:
        for post in _get_reported_posts(report).filter(deleted=False):
            moderation_actions.delete_post(post)
        reports.resolve_report(report, operator=operator)

    @row_action("Suspend the account and resolve", applies_to=_is_open)
    def suspend_account(self, operator: Account, report: Report) -> None:
        moderation_actions.suspend_account(operator, report.target)
        reports.resolve_report(report, operator=operator)
