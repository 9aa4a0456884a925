from urllib.parse import quote

import pytest

from apps.core import rate_limits
from tests.support.factories import PostFactory
from tests.support.pages import create_client, get_error_message, get_page_text, get_post_texts

OUT_OF_RANGE_ID = "9" * 30
PAGINATED_PATHS = [
    *("/", "/new-posts", "/explore/latest", "/tags/x", "/search", "/@author", "/@author/followers"),
    *("/@author/{post}", "/@author/{post}/likes", "/settings/requests", "/settings/muted", "/settings/blocked"),
]


@pytest.fixture
def client(reader):
    return create_client(reader)


@pytest.fixture
def post(author):
    return PostFactory(author=author).pk


@pytest.mark.parametrize("value", ["abc", "-1", OUT_OF_RANGE_ID, "\0", "١٢"])
def test_malformed_cursor_returns_400_with_a_message(client, post, value):
    for path in PAGINATED_PATHS:
        response = client.get(path.format(post=post), {"max_id": value, "q": "x"})
        assert (response.status_code, "must be a whole number" in get_error_message(response)) == (400, True), path
    assert "isn’t a link to a page of Top" in get_error_message(client.get("/top", {"cursor": value}))


@pytest.mark.parametrize(
    ("offset", "expected_status"), [("abc", 400), ("-1", 400), ("\0", 400), (OUT_OF_RANGE_ID, 200), ("١٢", 200)]
)
def test_search_offset_must_be_a_non_negative_integer(client, offset, expected_status):
    assert client.get("/search/people", {"q": "x", "offset": offset}).status_code == expected_status


def test_paths_of_missing_objects_return_404(client):
    paths = [
        "/@nobody",
        "/@%00",
        "/@" + "a" * 999,
        "/@author/0",
        f"/@author/{OUT_OF_RANGE_ID}",
        f"/@author/{OUT_OF_RANGE_ID}/likes",
    ]
    paths += [
        f"/photos/{OUT_OF_RANGE_ID}",
        f"/posts/{OUT_OF_RANGE_ID}/edit",
        "/posts/0/reply",
        "/@author/0/report",
        "/nowhere",
    ]
    paths += ["/media/avatars/none.jpg", "/media/avatars/../../keys/django", "/media/avatars/%00.jpg"]
    for path in paths:
        response = client.get(path)
        assert (response.status_code, "Nothing here" in get_page_text(response)) == (404, True), path


@pytest.mark.parametrize(
    ("verb", "expected_status"),
    # Undoing a reaction is idempotent, and a rejected reply renders its form again.
    [
        ("like", 404),
        ("repost", 404),
        ("edit", 404),
        ("delete", 404),
        ("unlike", 302),
        ("unrepost", 302),
        ("reply", 400),
    ],
)
def test_actions_on_an_out_of_range_post_id_return_the_expected_status(client, verb, expected_status):
    assert client.post(f"/posts/{OUT_OF_RANGE_ID}/{verb}").status_code == expected_status


@pytest.mark.parametrize(
    ("value", "expected_search_status"),
    [("\0", 400), ("x" * 5000, 400), ("'\\\"&|!:*()", 200), ("%", 200), ("#", 200), ("@", 200), ("\U0001f41d", 200)],
    ids=["NUL", "too long", "operators", "percent", "hash", "at", "emoji"],
)
def test_malformed_values_in_every_field_return_the_expected_status(client, post, value, expected_search_status):
    field_names = "text warning visibility nonce photo discard back seconds category comment display_name bio time_zone"
    fields = dict.fromkeys([*field_names.split(), "q", "login", "password", "username", "email", "next", "code"], value)
    expected_post_statuses = {
        "/compose": 400,
        "/compose/photos": 200,
        f"/posts/{post}/reply": 400,
        f"/posts/{post}/like": 302,
        "/settings/profile": 400,
        "/@author/mute": 400,
        "/@author/report": 400,
        "/@author/follow": 302,
        "/accounts/email/": 302,
    }
    assert {path: client.post(path, fields).status_code for path in expected_post_statuses} == expected_post_statuses
    for path in ("/accounts/login/", "/accounts/signup/", "/accounts/password/reset/"):
        assert create_client(None).post(path, fields).status_code == 200, path
    expected_get_statuses = {
        "/search": expected_search_status,
        "/search/people": expected_search_status,
        "/compose": 200,
        f"/tags/{quote(value)}": 200,
    }
    assert {path: client.get(path, fields).status_code for path in expected_get_statuses} == expected_get_statuses


@pytest.mark.parametrize(
    ("body", "content_type", "expected_message"),
    [
        ("text=" + "x" * 3_000_000, "application/x-www-form-urlencoded", "too large"),
        ("a=1&" * 2000, "application/x-www-form-urlencoded", "too many fields"),
        ("text=x", "application/x-www-form-urlencoded; charset=latin-1", "must be UTF-8"),
        ("text=x", "multipart/form-data", "could not be read"),
    ],
    ids=["too large", "too many fields", "another charset", "no boundary"],
)
def test_unparsable_form_body_returns_400_with_a_message(client, body, content_type, expected_message):
    response = client.generic("POST", "/compose", body, content_type)
    assert (response.status_code, expected_message in get_error_message(response)) == (400, True)


@pytest.mark.parametrize("verb", ["follow", "mute", "block", "report"])
def test_relationship_actions_reject_the_viewers_own_account(client, verb):
    assert f"can’t {verb} yourself" in get_error_message(
        client.post(f"/@reader/{verb}", {"seconds": 0, "category": "spam"})
    )


def test_get_on_a_post_only_route_returns_405_and_changes_nothing(client, post):
    assert client.get("/@author/unfollow").status_code == 405
    assert len(get_post_texts(client.get("/"))) == 1


def test_malformed_session_cookie_is_treated_as_anonymous(client):
    # As a raw header, because http.cookies rejects the NUL.
    assert "Welcome" in get_page_text(client.get("/", headers={"Cookie": 'sessionid="not a session \\000 key"'}))


def test_exceeded_rate_limits_return_429_with_a_message(client, post, settings, monkeypatch):
    settings.RATE_LIMITS = True
    for scope in rate_limits.RATE_LIMITS:
        monkeypatch.setitem(rate_limits.RATE_LIMITS, scope, rate_limits.RateLimit(0, 60))
    responses = [client.post(path) for path in (f"/posts/{post}/like", "/@author/unfollow", "/@author/block")]
    responses += [client.post("/@author/report", {"category": "spam"}), create_client(None).get("/search?q=x")]
    assert {(response.status_code, "too many" in get_error_message(response)) for response in responses} == {
        (429, True)
    }
