import pytest

from feedsite.proxy import add_proxy_middleware


def resolve_client(trusted_proxies, peer, forwarded_for):
    request = {
        "REMOTE_ADDR": peer,
        "HTTP_X_FORWARDED_FOR": forwarded_for,
        "HTTP_X_FORWARDED_PROTO": "https",
        "wsgi.url_scheme": "http",
    }
    resolved_environ = add_proxy_middleware(lambda environ, start_response: environ, trusted_proxies)(request, None)
    assert "HTTP_X_FORWARDED_FOR" not in resolved_environ
    return resolved_environ["REMOTE_ADDR"], resolved_environ["wsgi.url_scheme"]


def test_trusted_proxy_sets_the_client_address_and_scheme():
    assert resolve_client(["10.0.0.0/8"], "10.0.0.1", "203.0.113.9, 10.0.0.2") == ("203.0.113.9", "https")


def test_addresses_that_the_client_added_to_the_header_are_ignored():
    assert resolve_client(["10.0.0.0/8"], "10.0.0.1", "198.51.100.1, 203.0.113.9") == ("203.0.113.9", "https")


@pytest.mark.parametrize("trusted_proxies", [[], ["10.0.0.0/8"]])
def test_headers_from_an_untrusted_peer_are_ignored(trusted_proxies):
    assert resolve_client(trusted_proxies, "203.0.113.9", "198.51.100.1") == ("203.0.113.9", "http")
