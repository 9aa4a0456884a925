import base64
import hashlib
import re
from datetime import timedelta
from urllib.parse import parse_qsl, urlencode

import pytest
from django.utils import timezone
from oauth2_provider.models import AccessToken, Grant

from apps.api.models import Application
from apps.api.oauth.registration import OUT_OF_BAND_URI
from celeryconfig import Task
from tests.support.api import ApiClient
from tests.support.outbox import enqueue_job

VERIFY_CREDENTIALS = "accounts/verify_credentials"
CALLBACK_URI = "https://app.test/back?from=here"
CODE_VERIFIER = "v" * 50
PKCE_PARAMS = {
    "code_challenge": base64.urlsafe_b64encode(hashlib.sha256(CODE_VERIFIER.encode()).digest()).decode().rstrip("="),
    "code_challenge_method": "S256",
}


class OAuthApp:
    """A registered OAuth client, and the browser of the account that authorizes it."""

    def __init__(self, browser, scopes="read write"):
        self.browser = browser
        body = {
            "client_name": "<Heron>",
            "redirect_uris": [CALLBACK_URI, OUT_OF_BAND_URI, "heron://"],
            "scopes": scopes,
        }
        registration = ApiClient().post("apps", body)
        self.credentials = {name: registration[name] for name in ("client_id", "client_secret")}

    def build_authorization_url(self, **query):
        defaults = {"response_type": "code", "client_id": self.credentials["client_id"], "redirect_uri": CALLBACK_URI}
        return f"/oauth/authorize?{urlencode(defaults | query)}"

    def submit_consent(self, button="allow", **query):
        return self.browser.post(self.build_authorization_url(**query), {button: ""})

    def obtain_code(self, **query):
        return dict(parse_qsl(self.submit_consent(**query)["Location"]))["code"]

    def exchange_code(self, code, status=200, **body):
        defaults = {"grant_type": "authorization_code", "code": code, "redirect_uri": CALLBACK_URI, **self.credentials}
        return ApiClient().post("/oauth/token", defaults | body, status=status)

    def obtain_api_client(self, **query):
        return ApiClient(self.exchange_code(self.obtain_code(**query))["access_token"])


@pytest.fixture
def app(client, author):
    client.force_login(author)
    return OAuthApp(client)


def test_authorization_code_flow_issues_a_token(app):
    page = app.browser.get(app.build_authorization_url(scope="read write:statuses"))
    assert "&lt;Heron&gt;" in page.text
    assert all(text in page.text for text in ("@author", "app.test", "Post, edit, delete and repost"))
    assert not Grant.objects.exists()
    location = app.submit_consent(scope="read write:statuses", state="a b&c", **PKCE_PARAMS)["Location"]
    code = re.fullmatch(rf"{re.escape(CALLBACK_URI)}&code=(\w+)&state=a\+b%26c", location)[1]
    token = app.exchange_code(code, code_verifier=CODE_VERIFIER, scope="read write")
    assert (token["scope"], token["token_type"]) == ("read write:statuses", "Bearer")
    assert ApiClient(token["access_token"]).get(VERIFY_CREDENTIALS)["username"] == "author"
    assert ApiClient(token["access_token"]).get("apps/verify_credentials")["name"] == "<Heron>"
    stored_rows = f"{AccessToken.objects.values().get()}{Application.objects.values().get()}"
    assert token["access_token"] not in stored_rows
    assert app.credentials["client_secret"] not in stored_rows


def test_anonymous_authorization_redirects_to_login(app):
    app.browser.logout()
    assert app.submit_consent()["Location"].startswith("/accounts/login/?next=/oauth/authorize")


def test_consent_requires_a_csrf_token(app):
    app.browser.handler.enforce_csrf_checks = True
    assert app.submit_consent().status_code == 403


def test_denied_consent_issues_no_code(app):
    assert (
        app.submit_consent("deny", redirect_uri="heron://", state="s")["Location"]
        == "heron://?error=access_denied&state=s"
    )
    assert "Access denied" in app.submit_consent("deny", redirect_uri=OUT_OF_BAND_URI).text
    assert not Grant.objects.exists()


