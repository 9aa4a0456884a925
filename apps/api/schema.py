"""The OpenAPI schema, generated from the attributes and annotations of the views."""

import inspect
import re
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, cast, get_args, get_origin, get_type_hints, is_typeddict

from django.conf import settings
from django.urls import reverse
from drf_spectacular.extensions import OpenApiSerializerFieldExtension
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ResolvedComponent, build_basic_type
from drf_spectacular.utils import Direction, OpenApiParameter, OpenApiResponse
from rest_framework import serializers
from rest_framework.permissions import AllowAny

from apps.api import scopes
from apps.api.entities.values import Id
from apps.api.errors import Error
from apps.api.pagination import CURSOR_DESCRIPTIONS
from apps.api.permissions import HasScope, HasToken, get_required_scope
from apps.api.serializers import ParamsSerializer
from apps.api.views.base import ApiView

type JsonSchema = dict[str, Any]

ERROR_DESCRIPTIONS = {
    400: "The request can’t be read.",
    401: "The token is missing or no longer works.",
    403: "The token lacks the scope.",
    404: "It doesn’t exist, or you may not see it.",
    413: "The body is too large.",
    415: "The body is not JSON or a form.",
    422: "A parameter is invalid; `error` says why.",
    429: "Too many requests. Wait until `X-RateLimit-Reset`.",
    503: "The database is unavailable. Try again.",
}
API_DESCRIPTION = """A subset of Mastodon's client API. This site does not federate.

Create a token in [Settings]({settings_path}), and paste it under **Authorize** to try requests here. Bodies are JSON or
form data. Lists are ordered newest first, and the `Link` header has the URL of the next page."""


def generate_schema() -> JsonSchema:
    schema = SchemaGenerator().get_schema(public=True)
    description = API_DESCRIPTION.format(settings_path=reverse("authorized_apps"))
    schema["info"] = {"title": f"{settings.SITE_NAME} API", "version": "1", "description": description}
    flow = {
        "authorizationUrl": reverse("oauth_authorize"),
        "tokenUrl": reverse("oauth_token"),
        "scopes": scopes.DESCRIPTIONS,
    }
    schema["components"]["securitySchemes"] = {
        "token": {"type": "http", "scheme": "bearer"},
        "oauth": {"type": "oauth2", "flows": {"authorizationCode": flow}},
    }
    return schema


class FileFieldExtension(OpenApiSerializerFieldExtension):
    """Serializers are used only for input, where a file is binary content and not a URL."""

    target_class = serializers.FileField

    def map_serializer_field(self, auto_schema: AutoSchema, direction: Direction) -> JsonSchema:
        return {"type": "string", "format": "binary"}


