from functools import cache

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from apps.api.responses import create_json_response
from apps.api.schema import generate_schema

_get_cached_schema = cache(generate_schema)


@require_safe
def show_schema(request: HttpRequest) -> HttpResponse:
    return create_json_response(request, _get_cached_schema())


@require_safe
def show_reference(request: HttpRequest) -> HttpResponse:
    return render(request, "apps/reference.html")
