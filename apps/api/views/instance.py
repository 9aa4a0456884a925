"""The endpoints that clients request at startup."""

from rest_framework.request import Request

from apps.api.entities.instance import Instance, V1Instance, serialize_instance, serialize_v1_instance
from apps.api.entities.preferences import DEFAULT_PREFERENCES, Preferences
from apps.api.entities.values import EmptyList
from apps.api.responses import EntityResponse
from apps.api.views.base import ApiView, PublicApiView


class InstanceView(PublicApiView):
    def get(self, request: Request) -> EntityResponse[Instance]:
        """Get the site's name and limits."""
        return EntityResponse(serialize_instance())


class V1InstanceView(PublicApiView):
    def get(self, request: Request) -> EntityResponse[V1Instance]:
        """Get the site's name and limits, in the version 1 format."""
        return EntityResponse(serialize_v1_instance())


class PreferencesView(ApiView):
    required_scopes = {"GET": "read:accounts"}

    def get(self, request: Request) -> EntityResponse[Preferences]:
        """Get your preferences, which are the same for every account."""
        return EntityResponse(DEFAULT_PREFERENCES)


class EmptyListView(PublicApiView):
    """Many clients abort on an error from these endpoints. The site has no way to add items, so empty is accurate."""

    def get(self, request: Request, **kwargs: int) -> EntityResponse[EmptyList]:
        """Always empty: this site does not support the feature."""
        return EntityResponse([])
