"""A read-only model admin whose change list has a cost independent of the table's size."""

from functools import cached_property
from typing import Any

from django.contrib import admin
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.views.main import ChangeList
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.text import capfirst

MAX_COUNTED_ROWS = 5000


class BoundedPaginator(Paginator):
    """Counts and paginates at most MAX_COUNTED_ROWS rows. Filters and search reach the rest."""

    object_list: QuerySet[Any]

    @cached_property
    def count(self) -> int:
        return self.object_list.order_by().values("pk")[:MAX_COUNTED_ROWS].count()

    @property
    def is_truncated(self) -> bool:
        return self.count == MAX_COUNTED_ROWS


class IndexOrderedChangeList(ChangeList):
    def get_ordering(self, request: HttpRequest, queryset: QuerySet[Any]) -> list[Any]:
        """Breaks ties in the direction of the first column, so that one index provides the whole order."""
        column = str(super().get_ordering(request, queryset)[0])
        return [column, "-pk" if column.startswith("-") else "pk"]


class ReadOnlyAdmin(admin.ModelAdmin):
    paginator = BoundedPaginator
    list_per_page = 50
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    sortable_by = []

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return IndexOrderedChangeList

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": capfirst(self.opts.verbose_name_plural)})

    def response_action(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        """Raises ValidationError for a malformed primary key, for which Django would respond with a 500."""
        for selected_id in request.POST.getlist(ACTION_CHECKBOX_NAME):
            self.opts.pk.to_python(selected_id)
        return super().response_action(request, *args, **kwargs)

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Allows only `list_filter`, because any other lookup in the query string may have no index."""
        return any(lookup == getattr(list_filter, "parameter_name", None) for list_filter in self.list_filter)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
