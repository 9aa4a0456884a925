"""The service worker and manifest that a browser needs to install the site and receive push messages."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.templatetags.static import static
from django.urls import reverse
from django.views.decorators.http import require_safe


@require_safe
def serve_service_worker(request: HttpRequest) -> HttpResponse:
    """Not a static file, because a service worker's scope is the directory that it is served from."""
    return render(request, "notifications/service-worker.js", content_type="text/javascript")


@require_safe
def serve_manifest(request: HttpRequest) -> HttpResponse:
    """Safari on iOS supports push only for an installed web app."""
    icons = [
        {"src": static(f"notifications/icon-{size}.png"), "sizes": f"{size}x{size}", "purpose": "any maskable"}
        for size in (192, 512)
    ]
    manifest = {
        "name": settings.SITE_NAME,
        "start_url": reverse("home"),
        "display": "standalone",
        "theme_color": "#0b8474",
    }
    return JsonResponse(manifest | {"icons": icons}, content_type="application/manifest+json")