class ApiViewSchema(AutoSchema):
    """Operation ids, tags and component names are public. tests/api/published_names.json pins them."""

    @property
    def api_view(self) -> ApiView:
        return cast(ApiView, self.view)

    @property
    def handler(self) -> Any:
        return getattr(self.view, self.method.lower())

    @property
    def serializer_class(self) -> type[ParamsSerializer] | None:
        return self.api_view.serializer_classes.get(self.method)

    def is_excluded(self) -> bool:
        return not isinstance(self.view, ApiView)

    def get_operation_id(self) -> str:
        return "_".join(re.findall(r"[a-z0-9]+", f"{self.method.lower()} {self.path.removeprefix('/api')}"))

    def get_tags(self) -> list[str]:
        return [type(self.view).__module__.rpartition(".")[2]]

    def get_summary(self) -> str:
        return self._split_docstring()[0]

    def get_description(self) -> str:  # type: ignore[override]
        paragraphs = [self._split_docstring()[1]]
        if self._find_permission(HasScope):
            paragraphs.append(f"Scope: `{get_required_scope(self.view, self.method)}`.")
        if self.serializer_class and self.serializer_class.unsupported_params:
            names = ", ".join(f"`{name}`" for name in self.serializer_class.unsupported_params)
            paragraphs.append(f"Unsupported, and rejected: {names}.")
        return "\n\n".join(filter(None, paragraphs))

    def get_auth(self) -> list[Any]:
        if permission := self._find_permission(HasScope):
            requirements = [{"token": []}, {"oauth": [get_required_scope(self.view, self.method)]}]
            return [*requirements, {}] if permission.allows_anonymous(self.method) else requirements
        return [{"token": []}, {"oauth": []}] if self._find_permission(HasToken) else []

    def get_override_parameters(self) -> list[Any]:
        id_schema = self._map_type(Id)
        parameters: list[Any] = [
            OpenApiParameter(name, id_schema, "path") for name in re.findall(r"{(\w+_id)}", self.path)
        ]
        if self.method == "GET" and self.serializer_class:
            parameters.append(self.serializer_class)
        if self.method == "GET" and (pagination := cast(Any, self.api_view.pagination_class)):
            parameters += [
                *(OpenApiParameter(name, id_schema, description=text) for name, text in CURSOR_DESCRIPTIONS.items()),
                OpenApiParameter(
                    "limit", {"type": "integer", "minimum": 0}, description=f"At most {pagination.max_limit}."
                ),
                OpenApiParameter("Link", str, "header", description="`next`, then `prev`.", response=[200]),
            ]
        return parameters

    def get_request_serializer(self) -> Any:
        if self.serializer_class is None:
            return None
        if any(isinstance(field, serializers.FileField) for field in self.serializer_class().fields.values()):
            return {"multipart/form-data": self.serializer_class}
        return dict.fromkeys(["application/json", "application/x-www-form-urlencoded"], self.serializer_class)

    def get_response_serializers(self) -> Any:
        annotation = get_type_hints(self.handler, include_extras=True).get("return")
        if not get_args(annotation):
            raise TypeError(f"{self.handler.__qualname__} must return EntityResponse[...], not {annotation!r}.")
        response_class: Any = get_origin(annotation)
        [body_type] = get_args(annotation)
        responses = {response_class.status_code: OpenApiResponse(self._map_type(body_type), "Success.")}
        for status in self._get_error_statuses():
            responses[status] = OpenApiResponse(self._map_type(Error), ERROR_DESCRIPTIONS[status])
        return responses

    def _get_error_statuses(self) -> list[int]:
        excluded = set() if self.serializer_class and self.method != "GET" else {413, 415}
        if self._find_permission(AllowAny):
            # The OAuth endpoints authenticate the client themselves.
            excluded |= {403} if self.path.startswith("/oauth/") else {401, 403}
        return [status for status in ERROR_DESCRIPTIONS if status not in excluded]

    def _find_permission[Permission](self, permission_class: type[Permission]) -> Permission | None:
        permissions = self.api_view.get_permissions()
        return next((permission for permission in permissions if isinstance(permission, permission_class)), None)

    def _split_docstring(self) -> tuple[str, str]:
        summary, _, details = (inspect.getdoc(self.handler) or "").partition("\n\n")
        return summary, details

    def _map_type(self, hint: Any) -> JsonSchema:
        """drf-spectacular's own mapping inlines every TypedDict, and does not terminate on a recursive one."""
        origin, arguments = get_origin(hint), get_args(hint)
        if is_typeddict(hint):
            return self._register_component(hint)
        if origin is Annotated:
            return self._map_type(arguments[0]) | arguments[1].keywords
        if origin is list:
            return {"type": "array", "items": self._map_type(arguments[0])}
        if origin is dict:
            return {"type": "object", "additionalProperties": self._map_type(arguments[1])}
        if origin is UnionType:
            return {"anyOf": [self._map_type(argument) for argument in arguments]}
        if origin is Literal:
            return {"type": "string", "enum": list(arguments)}
        if origin is not None:  # Required or NotRequired, which `_register_component` handles.
            return self._map_type(arguments[0])
        return {"type": "null"} if hint is NoneType else dict(build_basic_type(hint) or {})

    def _register_component(self, entity_type: Any) -> JsonSchema:
        """Returns a reference to the component, which is registered before its fields so that they can refer to it."""
        component = ResolvedComponent(entity_type.__name__, ResolvedComponent.SCHEMA, {"type": "object"}, entity_type)
        if component not in self.registry:
            self.registry.register(component)
            hints = get_type_hints(entity_type, include_extras=True)
            component.schema |= {
                "properties": {name: self._map_type(hint) for name, hint in hints.items()},
                "required": sorted(entity_type.__required_keys__),
                "additionalProperties": False,
            }
        return component.ref
