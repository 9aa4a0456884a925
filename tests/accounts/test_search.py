import pytest

from apps.accounts import counters, search, state
from apps.accounts.models import Account
from apps.accounts.relationships import actions
from tests.support.factories import AccountFactory

pytestmark = pytest.mark.django_db


def get_usernames(accounts):
    return [account.username for account in accounts]


@pytest.mark.parametrize("query", ["luna", "@LUNA_S", "sings", "muller", "mül lun", "山田", "luna_sings@example.test"])
def test_search_matches_username_or_display_name(settings, query):
    settings.SITE_HOST = "example.test"
    AccountFactory(username="luna_sings", display_name="Luna Müller 山田花子")
    AccountFactory(username="other", display_name="Someone Else")

    assert get_usernames(search.search_accounts(None, query)) == ["luna_sings"]


@pytest.mark.parametrize("query", ["", "@", "%", "_", "' & :* \\", "ann@elsewhere.test"])
def test_punctuation_and_remote_addresses_match_nothing(query):
    AccountFactory(username="ann", display_name="Ann")

    assert search.search_accounts(None, query) == []


def test_account_outside_the_most_followed_is_found_by_prefix():
    AccountFactory(username="quiet", display_name="Zoë Adler")
    Account.objects.bulk_create(Account(username=f"known{n}", followers_count=1) for n in range(5000))

    assert (
        get_usernames(search.search_accounts(None, "qui"))
        == get_usernames(search.search_accounts(None, "adl"))
        == ["quiet"]
    )


def test_search_ranks_exact_match_then_followees_then_follower_count():
    _, _, followed, popular = (AccountFactory(username=name) for name in ["ann_quiet", "ann", "anna", "annette"])
    viewer = AccountFactory(follows=[followed])
    AccountFactory.create_batch(2, follows=[popular])
    counters.apply_counter_deltas()

    assert get_usernames(search.search_accounts(viewer, "ann")) == ["ann", "anna", "annette", "ann_quiet"]
    assert get_usernames(search.search_accounts(viewer, "ann", limit=2, offset=1)) == ["anna", "annette"]


def test_search_hides_blocks_and_inactive_accounts_but_not_mutes(stranger):
    blocked, blocker, suspended, muted = (AccountFactory(username=f"ann{n}") for n in range(4))
    actions.block_account(stranger, blocked)
    actions.block_account(blocker, stranger)
    state.suspend_account(suspended)
    actions.mute_account(stranger, muted)

    assert search.search_accounts(stranger, "ann") == [muted]


def test_second_degree_followees_are_suggested_before_popular_accounts():
    popular, one_mutual, two_mutuals = AccountFactory.create_batch(3)
    AccountFactory.create_batch(3, follows=[popular])
    viewer = AccountFactory(
        follows=[AccountFactory(follows=[one_mutual, two_mutuals]), AccountFactory(follows=[two_mutuals])]
    )
    counters.apply_counter_deltas()

    assert search.suggest_accounts(viewer, 3) == [two_mutuals, one_mutual, popular]


def test_suggestions_include_accounts_without_followers(author, stranger):
    assert search.suggest_accounts(stranger, 5) == [author]


def test_suggestions_omit_followed_requested_restricted_and_suspended_accounts(stranger):
    others = followed, requested, muted, blocked, blocker, suspended, eligible = AccountFactory.create_batch(7)
    for other in [stranger, *others[1:]]:
        actions.follow_account(followed, other)
    requested.locked = True
    actions.follow_account(stranger, followed)
    actions.follow_account(stranger, requested)
    actions.mute_account(stranger, muted)
    actions.block_account(stranger, blocked)
    actions.block_account(blocker, stranger)
    state.suspend_account(suspended)

    assert search.suggest_accounts(stranger, 10) == [eligible]
