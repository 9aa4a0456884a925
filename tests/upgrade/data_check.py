"""A data directory and a backup from each release, opened by the current code.

It installs the releases' dependencies from PyPI, so it runs only when named to `bin/test`.
"""

import base64
import email
import email.policy
import json
import re
import time
from collections import Counter

import pytest
from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP

from tests.support.live_site import LiveSite
from tests.support.polling import wait_until
from tests.upgrade.client import Client
from tests.upgrade.releases import START_TIMEOUT_SECONDS
from tests.upgrade.snapshot import STAFF_USERNAMES

# The seed script sets each counter to a different multiple of a million.
MAX_COUNTER_INCREASE = 100_000


class UpgradedSite(LiveSite):
    def wait_until_ready(self, timeout=START_TIMEOUT_SECONDS):
        super().wait_until_ready(timeout)


@pytest.fixture(scope="module", params=["data_directory", "backup"])
def site(request, snapshot, tmp_path_factory):
    """The current code on the release's data, once its workers have finished the jobs that were due."""
    data_directory = tmp_path_factory.mktemp("upgraded") / "data"
    site = UpgradedSite(data_directory)
    if request.param == "backup":
        site.run_command("restore", snapshot.backup_file)
    else:
        snapshot.copy_data_directory(data_directory)
    with site:
        admin = Client(site.url, token=snapshot.manifest["tokens"]["admin"])
        wait_until(lambda: admin.get("/ops/status").json()["pending"] == 0, 300, 0.5)
        yield site
    site.data_directory.remove()


@pytest.fixture
def manifest(snapshot):
    return snapshot.manifest


@pytest.fixture
def create_api_client(site, manifest):
    return lambda username: Client(site.url, token=manifest["tokens"][username])


@pytest.fixture
def operator(site, snapshot):
    """A staff account that is no superuser, and was granted every view and change permission of the release."""
    return Client(site.url, cookies=snapshot.cookies["operator"])


def count_rows(site, table, **conditions):
    where = " AND ".join(f"{column} = %({column})s" for column in conditions)
    return site.execute_sql(f"SELECT count(*) FROM {table} WHERE {where}", conditions)[0][0]


def read_mail(site, username):
    """The time of sending and the text of each message to the account."""
    messages = []
    for file in site.data_directory.mail.iterdir():
        # Django's file backend can append several messages from one second to the same file.
        for content in file.read_bytes().split(b"-" * 79 + b"\n")[:-1]:
            message = email.message_from_bytes(content, policy=email.policy.default)
            if message["To"] == f"{username}@example.com":
                messages.append((file.stat().st_mtime, message.get_body(["plain"]).get_content()))
    return messages


def read_mail_text(site, username):
    return "\n".join(text for _, text in read_mail(site, username))


def get_notification_senders(client):
    notifications = client.get("/api/v1/notifications").json()
    return {(notification["type"], notification["account"]["username"]) for notification in notifications}


def flatten_json(value, path=""):
    """Return each scalar and each array's length by its path."""
    if isinstance(value, list):
        value = dict(enumerate(value), length=len(value))
    if not isinstance(value, dict):
        return {path: value}
    return {name: leaf for key, child in value.items() for name, leaf in flatten_json(child, f"{path}/{key}").items()}


def test_api_responses_are_unchanged(site, snapshot, create_api_client):
    reader = create_api_client("reader")
    assert all(snapshot.api_responses.values())

    responses = {path: reader.get(path).text.replace(site.url, snapshot.site_url) for path in snapshot.api_responses}

    expected = flatten_json(snapshot.api_responses)
    actual = flatten_json({path: json.loads(text) for path, text in responses.items()})
    # A later version may add keys to the API's entities.
    assert {path: actual[path] for path in expected} == expected


def test_photos_avatars_and_signed_photo_links_serve_the_same_bytes(site, snapshot):
    prefixes = {re.search(r"/(api/photos|photos|media/avatars)/", url)[1] for url in snapshot.images}
    assert prefixes == {"api/photos", "photos", "media/avatars"}

    assert {url: Client(site.url).get(url).content for url in snapshot.images} == snapshot.images


def test_session_cookie_is_still_logged_in(site, snapshot):
    assert Client(site.url, cookies=snapshot.cookies["reader"]).is_logged_in()


def test_oauth_token_and_client_secret_are_valid(site, snapshot):
    code = Client(site.url, cookies=snapshot.cookies["reader"]).authorize_app(snapshot.oauth_app)
    new_token = Client(site.url).exchange_code(snapshot.oauth_app, code)

    for token in (snapshot.oauth_token, new_token):
        client = Client(site.url, token=token)
        assert client.get("/api/v1/accounts/verify_credentials").json()["username"] == "reader"
        assert client.get("/api/v1/apps/verify_credentials").json()["name"] == "Old app"
        client.post("/api/v1/statuses", {"status": "The token's scope is read"}, expected_status=403)


