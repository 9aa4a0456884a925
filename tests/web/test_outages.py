import contextlib
from datetime import timedelta

import pytest
from django.contrib.auth import get_user
from django.db import connection
from django.utils import timezone

from apps.core.cache import FallbackCache
from apps.feeds.cache import shards
from apps.web.models import Session
from celeryconfig import Task
from tests.support.factories import PASSWORD, PostFactory
from tests.support.outbox import enqueue_job
from tests.support.pages import create_client, get_error_message, get_page_text, get_post_texts, parse_html


@pytest.fixture(params=[("stop", "start"), ("freeze", "thaw")], ids=["down", "frozen"])
def unavailable_redis(request, broker, feed_redis, settings, monkeypatch):
    settings.RATE_LIMITS, settings.ACCOUNT_RATE_LIMITS = True, {}
    monkeypatch.setattr(shards, "READ_TIMEOUT_SECONDS", 0.1)
    monkeypatch.setattr(FallbackCache, "cooldown_deadlines", {})
    fail, recover = request.param
    with contextlib.ExitStack() as servers:
        for server in (broker, feed_redis):
            getattr(server, fail)()
            servers.callback(getattr(server, recover))
        yield


def test_sign_in_posting_and_reading_work_without_redis(client, reader, author, unavailable_redis):
    PostFactory(author=author, text="Theirs")
    client.post("/accounts/login/", {"login": "reader", "password": PASSWORD})
    assert get_user(client) == reader
    assert get_post_texts(client.post("/compose", {"text": "Mine"}, follow=True)) == ["Mine", "Theirs"]

    attempts = [create_client(None).post("/accounts/login/", {"login": "author", "password": "no"}) for _ in range(6)]
    assert "too many tries" in get_page_text(attempts[-1])


@pytest.mark.django_db(transaction=True)
def test_postgres_outage_returns_503_and_preserves_the_draft(author, postgres):
    client = create_client(author)
    postgres.stop()
    try:
        pages = [client.get(path) for path in ("/", "/@author", "/accounts/login/")] + [create_client(None).get("/")]
        posted = client.post("/compose", {"text": "Hold on to this"})
    finally:
        postgres.start()
        connection.close()
    assert {(page.status_code, page["Retry-After"]) for page in [*pages, posted]} == {(503, "5")}
    assert "can’t reach its database" in get_error_message(posted)
    assert parse_html(posted).select_one("#draft").get_text() == "Hold on to this"
    assert "Home" in parse_html(client.get("/")).title.get_text()


def test_expired_session_is_rejected_and_then_deleted(author, reader, drain):
    expired, current = create_client(author), create_client(reader)
    Session.objects.filter(account_id=author.pk).update(expire_date=timezone.now() - timedelta(days=1))
    assert (expired.get("/compose").status_code, current.get("/compose").status_code) == (302, 200)
    enqueue_job(Task.DELETE_EXPIRED_SESSIONS)
    drain()
    assert Session.objects.get().account_id == reader.pk
