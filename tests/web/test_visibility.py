"""Each type of viewer against each visibility, on every surface of the site and the API."""

from typing import NamedTuple

import pytest

from apps.accounts import profiles, state
from apps.accounts.relationships import actions as relationship_actions
from apps.api import tokens
from apps.posts import actions, photos
from tests.support.factories import AccountFactory
from tests.support.images import create_image_upload
from tests.support.pages import create_client, parse_html

PUBLIC = {"public"}
OPEN = {"public", "unlisted"}
FOLLOWED = {"public", "unlisted", "private"}
ALL = {"public", "unlisted", "private", "direct"}
NONE = set()


class Visibilities(NamedTuple):
    by_id: set  # A post's page, its photos, its thread, and its author's profile.
    in_lists: set  # Search, and replies in another's thread. Tags and Explore have the public part of this.
    on_home: set


# fmt: off
EXPECTED_VISIBILITIES = {
    "anonymous":            Visibilities(OPEN,     OPEN,     NONE),
    "stranger":             Visibilities(OPEN,     OPEN,     NONE),
    "staff":                Visibilities(OPEN,     OPEN,     NONE),
    "requester":            Visibilities(OPEN,     OPEN,     NONE),
    "removed follower":     Visibilities(OPEN,     OPEN,     NONE),
    "follower":             Visibilities(FOLLOWED, FOLLOWED, FOLLOWED),
    "mentioned":            Visibilities(ALL,      ALL,      NONE),
    "mentioned follower":   Visibilities(ALL,      ALL,      ALL),
    "muting follower":      Visibilities(FOLLOWED, NONE,     NONE),
    "blocked":              Visibilities(NONE,     NONE,     NONE),
    "blocking":             Visibilities(NONE,     NONE,     NONE),
    "author":               Visibilities(ALL,      ALL,      ALL),
    "after deletion":       Visibilities(NONE,     NONE,     NONE),
    "after suspension":     Visibilities(NONE,     NONE,     NONE),
}
# fmt: on


class Scenario:
    """One post of each visibility, and one reply of each visibility to a third account. No worker has run."""

    def __init__(self, viewer_kind):
        self.author, self.host = AccountFactory(username="author"), AccountFactory(username="host")
        account = AccountFactory(
            username="viewer", is_staff=viewer_kind == "staff", is_superuser=viewer_kind == "staff"
        )
        self.viewer = {"anonymous": None, "author": self.author}.get(viewer_kind, account)
        # A viewer who must end up with no access starts with full access.
        loses_access = viewer_kind.startswith(("block", "after"))
        if "follower" in viewer_kind or loses_access:
            relationship_actions.follow_account(account, self.author)
        mention = "@viewer" if "mentioned" in viewer_kind or loses_access else ""

        self.root = actions.publish_post(self.host, "An open question")
        self.posts, self.photo_ids, self.public_replies, self.replies = {}, {}, {}, {}
        for visibility in ALL:
            self.photo_ids[visibility] = photos.upload_photo(self.author, create_image_upload()).pk
            text = f"secret-{visibility} needle #topic {mention}"
            self.posts[visibility] = actions.publish_post(
                self.author, text, visibility=visibility, photo_ids=[self.photo_ids[visibility]]
            )
            self.public_replies[visibility] = actions.publish_post(
                self.author, "Aside", in_reply_to_id=self.posts[visibility].pk
            )
            self.replies[visibility] = actions.publish_post(
                self.author, f"reply-{visibility} {mention}", visibility=visibility, in_reply_to_id=self.root.pk
            )
        for visibility in OPEN:
            actions.create_repost(self.host, self.posts[visibility].pk)
        self.apply_state(viewer_kind, account)

        self.client = create_client(self.viewer)
        self.api_headers = (
            {"Authorization": f"Bearer {tokens.issue_tokens([self.viewer.pk])[0]}"} if self.viewer else {}
        )

    def apply_state(self, viewer_kind, account):
        match viewer_kind:
            case "requester":
                profiles.update_profile(self.author, locked=True)
                relationship_actions.follow_account(account, self.author)
            case "removed follower":
                create_client(self.author).post("/@viewer/remove")
            case "muting follower":
                relationship_actions.mute_account(account, self.author)
            case "blocked":
                relationship_actions.block_account(self.author, account)
            case "blocking":
                relationship_actions.block_account(account, self.author)
            case "after deletion":
                for post in [*self.posts.values(), *self.replies.values()]:
                    actions.delete_post(self.author, post.pk)
            case "after suspension":
                state.suspend_account(self.author)

    def get(self, path):
        return self.client.get(path, headers=self.api_headers if path.startswith("/api/") else {})

    def get_shown(self, path, marker="secret", expected_status=200):
        """Returns the visibilities whose marker is anywhere in the response, including its title and attributes."""
        response = self.get(path)
        assert response.status_code == expected_status, path
        return {visibility for visibility in ALL if f"{marker}-{visibility}" in response.text}

    def get_shown_ancestors(self, path_format, expected_status):
        """Requests the thread of the public reply to each post. Returns the visibilities shown above their reply."""
        return {
            visibility
            for visibility, reply in self.public_replies.items()
            if visibility in self.get_shown(path_format.format(reply.pk), expected_status=expected_status)
        }

    def get_statuses(self, path_format, ids):
        return {visibility: self.get(path_format.format(ids[visibility])).status_code for visibility in ALL}


