import pytest
from django.core.exceptions import ImproperlyConfigured
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.api.permissions import HasScopeOrAnonymousRead
from apps.api.views.base import ApiView


class HandlersMixin:
    def get(self, request):
        return Response({})

    def post(self, request):
        return Response({})


class NoScopesView(HandlersMixin, ApiView):
    pass


class NoScopesAnonymousReadView(HandlersMixin, ApiView):
    permission_classes = [HasScopeOrAnonymousRead]


class NoScopesPlainDrfView(HandlersMixin, APIView):
    pass


class MisspelledScopeView(HandlersMixin, ApiView):
    required_scopes = {"GET": "read:status"}


class OnlyPostScopeView(HandlersMixin, ApiView):
    required_scopes = {"POST": "write:statuses"}


@pytest.mark.parametrize("is_authenticated", [False, True])
@pytest.mark.parametrize(
    "view_class",
    [NoScopesView, NoScopesAnonymousReadView, NoScopesPlainDrfView, MisspelledScopeView, OnlyPostScopeView],
)
def test_method_without_a_valid_scope_fails_closed(api, author, rf, view_class, is_authenticated):
    headers = {"Authorization": f"Bearer {api(author).token}"} if is_authenticated else {}
    with pytest.raises(ImproperlyConfigured, match=rf"{view_class.__name__}.required_scopes\['GET'\]"):
        view_class.as_view()(rf.get("/", headers=headers))


def test_anonymous_read_permission_rejects_an_anonymous_write(rf):
    view = OnlyPostScopeView.as_view(permission_classes=[HasScopeOrAnonymousRead])
    assert view(rf.post("/")).status_code == 401


def test_anonymous_read_permission_checks_the_scope_of_a_token(api, author):
    api(author, "write").get("timelines/public", status=403)
