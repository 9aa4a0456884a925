import re
import time

import pytest
from allauth.account.models import EmailAddress
from allauth.mfa.totp.internal import auth as totp
from django.contrib.auth import get_user
from django.test import Client

from apps.accounts import state
from apps.accounts.models import Account
from apps.moderation import actions
from tests.support.factories import PASSWORD, AccountFactory
from tests.support.pages import create_client, get_page_text, parse_html

NEW_PASSWORD = "a quite different one"


def sign_up(client, username="ann", email="ann@example.test"):
    fields = {"username": username, "email": email, "password1": PASSWORD, "password2": PASSWORD}
    return client.post("/accounts/signup/", fields, follow=True)


def sign_in(client, login, password=PASSWORD):
    return client.post("/accounts/login/", {"login": login, "password": password}, follow=True)


def is_signed_in(client):
    return get_user(client).is_authenticated


def generate_totp_code(secret, steps_ahead=0):
    return totp.format_hotp_value(totp.hotp_value(secret, int(time.time()) // 30 + steps_ahead))


@pytest.fixture
def read_mailed_link(drain, mailoutbox):
    def read_link():
        drain()
        return re.search(r"https?://[^/]+(/accounts/\S+)", mailoutbox[-1].body)[1]

    return read_link


def test_open_sign_up_signs_the_account_in(client, db):
    assert sign_up(client).request["PATH_INFO"] == "/"
    assert get_user(client).username == "ann"


def test_sign_up_by_approval_waits_for_a_moderator(client, db, settings, drain, mailoutbox):
    settings.SIGNUP = "approval"
    assert "Waiting for approval" in get_page_text(sign_up(client))
    assert "Waiting for approval" in get_page_text(sign_in(client, "ann"))
    assert not is_signed_in(client)

    actions.approve_signup(Account.objects.get(username="ann"))
    drain()
    [mail] = mailoutbox
    assert (mail.to, "@ann has been approved" in mail.body) == (["ann@example.test"], True)
    client.post(re.search(r"/accounts/confirm-email/\S+", mail.body)[0])
    assert EmailAddress.objects.get().verified
    sign_in(client, "ann")
    assert is_signed_in(client)


def test_closed_sign_up_creates_no_account(client, db, settings):
    settings.SIGNUP = "closed"
    assert "closed" in get_page_text(sign_up(client))
    assert not Account.objects.exists()


@pytest.mark.parametrize("username", ["AUTHOR", "two words", "a" * 31, "nul\0", "ünï", ""])
def test_taken_or_malformed_username_is_rejected(client, author, username):
    page = parse_html(sign_up(client, username))
    assert page.select_one("#id_username_error")
    assert page.select_one("#id_email")["value"] == "ann@example.test"
    assert Account.objects.count() == 1


@pytest.mark.parametrize("login", ["author", "AuThOr", "@author", "Author@example.test"])
def test_sign_in_accepts_username_or_email(client, author, login):
    sign_in(client, login)
    assert get_user(client) == author


def test_suspension_ends_the_session_and_rejects_sign_in(author):
    client = create_client(author)
    state.suspend_account(author)
    assert client.get("/accounts/email/").url.startswith("/accounts/login/")
    assert "Account suspended" in get_page_text(sign_in(client, "author"))


def test_failed_sign_in_attempts_are_rate_limited(client, author, settings):
    settings.ACCOUNT_RATE_LIMITS = {}
    for _ in range(5):
        sign_in(client, "author", "wrong")
    assert "too many tries" in get_page_text(sign_in(client, "author"))
    assert not is_signed_in(client)


def test_sign_ups_are_rate_limited(client, db, settings):
    settings.ACCOUNT_RATE_LIMITS = {"signup": "1/m/ip"}
    sign_up(create_client(None))
    response = sign_up(client, "bob", "bob@example.test")
    assert (response.status_code, "too many tries" in get_page_text(response)) == (429, True)


def test_password_reset_ends_other_sessions(client, author, read_mailed_link):
    other_client = create_client(author)
    client.post("/accounts/password/reset/", {"email": author.email})
    form = client.get(read_mailed_link()).url
    client.post(form, {"password1": NEW_PASSWORD, "password2": NEW_PASSWORD})

    sign_in(client, "author", NEW_PASSWORD)
    assert is_signed_in(client)
    assert other_client.get("/accounts/email/").status_code == 302


def test_password_change_keeps_the_current_session(client, author):
    sign_in(client, "author")
    fields = {"oldpassword": PASSWORD, "password1": NEW_PASSWORD, "password2": NEW_PASSWORD}
    assert "Password changed" in get_page_text(client.post("/accounts/password/change/", fields, follow=True))
    author.refresh_from_db()
    assert author.check_password(NEW_PASSWORD)
    assert is_signed_in(client)


def test_email_change_applies_after_confirmation(client, author, read_mailed_link):
    EmailAddress.objects.create(user=author, email=author.email, primary=True, verified=True)
    sign_in(client, "author")
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    client.post("/accounts/email/", {"email": "new@example.test", "action_add": ""})
    assert get_user(client).email == "author@example.test"
    client.post(read_mailed_link())
    assert get_user(client).email == "new@example.test"


def test_two_factor_is_required_for_the_site_and_the_admin(client, db):
    AccountFactory(username="operator", is_staff=True)
    sign_in(client, "operator")
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    secret = parse_html(client.get("/accounts/2fa/totp/activate/")).select_one("#authenticator_secret").text
    client.post("/accounts/2fa/totp/activate/", {"code": generate_totp_code(secret)})
    client.post("/accounts/logout/")

    client.post("/admin/login/", {"username": "operator", "password": PASSWORD})
    assert sign_in(client, "operator").request["PATH_INFO"] == "/accounts/2fa/authenticate/"
    assert not is_signed_in(client)
    client.post("/accounts/2fa/authenticate/", {"code": generate_totp_code(secret, 1)})
    assert client.get("/admin/").status_code == 200


def test_recovery_codes_are_shown_regenerated_and_deleted_with_two_factor(client, author):
    sign_in(client, "author")
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    secret = parse_html(client.get("/accounts/2fa/totp/activate/")).select_one("#authenticator_secret").text
    codes = parse_html(
        client.post("/accounts/2fa/totp/activate/", {"code": generate_totp_code(secret)}, follow=True)
    ).pre.text.split()
    assert "You have 10 left" in get_page_text(client.get("/accounts/2fa/"))
    renewed = parse_html(client.post("/accounts/2fa/recovery-codes/generate/", follow=True)).pre.text.split()
    assert len({*codes, *renewed}) == 20
    page = get_page_text(client.post("/accounts/2fa/totp/deactivate/", follow=True))
    assert ("Set up" in page, "Recovery codes" in page) == (True, False)


def test_each_page_has_a_differently_masked_valid_csrf_token(reader):
    client = Client(enforce_csrf_checks=True)
    client.force_login(reader)
    pages = [client.get("/").content.decode() for _ in range(3)]
    tokens = {re.findall(r'name="csrfmiddlewaretoken" value="(\w{64})"', page)[0] for page in pages}

    assert len(tokens) == 3
    for token in tokens:
        assert client.post("/@author/follow", {"csrfmiddlewaretoken": token}).status_code == 302
    assert client.post("/@author/follow", {"csrfmiddlewaretoken": "a" * 64}).status_code == 403
