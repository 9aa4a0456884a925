from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from apps.accounts.models import FanoutMode, ModeChange
from apps.ops.admin.filters import create_choice_filter
from apps.ops.admin.read_only import ReadOnlyAdmin
from apps.ops.templatetags.ops import account_link


@admin.register(ModeChange)
class ModeChangeAdmin(ReadOnlyAdmin):
    list_display = ["created_at", "author", "mode", "cause", "followers", "operator"]
    list_display_links = None
    list_select_related = ["account", "operator"]
    list_filter = [
        create_choice_filter("mode", {mode.label: Q(mode=mode) for mode in FanoutMode}),
        create_choice_filter("cause", {cause.label: Q(cause=cause) for cause in ModeChange.Cause}),
    ]
    ordering = ["-id"]
    search_fields = ["account__username"]
    search_help_text = "A full username."

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[ModeChange], term: str) -> tuple[Any, bool]:
        username = term.strip().removeprefix("@")
        return queryset.filter(account__username__iexact=username) if username else queryset, False

    def author(self, mode_change: ModeChange) -> str:
        return account_link(mode_change.account)

    def followers(self, mode_change: ModeChange) -> str:
        return f"{mode_change.followers_count:,}"
