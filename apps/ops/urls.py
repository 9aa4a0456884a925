from django.contrib import admin
from django.urls import path

from apps.ops import views

admin.site.register_model_admins()  # type: ignore[attr-defined]

urlpatterns = [
    path("admin/", admin.site.urls),
    path("healthz", views.check_health, name="healthz"),
    path("metrics", views.MetricsView.as_view(), name="metrics"),
    path("ops/status", views.StatusView.as_view(), name="ops_status"),
]
