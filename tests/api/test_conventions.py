"""Behaviour that every endpoint shares."""

import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from types import SimpleNamespace

import pytest
import requests
from django.db import connection
from django.test.client import MULTIPART_CONTENT

from apps.api import parsers, request_rate_limit, schema, scopes
from apps.core import rate_limits
from apps.core.cache import FallbackCache
from apps.feeds.cache import shards
from tests.api.live import create_accounts, issue_tokens
from tests.support.api import ApiClient
from tests.support.images import create_image_upload

FORM_CONTENT = "application/x-www-form-urlencoded"
VERIFY_CREDENTIALS = "accounts/verify_credentials"


@pytest.mark.parametrize("slash", ["", "/"])
@pytest.mark.parametrize(
    ("query", "body", "content_type"),
    [
        (
            "",
            '{"status": "Café", "sensitive": true, "media_ids": null, "poll": null}',
            "application/json; charset=utf-8",
        ),
        ("", "status=Caf%C3%A9&sensitive=1&in_reply_to_id=&visibility=", FORM_CONTENT),
        ("", {"status": "Café", "sensitive": "True"}, MULTIPART_CONTENT),
        ("?status=Caf%C3%A9&sensitive=true", "", "application/json"),
    ],
)
def test_parameters_are_read_from_json_form_or_query_string(api, author, slash, query, body, content_type):
    post = api(author).post(f"statuses{slash}{query}", body, content_type=content_type, status=201)
    assert (post["content"], post["sensitive"]) == ("<p>Café</p>", True)


@pytest.mark.parametrize("query", ["id[]={}&id[]={}", "id={}&id={}", "id[0]={}&id[1]={}", "id%5B%5D={}&id%5B%5D={}"])
def test_list_parameters_accept_common_encodings(api, author, stranger, query):
    assert api().get_ids(f"accounts?{query.format(stranger.pk, author.pk)}") == [stranger.pk, author.pk]


@pytest.mark.parametrize(
    ("method", "path", "body", "content_type", "status"),
    [
        ("get", "conversations", None, FORM_CONTENT, 404),
        ("post", "/api/v9/anything/", "", FORM_CONTENT, 404),
        ("get", "/api/", None, FORM_CONTENT, 404),
        ("get", "/oauth/userinfo", None, FORM_CONTENT, 404),
        ("get", f"statuses/{2**63}", None, FORM_CONTENT, 404),
        ("get", "timelines/home?max_id=soon", None, FORM_CONTENT, 422),
        ("delete", "timelines/home", "", FORM_CONTENT, 405),
        ("post", "statuses", "{", "application/json", 400),
        ("post", "statuses", "[1]", "application/json", 400),
        pytest.param("post", "statuses", '{"a":' * 5000, "application/json", 400, id="deep"),
        pytest.param("post", "statuses", f'{{"poll": {"[" * 999}{"]" * 999}}}', "application/json", 400, id="nested"),
        pytest.param("post", "statuses", "a=1&" * 2000, FORM_CONTENT, 400, id="many"),
        pytest.param("put", "statuses/1", "status=" + "x" * 3_000_000, FORM_CONTENT, 413, id="large"),
        ("post", "statuses", "status=Hi", "text/plain", 415),
        ("put", "statuses/1", "status=Hi", "multipart/form-data", 400),
    ],
)
def test_errors_have_a_json_body(api, author, method, path, body, content_type, status):
    assert getattr(api(author), method)(path, body, content_type=content_type, status=status)["error"]


@pytest.mark.parametrize("token", [None, "invalid"])
def test_unsupported_method_returns_405_before_authentication(db, token):
    response = ApiClient(token).request("patch", "statuses/1")
    assert (response.status_code, response["Allow"]) == (405, "GET, PUT, DELETE, OPTIONS")


def test_head_requires_the_scope_of_get(api, author):
    clients = [api(), api(author, "write"), api(author, "read")]
    assert [client.client.head("/api/v1/blocks").status_code for client in clients] == [401, 403, 200]


def test_response_is_uncached_json_for_any_accept_header(api):
    response = api().request("get", "lists?format=api", headers={"Accept": "text/html"})
    assert (response.status_code, response.json()) == (200, [])
    assert (response["Content-Type"], response["Cache-Control"]) == ("application/json", "no-store")


def test_oversized_upload_returns_413(api, author, monkeypatch):
    monkeypatch.setattr(parsers, "MAX_UPLOAD_BYTES", 100)
    api(author).post("media", {"file": create_image_upload()}, content_type=MULTIPART_CONTENT, status=413)


def test_every_operation_requires_its_documented_scope(api, author):
    clients_without_scope = {
        scope: api(author, " ".join(name for name in scopes.DESCRIPTIONS if not scopes.is_granted(scope, [name])))
        for scope in scopes.DESCRIPTIONS
    }
    public_write_paths = set()
    for path, operations in schema.generate_schema()["paths"].items():
        for method, operation in operations.items():
            url, security = re.sub(r"{\w+}", "1", path), operation.get("security", [{}])
            if {} not in security:
                assert api().request(method, url).status_code == 401, path
            elif method != "get":
                public_write_paths.add(path)
            for scope in (scope for requirement in security for scope in requirement.get("oauth", ())):
                assert clients_without_scope[scope].request(method, url).status_code == 403, path
                assert method == "get" or scope.startswith("write:"), path
    assert public_write_paths == {"/api/v1/apps", "/oauth/token", "/oauth/revoke"}


