"""Unmodified Mastodon.py, and the examples in the docs, against a real server."""

import json
import os
import re
import subprocess
import sys

import pytest
import requests
from django.conf import settings
from mastodon import Mastodon, MastodonNotFoundError, MastodonUnauthorizedError

from tests.api.live import authorize_app, create_accounts, issue_tokens
from tests.support.images import create_image_upload
from tests.support.polling import wait_until

DOCS = (settings.BASE_DIR / "docs/api.md").read_text()


@pytest.fixture(scope="module")
def create_client(live_site):
    """Returns a factory of authenticated clients. One command issues all their tokens."""
    tokens = issue_tokens(live_site, *create_accounts(live_site, "friend", "bot", "player", "curl"))
    return lambda: Mastodon(api_base_url=live_site.url, access_token=tokens.pop(0))


def get_docs_example(language):
    return re.search(rf"```{language}\n(.*?)```", DOCS, re.DOTALL)[1]


def build_environment(client):
    return os.environ | {"SITE": client.api_base_url, "TOKEN": client.access_token}


def test_mastodon_py_end_to_end(live_site, create_client):
    [name] = create_accounts(live_site, "ann")
    client_id, secret = Mastodon.create_app("End to end", api_base_url=live_site.url)
    ann = Mastodon(client_id, secret, api_base_url=live_site.url, version_check_mode="created")
    ann.log_in(code=authorize_app(ann.auth_request_url(allow_http=True), name), allow_http=True)
    assert ann.me().username == name
    assert ann.instance().configuration.statuses.max_characters == 500
    assert ann.instance_v1().stats.user_count >= 2

    friend = create_client()
    [friend_account] = ann.search_v2(friend.me().username).accounts
    assert ann.account_follow(friend_account).following
    friend_posts = [friend.status_post(f"Post {number}") for number in range(7)]

    def get_all_home_ids():
        return [post.id for post in ann.fetch_remaining(ann.timeline_home(limit=3))]

    wait_until(lambda: get_all_home_ids() == [post.id for post in reversed(friend_posts)])

    photo = ann.media_post(create_image_upload().read(), "image/jpeg", description="A pond")
    post = ann.status_post(f"A heron for {name}", media_ids=[photo])
    assert requests.get(post.media_attachments[0].url).headers["Content-Type"] == "image/jpeg"
    media_attributes = ann.generate_media_edit_attributes(photo.id, description="A still pond")
    edited = ann.status_update(post, f"An egret for {name}", media_attributes=[media_attributes])
    assert edited.edited_at >= post.created_at
    assert edited.media_attachments[0].description == "A still pond"
    assert [status.id for status in friend.search_v2(f"egret {name}").statuses] == [post.id]

    reply = ann.status_reply(friend_posts[0], "Well said")
    assert [status.id for status in friend.status_context(friend_posts[0]).descendants] == [reply.id]
    assert ann.status_favourite(friend_posts[1]).favourited
    assert ann.status_reblog(friend_posts[2]).reblog.id == friend_posts[2].id
    expected_types = {"follow", "mention", "favourite", "reblog"}
    wait_until(lambda: {notification.type for notification in friend.notifications()} == expected_types)
    assert friend.notifications_unread_count()["count"] == 4

    ann.status_delete(post)
    with pytest.raises(MastodonNotFoundError):
        friend.status(post)
    assert ann.account_mute(friend_account).muting
    assert not {status.id for status in friend_posts} & set(get_all_home_ids())
    assert ann.account_block(friend_account).blocking
    assert [account.id for account in ann.blocks()] == [account.id for account in ann.mutes()] == [friend_account.id]

    token = ann.access_token
    ann.revoke_access_token(allow_http=True)
    with pytest.raises(MastodonUnauthorizedError):
        Mastodon(api_base_url=live_site.url, access_token=token).me()


def test_documented_bot_replies_to_a_mention(create_client):
    bot, player = create_client(), create_client()
    mention = player.status_post(f"@{bot.me().username} roll, please")
    wait_until(bot.notifications)
    assert len(get_docs_example("python").splitlines()) == 10
    subprocess.run([sys.executable, "-c", get_docs_example("python")], env=build_environment(bot), check=True)
    [reply] = player.status_context(mention).descendants
    assert re.search("You rolled a [1-6]", reply.content)
    assert not bot.notifications()


def test_documented_curl_examples_succeed(create_client, tmp_path):
    client = create_client()
    (tmp_path / "pond.jpg").write_bytes(create_image_upload().read())
    script = f'curl() {{ command curl -sS --fail-with-body "$@"; echo; }}\n{get_docs_example("sh")}'
    output = subprocess.check_output(["sh", "-ec", script], env=build_environment(client), cwd=tmp_path, text=True)
    account, post, photo, home = (json.loads(line) for line in output.splitlines() if line.startswith(("{", "[")))
    assert (account["username"], photo["description"]) == (client.me().username, "A pond")
    assert [status["content"] for status in home] == [post["content"]] == ["<p>Hello from curl</p>"]
