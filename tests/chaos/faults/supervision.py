"""Restarts workers that exit by themselves. A real supervisor would also restart those that a fault has stopped."""

import contextlib
import threading
from collections.abc import Iterator, Sequence
from typing import Any, Self

from feedsite.launcher import LauncherError
from feedsite.launcher.role_process import RoleProcess

POLL_INTERVAL_SECONDS = 0.1
# The first line that faulthandler's watchdog writes before it ends the process.
HARD_TIMEOUT_MESSAGE = "Timeout (0:"


class SupervisedProcess(RoleProcess):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.exit_count = 0  # Excludes `stop` and `kill`.
        self._should_run = False
        self._state_lock = threading.RLock()

    @property
    def hard_timeout_count(self) -> int:
        return self.log_file.read_text(errors="replace").count(HARD_TIMEOUT_MESSAGE)

    def start(self) -> Self:
        with self._state_lock:
            try:
                return super().start()
            finally:
                self._should_run = True

    def stop(self) -> None:
        with self._state_lock:
            self._should_run = False
            super().stop()

    def kill(self) -> None:
        with self._state_lock:
            self._should_run = False
            super().kill()

    def freeze(self) -> None:
        with self._state_lock:
            self.restart_if_exited()
            super().freeze()

    def restart_if_exited(self) -> None:
        with self._state_lock:
            if self._should_run and self.pid is None:
                self.exit_count += 1
                self.stop()
                self.start()


@contextlib.contextmanager
def supervise_processes(processes: Sequence[SupervisedProcess]) -> Iterator[None]:
    """A restarted process is a child of one of these threads, so on Linux it stops when the block ends."""
    stop_event = threading.Event()

    def monitor_process(process: SupervisedProcess) -> None:
        while not stop_event.wait(POLL_INTERVAL_SECONDS):
            # A failed start is counted as another exit, and is retried.
            with contextlib.suppress(LauncherError):
                process.restart_if_exited()

    threads = [threading.Thread(target=monitor_process, args=[process], daemon=True) for process in processes]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop_event.set()
        for thread in threads:
            thread.join()