@pytest.mark.parametrize(
    ("scope", "expected_statuses"),
    [
        ("read", [200, 200, 403]),
        ("write", [403, 403, 200]),
        ("follow", [403, 200, 200]),
        ("profile", [200, 403, 403]),
        ("read:accounts write:mutes", [200, 403, 200]),
        ("push", [403, 403, 403]),
    ],
)
def test_broad_scopes_include_narrow_scopes(api, author, stranger, scope, expected_statuses):
    client = api(author, scope)
    endpoints = [("get", VERIFY_CREDENTIALS), ("get", "blocks"), ("post", f"accounts/{stranger.pk}/mute")]
    assert [client.request(*endpoint).status_code for endpoint in endpoints] == expected_statuses


@pytest.mark.parametrize("path", ["statuses", "timelines/home/", "unknown", "/oauth/token"])
def test_cors_allows_any_origin(api, path):
    origin = {"Origin": "https://app.test"}
    preflight = api().request("options", path, headers=origin)
    assert preflight.status_code == 200
    assert "Authorization" in preflight["Access-Control-Allow-Headers"]
    response = api().request("post", path, headers=origin)
    assert response["Access-Control-Allow-Origin"] == "*"
    assert "Link" in response["Access-Control-Expose-Headers"]


@pytest.fixture
def small_rate_limits(settings, monkeypatch):
    """Enables rate limits, with a period that is longer than any test."""
    settings.RATE_LIMITS = True
    request_rate_limit._get_local_counter.cache_clear()
    monkeypatch.setitem(rate_limits.RATE_LIMITS, "api", rate_limits.RateLimit(25, 10**9))
    monkeypatch.setitem(rate_limits.RATE_LIMITS, "post", rate_limits.RateLimit(2, 10**9))


def test_exceeded_rate_limit_returns_429_with_headers(api, author, stranger, small_rate_limits):
    client = api(author)
    responses = [client.request("post", "statuses", {"status": "Hi"}) for _ in range(3)]
    assert [response.status_code for response in responses] == [201, 201, 429]
    assert [response["X-RateLimit-Limit"] for response in responses] == ["2", "2", "2"]
    assert [response["X-RateLimit-Remaining"] for response in responses] == ["1", "0", "0"]
    assert datetime.fromisoformat(responses[-1]["X-RateLimit-Reset"]).timestamp() > time.time()
    assert int(responses[-1]["Retry-After"]) > 0
    assert [client.request("get", "lists").status_code for _ in range(26)] == [200] * 25 + [429]
    api(stranger).post("statuses", {"status": "Hi"})


def test_request_counts_are_flushed_to_redis_in_batches(small_rate_limits, feed_redis):
    for _ in range(request_rate_limit.FLUSH_BATCH_SIZE - 1):
        request_rate_limit.consume_request(1)
    with feed_redis.create_client() as redis:
        assert redis.keys() == []
    rate_limits.consume_rate_limit("api", 1, 12)  # Another process.
    assert request_rate_limit.consume_request(1).remaining == 3


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("fail", "recover"), [("stop", "start"), ("freeze", "thaw")])
def test_api_works_while_redis_is_unavailable(
    api, reader, author, feed_redis, broker, small_rate_limits, monkeypatch, fail, recover
):
    monkeypatch.setattr(shards, "READ_TIMEOUT_SECONDS", 0.1)
    monkeypatch.setattr(request_rate_limit, "FLUSH_BATCH_SIZE", 1)
    monkeypatch.setattr(FallbackCache, "cooldown_deadlines", {})
    try:
        for server in (feed_redis, broker):
            getattr(server, fail)()
        post = api(author).post("statuses", {"status": "Still here"}, status=201)
        assert api(reader).get_ids("timelines/home") == [int(post["id"])]
    finally:
        for server in (feed_redis, broker):
            getattr(server, recover)()


@pytest.mark.django_db(transaction=True)
def test_unavailable_postgres_returns_json_503(api, author, postgres):
    client = api(author)
    postgres.stop()
    try:
        for method, path in [("get", "timelines/home"), ("post", "statuses"), ("post", "/oauth/token")]:
            response = client.request(method, path, {"status": "Hi"})
            assert (response.status_code, response["Retry-After"]) == (503, "5")
            assert "database" in response.json()["error"]
            connection.close()
    finally:
        postgres.start()
    client.get(VERIFY_CREDENTIALS)


@pytest.fixture(scope="module")
def live_api(live_site):
    [token] = issue_tokens(live_site, *create_accounts(live_site, "retry"))
    return SimpleNamespace(url=f"{live_site.url}/api/v1", headers={"Authorization": f"Bearer {token}"})


def test_concurrent_requests_with_one_idempotency_key_create_one_post(live_api):
    barrier = threading.Barrier(8)

    def publish_post(key):
        barrier.wait()
        return requests.post(
            f"{live_api.url}/statuses", {"status": key}, headers=live_api.headers | {"Idempotency-Key": key}
        )

    with ThreadPoolExecutor(8) as pool:
        responses = list(pool.map(publish_post, ["one", "two"] * 4))
    assert {response.status_code for response in responses} == {201}
    contents_by_id = {response.json()["id"]: response.json()["content"] for response in responses}
    assert sorted(contents_by_id.values()) == ["<p>one</p>", "<p>two</p>"]


def test_chunked_body_is_read(live_api):
    headers = live_api.headers | {"Content-Type": FORM_CONTENT}
    post = requests.post(f"{live_api.url}/statuses", iter([b"status=In ", b"chunks"]), headers=headers)
    assert post.json()["content"] == "<p>In chunks</p>"
    upload = requests.Request(
        "POST", live_api.url, files={"file": create_image_upload((900, 900), "PNG", compress_level=0)}
    ).prepare()
    chunks = (upload.body[start : start + 8192] for start in range(0, len(upload.body), 8192))
    photo = requests.post(
        f"{live_api.url}/media", chunks, headers=headers | {"Content-Type": upload.headers["Content-Type"]}
    )
    assert photo.json()["meta"]["original"]["size"] == "900x900"