@pytest.mark.parametrize("factor", ["totp", "recovery_code"])
def test_login_requires_and_accepts_the_second_factor(site, manifest, factor):
    browser = Client(site.url)
    code_url = browser.log_in("protected", manifest["password"]).url
    assert "2fa" in code_url
    totp = TOTP(base64.b32decode(manifest["totp_secret"]), 6, SHA1(), 30)
    code = totp.generate(time.time()).decode() if factor == "totp" else manifest["recovery_code"]

    browser.submit_form(code_url, {"code": code})

    assert browser.is_logged_in()


def test_unsubscribe_link_disables_email(site, manifest):
    browser = Client(site.url)
    browser.log_in("unsubscriber", manifest["password"])
    selector = "input[name=email][checked]"
    assert browser.get_page("/settings/notifications").select(selector)

    Client(site.url).post(manifest["unsubscribe_url"], {"List-Unsubscribe": "One-Click"})

    assert not browser.get_page("/settings/notifications").select(selector)


def test_pending_password_reset_mail_is_sent_with_a_valid_link(site):
    [link] = re.findall(r"http\S+/password/reset/key/\S+", read_mail_text(site, "forgetful"))

    assert 'name="password1"' in Client(site.url).get(link).text


@pytest.mark.parametrize("username", STAFF_USERNAMES)
def test_staff_keep_their_admin_permissions(site, snapshot, username):
    browser = Client(site.url, cookies=snapshot.cookies[username])

    links = browser.get_admin_links()

    # By count, because a later version may rename a model.
    assert len(links) == len(snapshot.admin_links[username]), (links, snapshot.admin_links[username])
    for url in links.values():
        assert browser.get_page(url).select("#changelist")


def test_moderator_can_resolve_an_open_report(site, snapshot):
    moderator = Client(site.url, cookies=snapshot.cookies["moderator"])
    list_url = moderator.get_admin_links()["Reports"]
    [checkbox] = moderator.get_page(list_url).select("input[name=_selected_action]")

    moderator.submit_form(list_url, {"action": "resolve_report", "_selected_action": checkbox["value"]})

    assert not moderator.get_page(list_url).select("input[name=_selected_action]")


def test_no_pending_job_fails(site, manifest):
    # The outbox table belongs to django-outbox-pattern. Status 2 is succeeded.
    statement = "SELECT id::text, headers ->> 'error' FROM published WHERE id = ANY (%s::uuid[]) AND status <> 2"
    unfinished_jobs = dict(site.execute_sql(statement, [manifest["pending_job_ids"]]))

    assert set(unfinished_jobs) <= set(manifest["scheduled_job_ids"]), unfinished_jobs
    assert not any(unfinished_jobs.values())


def test_periodic_jobs_finish_and_are_not_duplicated(site, manifest):
    wait_until(lambda: count_rows(site, "notifications_accountmail", subject="Expired") == 0)

    # A periodic job has no payload, and reuses one row.
    statement = "SELECT destination, status FROM published WHERE body = '{}'"
    wait_until(lambda: {status for _, status in site.execute_sql(statement)} == {2})
    row_counts = Counter(task for task, _ in site.execute_sql(statement))
    assert set(row_counts.values()) == {1}, row_counts


def test_pending_counter_deltas_are_applied_once(manifest, create_api_client):
    url = f"/api/v1/statuses/{manifest['post_ids']['liked']}"

    assert create_api_client("reader").get(url).json()["favourites_count"] == manifest["like_count"]


def test_fan_out_resumes_from_its_cursor(snapshot, manifest, create_api_client):
    def count_recipients(metrics):
        return metrics["feedsite_feed_inserts_total",] + metrics["feedsite_feeds_skipped_total",]

    increase = count_recipients(create_api_client("admin").get_metrics()) - count_recipients(snapshot.metrics)

    assert increase == manifest["remaining_fan_out_recipients"]


def test_post_deletion_finishes(site, manifest):
    post_id = manifest["post_ids"]["deleted"]

    assert count_rows(site, "posts_like", post_id=post_id) == 0
    assert count_rows(site, "notifications_notification", post_id=post_id) == 0


