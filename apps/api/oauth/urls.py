from django.urls import include, path, re_path

from apps.api.oauth import views
from apps.api.views import apps, fallback

oauth_patterns = [
    re_path(r"^authorize/?$", views.authorize_app, name="oauth_authorize"),
    path("token", apps.IssueTokenView.as_view(), name="oauth_token"),
    path("revoke", apps.RevokeTokenView.as_view(), name="oauth_revoke"),
    re_path("", fallback.handle_unmatched_path),
]

urlpatterns = [
    path("oauth/", include(oauth_patterns)),
    path(".well-known/oauth-authorization-server", apps.ServerMetadataView.as_view(), name="oauth_metadata"),
    path("settings/apps", views.list_authorized_apps, name="authorized_apps"),
    path("settings/apps/new", views.create_personal_token, name="create_personal_token"),
    path("settings/apps/<id:application_id>/revoke", views.revoke_app_access, name="revoke_app_access"),
]
