import gzip

import pytest
from django.core.management import CommandError

from apps.accounts import counters
from apps.accounts.models import Account, AccountState, FanoutMode, Follow, FollowRequest
from apps.accounts.relationships import actions
from apps.core.pagination import Window
from apps.feeds.home import read_home_page
from apps.outbox.models import Job
from apps.transfer.graph_import import loading
from tests.support.commands import run_command
from tests.support.factories import AccountFactory, PostFactory

EXPECTED_PAIRS = {("ann", "bob"), ("bob", "ann"), ("1001", "ann")}


@pytest.fixture
def import_file(db, tmp_path):
    def write_and_import(content):
        file = tmp_path / "graph"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return run_command("import_graph", file)

    return write_and_import


def get_follow_pairs():
    return set(Follow.objects.values_list("follower__username", "followee__username"))


@pytest.mark.parametrize(
    "content",
    [
        "ann bob\nbob,ann\n1001\tann",
        "# A title\n\nann   bob # friends\nbob ann\n1001 ann\n\n",
        '\ufeffFollower;Followee\r\n"ann";"bob"\r\n;\r\n"bob";"ann"\r\n"1001";"ann"\r\n',
        "follower_id, followee_id,\n@ann, @bob,\nBOB, Ann,\n1001, ANN,\n",
        gzip.compress(b"ann bob\nbob ann\n1001 ann\n", mtime=0),
    ],
    ids=["mixed", "comments", "spreadsheet", "handwritten", "gzipped"],
)
def test_supported_file_formats_import_the_same_graph(import_file, content, monkeypatch):
    monkeypatch.setattr(loading, "COPY_BATCH_SIZE", 2)
    assert import_file(content) == "Added 3 follows and 3 accounts.\n"
    assert get_follow_pairs() == EXPECTED_PAIRS
    assert not Account.objects.get(username="ann").has_usable_password()
    assert not Job.objects.exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("ann bob\n\nbob\n", "Line 3 should contain two usernames, not 1"),
        ("ann bob\nann bob cat\n", "Line 2 should contain two usernames, not 3"),
        ("ann bob\n" * 20 + "ann zoë\n", "Line 21 contains an invalid username"),
        ("ann bob#1234\n", "Line 1 contains an invalid username"),
        (f"ann {'b' * 31}\n", "Line 1 contains an invalid username"),
        ("ann bob\n" + "x" * 5000, "Line 2 is longer"),
        ("ann bob\n".encode("utf-16"), "Save the file as UTF-8"),
        ("Spring export\nfollower,followee\nann,bob\n", "Line 1 looks like a title"),
        ("Spring export\nann,bob\nbob,ann\ncat,ann\n", "Line 1 looks like a title"),
        ("followee,follower\nann,bob\n", "first column must be the follower"),
        (gzip.compress(b"ann bob\n" * 50)[:-10], "corrupt"),
        ("# Nothing here\n", "contains no follows"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "bytes",
)
def test_invalid_file_is_rejected_with_the_cause_and_imports_nothing(import_file, content, message):
    with pytest.raises(CommandError, match=message):
        import_file(content)
    assert not Account.objects.exists()


def test_missing_file_error_includes_the_path(db, tmp_path):
    with pytest.raises(CommandError, match=r"Cannot read .*absent: No such file"):
        run_command("import_graph", tmp_path / "absent")


def test_repeated_import_changes_nothing_and_consumes_no_ids(import_file):
    import_file("ann bob\nbob ann\n")
    accounts_before = list(Account.objects.order_by("id").values())
    assert "Added 0 follows and 0 accounts" in import_file("ann bob\nBob Ann\n")
    assert list(Account.objects.order_by("id").values()) == accounts_before
    assert AccountFactory().pk == accounts_before[-1]["id"] + 1


def test_duplicate_self_blocked_and_deleted_pairs_are_skipped_and_counted(import_file, author, stranger):
    actions.block_account(author, stranger)
    AccountFactory(username="deleted", state=AccountState.DELETED)
    output = import_file("ann Author\nANN author\nann Ann\nauthor stranger\nstranger author\nann deleted\n")
    assert get_follow_pairs() == {("ann", "author")}
    assert "1 duplicate or existing, 1 self-follows, 2 blocked, 1 with a deleted account" in output
    assert counters.get_account_counts([author.pk])[author.pk] == (1, 0, 0)


def test_counters_and_modes_include_existing_follows(import_file, settings, author, reader):
    settings.PULL_AT, settings.PUSH_BELOW = 3, 2
    import_file("ann author\nbob author\nreader author\nauthor ann\n")
    author.refresh_from_db()
    assert counters.get_account_counts([author.pk])[author.pk] == (3, 1, 0)
    assert author.fanout_mode == FanoutMode.PULL


def test_imported_follow_invalidates_the_cached_feed(import_file, reader, stranger, drain):
    post = PostFactory(author=stranger)
    drain()
    assert not read_home_page(reader, Window()).items
    import_file("reader stranger\n")
    assert [item.id for item in read_home_page(reader, Window()).items] == [post.pk]


def test_imported_follow_deletes_the_follow_request(import_file, stranger):
    actions.follow_account(stranger, AccountFactory(username="locked", locked=True))
    import_file("stranger locked\n")
    assert get_follow_pairs() == {("stranger", "locked")}
    assert not FollowRequest.objects.exists()