def test_account_deletion_finishes(site, manifest):
    account_id = manifest["account_ids"]["deleted"]

    assert count_rows(site, "accounts_follow", followee_id=account_id) == 0
    assert count_rows(site, "posts_post", author_id=account_id, deleted=False) == 0
    assert count_rows(site, "posts_like", account_id=account_id) == 0
    assert count_rows(site, "notifications_notification", recipient_id=account_id) == 0
    assert count_rows(site, "oauth2_provider_accesstoken", user_id=account_id) == 0
    assert count_rows(site, "account_emailaddress", user_id=account_id) == 0
    assert not (site.data_directory.media / manifest["deleted_avatar"]).exists()


def test_relationship_import_finishes(manifest, create_api_client):
    account = create_api_client("importer").get("/api/v1/accounts/verify_credentials").json()

    assert account["following_count"] == manifest["import_row_count"]


def test_follow_requests_of_an_unlocked_account_are_accepted(manifest, create_api_client):
    unlocked = create_api_client("unlocked")

    assert unlocked.get("/api/v1/follow_requests").json() == []
    assert unlocked.get("/api/v1/accounts/verify_credentials").json()["followers_count"] == manifest["follower_count"]


def test_pending_notifications_are_written(create_api_client):
    assert get_notification_senders(create_api_client("recipient")) >= {
        ("favourite", "announcer"),
        ("reblog", "importer"),
        ("follow", "moderator"),
        ("follow_request", "operator"),
        ("mention", "moderator"),
    }


def test_last_subscriber_is_notified_of_partly_announced_posts(site, manifest, create_api_client):
    notifications = create_api_client("subscriber").get("/api/v1/notifications").json()

    expected_ids = {manifest["post_ids"][name] for name in ("announced_in_part", "scheduled_in_part")}
    assert {int(notification["status"]["id"]) for notification in notifications} == expected_ids
    for text in ("First announcement", "Second announcement"):
        assert text in read_mail_text(site, "subscriber")


@pytest.mark.parametrize("username", ["immediate", "deferred"])
def test_pending_mail_is_sent_once(site, username):
    assert len(wait_until(lambda: read_mail(site, username))) == 1


def test_scheduled_digests_are_sent_when_due(site, manifest, create_api_client):
    [(sent_at, text)] = wait_until(lambda: read_mail(site, "due_soon"))

    assert "A digest for" in text
    assert sent_at >= manifest["digest_due_at"] - 1
    assert read_mail(site, "due_later") == []
    assert create_api_client("admin").get("/ops/status").json()["scheduled"] >= 1


def test_failed_delivery_keeps_its_error_and_can_be_retried(site, manifest, operator):
    list_url = operator.get_admin_links()["Deliveries"]
    [row] = operator.get_page(list_url).select("#result_list tbody tr")
    assert manifest["delivery_error"] in row.text

    operator.submit_form(list_url, {"action": "retry_deliveries", "_selected_action": row.input["value"]})

    assert "Hello" in wait_until(lambda: read_mail_text(site, "rejected"))


def test_dead_lettered_jobs_keep_their_errors_and_can_be_retried(site, manifest, operator, create_api_client):
    def get_effects():
        return {
            "like": ("favourite", "celebrity") in get_notification_senders(create_api_client("recipient")),
            "deletion": count_rows(site, "posts_like", post_id=manifest["post_ids"]["dead_lettered_deletion"]) == 0,
        }

    jobs = manifest["dead_lettered_jobs"]
    assert create_api_client("admin").get("/ops/status").json()["parked"] == len(jobs)
    assert get_effects() == dict.fromkeys(jobs, False)

    for job in jobs.values():
        job_url = operator.get_page("/admin/").select_one(f"a[href*='{job['id']}']")["href"]
        page = operator.get_page(job_url)
        assert job["error"] in page.text
        operator.submit_form(job_url, {"CHANGE_FORM-action": "retry_jobs", "_selected_action": job["id"]})

    wait_until(lambda: get_effects() == dict.fromkeys(jobs, True))


def test_counters_continue_from_their_values(snapshot, create_api_client):
    metrics = create_api_client("admin").get_metrics()

    counters = {key: value for key, value in snapshot.metrics.items() if key[0].endswith("_total") and value}
    assert len(counters) > 10
    for key, old_value in counters.items():
        assert old_value <= metrics[key] < old_value + MAX_COUNTER_INCREASE, key


def test_dashboard_keeps_its_history(manifest, operator):
    lines = operator.get_page("/admin/").select("figure.chart path[class^=line]")

    # The x axis runs from 0, at the oldest sample of half an hour ago, to 100.
    assert lines
    assert [line for line in lines if not re.match(r"M0\.", line["d"])] == []
    assert manifest["incident_detail"] in operator.get_page(operator.get_admin_links()["Incidents"]).text
