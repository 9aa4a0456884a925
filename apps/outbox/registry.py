"""Registers functions as Celery tasks that run outbox jobs. Each app does so in its `tasks` module."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, overload

from django.core.exceptions import ImproperlyConfigured
from django.db import close_old_connections
from django.utils.module_loading import autodiscover_modules

from apps.outbox import broker, worker
from apps.outbox.broker import JobReference
from apps.outbox.handlers import Handler
from apps.outbox.schemas import Cursor, JobPage, Payload, Progress
from celeryconfig import Task, TaskSpec
from feedsite.celery import app

type Decorator[Function] = Callable[[Function], Function]

_handlers: dict[str, Handler] = {}


class UnknownTaskError(LookupError):
    pass


@overload
def outbox_task(task: TaskSpec) -> Decorator[Callable[[], Progress | None]]: ...
@overload
def outbox_task[PayloadT: Payload](
    task: TaskSpec, payload_type: type[PayloadT], *, batch_size: int = 1
) -> Decorator[Callable[[PayloadT], Progress | None]]: ...
@overload
def outbox_task[CursorT: Cursor](
    task: TaskSpec, *, cursor_type: type[CursorT]
) -> Decorator[Callable[[CursorT], Progress | None]]: ...
@overload
def outbox_task[PayloadT: Payload, CursorT: Cursor](
    task: TaskSpec, payload_type: type[PayloadT], cursor_type: type[CursorT], *, batch_size: int = 1
) -> Decorator[Callable[[PayloadT, CursorT], Progress | None]]: ...
def outbox_task(
    task: TaskSpec, payload_type: type[Payload] = Payload, cursor_type: type[Cursor] = Cursor, *, batch_size: int = 1
) -> Decorator[Any]:
    """Registers a function that runs one page of a job. It must be idempotent, because a page can run twice.

    The function receives a payload if `payload_type` is given, then a cursor if `cursor_type` is given. An `Event` type
    subscribes the task to that event. Up to `batch_size` waiting jobs share one message, which is worthwhile when a
    page costs less than a Celery message does.
    """

    def decorate(function: Callable[..., Progress | None]) -> Callable[..., Progress | None]:
        def run_page(page: JobPage[Payload, Cursor]) -> Progress | None:
            return function(*(value for value in (page.payload, page.cursor) if type(value) not in (Payload, Cursor)))

        _register_handler(
            Handler(
                task,
                lambda pages: list(map(run_page, pages)),
                payload_type,
                cursor_type,
                batch_size,
                accepts_batches=False,
            )
        )
        return function

    return decorate


def outbox_batch_task[PayloadT: Payload, CursorT: Cursor](
    task: TaskSpec, payload_type: type[PayloadT], cursor_type: type[CursorT], *, batch_size: int
) -> Callable[[Callable[[Sequence[JobPage[PayloadT, CursorT]]], Sequence[Progress]]], Any]:
    """Like `outbox_task`, for a function that runs one page of each job in a message with shared queries."""

    def decorate[Function: Callable[..., Sequence[Progress]]](function: Function) -> Function:
        _register_handler(Handler(task, function, payload_type, cursor_type, batch_size, accepts_batches=True))
        return function

    return decorate


def get_handlers() -> dict[str, Handler]:
    """All handlers, by task name."""
    _import_task_modules()
    return _handlers


def get_handler(task_name: str) -> Handler:
    try:
        return get_handlers()[task_name]
    except KeyError:
        raise UnknownTaskError(f"No handler is registered for the task {task_name!r}.") from None


@cache
def _import_task_modules() -> None:
    autodiscover_modules("tasks")
    if missing := [task.task_name for task in Task if task.task_name not in _handlers]:
        raise ImproperlyConfigured(f"celeryconfig.Task declares tasks that have no handler: {', '.join(missing)}.")


def _register_handler(handler: Handler) -> None:
    task_name = handler.task.task_name
    if task_name in _handlers:
        raise ImproperlyConfigured(f"The task {task_name!r} has two handlers.")
    _handlers[task_name] = handler

    @app.task(name=task_name, typing=False)
    def run_task(references: list[list[Any]]) -> dict[str, int]:
        """Runs one page of each job, sends the task for their next pages, and returns the pages' counters."""
        close_old_connections()
        result = worker.run_jobs(handler, list(map(JobReference._make, references)))
        if result.next_references:
            broker.send_message(task_name, result.next_references)
        return dict(result.counters)
