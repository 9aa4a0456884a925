import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db import transaction
from django.db.transaction import TransactionManagementError

import celeryconfig
from apps.outbox import producer, registry
from apps.outbox.models import Job
from apps.outbox.schemas import Event
from apps.posts.events import PostDeleted, PostLiked, PostPublished
from celeryconfig import Queue, Task
from tests.outbox.sample_task import enqueue_samples
from tests.support.outbox import enqueue_job

pytestmark = pytest.mark.django_db


def test_a_rolled_back_transaction_leaves_no_job():
    with transaction.atomic():
        producer.emit(PostPublished(post_id=1, author_id=1))
        assert Job.objects.count() == 1
        transaction.set_rollback(True)

    assert not Job.objects.exists()


def test_each_subscriber_gets_its_own_job():
    with transaction.atomic():
        producer.emit(PostDeleted(post_id=7))

    assert sorted(Job.objects.values_list("task_name", "payload")) == [
        ("notifications.delete_post_notifications", {"post_id": 7}),
        ("posts.delete_post_references", {"post_id": 7}),
    ]


def test_an_event_without_subscribers_is_rejected():
    class PostPinned(Event, frozen=True):
        post_id: int

    with transaction.atomic(), pytest.raises(registry.UnknownTaskError, match="PostPinned"):
        producer.emit(PostPinned(1))


def test_an_unknown_task_is_rejected():
    with pytest.raises(registry.UnknownTaskError, match=r"tests\.sample"):
        enqueue_samples(1)
    with pytest.raises(registry.UnknownTaskError, match=r"feeds\.misspelt"):
        producer.enqueue_periodic("feeds.misspelt")


def test_a_payload_of_the_wrong_type_is_rejected():
    with pytest.raises(TypeError, match="takes a PostPublished, not PostLiked"):
        enqueue_job(Task.FAN_OUT, PostLiked(post_id=1, account_id=1))


@pytest.mark.django_db(transaction=True)
def test_emitting_outside_a_transaction_is_rejected(monkeypatch):
    # Restores the producer's own check, which a fixture replaces for tests that run in a transaction.
    monkeypatch.undo()
    with pytest.raises(TransactionManagementError):
        producer.emit(PostDeleted(post_id=1))

    assert not Job.objects.exists()


def test_a_task_cannot_have_two_handlers():
    registry.get_handlers()
    with pytest.raises(ImproperlyConfigured, match="two handlers"):
        registry.outbox_task(Task.MAINTAIN_OUTBOX)(lambda: None)


def test_a_declared_task_needs_a_handler(monkeypatch):
    monkeypatch.delitem(registry.get_handlers(), Task.NOTIFY_LIKE.task_name)
    with pytest.raises(ImproperlyConfigured, match=r"notifications\.notify_like"):
        registry._import_task_modules.__wrapped__()


def test_every_queue_has_a_worker_role():
    assert {queue for queues in celeryconfig.worker_roles.values() for queue in queues} == set(Queue)
