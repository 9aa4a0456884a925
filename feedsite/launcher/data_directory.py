"""The layout of a data directory, its generated keys and its lock."""

import contextlib
import hashlib
import json
import os
import re
import secrets
import shutil
import signal
import tempfile
from collections.abc import Callable
from pathlib import Path

from feedsite.launcher import LauncherError, launch

# A socket path has at most 103 bytes on macOS and 107 on Linux, and it is embedded unescaped in three URL formats.
SOCKET_DIRECTORY_PATTERN = re.compile(r"[A-Za-z0-9_./-]{1,70}")
SHARED_VARIABLE_PATTERN = re.compile(r"FEEDSITE_(?!DATA_DIR).*|DATABASE_URL|CELERY_BROKER_URL")
# The key that holds the password of the private Postgres and Redis servers. Existing directories have this file name.
SERVICE_PASSWORD_KEY = "stores"


class DataDirectory:
    def __init__(self, path: Path | str) -> None:
        self.path = Path(path).expanduser().resolve()
        self.keys = self.path / "keys"
        self.logs = self.path / "logs"
        self.mail = self.path / "mail"
        self.media = self.path / "media"
        # Not "run": with /var or / as the data directory, that would be a system directory.
        self.runtime = self.path / "runtime"
        self.sockets = self.runtime
        if not SOCKET_DIRECTORY_PATTERN.fullmatch(str(self.runtime)):
            self.sockets = Path("/tmp", f"feedsite-{hashlib.sha256(bytes(self.path)).hexdigest()[:20]}")
        self._lock_file = self.runtime / "up.lock"
        self._environment_file = self.runtime / "environment.json"

    def create(self) -> None:
        for directory in (self.path, self.keys, self.logs, self.mail, self.media, self.runtime, self.sockets):
            directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Postgres and Redis do not authenticate connections on their Unix sockets.
        if self.sockets.lstat().st_uid != os.geteuid():
            raise LauncherError(f"{self.sockets} belongs to another user. Run Feedsite as the user who owns it.")
        for directory in (self.keys, self.runtime, self.sockets):
            directory.chmod(0o700)

    def remove(self) -> None:
        shutil.rmtree(self.path)
        shutil.rmtree(self.sockets, ignore_errors=True)

    def get_key(self, name: str, generate_key: Callable[[], str] = secrets.token_urlsafe) -> str:
        """Return the secret in keys/`name`, which is generated on first use."""
        key_file = self.keys / name
        if not key_file.exists():
            self.create()
            with tempfile.NamedTemporaryFile("w", dir=self.keys, prefix=".") as temporary_file:
                temporary_file.write(generate_key())
                temporary_file.flush()
                os.fsync(temporary_file.fileno())
                # If several processes race, only one link() succeeds, and all of them read that file.
                with contextlib.suppress(FileExistsError):
                    os.link(temporary_file.name, key_file)
        return key_file.read_text().strip()

    @property
    def service_password(self) -> str:
        return self.get_key(SERVICE_PASSWORD_KEY)

    @property
    def owner_pid(self) -> int | None:
        """The pid of the `feedsite up`, `backup` or `restore` that holds the lock."""
        return launch.get_owner_pid(self._lock_file)

    def acquire_lock(self) -> int:
        """Get the exclusive right to run servers here, until the returned descriptor is closed."""
        try:
            descriptor = launch.lock_pid_file(self._lock_file)
        except BlockingIOError:
            raise LauncherError(f"Feedsite is already running on {self.path}, as process {self.owner_pid}.") from None
        self._environment_file.unlink(missing_ok=True)
        # Stop the orphans of a previous owner that was killed. The supervisor is first, or it would restart the rest.
        launch.stop_process_group(self.runtime / "supervisor.pid", signal.SIGTERM)
        for pid_file in self.runtime.glob("*.pid"):
            launch.stop_process_group(pid_file, signal.SIGINT, timeout=5)
        return descriptor

    def save_environment(self) -> None:
        """Save the site's environment variables, so that later commands use the same configuration."""
        variables = {name: value for name, value in os.environ.items() if SHARED_VARIABLE_PATTERN.fullmatch(name)}
        temporary_file = self._environment_file.with_suffix(".new")
        temporary_file.write_text(json.dumps(variables))
        temporary_file.replace(self._environment_file)

    def load_environment(self) -> dict[str, str]:
        """Return the variables that the lock's owner saved. It is empty while the site is stopped."""
        if self.owner_pid and self._environment_file.exists():
            return json.loads(self._environment_file.read_text())
        return {}

    def get_socket_path(self, process_name: str) -> Path:
        return self.sockets / f"{process_name}.sock"

    def get_database_url(self, process_name: str) -> str:
        return f"postgresql://feedsite@/feedsite?host={self.get_socket_path(process_name)}"

    @property
    def database_url(self) -> str:
        return self.get_database_url("postgres")

    @property
    def broker_url(self) -> str:
        return f"redis+socket://{self.get_socket_path('broker')}"

    @property
    def feeds_url(self) -> str:
        return f"unix://{self.get_socket_path('feeds')}"
