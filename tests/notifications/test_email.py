import re

import pytest
from allauth.account.models import EmailAddress
from django.test import Client

import celeryconfig
from apps.accounts import profiles
from apps.notifications.models import AccountMail, Breaker, Delivery, DeliveryStatus
from apps.ops.monitoring import channel_health
from apps.outbox import broker
from apps.outbox.models import Job
from apps.posts import actions as posts
from tests.notifications.clock import advance_time
from tests.support.factories import AccountFactory


@pytest.fixture
def send_mention(author, stranger, enable_email, drain):
    enable_email(author)

    def publish_and_drain(text="@author Hello"):
        posts.publish_post(stranger, text)
        drain()

    return publish_and_drain


def test_email_has_text_and_html_parts_and_escapes_user_input(send_mention, smtp, stranger):
    profiles.update_profile(stranger, display_name="<b>Zoë</b>\r\nBcc: x@example.test")
    send_mention("@author 1 < 2 <script>")
    email = smtp.received[0].content
    assert (email["Subject"].strip(), email["Bcc"]) == ("<b>Zoë</b> Bcc: x@example.test mentioned you", None)
    assert "> @author 1 < 2 <script>" in email.get_body("plain").get_content()
    html = email.get_body("html").get_content()
    assert "1 &lt; 2 &lt;script&gt;" in html
    assert "<b>" not in html


def test_unverified_address_receives_no_email(send_mention, smtp):
    EmailAddress.objects.update(verified=False)
    send_mention()
    assert (smtp.received, Delivery.objects.count()) == ([], 0)


def test_transient_smtp_error_is_retried_with_the_delivery_id_as_message_id(send_mention, smtp, settings):
    smtp.recipient_error = "450 Greylisted"
    send_mention()
    assert (Delivery.objects.get().last_error, Breaker.objects.count()) == ("SMTP 450 for the recipient", 0)
    smtp.recipient_error = ""
    advance_time(minutes=3)
    [email] = smtp.received
    assert email.content["Message-ID"] == f"<{Delivery.objects.get().pk}@{settings.SITE_HOST}>"


def test_permanent_smtp_error_fails_after_one_attempt(send_mention, smtp):
    smtp.recipient_error = "550 No such user"
    send_mention()
    assert (Delivery.objects.get().status, Delivery.objects.get().attempts) == (DeliveryStatus.FAILED, 1)


def test_smtp_421_counts_as_an_outage(send_mention, smtp):
    smtp.recipient_error = "421 Shutting down"
    send_mention()
    assert (Delivery.objects.get().status, Breaker.objects.get().failure_count) == (DeliveryStatus.SENDING, 1)


def test_unsubscribe_link_requires_post_and_a_valid_token(send_mention, smtp):
    send_mention()
    email = smtp.received[0].content
    assert email["List-Unsubscribe-Post"] == "List-Unsubscribe=One-Click"
    unsubscribe_url = dict(email.raw_items())["List-Unsubscribe"].strip().removeprefix("<").removesuffix(">")
    assert unsubscribe_url in email.get_body("plain").get_content()

    mail_client = Client(enforce_csrf_checks=True)
    assert mail_client.get(unsubscribe_url).status_code == 200
    assert mail_client.post(f"{unsubscribe_url}x").status_code == 404
    send_mention()
    assert len(smtp.received) == 2

    assert mail_client.post(unsubscribe_url, {"List-Unsubscribe": "One-Click"}).status_code == 200
    send_mention()
    assert len(smtp.received) == 2


@pytest.fixture
def password_reset_request(author, enable_email, client):
    enable_email(author)
    client.post("/accounts/password/reset/", {"email": author.email})


def test_account_mail_ignores_the_email_breaker_and_retains_no_reset_key(password_reset_request, smtp, drain):
    Breaker.objects.create(name="email", failure_count=99, open_until="2999-01-01T00:00Z")
    assert smtp.received == []
    assert broker.get_queue_name(Job.objects.get().task_name) == "account_mail"
    drain()
    key = re.search(r"/reset/key/(\S+)/", smtp.received[0].content.get_content())[1]
    assert key not in str(list(Job.objects.values()))
    assert not AccountMail.objects.exists()


def test_account_mail_is_retried_and_admin_hides_its_body(password_reset_request, smtp, drain, client):
    smtp.recipient_error = "421 Busy"
    drain()
    client.force_login(AccountFactory(is_staff=True, is_superuser=True))
    changelist_url = "/admin/notifications/accountmail/"
    for response in (client.get(changelist_url), client.get(f"{changelist_url}{AccountMail.objects.get().pk}/change/")):
        assert b"SMTP 421" in response.content
        assert b"/reset/key/" not in response.content

    smtp.recipient_error = ""
    advance_time(seconds=6)
    assert len(smtp.received) == 1


def test_failed_account_mail_has_its_body_erased(password_reset_request, smtp, drain):
    smtp.recipient_error = "550 No such user"
    drain()
    assert (AccountMail.objects.get().body, channel_health.get_channel_health()["account_mail"].failed_count) == ("", 1)


def test_only_the_email_role_consumes_email_queues():
    email_queues = ["account_mail", "email", "email_bulk"]
    assert [queues for queues in celeryconfig.worker_roles.values() if set(queues) & set(email_queues)] == [
        email_queues
    ]
