from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.utils import timezone

import celeryconfig
from apps.accounts import counters, state
from apps.accounts.models import Account, ImportRow, RelationshipImport
from apps.accounts.relationships import actions
from apps.accounts.relationships import queries as relationship_queries
from apps.outbox.models import Job
from apps.transfer.relationships import exports
from apps.transfer.relationships import imports as relationship_imports
from celeryconfig import Task
from tests.support import outbox
from tests.support.factories import AccountFactory

pytestmark = pytest.mark.django_db


def start_import(owner, text, kind="follows", **options):
    return relationship_imports.start_import(owner, kind, ContentFile(text.encode(), "accounts.csv"), **options)


def get_outcomes(relationship_import):
    return [row.reason or row.outcome for row in relationship_import.rows.order_by("position")]


def get_followee_usernames(account):
    return sorted(account.follows_out.values_list("followee__username", flat=True))


def create_named_accounts(count):
    """Returns the usernames."""
    usernames = [f"u{index:02}" for index in range(count)]
    Account.objects.bulk_create(Account(username=username) for username in usernames)
    return usernames


def test_each_row_gets_an_outcome_or_a_skip_reason(reader, drain):
    ann, _, suspended, blocker = (AccountFactory(username=name) for name in ["ann", "bob", "suspended", "blocker"])
    locked = AccountFactory(username="locked", locked=True)
    state.suspend_account(suspended)
    actions.block_account(blocker, reader)
    rows = {
        "ann@elsewhere.test": "This account is on another server.",
        "@BOB@example.test,false,true": "added",
        "bob": "This repeats line 2.",
        "author": "kept",
        "locked": "requested",
        "reader": "You can’t follow yourself.",
        "nobody": "Nobody here has this name.",
        "suspended": "This account isn’t active.",
        "blocker": "You can’t follow this account.",
    }

    relationship_import = start_import(reader, "\n".join(rows))
    drain()

    assert get_outcomes(relationship_import) == list(rows.values())
    assert get_followee_usernames(reader) == ["author", "bob", "celebrity"]
    assert reader.follows_out.filter(show_reposts=False, notify=True).get().followee.username == "bob"
    assert relationship_queries.get_relationships(reader, [locked.pk])[locked.pk].requested
    assert not ann.follows_in.exists()
    assert RelationshipImport.objects.get().state == "finished"


def test_import_resumes_after_a_worker_crash_and_applies_each_row_once(stranger, drain, monkeypatch):
    monkeypatch.setattr(relationship_imports, "PAGE_SIZE", 4)
    names = create_named_accounts(10)
    relationship_import = start_import(stranger, "\n".join([*names, names[0]]))
    follow_account = actions.follow_account

    def follow_then_crash(follower, followee):
        result = follow_account(follower, followee)
        if followee.username == "u06":
            raise SystemExit
        return result

    with monkeypatch.context() as patch:
        patch.setattr(actions, "follow_account", follow_then_crash)
        with pytest.raises(SystemExit):
            drain(Task.IMPORT_RELATIONSHIPS)
    assert (
        relationship_imports.count_row_outcomes(relationship_import)["added"]
        == len(get_followee_usernames(stranger))
        == 6
    )

    outbox.expire_leases()
    drain()
    assert get_outcomes(relationship_import) == ["added"] * 10 + ["This repeats line 1."]
    assert counters.get_account_counts([stranger.pk])[stranger.pk].following == 10


def test_large_import_is_one_paged_job_in_the_lowest_priority_queue(stranger, django_assert_max_num_queries):
    rows = create_named_accounts(30) + [f"nobody{n}" for n in range(4970)]
    with django_assert_max_num_queries(12):
        start_import(stranger, "\n".join(rows))
    [message] = outbox.lease_due_messages()

    assert len(outbox.run_message(*message)) == 1
    assert len(get_followee_usernames(stranger)) == relationship_imports.PAGE_SIZE
    assert celeryconfig.task_routes[message[0]]["queue"] == celeryconfig.worker_roles["background"][-1]


def test_replace_requires_confirmation_and_removes_only_previewed_accounts(reader, stranger, drain):
    actions.follow_account(reader, AccountFactory(username="locked", locked=True))
    AccountFactory(username="new")

    relationship_import = start_import(reader, "new\nauthor,perhaps", replace=True)
    drain()
    assert [row.address for row in relationship_import.rows.filter(line=None).order_by("position")] == [
        "celebrity",
        "locked",
    ]
    assert get_followee_usernames(reader) == ["author", "celebrity"]

    actions.follow_account(reader, stranger)
    relationship_imports.confirm_import(relationship_import)
    relationship_imports.confirm_import(relationship_import)
    assert Job.objects.for_tasks(Task.IMPORT_RELATIONSHIPS).count() == 1
    drain()
    assert get_followee_usernames(reader) == ["author", "new", "stranger"]
    assert not reader.requests_out.exists()


@pytest.mark.parametrize(("kind", "action"), [("mutes", actions.mute_account), ("blocks", actions.block_account)])
def test_replace_keeps_mutes_and_blocks_of_suspended_accounts(stranger, drain, kind, action):
    old, suspended, _ = (AccountFactory(username=name) for name in ["old", "suspended", "new"])
    action(stranger, old)
    action(stranger, suspended)
    state.suspend_account(suspended)

    relationship_imports.confirm_import(start_import(stranger, "new", kind, replace=True))
    drain()

    assert {row.target.username for row in stranger.restrictions.filter(kind=kind)} == {"new", "suspended"}


@pytest.mark.parametrize("kind", RelationshipImport.Kind.values)
def test_export_and_import_round_trip(reader, stranger, author, drain, kind):
    actions.follow_account(reader, author, show_reposts=False, notify=True)
    actions.mute_account(reader, AccountFactory(), hide_notifications=False)
    actions.block_account(reader, AccountFactory())
    exported = "".join(exports.export_relationships(reader, kind))

    relationship_import = start_import(stranger, exported, kind)
    drain()

    assert set(get_outcomes(relationship_import)) == {"added"}
    assert "".join(exports.export_relationships(stranger, kind)) == exported


def test_import_keeps_the_expiry_of_an_existing_mute(reader, author, drain):
    actions.mute_account(reader, author, duration_seconds=60)

    start_import(reader, "author,false", "mutes")
    drain()

    mute = reader.restrictions.get()
    assert mute.expires_at
    assert not mute.hides_notifications


def test_second_import_is_rejected_until_the_first_is_stopped(stranger, author, celebrity, drain):
    first = start_import(stranger, "author")
    with pytest.raises(ValidationError, match="Another import is running"):
        start_import(stranger, "celebrity")

    relationship_imports.stop_import(first)
    start_import(stranger, "celebrity")
    drain()

    assert get_followee_usernames(stranger) == ["celebrity"]


def test_suspension_stops_an_import(stranger, author, drain):
    start_import(stranger, "author")
    state.suspend_account(stranger)
    drain()

    assert get_followee_usernames(stranger) == []
    assert RelationshipImport.objects.get().state == "stopped"


def test_expired_imports_are_deleted(stranger, drain):
    old, recent = (start_import(stranger, "nobody", replace=True) for _ in range(2))
    RelationshipImport.objects.filter(pk=old.pk).update(created_at=timezone.now() - timedelta(days=8))

    outbox.run_periodic_task(Task.DELETE_EXPIRED_IMPORTS)

    assert ImportRow.objects.get().relationship_import == recent
