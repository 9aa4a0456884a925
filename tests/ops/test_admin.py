import re
import subprocess
import sys
from html import unescape

import pytest
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from django.contrib.admin import site
from django.contrib.admin.models import LogEntry
from django.core.cache import cache
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils.html import strip_tags

from apps.accounts import fanout_mode
from apps.accounts.models import Account, AccountState, FanoutMode
from apps.accounts.relationships import actions as account_actions
from apps.feeds.cache import reader as cache_reader
from apps.moderation import reports
from apps.ops.admin import actions as admin_actions
from apps.ops.admin import read_only
from apps.outbox.models import Job
from celeryconfig import Task
from tests.ops.helpers import (
    create_dead_lettered_job,
    create_logged_in_client,
    get_change_list_rows,
    get_change_url,
    submit_action,
)
from tests.support.factories import PASSWORD, AccountFactory, PostFactory

ACCOUNTS = "accounts/account"


def get_change_list_urls():
    return [f"/admin/{model._meta.app_label}/{model._meta.model_name}/" for model in site._registry]


def get_button_actions(client, row):
    return re.findall(r'<button [^>]*name="CHANGE_FORM-action" value="(\w+)"', client.get(get_change_url(row)).text)


def test_admin_login_redirects_to_the_site_login(client, operator):
    response = client.post("/admin/login/", {"username": "operator", "password": PASSWORD})

    assert response.url == "/accounts/login/?next=/admin/"
    assert client.get("/admin/").status_code == 302


def test_admin_login_requires_the_second_factor(client, operator):
    TOTP.activate(operator, generate_totp_secret())
    login_url = client.get("/admin/", follow=True).redirect_chain[-1][0]

    assert "2fa" in client.post(login_url, {"login": "operator", "password": PASSWORD}).url
    assert client.get("/admin/").status_code == 302


def test_admin_login_is_rate_limited(client, operator, settings):
    settings.ACCOUNT_RATE_LIMITS = {}
    login_url = client.get("/admin/", follow=True).redirect_chain[-1][0]
    for password in [*"abcdef", PASSWORD]:
        client.post(login_url, {"login": "operator", "password": password})
    cache.clear()

    assert client.get("/admin/").status_code == 302


def test_non_staff_accounts_are_forbidden(stranger):
    client = create_logged_in_client(stranger)

    assert {
        client.get(url, follow=True).status_code for url in ["/admin/", "/admin/why/", *get_change_list_urls()]
    } == {403}


def test_library_models_are_unregistered_and_forms_are_read_only(operator_client, author):
    assert operator_client.get("/admin/django_outbox_pattern/published/").status_code == 404
    assert operator_client.get("/admin/mfa/authenticator/").status_code == 404
    assert operator_client.post(get_change_url(author), {"username": "other"}).status_code == 403
    assert operator_client.get(f"/admin/{ACCOUNTS}/add/").status_code == 403
    assert operator_client.post(get_change_url(author).replace("change", "delete"), {"post": "yes"}).status_code == 403


def test_pinning_records_a_mode_change_with_its_cause(operator_client, author):
    assert "Pull, pinned" in submit_action(operator_client, author, "pin_to_pull").text
    assert (
        get_change_list_rows(operator_client, ACCOUNTS, mode="pinned")
        == get_change_list_rows(operator_client, ACCOUNTS, mode="pull")
        == [author]
    )

    page = submit_action(operator_client, author, "unpin_mode").text

    assert "Pinned by an operator (@operator)" in page
    assert "Returned to automatic (@operator)" in page
    assert [change.mode for change in get_change_list_rows(operator_client, "accounts/modechange", q="@AUTHOR")] == [
        "push",
        "pull",
    ]
    assert LogEntry.objects.count() == 2


def test_change_list_action_skips_inapplicable_rows(operator_client, author):
    pending_account = AccountFactory(state=AccountState.PENDING)
    assert get_change_list_rows(operator_client, ACCOUNTS, state="awaiting_approval") == [pending_account]

    data = {"action": "approve_signup", "_selected_action": [pending_account.pk, author.pk]}
    page = operator_client.post(f"/admin/{ACCOUNTS}/", data, follow=True).text

    assert "applied to 1 account" in page
    assert "does not apply to 1" in page
    assert Account.objects.get(pk=pending_account.pk).is_active


