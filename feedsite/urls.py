from django.urls import include, path

urlpatterns = [
    path("api/", include("apps.api.urls")),
    path("", include("apps.web.urls")),
    path("", include("apps.api.oauth.urls")),
    path("", include("apps.ops.urls")),
]

handler400 = "apps.web.errors.handle_bad_request"
handler403 = "apps.web.errors.handle_forbidden"
handler404 = "apps.web.errors.handle_not_found"
handler429 = "apps.web.errors.handle_too_many_requests"
handler500 = "apps.web.errors.handle_server_error"