def build_expected_statuses(visible, success_status=200):
    return {visibility: success_status if visibility in visible else 404 for visibility in ALL}


@pytest.mark.parametrize("viewer_kind", EXPECTED_VISIBILITIES)
def test_each_surface_shows_exactly_the_visible_posts(db, viewer_kind):
    scenario, expected = Scenario(viewer_kind), EXPECTED_VISIBILITIES[viewer_kind]
    post_ids = {visibility: post.pk for visibility, post in scenario.posts.items()}
    root_id, author_id = scenario.root.pk, scenario.author.pk
    public = expected.in_lists & PUBLIC
    statuses = build_expected_statuses(expected.by_id)
    # A block hides the author's posts but not the profile. A suspension hides both.
    reply_status = 404 if viewer_kind in ("blocked", "blocking", "after suspension") else 200
    profile_status = 404 if viewer_kind == "after suspension" else 200
    get_shown, get_statuses = scenario.get_shown, scenario.get_statuses
    shown_on_own_page = {
        visibility
        for visibility in ALL
        if visibility in get_shown(f"/@author/{post_ids[visibility]}", expected_status=statuses[visibility])
    }
    actual_and_expected = {
        "post": (shown_on_own_page, expected.by_id),
        "likes": (get_statuses("/@author/{}/likes", post_ids), statuses),
        "photo": (get_statuses("/photos/{}", scenario.photo_ids), statuses),
        "thumbnail": (get_statuses("/photos/{}/small", scenario.photo_ids), statuses),
        "ancestors": (scenario.get_shown_ancestors("/@author/{}", reply_status), expected.by_id),
        "descendants": (get_shown(f"/@host/{root_id}", "reply"), expected.in_lists),
        "profile": (get_shown("/@author", expected_status=profile_status), expected.by_id),
        "profile's photos": (get_shown("/@author/photos", expected_status=profile_status), expected.by_id),
        "profile's replies": (get_shown("/@author/replies", "reply", profile_status), expected.by_id),
        "reposter's profile": (get_shown("/@host"), expected.in_lists & OPEN),
        "search": (get_shown("/search?q=needle"), expected.in_lists),
        "tag": (get_shown("/tags/topic"), public),
        "Explore": (get_shown("/explore"), public),
        "Explore's latest": (get_shown("/explore/latest"), public),
        # An anonymous viewer's home is a welcome page with popular posts.
        "home": (get_shown("/"), expected.on_home if scenario.viewer else public),
        "Top": (get_shown("/top", expected_status=200 if scenario.viewer else 302), expected.on_home),
        "API post": (get_statuses("/api/v1/statuses/{}", post_ids), statuses),
        "API ancestors": (scenario.get_shown_ancestors("/api/v1/statuses/{}/context", reply_status), expected.by_id),
        "API descendants": (get_shown(f"/api/v1/statuses/{root_id}/context", "reply"), expected.in_lists),
        "API profile": (
            get_shown(f"/api/v1/accounts/{author_id}/statuses", expected_status=profile_status),
            expected.by_id,
        ),
        "API search": (get_shown("/api/v2/search?q=needle"), expected.in_lists),
        "API tag": (get_shown("/api/v1/timelines/tag/topic"), public),
        "API public": (get_shown("/api/v1/timelines/public"), public),
        "API home": (
            get_shown("/api/v1/timelines/home", expected_status=200 if scenario.viewer else 401),
            expected.on_home,
        ),
    }
    assert {surface: pair for surface, pair in actual_and_expected.items() if pair[0] != pair[1]} == {}

    # Counts are the same for every viewer, so they include only public and unlisted replies.
    expected_reply_count = 0 if viewer_kind == "after deletion" else len(OPEN)
    displayed_count = (
        parse_html(scenario.get(f"/@host/{root_id}")).select_one(".current .i-reply").get_text().removeprefix("Reply")
    )
    assert (
        int(displayed_count.strip() or 0)
        == scenario.get(f"/api/v1/statuses/{root_id}").json()["replies_count"]
        == expected_reply_count
    )
    trend = parse_html(scenario.get("/explore/tags")).select_one(".trend span")
    assert (trend and trend.get_text()) == (None if viewer_kind.startswith("after") else "1 post")

    if scenario.viewer:
        for verb, allowed in [("like", expected.by_id), ("repost", expected.by_id & OPEN)]:
            # A post that is visible but cannot be reposted is a validation error.
            expected_statuses = build_expected_statuses(allowed, 302) | dict.fromkeys(expected.by_id - allowed, 400)
            assert {
                visibility: scenario.client.post(f"/posts/{post_id}/{verb}").status_code
                for visibility, post_id in post_ids.items()
            } == expected_statuses


