from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.formats import localize
from django.utils.text import Truncator

from apps.accounts.models import Account
from apps.moderation import actions as moderation_actions
from apps.ops.admin import lookups
from apps.ops.admin.actions import ActionAdmin, row_action
from apps.ops.templatetags.ops import account_link
from apps.posts.models import OPEN_VISIBILITIES, Post

MAX_EXCERPT_LENGTH = 90


@admin.register(Post)
class PostAdmin(ActionAdmin):
    change_form_template = "admin/ops/post.html"
    list_display = ["id", "author_link", "excerpt", "visibility", "created"]
    list_select_related = ["author"]
    ordering = ["-id"]
    search_fields = ["id"]
    search_help_text = "A post’s URL or id, or its author’s @username."
    fields = [
        *("author_link", "content", "visibility", "fanout_mode", "created", "edited_at", "in_reply_to", "repost_of"),
        *("likes_count", "reposts_count", "replies_count"),
    ]
    actions = ["delete_post"]

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Post], term: str) -> tuple[Any, bool]:
        if not term.strip():
            return queryset.filter(deleted=False), False
        if post := lookups.find_post(term):
            return queryset.filter(pk=post.pk), False
        return queryset.filter(author=lookups.find_account(term), deleted=False), False

    def view_on_site(self, post: Post) -> str | None:
        return post.get_absolute_url() if post.visibility in OPEN_VISIBILITIES and not post.deleted else None

    @admin.display(description="author")
    def author_link(self, post: Post) -> str:
        return account_link(post.author)

    def created(self, post: Post) -> str:
        return localize(post.created_at)

    def content(self, post: Post) -> str:
        if post.deleted:
            return "(deleted)"
        if post.repost_of_id:
            return f"(repost of {post.repost_of_id})"
        if post.visibility not in OPEN_VISIBILITIES:
            return "(not public: staff see it only in a report)"
        return "\n".join(filter(None, [post.warning, post.text])) or "(photos only)"

    @admin.display(description="content")
    def excerpt(self, post: Post) -> str:
        return Truncator(self.content(post)).chars(MAX_EXCERPT_LENGTH)

    @row_action("Delete", applies_to=lambda post: not post.deleted, warning="A deleted post cannot be restored.")
    def delete_post(self, operator: Account, post: Post) -> None:
        moderation_actions.delete_post(post)
