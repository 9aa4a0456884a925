"""Resolves the client's address and scheme from forwarding headers, before the request reaches Django."""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from granian.utils.proxies import wrap_wsgi_with_proxy_headers


def add_proxy_middleware(application: WSGIApplication, trusted_proxies: list[str]) -> WSGIApplication:
    def strip_forwarded_for(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # Some libraries would trust this header from any peer. Without it they all read REMOTE_ADDR.
        environ.pop("HTTP_X_FORWARDED_FOR", None)
        return application(environ, start_response)

    if not trusted_proxies:
        return strip_forwarded_for
    return wrap_wsgi_with_proxy_headers(strip_forwarded_for, trusted_proxies)
