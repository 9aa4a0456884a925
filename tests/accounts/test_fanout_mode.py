import pytest

from apps.accounts import counters, fanout_mode
from apps.accounts.models import Account
from celeryconfig import Task
from tests.support.outbox import run_periodic_task

pytestmark = pytest.mark.django_db


def classify_with_follower_count(account, follower_count):
    current_count = counters.get_account_counts([account.pk])[account.pk].followers
    counters.record_counter_delta(account.pk, followers=follower_count - current_count)
    run_periodic_task(Task.CLASSIFY_ACCOUNTS)
    account.refresh_from_db()
    return account.fanout_mode


def test_mode_changes_only_outside_the_hysteresis_range(author):
    expected_modes = [(99_999, "push"), (100_000, "pull"), (90_000, "pull"), (89_999, "push"), (99_999, "push")]

    assert [(count, classify_with_follower_count(author, count)) for count, _ in expected_modes] == expected_modes
    assert list(author.mode_changes.order_by("id").values_list("mode", "followers_count")) == [
        ("pull", 100_000),
        ("push", 89_999),
    ]
    assert author.has_timeline


@pytest.mark.parametrize(
    ("pinned_mode", "follower_count", "expected_mode"),
    [("push", 10**6, "pull"), ("pull", 3, "push"), ("pull", 95_000, "pull")],
)
def test_pinned_mode_ignores_follower_count_until_unpinned(
    author, stranger, pinned_mode, follower_count, expected_mode
):
    fanout_mode.pin_fanout_mode(author, pinned_mode, operator=stranger)
    assert classify_with_follower_count(author, follower_count) == pinned_mode

    fanout_mode.unpin_fanout_mode(author)

    assert Account.objects.get(pk=author.pk).fanout_mode == expected_mode
    assert author.mode_changes.earliest("id").operator == stranger


def test_saving_a_stale_instance_keeps_mode_and_counters(author):
    stale_account = Account.objects.get(pk=author.pk)
    classify_with_follower_count(author, 100_000)

    stale_account.save()

    author.refresh_from_db()
    assert (author.fanout_mode, author.followers_count) == ("pull", 100_000)
