"""A long-running process, which either the supervisor runs or the caller starts, kills and freezes directly."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

import psutil

from feedsite.launcher import LauncherError, launch
from feedsite.launcher.data_directory import DataDirectory


class Process:
    stop_signal = signal.SIGTERM
    stop_timeout_seconds = 15  # Seconds from stop_signal to SIGKILL.

    def __init__(
        self,
        data_directory: DataDirectory,
        name: str,
        command: Sequence[str] = (),
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self.data_directory = data_directory
        self.name = name
        self.command = list(command)
        self.environment = dict(environment or {})
        self.pid_file = data_directory.runtime / f"{name}.pid"
        self.log_file = data_directory.logs / f"{name}.log"
        self.working_directory: Path | None = None
        self.user: str | None = None
        self.inherited_directories: dict[int, str] = {}
        self.stale_files: list[str] = []
        self._child: subprocess.Popen[bytes] | None = None

    def prepare(self) -> None:
        """Create the files that the command needs."""
        self.data_directory.create()

    def is_ready(self) -> bool:
        return self.pid is not None

    @property
    def pid(self) -> int | None:
        return launch.get_owner_pid(self.pid_file)

    @property
    def launch_command(self) -> list[str]:
        arguments = {
            "command": self.command,
            "pid_file": str(self.pid_file),
            "stop_signal": self.stop_signal,
            "user": self.user,
            "inherited_directories": self.inherited_directories,
            "stale_files": self.stale_files,
        }
        return [sys.executable, "-IS", launch.__file__, json.dumps(arguments)]

    def start(self) -> Self:
        """Start without a supervisor and wait until ready. On Linux the process stops when the calling thread exits."""
        self.prepare()
        with self.log_file.open("ab") as log:
            self._child = subprocess.Popen(
                self.launch_command,
                cwd=self.working_directory,
                env=os.environ | self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            self.wait_until_ready()
        except BaseException:
            self.stop()
            raise
        return self

    def wait_until_ready(self, timeout: float = 120) -> None:
        deadline = time.monotonic() + timeout
        while not self.is_ready():
            if time.monotonic() > deadline or (self._child and self._child.poll() is not None):
                raise self.build_start_error()
            time.sleep(0.02)

    def build_start_error(self) -> LauncherError:
        last_line = self.log_file.read_text(errors="replace").strip().rpartition("\n")[2]
        return LauncherError(f"{self.name} did not start. {self.log_file} ends with: {last_line}")

    def stop(self) -> None:
        self._stop_with_signal(self.stop_signal)

    def kill(self) -> None:
        self._stop_with_signal(signal.SIGKILL)

    def freeze(self) -> None:
        """Send SIGSTOP, so that connections stay open but get no response, as with a hung host."""
        self._signal_process_tree(signal.SIGSTOP)

    def thaw(self) -> None:
        self._signal_process_tree(signal.SIGCONT)

    def _stop_with_signal(self, signal_number: int) -> None:
        launch.stop_process_group(self.pid_file, signal_number, self.stop_timeout_seconds)
        if self._child:
            # The child is still alive only if launch.py had not locked the pid file yet.
            self._child.kill()
            self._child.wait()
            self._child = None

    def _signal_process_tree(self, signal_number: int) -> None:
        # Not killpg(), because each Postgres backend has its own process group.
        if (pid := self.pid) is None:
            raise LauncherError(f"{self.name} is not running.")
        parent = psutil.Process(pid)
        parent.send_signal(signal_number)
        for child in parent.children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                child.send_signal(signal_number)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exc_info: object) -> None:
        self.stop()


def find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
