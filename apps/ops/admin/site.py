"""The admin site's authentication, and its views that belong to no model."""

from importlib import import_module
from typing import Any

from django.conf import settings
from django.contrib import admin
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, URLResolver, path, reverse
from django.utils.decorators import method_decorator

from apps.ops.admin.explain import get_explain_context
from apps.ops.dashboard.context import get_dashboard_context
from apps.ops.monitoring import incidents


class OperatorSite(admin.AdminSite):
    site_header = site_title = f"{settings.SITE_NAME} admin"

    def register_model_admins(self) -> None:
        """Replaces `autodiscover`, because libraries' model admins would bypass the apps' actions or show secrets."""
        import_module("apps.ops.admin.model_admins")

    def get_urls(self) -> list[URLPattern | URLResolver]:
        return [path("why/", self.admin_view(self.explain_feed), name="explain_feed"), *super().get_urls()]

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        return super().each_context(request) | {
            "incidents": incidents.get_firing_incidents(),
            "flower_url": settings.FLOWER_URL,
        }

    @method_decorator(login_not_required)
    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """Redirects to the site's login. The admin's own form has no rate limits and no second factor."""
        if self.has_permission(request):
            return redirect("admin:index")
        if request.user.is_authenticated:
            raise PermissionDenied
        return redirect_to_login(request.GET.get("next", reverse("admin:index")))

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return redirect("account_change_password")

    def index(self, request: HttpRequest, extra_context: Any = None) -> TemplateResponse:
        return self._render_page(request, "admin/ops/dashboard.html", "Dashboard", get_dashboard_context())

    def explain_feed(self, request: HttpRequest) -> TemplateResponse:
        if not request.user.has_perms(["accounts.view_account", "posts.view_post"]):
            raise PermissionDenied
        return self._render_page(request, "admin/ops/explain.html", "Explain a feed", get_explain_context(request.GET))

    def _render_page(
        self, request: HttpRequest, template_name: str, title: str, context: dict[str, Any]
    ) -> TemplateResponse:
        request.current_app = self.name
        context = self.each_context(request) | context | {"title": title, "subtitle": None}
        return TemplateResponse(request, template_name, context)
