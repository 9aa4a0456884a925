import pytest

from apps.accounts import profiles
from apps.accounts.relationships import actions as relationship_actions
from apps.notifications.inbox import queries
from apps.posts import actions as post_actions
from tests.support.factories import AccountFactory, PostFactory


@pytest.fixture
def client(api, author, stranger, drain):
    """The API client of `author`, who has received a follow, like, repost and reply from `stranger`, in that order."""
    post = PostFactory(author=author)
    for action in (
        lambda: relationship_actions.follow_account(stranger, author),
        lambda: post_actions.like_post(stranger, post.pk),
        lambda: post_actions.create_repost(stranger, post.pk),
        lambda: post_actions.publish_post(stranger, "Agreed", in_reply_to_id=post.pk),
    ):
        action()
        drain()
    return api(author)


def get_types(client, **query):
    return [notification["type"] for notification in client.get("notifications", query)]


def get_unread_count(client, **query):
    return client.get("notifications/unread_count", query)["count"]


def test_notifications_have_mastodons_format(client):
    reply, repost, like, follow = client.get("notifications")
    assert [notification["type"] for notification in (reply, repost, like, follow)] == [
        "mention",
        "reblog",
        "favourite",
        "follow",
    ]
    assert (reply["account"]["acct"], reply["status"]["content"]) == ("stranger", "<p>Agreed</p>")
    assert (like["status"]["account"]["acct"], "status" in follow) == ("author", False)
    assert client.get(f"notifications/{like['id']}") == like


def test_notifications_are_filtered_by_type_and_account(client, author, stranger):
    assert get_types(client, **{"types[]": ["follow", "poll"]}) == ["follow"]
    assert get_types(client, **{"exclude_types[]": ["follow", "reblog"]}) == ["mention", "favourite"]
    assert (len(get_types(client, account_id=stranger.pk)), get_types(client, account_id=author.pk)) == (4, [])
    assert (
        get_unread_count(client),
        get_unread_count(client, limit=2),
        get_unread_count(client, **{"types[]": "mention"}),
    ) == (4, 2, 1)


def test_notifications_are_paginated_by_cursor(client):
    notification_ids = client.get_ids("notifications")
    assert f"max_id={notification_ids[1]}" in client.request("get", "notifications", {"limit": 2})["Link"]
    assert client.get_ids("notifications", max_id=notification_ids[1]) == notification_ids[2:]
    assert client.get_ids("notifications", since_id=notification_ids[3], limit=2) == notification_ids[:2]
    assert client.get_ids("notifications", min_id=notification_ids[3], limit=2) == notification_ids[1:3]


def test_dismiss_and_clear_remove_notifications(client):
    notification_ids = client.get_ids("notifications")
    assert client.post(f"notifications/{notification_ids[2]}/dismiss") == {}
    assert (get_types(client), get_unread_count(client)) == (["mention", "reblog", "follow"], 3)
    client.post(f"notifications/{notification_ids[2]}/dismiss", status=404)

    assert client.post("notifications/clear") == {}
    assert (get_types(client), get_unread_count(client)) == ([], 0)


def test_marker_updates_api_and_site_unread_counts(client, author, stranger, drain):
    assert client.get("markers") == {}
    like = str(client.get_ids("notifications")[2])
    assert client.post("markers", {"notifications": {"last_read_id": like}})["notifications"]["last_read_id"] == like
    assert (get_unread_count(client), queries.get_badge_count(author)) == (2, 2)

    client.post("markers", {"notifications": {"last_read_id": str(2**63 - 1)}})
    post_actions.publish_post(stranger, "@author")
    drain()
    assert get_unread_count(client) == 1


def test_another_accounts_notification_is_not_found(client, api, stranger):
    newest_id = client.get_ids("notifications")[0]
    api(stranger).get(f"notifications/{newest_id}", status=404)
    api(stranger).post(f"notifications/{newest_id}/dismiss", status=404)
    api().get("notifications", status=401)


def test_accepted_follow_request_is_omitted_because_it_has_no_type(client, author, drain):
    locked_account = AccountFactory()
    profiles.update_profile(locked_account, locked=True)
    relationship_actions.follow_account(author, locked_account)
    relationship_actions.accept_follow_request(locked_account, author)
    drain()
    assert (len(get_types(client)), get_unread_count(client)) == (4, 4)
