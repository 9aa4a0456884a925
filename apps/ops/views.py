"""The endpoints for health checks and monitoring systems."""

from typing import Any

from django import db
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from rest_framework.authentication import SessionAuthentication
from rest_framework.permissions import IsAdminUser
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.core.db.statements import Statement
from apps.ops.monitoring import metrics, status
from apps.ops.monitoring.serializers import serialize_status

_PING = Statement("SELECT 1")


@never_cache
@require_safe
def check_health(request: HttpRequest) -> HttpResponse:
    """Checks only Postgres. Posting and reading need no other service, so no other outage may remove a web host."""
    try:
        _PING.execute()
    except db.Error:
        return HttpResponse("unavailable\n", content_type="text/plain", status=503)
    return HttpResponse("ok\n", content_type="text/plain")


class StaffView(APIView):
    permission_classes = [IsAdminUser]
    renderer_classes = [JSONRenderer]
    throttle_classes = []
    schema = None

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """Ignores the Accept header, because each endpoint has one format."""
        return super().perform_content_negotiation(request, force=True)


class StatusView(StaffView):
    authentication_classes = [*APIView.authentication_classes, SessionAuthentication]

    def get(self, request: Request) -> Response:
        return Response(serialize_status(status.get_status()), headers={"Cache-Control": "no-store"})


class MetricsView(StaffView):
    def get(self, request: Request) -> HttpResponse:
        body = metrics.render_metrics(status.get_status())
        return HttpResponse(body, content_type=CONTENT_TYPE_PLAIN_0_0_4, headers={"Cache-Control": "no-store"})
