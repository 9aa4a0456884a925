"""Creates and resolves reports about accounts and their posts."""

from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.db.models.functions import Now

from apps.accounts.models import Account
from apps.core import text_validation
from apps.posts import queries
from apps.posts.models import Post, Report

MAX_COMMENT_LENGTH = 1000
MAX_POSTS_PER_REPORT = 20


def create_report(
    reporter: Account, target: Account, *, post_ids: Sequence[int] = (), category: str = "other", comment: str = ""
) -> Report:
    """Returns the existing report if an identical one is still open."""
    if reporter.pk == target.pk:
        raise ValidationError("You can’t report yourself.", code="self")
    if category not in Report.Category.values:
        raise ValidationError(f"The category must be one of {', '.join(Report.Category.values)}.", code="category")
    if len(post_ids) > MAX_POSTS_PER_REPORT:
        raise ValidationError(f"A report can point to at most {MAX_POSTS_PER_REPORT} posts.", code="limit")
    fields = {
        "reporter": reporter,
        "target": target,
        "post_ids": sorted({_resolve_post_id(reporter, target, post_id) for post_id in post_ids}),
        "category": category,
        "comment": text_validation.clean_text(comment, label="The comment", max_length=MAX_COMMENT_LENGTH),
        "state": Report.State.OPEN,
    }
    return Report.objects.filter(**fields).first() or Report.objects.create(**fields)


def resolve_report(report: Report, *, operator: Account | None = None) -> bool:
    """Returns whether `report` was still open."""
    open_report = Report.objects.filter(pk=report.pk, state=Report.State.OPEN)
    updated_count = open_report.update(state=Report.State.RESOLVED, resolved_at=Now(), resolved_by=operator)
    report.refresh_from_db()
    return bool(updated_count)


def _resolve_post_id(reporter: Account, target: Account, post_id: int) -> int:
    """Returns the id of the post, or of the original if `post_id` is a repost. Its author must be `target`."""
    post = queries.get_visible_post(reporter, post_id)
    if post.author.id != target.pk:
        raise Post.DoesNotExist
    return post.id
