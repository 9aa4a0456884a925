import pytest

from apps.moderation import actions
from tests.ops.helpers import create_logged_in_client
from tests.support.factories import AccountFactory


@pytest.fixture
def operator(db):
    return AccountFactory(username="operator", is_staff=True, is_superuser=True)


@pytest.fixture
def operator_client(operator):
    return create_logged_in_client(operator)


@pytest.fixture
def moderator_client(db):
    account = AccountFactory(username="moderator")
    actions.appoint_moderator(account)
    return create_logged_in_client(account)
