"""The site's default settings, with this package installed so that workers import its `tasks` module."""

from feedsite.settings import *  # noqa: F403
from feedsite.settings import INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, "tests.chaos.faults"]
