import pytest
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from apps.accounts import state as account_state
from apps.posts import actions
from apps.posts.models import Report
from tests.support.factories import AccountFactory, PostFactory
from tests.support.images import create_image_upload

UPDATE_CREDENTIALS = "accounts/update_credentials"


def test_lookup_matches_only_local_accounts(api, author, settings):
    for acct in ("author", "@AUTHOR", f"author@{settings.SITE_HOST}"):
        assert api().get("accounts/lookup", {"acct": acct})["id"] == str(author.pk)
    api().get("accounts/lookup", {"acct": "author@elsewhere.test"}, status=404)


def test_suspended_account_is_not_found(api, author, reader, celebrity):
    account_state.suspend_account(author)
    for suffix in ("", "/statuses", "/followers", "/following"):
        api(reader).get(f"accounts/{author.pk}{suffix}", status=404)
    for path in ("accounts", "accounts/relationships"):
        assert api(reader).get_ids(path, **{"id[]": [author.pk, celebrity.pk, 2**40]}) == [celebrity.pk]


def test_repeated_follow_updates_only_the_given_options(api, author, stranger):
    client, path = api(stranger), f"accounts/{author.pk}"
    client.post(f"{path}/follow", {"reblogs": False})
    relationship = client.post(f"{path}/follow", {"notify": True})
    assert (relationship["following"], relationship["showing_reblogs"], relationship["notifying"]) == (
        True,
        False,
        True,
    )
    assert client.get(path)["followers_count"] == 1
    assert client.get_ids(f"{path}/followers") == [stranger.pk]
    assert client.get_ids(f"accounts/{stranger.pk}/following") == [author.pk]
    assert not client.post(f"{path}/unfollow")["following"]


def test_locked_account_accepts_rejects_and_removes_followers(api, author, stranger):
    owner, other = api(author), AccountFactory()
    owner.patch(UPDATE_CREDENTIALS, {"locked": True})
    for requester in (stranger, other):
        assert api(requester).post(f"accounts/{author.pk}/follow")["requested"]
    assert owner.get_ids("follow_requests") == [other.pk, stranger.pk]
    assert owner.get("accounts/verify_credentials")["source"]["follow_requests_count"] == 2
    assert owner.post(f"follow_requests/{stranger.pk}/authorize")["followed_by"]
    assert not owner.post(f"follow_requests/{other.pk}/reject")["requested_by"]
    assert not owner.post(f"accounts/{stranger.pk}/remove_from_followers")["followed_by"]


def test_mutes_and_blocks_are_listed_until_removed(api, reader, author, celebrity):
    client = api(reader)
    muted = client.post(f"accounts/{author.pk}/mute", {"duration": 3600, "notifications": False})
    assert (muted["muting"], muted["muting_notifications"]) == (True, False)
    assert client.get("mutes")[0]["mute_expires_at"]
    blocked = client.post(f"accounts/{celebrity.pk}/block")
    assert (blocked["blocking"], blocked["following"], client.get_ids("blocks")) == (True, False, [celebrity.pk])
    api(celebrity).post(f"accounts/{reader.pk}/follow", status=422)
    client.post(f"accounts/{author.pk}/unmute")
    client.post(f"accounts/{celebrity.pk}/unblock")
    assert client.get("mutes") == client.get("blocks") == []


def test_profile_update_accepts_no_op_values_of_unsupported_params(api, author):
    form = {"display_name": "Ann", "note": "<b>Hi</b>", "avatar": create_image_upload(), "source[privacy]": "public"}
    form |= {"discoverable": "true", "hide_collections": "0", "fields_attributes[0][name]": ""}
    body = encode_multipart(BOUNDARY, form)
    account = api(author).patch(UPDATE_CREDENTIALS, body, content_type=MULTIPART_CONTENT)
    assert (account["display_name"], account["source"]["note"]) == ("Ann", "<b>Hi</b>")
    assert account["note"] == "<p>&lt;b&gt;Hi&lt;/b&gt;</p>"
    assert "/media/avatars/" in account["avatar"]
    assert "/static/" in api(author).delete("profile/avatar")["avatar"]


@pytest.mark.parametrize(
    "body",
    [
        {"source": {"privacy": "private"}},
        {"hide_collections": True},
        {"discoverable": False},
        {"fields_attributes": {"0": {"name": "Web", "value": "here"}}},
    ],
)
def test_unsupported_profile_param_returns_422(api, author, body):
    assert "This site has no" in api(author).patch(UPDATE_CREDENTIALS, body, status=422)["error"]


def test_account_statuses_can_be_filtered(api, author, stranger):
    parent_id = PostFactory(author=stranger).pk
    post_id, reply_id = PostFactory(author=author).pk, PostFactory(author=author, in_reply_to_id=parent_id).pk
    repost_id = actions.create_repost(author, parent_id).pk
    path = f"accounts/{author.pk}/statuses"
    assert api().get_ids(path) == [repost_id, reply_id, post_id]
    assert api().get_ids(path, exclude_replies="true", exclude_reblogs="1") == [post_id]
    assert api().get_ids(path, only_media="true") == api().get_ids(path, pinned="true") == []


def test_report_is_stored(api, author, stranger):
    post_id = str(PostFactory(author=author).pk)
    report = api(stranger).post("reports", {"account_id": author.pk, "status_ids": [post_id], "category": "spam"})
    assert (report["target_account"]["acct"], report["status_ids"]) == ("author", [post_id])
    assert Report.objects.get(reporter=stranger).category == "spam"
