from unittest.mock import Mock

import pytest

from apps.accounts.models import AccountState
from apps.moderation import actions
from apps.outbox.models import Job
from celeryconfig import Task
from tests.support.factories import AccountFactory

pytestmark = pytest.mark.django_db


def test_approval_activates_the_account_and_enqueues_one_mail():
    account = AccountFactory(state=AccountState.PENDING)

    actions.approve_signup(account)
    actions.approve_signup(account)

    account.refresh_from_db()
    assert account.state == AccountState.ACTIVE
    assert Job.objects.for_tasks(Task.SEND_ACCOUNT_MAIL).count() == 1


def test_approval_rolls_back_if_the_mail_cannot_be_enqueued(monkeypatch):
    account = AccountFactory(state=AccountState.PENDING)
    monkeypatch.setattr(actions, "enqueue_account_mail", Mock(side_effect=ConnectionError))

    with pytest.raises(ConnectionError):
        actions.approve_signup(account)

    account.refresh_from_db()
    assert account.state == AccountState.PENDING
