from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from apps.ops.admin.read_only import ReadOnlyAdmin
from apps.ops.models import Incident


@admin.register(Incident)
class IncidentAdmin(ReadOnlyAdmin):
    list_display = ["alert", "detail", "began_at", "ended_at", "mailed_at"]
    list_display_links = None
    ordering = ["-id"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Incident]:
        return super().get_queryset(request).filter(has_fired=True)
