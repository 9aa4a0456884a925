"""The unmodified `toot` command against a real server."""

import json
import os
import pty
import re
import select
import subprocess
import sys
import termios

import pytest
from mastodon import Mastodon

from tests.api.live import authorize_app, create_accounts, issue_tokens
from tests.support.images import create_image_upload
from tests.support.polling import wait_until

TOOT_COMMAND = [sys.executable, "-m", "toot"]
DOWN_KEY = "\x1b[B"


class Toot:
    def __init__(self, config_directory):
        xdg_variables = {"XDG_CONFIG_HOME": str(config_directory), "XDG_CACHE_HOME": str(config_directory)}
        # LINES is large enough that toot's pager never waits for a key.
        self.environment = os.environ | xdg_variables | {"LINES": "1000", "COLUMNS": "120", "TERM": "xterm"}

    def __call__(self, *arguments):
        result = subprocess.run(
            [*TOOT_COMMAND, *map(str, arguments)], env=self.environment, input="", capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def log_in(self, site, username):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([*TOOT_COMMAND, "login", "--instance", site.url], env=self.environment, **pipes) as login:
            authorization_url = next(line for line in login.stdout if line.startswith(site.url))
            # Decline to open a browser, then enter the authorization code.
            output, _ = login.communicate(f"n\n{authorize_app(authorization_url.strip(), username)}\n")
            assert "Successfully logged in" in output

    def run_tui(self, *steps):
        """Each of `steps` is a pair: the text to wait for, and the keys to send once it appears."""
        master_fd, slave_fd = pty.openpty()
        termios.tcsetwinsize(slave_fd, (50, 160))
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], slave_fd)
        tui = subprocess.Popen([*TOOT_COMMAND, "tui"], env=self.environment, **streams)
        try:
            for text, keys in steps:
                screen = b""
                while text.encode() not in screen:
                    assert select.select([master_fd], [], [], 60)[0], f"No {text!r} in {screen!r}"
                    screen += os.read(master_fd, 65536)
                os.write(master_fd, keys.encode())
        finally:
            tui.kill()
            tui.wait()
            os.close(master_fd)
            os.close(slave_fd)


@pytest.fixture
def toot(tmp_path):
    return Toot(tmp_path)


def test_toot_end_to_end(live_site, toot, tmp_path):
    name, friend_name = create_accounts(live_site, "ann", "friend")
    friend = Mastodon(api_base_url=live_site.url, access_token=issue_tokens(live_site, friend_name)[0])
    toot.log_in(live_site, name)

    toot("follow", friend_name)
    friend_posts = [friend.status_post(f"Number {number}") for number in range(5)]
    friend.status_post(f"Hello @{name}")
    wait_until(lambda: "mentioned you" in toot("notifications"))
    wait_until(lambda: re.findall(r"Number (\d)", toot("timelines", "home", "--limit=2")) == list("43210"))

    (tmp_path / "pond.jpg").write_bytes(create_image_upload().read())
    output = toot("post", f"Heron for {name}", "--media", tmp_path / "pond.jpg", "--description=A pond", "--json")
    post_id = json.loads(output)["id"]
    toot.run_tui(("press Enter", "\r"), ("Heron", "e"), ("Status message", f" in grey{DOWN_KEY * 4}\r"), ("edited", ""))
    edited = wait_until(lambda: friend.status(post_id).edited_at and friend.status(post_id))
    assert "in grey" in edited.content
    assert edited.media_attachments[0].description == "A pond"
    assert post_id in toot("search", f"grey heron {name}")

    toot("post", "Well said", "--reply-to", friend_posts[0].id)
    toot("favourite", friend_posts[0].url)
    toot("reblog", friend_posts[0].id)
    status = friend.status(friend_posts[0])
    assert (status.replies_count, status.favourites_count, status.reblogs_count) == (1, 1, 1)

    toot("delete", post_id)
    assert friend.statuses([post_id]) == []
    assert json.loads(toot("mute", friend_name, "--json"))["muting"]
    toot("block", friend_name)
    assert friend.account_relationships(friend.account_lookup(name))[0].blocked_by
