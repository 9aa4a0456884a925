"""Implements `feedsite run ROLE`, which both `feedsite up` and docker-compose.yml use to start each process."""

import os
import socket
import sys
from collections.abc import Sequence
from pathlib import Path

from celery import signals
from django.conf import settings

import celeryconfig
from feedsite.celery import app

WORKER_ROLES = list(celeryconfig.worker_roles)
ROLES = ["web", *WORKER_ROLES, "beat", "flower"]
# These roles are I/O-bound: they wait for external providers.
THREAD_COUNTS = {"push": 8, "email": 4, "sms": 2}
# The other roles run at a lower CPU priority.
HIGH_PRIORITY_ROLES = {"web", "beat", "feeds-small", "feeds-large"}


def run_role(role: str, *, name: str, extra_roles: Sequence[str] = (), ready_file: Path | None = None) -> None:
    def touch_ready_file(**_: object) -> None:
        if ready_file:
            ready_file.touch()

    if role not in HIGH_PRIORITY_ROLES:
        os.nice(5)
    # Celery does not reconfigure logging if this signal has a receiver.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    if role == "web":
        serve_web()
    elif role == "flower":
        # Replace this process, because Flower needs the settings but none of the apps.
        os.execv(sys.executable, [sys.executable, "-Pm", "feedsite.launcher.flower", str(ready_file or "")])
    elif role == "beat":
        signals.beat_init.connect(touch_ready_file)
        app.Beat(quiet=True).run()
    else:
        signals.worker_ready.connect(touch_ready_file)
        signals.heartbeat_sent.connect(touch_ready_file)
        run_worker(role, name, extra_roles)


def run_worker(role: str, name: str, extra_roles: Sequence[str]) -> None:
    # Celery's command line would load its shell and its plugins, which adds 10 MB to every worker.
    worker = app.Worker(
        hostname=f"{name}@{socket.gethostname()}",
        queues=[queue for served_role in (role, *extra_roles) for queue in celeryconfig.worker_roles[served_role]],
        pool_cls="threads" if role in THREAD_COUNTS else "solo",
        concurrency=THREAD_COUNTS.get(role, 1),
        without_gossip=True,
        without_mingle=True,
        quiet=True,
    )
    worker.start()
    sys.exit(worker.exitcode)


def serve_web() -> None:
    options = [
        "--interface=wsgi",
        f"--host={settings.WEB_BIND}",
        f"--port={settings.WEB_PORT}",
        f"--workers={settings.WEB_WORKERS}",
        # Each thread keeps a Postgres connection, with its prepared statements.
        f"--blocking-threads={settings.WEB_THREADS}",
        "--blocking-threads-idle-timeout=600",
        "--no-ws",
        "--respawn-failed-workers",
        "--workers-kill-timeout=10",
        "--log-level=warning",
        f"--working-dir={settings.BASE_DIR}",
    ]
    # Replace this process, so that granian's parent, which serves no requests, does not keep Django in memory.
    os.execv(sys.executable, [sys.executable, "-Pm", "granian", *options, "feedsite.granian_worker:application"])
