import pytest

from apps.outbox import registry
from feedsite.celery import app
from tests.outbox.sample_task import BATCH_SIZE, SAMPLE_TASK, SamplePayload


@pytest.fixture
def register(db, monkeypatch):
    """Call it with a function to make that the handler of SAMPLE_TASK for one test."""
    handlers = registry.get_handlers()
    monkeypatch.setattr(registry, "_handlers", dict(handlers))

    def register_function(function, *cursor_type, decorator=registry.outbox_task, task=SAMPLE_TASK):
        registry._handlers.pop(task.task_name, None)
        app.tasks.pop(task.task_name, None)
        decorator(task, SamplePayload, *cursor_type, batch_size=BATCH_SIZE)(function)

    yield register_function
    app.tasks.pop(SAMPLE_TASK.task_name, None)
