from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from oauth2_provider.models import AccessToken

from apps.accounts import state
from apps.accounts.models import Account, AccountState
from tests.support.api import ApiClient
from tests.support.factories import AccountFactory

VERIFY_CREDENTIALS = "accounts/verify_credentials"


def run_token_command(*usernames):
    stdout = StringIO()
    call_command("token", *usernames, stdout=stdout)
    return stdout.getvalue().splitlines()


def test_command_prints_one_token_per_username_in_order(author, stranger):
    tokens = run_token_command("STRANGER", "@author", "stranger")
    assert [ApiClient(token).get(VERIFY_CREDENTIALS)["username"] for token in tokens] == [
        "stranger",
        "author",
        "stranger",
    ]
    assert len(set(tokens)) == 3


def test_command_issues_no_tokens_if_a_username_is_unknown(author):
    with pytest.raises(CommandError, match="named nobody"):
        run_token_command("author", "nobody")
    assert not AccessToken.objects.exists()


def test_token_is_stored_only_as_a_hash(author):
    [token] = run_token_command("author")
    [row] = AccessToken.objects.values()
    assert token not in str(row)
    ApiClient(row["token_checksum"]).get(VERIFY_CREDENTIALS, status=401)


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer wrong", "Basic YTpi", "Bearer é"])
def test_missing_or_invalid_token_returns_401(api, header):
    response = api().request("get", VERIFY_CREDENTIALS, headers={"Authorization": header})
    assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")
    assert response.json()["error"]


def test_session_cookie_does_not_authenticate(client, author):
    client.force_login(author)
    assert client.get(f"/api/v1/{VERIFY_CREDENTIALS}").status_code == 401


def test_suspension_and_deletion_end_access_immediately(api, author):
    client = api(author)
    state.suspend_account(author)
    client.get(VERIFY_CREDENTIALS, status=401)
    state.restore_account(author)
    client.get(VERIFY_CREDENTIALS)
    Account.objects.filter(pk=author.pk).update(state=AccountState.DELETED)
    client.get(VERIFY_CREDENTIALS, status=401)


def test_status_endpoint_requires_a_staff_token_with_read_scope(api, author):
    staff = AccountFactory(is_staff=True)
    assert "pending" in api(staff).get("/ops/status")
    api(staff, "write:statuses").get("/ops/status", status=403)
    api(author).get("/ops/status", status=403)
