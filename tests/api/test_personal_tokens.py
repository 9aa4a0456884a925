import re

import pytest
from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from django.urls import reverse
from oauth2_provider.models import AccessToken

from apps.accounts.events import AccountDeleted
from apps.api import tasks, tokens
from apps.api.models import Application
from celeryconfig import Task
from tests.support.api import ApiClient
from tests.support.factories import PASSWORD
from tests.support.outbox import enqueue_job

VERIFY_CREDENTIALS = "accounts/verify_credentials"
NEW_TOKEN_PATH = "/settings/apps/new"


@pytest.fixture
def browser(client, author):
    client.force_login(author)
    client.post(reverse("account_reauthenticate"), {"password": PASSWORD})
    return client


def test_token_is_shown_once_and_works_until_revoked(browser):
    response = browser.post(NEW_TOKEN_PATH, {"name": "Weather", "scope": "read"})
    client = ApiClient(re.search(r'"secret">(\w+)<', response.text)[1])
    assert "no-store" in response["Cache-Control"]
    assert client.get(VERIFY_CREDENTIALS)["username"] == "author"
    client.post("statuses", {"status": "Rain"}, status=403)
    page = browser.get("/settings/apps").text
    assert "Weather" in page
    assert client.token not in page
    browser.post(re.search(r"/settings/apps/\d+/revoke", page)[0])
    client.get(VERIFY_CREDENTIALS, status=401)
    assert not Application.objects.exists()


def test_creating_a_token_requires_reauthentication(client, author):
    client.force_login(author)
    assert "reauthenticate" in client.post(NEW_TOKEN_PATH, {"name": "Weather", "scope": "read"})["Location"]
    assert not AccessToken.objects.exists()


def test_account_can_revoke_only_its_own_command_issued_tokens(api, browser, author, stranger):
    own_client, other_client = api(author), ApiClient(tokens.issue_personal_token(stranger, "Theirs", "read"))
    assert "Made by the site’s operator" in browser.get("/settings/apps").text
    for application_id in (0, Application.objects.get().pk):
        assert browser.post(f"/settings/apps/{application_id}/revoke").status_code == 302
    own_client.get(VERIFY_CREDENTIALS, status=401)
    other_client.get(VERIFY_CREDENTIALS)


def test_token_limit_error_preserves_form_input(browser, monkeypatch):
    monkeypatch.setattr(tokens, "MAX_PERSONAL_TOKENS", 0)
    page = browser.post(NEW_TOKEN_PATH, {"name": "Weather", "scope": "read"}).text
    assert "Revoke one first" in page
    assert 'value="Weather"' in page


def test_password_reset_revokes_every_token(api, client, author):
    bot = api(author)
    key = {"uidb36": user_pk_to_url_str(author), "key": default_token_generator.make_token(author)}
    form_url = client.get(reverse("account_reset_password_from_key", kwargs=key))["Location"]
    client.post(form_url, {"password1": "a new horse battery", "password2": "a new horse battery"})
    bot.get(VERIFY_CREDENTIALS, status=401)


def test_account_deletion_deletes_tokens_in_batches(api, author, stranger, drain, monkeypatch):
    monkeypatch.setattr(tasks, "DELETE_BATCH_SIZE", 2)
    for _ in range(3):
        tokens.issue_personal_token(author, "Weather", "read")
    api(stranger)
    enqueue_job(Task.DELETE_ACCOUNT_TOKENS, AccountDeleted(author.pk))
    drain()
    assert [token.user for token in AccessToken.objects.all()] == [stranger]
    assert not Application.objects.exists()