def test_action_over_the_row_limit_changes_nothing(operator_client, reader, monkeypatch):
    monkeypatch.setattr(admin_actions, "MAX_ACTION_ROWS", 2)
    data = {"action": "suspend_account", "select_across": "1", "_selected_action": [reader.pk]}

    assert "at most 2" in operator_client.post(f"/admin/{ACCOUNTS}/", data, follow=True).text
    assert not Account.objects.filter(state=AccountState.SUSPENDED).exists()


def test_account_change_form_shows_the_timeline_and_fan_outs(operator_client, reader, celebrity, author, drain):
    submit_action(operator_client, reader, "rebuild_feed")
    assert cache_reader.fetch_sources(reader.pk, cache_reader.get_reader_state(reader.pk)).feed is not None
    pulled = PostFactory(author=celebrity)
    PostFactory(author=author)
    assert "Pending" in operator_client.get(get_change_url(author)).text
    drain()

    page = operator_client.get(get_change_url(celebrity))
    assert [post_id for post_id, _ in page.context["cache"].timeline] == [pulled.pk]
    assert "Written to timeline" in page.text
    (pushed,) = operator_client.get(get_change_url(author)).context["fan_outs"]
    assert (pushed.state_label, pushed.write_count, pushed.skipped_count) == ("Pushed", 1, 1)


def test_unavailable_shard_is_reported(operator_client, reader, start_redis, settings):
    shard = start_redis()
    settings.FEED_REDIS_URLS = [shard.url]
    shard.kill()

    assert "is unavailable. SQL serves this feed" in submit_action(operator_client, reader, "rebuild_feed").text
    assert "Down" in operator_client.get("/admin/").text


def test_search_finds_accounts_and_posts(operator_client, author, celebrity):
    assert (
        get_change_list_rows(operator_client, ACCOUNTS, q="@AUT")
        == get_change_list_rows(operator_client, ACCOUNTS, q="Author@example.test")
        == [author]
    )
    assert get_change_list_rows(operator_client, ACCOUNTS, q="%") == []
    post = PostFactory(author=author)
    PostFactory(author=celebrity)
    for term in (post.pk, f"https://social.example/@author/{post.pk}", "@author"):
        assert get_change_list_rows(operator_client, "posts/post", q=term) == [post]
    assert get_change_list_rows(operator_client, "posts/post", q="two words") == []


@pytest.mark.parametrize("query", ["q=%00", f"q={'9' * 19}", "p=99", "p=x", "o=-3.x.99", "o=1"])
def test_change_lists_tolerate_invalid_search_page_and_order_parameters(operator_client, query):
    assert {operator_client.get(f"{url}?{query}").status_code for url in get_change_list_urls()} == {200}


def test_change_lists_reject_lookups_that_are_not_list_filters(operator_client):
    assert {operator_client.get(f"{url}?id__gt=x").status_code for url in get_change_list_urls()} == {400}

    # A list filter ignores an unknown value.
    urls_with_state_filter = {f"/admin/{path}/" for path in (ACCOUNTS, "outbox/job", "posts/report")}
    assert {url: operator_client.get(f"{url}?state=%00").status_code for url in get_change_list_urls()} == {
        url: 200 if url in urls_with_state_filter else 400 for url in get_change_list_urls()
    }


def test_change_list_counts_are_bounded(operator_client, reader, monkeypatch):
    monkeypatch.setattr(read_only, "MAX_COUNTED_ROWS", 3)

    assert "The first 3" in operator_client.get(f"/admin/{ACCOUNTS}/").text
    with CaptureQueriesContext(connection) as queries:
        for url in get_change_list_urls():
            assert operator_client.get(url).status_code == 200
    count_queries = [query["sql"] for query in queries if "COUNT(" in query["sql"]]
    assert count_queries
    assert [sql for sql in count_queries if "LIMIT 3" not in sql] == []


def test_query_count_is_independent_of_row_count(operator_client, reader, drain, settings):
    settings.PULL_AT, settings.PUSH_BELOW = 1, 1

    def count_queries_after_adding_rows():
        account = AccountFactory()
        account_actions.follow_account(reader, account)
        fanout_mode.pin_fanout_mode(account, FanoutMode.PUSH, operator=reader)
        reports.create_report(reader, account, post_ids=[PostFactory(author=account).pk])
        drain(allow_failures=True)
        PostFactory(author=account)
        create_dead_lettered_job()
        with CaptureQueriesContext(connection) as queries:
            for url in ["/admin/", *get_change_list_urls()]:
                operator_client.get(url)
        return len(queries)

    count_queries_after_adding_rows()
    assert count_queries_after_adding_rows() == count_queries_after_adding_rows()


