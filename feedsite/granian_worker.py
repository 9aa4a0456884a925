"""The entry module of each granian worker process."""

import signal
from importlib import import_module

from feedsite.launcher.launch import set_parent_death_signal
from feedsite.wsgi import application

__all__ = ["application"]

# Otherwise a worker whose parent was killed would keep serving the port, with no process left to stop it.
set_parent_death_signal(signal.SIGKILL)

# Imported by name, because it imports models, and feedsite.wsgi must set Django up first.
import_module("apps.ops.monitoring.sampler").start_sampler()
