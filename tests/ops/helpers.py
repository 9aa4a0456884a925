from django.test import Client
from django.urls import reverse

from apps.outbox.models import JobState
from celeryconfig import Task
from tests.support.commands import run_command
from tests.support.outbox import create_raw_job


def create_logged_in_client(account):
    client = Client()
    client.force_login(account)
    return client


def create_token_headers(username):
    return {"Authorization": f"Bearer {run_command('token', username).strip()}"}


def get_change_url(row):
    return reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_change", args=[row.pk])


def submit_action(client, row, action, **fields):
    """Submits an action button of the change form of `row`, and follows redirects."""
    data = {"CHANGE_FORM-action": action, "_selected_action": row.pk, **fields}
    return client.post(get_change_url(row), data, follow=True)


def get_change_list_rows(client, path, **query):
    return list(client.get(f"/admin/{path}/", query).context["cl"].result_list)


def create_dead_lettered_job(task_name=Task.AGGREGATE_POST_COUNTERS.task_name, payload=None, headers=None):
    headers = {"error": "Traceback:\nValueError: <b>poison</b>\n"} if headers is None else headers
    return create_raw_job(task_name, payload or {}, state=JobState.DEAD_LETTERED, attempts=5, headers=headers)