def test_dead_lettered_job_shows_its_error_and_can_be_retried(operator_client, drain):
    job = create_dead_lettered_job()
    for url in ("/admin/", "/admin/outbox/job/?state=dead-lettered", get_change_url(job)):
        assert "ValueError: &lt;b&gt;poison" in operator_client.get(url).text

    submit_action(operator_client, job, "retry_jobs")
    drain()

    assert get_change_list_rows(operator_client, "outbox/job", state="finished") == list(Job.objects.filter(pk=job.pk))


def test_pages_render_with_a_malformed_job(operator_client, author):
    job = create_dead_lettered_job(Task.FAN_OUT.task_name, {"post_id": "x"}, headers=[])

    for url in ("/admin/", "/admin/outbox/job/", get_change_url(job), get_change_url(author)):
        assert operator_client.get(url).status_code == 200


def test_explain_page_names_the_rule_that_excludes_a_post(operator_client, reader, author):
    post = PostFactory(author=author)
    query = {"reader": "@Reader", "post": f"http://localhost{post.get_absolute_url()}"}
    assert "is in the feed of" in operator_client.get("/admin/why/", query).text

    account_actions.mute_account(reader, author)
    page = operator_client.get("/admin/why/", query)

    assert "is not in the feed of" in page.text
    assert "muted" in page.context["explanation"].checks[-1][0]
    invalid_page = operator_client.get("/admin/why/", {"reader": "nobody", "post": "9" * 19}).text
    assert "No account has that username" in invalid_page
    assert "No post has that URL or id" in invalid_page


def test_malformed_selected_id_is_rejected(operator_client):
    assert (
        operator_client.post(f"/admin/{ACCOUNTS}/", {"action": "suspend_account", "_selected_action": "x"}).status_code
        == 400
    )


def test_only_a_dead_lettered_job_has_a_retry_button(operator_client, author):
    PostFactory(author=author)
    assert get_button_actions(operator_client, Job.objects.first()) == []
    assert get_button_actions(operator_client, create_dead_lettered_job()) == ["retry_jobs"]


def test_change_form_shows_only_applicable_and_permitted_actions(operator_client, moderator_client, author):
    expected_actions = ["pin_to_push", "pin_to_pull", "rebuild_feed", "suspend_account"]
    assert get_button_actions(moderator_client, author) == expected_actions
    assert get_button_actions(operator_client, author) == [*expected_actions, "appoint_moderator"]

    submit_action(operator_client, author, "pin_to_pull")
    submit_action(operator_client, author, "suspend_account")

    assert get_button_actions(operator_client, author) == ["pin_to_push", "unpin_mode", "restore_account"]


@pytest.mark.parametrize("action_field", ["action", "CHANGE_FORM-action"])
def test_confirmation_page_resubmits_the_action_to_the_same_url(operator_client, author, action_field):
    url = f"/admin/{ACCOUNTS}/" if action_field == "action" else get_change_url(author)
    confirmation = operator_client.post(url, {action_field: "appoint_moderator", "_selected_action": author.pk})
    assert not Account.objects.get(pk=author.pk).is_staff

    hidden_fields = dict(re.findall(r'type="hidden" name="([^"]+)" value="([^"]+)"', confirmation.text))
    response = operator_client.post(url, hidden_fields | {"confirmed": ""})

    assert response.url == url
    assert Account.objects.get(pk=author.pk).is_staff


def test_job_pages_show_the_page_number_attempts_and_counters(operator_client):
    job = create_dead_lettered_job(headers={"page": 37, "counters": {"feed_inserts": 36_000}})

    for url in ("/admin/outbox/job/", get_change_url(job)):
        text = " ".join(unescape(strip_tags(operator_client.get(url).text.replace("<", " <"))).split())
        assert re.search(r'37 (Attempts: )?5 (Counters: )?\{"feed_inserts": 36000\}', text)


def test_workers_do_not_import_the_model_admins():
    script = (
        "import sys; from feedsite.celery import app; app.loader.import_default_modules();"
        "print(*sorted(name for name in sys.modules if name.startswith(('apps.ops.admin.', 'apps.ops.tasks'))))"
    )

    output = subprocess.check_output([sys.executable, "-c", script], text=True)

    assert output.split() == ["apps.ops.admin.config", "apps.ops.tasks"]
