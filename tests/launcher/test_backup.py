import stat
import zipfile

import pytest

from feedsite.launcher import LauncherError
from feedsite.launcher.backups import DUMP_NAME, ExtractedBackup
from tests.support.live_site import LiveSite

CREATE_POSTS = """
from apps.accounts.relationships.actions import follow_account
from apps.posts.actions import publish_post
author, reader = (Account.objects.create_user(name) for name in ("backup_author", "backup_reader"))
follow_account(reader, author)
for text in ("Première", "Second"):
    publish_post(author, text)
"""
PRINT_FEED = """
from apps.core.pagination import Window
from apps.feeds.home import read_home_page
print(*(post.id for post in read_home_page(Account.objects.get(username="backup_reader"), Window()).items))
"""
RUN_WITH_SERVICES = """
from feedsite.launcher.private_services import run_services
with run_services():
    print("shard configurations:", ShardConfiguration.objects.count())
    exec({code!r})
"""


@pytest.fixture(scope="module")
def backup(live_site, tmp_path_factory):
    """A backup of the running site, and the post ids in one home feed at that time."""
    feed = live_site.run_python(CREATE_POSTS + PRINT_FEED)
    (live_site.data_directory.media / "test").mkdir()
    (live_site.data_directory.media / "test/photo.jpg").write_bytes(b"photo")
    output_directory = tmp_path_factory.mktemp("backups")
    live_site.run_command("backup", output_directory)
    (file,) = output_directory.iterdir()
    return file, feed


def rewrite_dump(file, target, transform_sql):
    with zipfile.ZipFile(file) as source, zipfile.ZipFile(target, "w") as copy:
        for name in source.namelist():
            copy.writestr(name, transform_sql(source.read(name)) if name == DUMP_NAME else source.read(name))
    return target


def test_restore_copies_feed_media_and_keys_and_a_failed_restore_keeps_them(live_site, backup, tmp_path, request):
    file, feed = backup
    assert len(feed.split()) == 2
    copy = LiveSite(tmp_path / "copy")
    request.addfinalizer(copy.data_directory.remove)

    copy.run_command("restore", file)

    unconfirmed = copy.run_command("restore", file, input="no\n", check=False)
    assert "This site has data" in unconfirmed.stdout
    assert "Nothing was changed" in unconfirmed.stderr

    failing = rewrite_dump(file, tmp_path / "failing.zip", lambda sql: b"SELECT 1 / 0;\n" + sql)
    assert "division by zero" in copy.run_command("restore", failing, input="yes\n", check=False).stderr

    assert copy.run_python(RUN_WITH_SERVICES.format(code=PRINT_FEED)).splitlines() == ["shard configurations: 0", feed]
    assert (copy.data_directory.media / "test/photo.jpg").read_bytes() == b"photo"
    assert copy.data_directory.get_key("django") == live_site.data_directory.get_key("django")


def test_backup_is_readable_only_by_its_owner(backup):
    assert stat.S_IMODE(backup[0].stat().st_mode) == 0o600


def test_restore_is_rejected_while_the_site_runs(live_site, backup):
    assert "Stop it, then restore" in live_site.run_command("restore", backup[0], "--overwrite", check=False).stderr


def test_truncated_backup_is_rejected(backup, tmp_path):
    truncated_file = tmp_path / "truncated.zip"
    truncated_file.write_bytes(backup[0].read_bytes()[:-100])

    with pytest.raises(LauncherError, match="corrupt or is not a Feedsite backup"):
        ExtractedBackup(truncated_file, tmp_path)
