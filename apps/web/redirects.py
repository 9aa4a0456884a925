"""Redirects to the page from which a request was sent."""

from urllib.parse import urlsplit

from django.http import HttpRequest, HttpResponseRedirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme


def get_return_path(request: HttpRequest, default: str = "") -> str:
    """Returns the path in the `back` field or the Referer header if it is on this site, else `default` or home.

    A form that has its own page needs the `back` field, because the Referer of its POST is the form itself.
    """
    url = request.POST.get("back") or request.META.get("HTTP_REFERER", "")
    if not url_has_allowed_host_and_scheme(url, request.get_host()):
        return default or reverse("home")
    parts = urlsplit(url)
    path = parts.path.lstrip("/\\")
    return f"/{path}?{parts.query}".removesuffix("?")


def redirect_back(request: HttpRequest, default: str = "", fragment: str = "") -> HttpResponseRedirect:
    return HttpResponseRedirect(get_return_path(request, default) + (fragment and f"#{fragment}"))
