import os

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from feedsite.proxy import add_proxy_middleware

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "feedsite.settings")

application = add_proxy_middleware(get_wsgi_application(), settings.TRUSTED_PROXIES)

# Import the views now, so that the first request does not wait for them.
get_resolver().reverse_dict  # noqa: B018