def test_hidden_and_missing_posts_return_the_same_response(author, stranger):
    hidden = actions.publish_post(author, "Not for you", visibility="private")
    client = create_client(stranger)
    hidden_response, missing_response = client.get(f"/@author/{hidden.pk}"), client.get(f"/@author/{hidden.pk + 1}")
    assert hidden_response.status_code == missing_response.status_code == 404
    assert hidden_response.content == missing_response.content


def test_profile_post_count_excludes_direct_posts(client, author):
    for visibility in ALL:
        actions.publish_post(author, "Hello", visibility=visibility)
    assert "3 posts" in parse_html(client.get("/@author")).select_one(".profile").get_text()


def test_cached_photo_is_revalidated_against_visibility(author, reader):
    photo = photos.upload_photo(author, create_image_upload())
    assert create_client(reader).get(f"/photos/{photo.pk}").status_code == 404
    actions.publish_post(author, "", visibility="private", photo_ids=[photo.pk])
    client = create_client(reader)
    first = client.get(f"/photos/{photo.pk}")
    assert (first["Content-Type"], first["Cache-Control"]) == ("image/jpeg", "private, no-cache")
    assert first.getvalue() == photo.file.read()

    conditional_headers = {"If-None-Match": first["ETag"]}
    assert client.get(f"/photos/{photo.pk}", headers=conditional_headers).status_code == 304
    relationship_actions.unfollow_account(reader, author)
    assert client.get(f"/photos/{photo.pk}", headers=conditional_headers).status_code == 404
    assert client.get(f"/media/{photo.file.name}").status_code == 404
