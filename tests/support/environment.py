"""Configures a test or benchmark process for a site with a private data directory."""

import contextlib
import os
import tempfile
from collections.abc import Iterator

import django

from feedsite.launcher.data_directory import DataDirectory


def reset_environment(data_directory: DataDirectory) -> None:
    """Removes inherited site settings, so that this process and its children use only `data_directory`."""
    for name in list(os.environ):
        if name.startswith(("FEEDSITE_", "CELERY_", "PG")) or name == "DATABASE_URL":
            del os.environ[name]
    os.environ.update(
        DJANGO_SETTINGS_MODULE="feedsite.settings",
        FEEDSITE_DATA_DIR=str(data_directory.path),
        FEEDSITE_RATE_LIMITS="off",
    )


@contextlib.contextmanager
def use_data_directory(path: str | None = None) -> Iterator[DataDirectory]:
    """If `path` is None, the directory is temporary and is removed afterwards."""
    data_directory = DataDirectory(path or tempfile.mkdtemp(prefix="feedsite-run-"))
    reset_environment(data_directory)
    data_directory.create()
    try:
        yield data_directory
    finally:
        if not path:
            data_directory.remove()


def set_up_django(**environment: str) -> None:
    """Must be called before any module that reads settings or defines models is imported."""
    os.environ.update(environment)
    django.setup()