@pytest.mark.parametrize(
    "query",
    [
        {"client_id": "unknown"},
        {"client_id": "a\0b"},
        {"redirect_uri": "https://app.test/back"},
        {"redirect_uri": f"{CALLBACK_URI}&more"},
        {"redirect_uri": "http://["},
        {"redirect_uri": ""},
        {"response_type": "token"},
        {"scope": "read follow"},
        {"scope": "everything"},
        {**PKCE_PARAMS, "code_challenge_method": "plain"},
        {**PKCE_PARAMS, "code_challenge": "short"},
        {"code_challenge_method": "S256"},
    ],
)
def test_invalid_authorization_request_returns_400_without_redirect(app, query):
    for response in (app.browser.get(app.build_authorization_url(**query)), app.submit_consent(**query)):
        assert response.status_code == 400
        assert "This app can’t sign in" in response.text
    assert not Grant.objects.exists()


@pytest.mark.parametrize(
    ("authorization_params", "token_params", "status", "error"),
    [
        (PKCE_PARAMS, {}, 400, "invalid_request"),
        (PKCE_PARAMS, {"code_verifier": "é" * 50}, 400, "invalid_grant"),
        ({}, {"code_verifier": CODE_VERIFIER}, 400, "invalid_grant"),
        ({}, {"redirect_uri": OUT_OF_BAND_URI}, 400, "invalid_request"),
        ({}, {"client_secret": "wrong"}, 401, "invalid_client"),
        ({}, {"client_secret": None}, 401, "invalid_client"),
        ({}, {"grant_type": "password"}, 400, "unsupported_grant_type"),
    ],
)
def test_code_exchange_rejects_mismatched_parameters(app, authorization_params, token_params, status, error):
    assert app.exchange_code(app.obtain_code(**authorization_params), status, **token_params)["error"] == error
    assert not AccessToken.objects.exists()


def test_code_is_single_use_bound_to_its_app_and_expires(app, drain):
    used_code, expired_code = app.obtain_code(), app.obtain_code()
    OAuthApp(app.browser).exchange_code(used_code, 400)
    app.exchange_code(used_code)
    app.exchange_code(used_code, 400)
    Grant.objects.update(expires=timezone.now() - timedelta(minutes=1))
    app.exchange_code(expired_code, 400)
    enqueue_job(Task.DELETE_EXPIRED_GRANTS)
    drain()
    assert not Grant.objects.exists()


def test_client_credentials_token_has_no_account(app):
    basic_credentials = base64.b64encode(":".join(app.credentials.values()).encode()).decode()
    token = ApiClient().post(
        "/oauth/token/", {"grant_type": "client_credentials"}, headers={"Authorization": f"Basic {basic_credentials}"}
    )
    client = ApiClient(token["access_token"])
    assert client.get("timelines/public") == []
    assert client.get("apps/verify_credentials")["scopes"] == ["read", "write"]
    client.get(VERIFY_CREDENTIALS, status=401)
    client.get("/ops/status", status=403)


def test_app_can_revoke_only_its_own_tokens(app):
    client = app.obtain_api_client()
    ApiClient().post("/oauth/revoke", {**OAuthApp(app.browser).credentials, "token": client.token})
    client.get(VERIFY_CREDENTIALS)
    assert ApiClient().post("/oauth/revoke", {**app.credentials, "token": client.token}) == {}
    client.get(VERIFY_CREDENTIALS, status=401)


def test_admin_scopes_are_not_granted(app):
    moderation_app = OAuthApp(app.browser, "read admin:read")
    assert moderation_app.exchange_code(moderation_app.obtain_code(scope="read admin:read"))["scope"] == "read"


@pytest.mark.parametrize(
    "body",
    [
        {"redirect_uris": uri}
        for uri in ("JavaScript:alert(1)", "/back", "https://", "https://a.test/#b", "http://[", " ")
    ]
    + [{"scopes": "read everything"}, {"client_name": " "}, {"client_name": "x" * 61}],
)
def test_invalid_registration_returns_422(db, body):
    ApiClient().post("apps", {"client_name": "Heron", "redirect_uris": OUT_OF_BAND_URI} | body, status=422)


def test_settings_list_an_app_once_and_revoke_all_its_access(app, client, author, stranger):
    phone, tablet, unused_code = app.obtain_api_client(), app.obtain_api_client(scope="write"), app.obtain_code()
    page = client.get("/settings/apps").text
    [revoke_path] = re.findall(r"/settings/apps/\d+/revoke", page)
    assert "Read everything" in page
    assert "Post, like" in page
    client.force_login(stranger)
    other_client = app.obtain_api_client()
    client.force_login(author)
    client.post(revoke_path)
    for revoked_client in (phone, tablet):
        revoked_client.get(VERIFY_CREDENTIALS, status=401)
    app.exchange_code(unused_code, 400)
    assert other_client.get(VERIFY_CREDENTIALS)["username"] == "stranger"
