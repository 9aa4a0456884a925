import os
import sys

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import NotSupportedError, OperationalError

from feedsite.launcher import LauncherError


def main() -> None:
    # Django would print its own version.
    from importlib import metadata

    if sys.argv[1:] in (["--version"], ["version"]):
        print(metadata.version("feedsite"))
        return
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "feedsite.settings")
    try:
        # Load the settings first: Django would suppress their ImproperlyConfigured and report a later error.
        settings.INSTALLED_APPS  # noqa: B018
        execute_from_command_line(["feedsite", *sys.argv[1:]])
    except (ImproperlyConfigured, LauncherError) as error:
        sys.exit(str(error))
    except NotSupportedError as error:
        # Django's version check raises "PostgreSQL 15 or later is required (found 14.20)."
        if "or later is required" not in str(error):
            raise
        if settings.PRIVATE_POSTGRES:
            sys.exit(f"{error} Restart `feedsite up`, which upgrades the database.")
        sys.exit(f"{error} Upgrade the server at DATABASE_URL.")
    except OperationalError as error:
        # An error with an SQLSTATE came from the server, so it is not a connection failure and keeps its traceback.
        if getattr(error.__cause__, "sqlstate", None) or "--traceback" in sys.argv:
            raise
        if "DATABASE_URL" in os.environ:
            sys.exit(f"Cannot reach Postgres at DATABASE_URL: {str(error).splitlines()[0]}")
        sys.exit(f"Cannot reach Postgres. Is `feedsite up` running on {settings.DATA_DIR} (FEEDSITE_DATA_DIR)?")
