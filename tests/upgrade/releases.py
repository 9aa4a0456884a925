"""Installs a released version from the git history, and runs it."""

import contextlib
import io
import os
import signal
import subprocess
import sys
import tarfile
import venv
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from filelock import FileLock

from feedsite.launcher import binaries
from feedsite.launcher.process import find_free_port
from tests.support.polling import wait_until

REPOSITORY = Path(__file__).resolve().parents[2]
# A start may include installing Postgres, upgrading the cluster and every migration.
START_TIMEOUT_SECONDS = 600


@dataclass(frozen=True)
class Release:
    version: str
    commit: str
    postgres_version: int  # The oldest major version that the release supports.

    @property
    def seed_script(self):
        return Path(__file__).parent / "seeds" / f"{self.version}.py"

    def install(self):
        """Return the directory that holds the release's `source` and `venv`. It is cached between runs."""
        directory = platformdirs.user_cache_path("feedsite-releases") / f"{self.commit}-{sys.implementation.cache_tag}"
        directory.mkdir(parents=True, exist_ok=True)
        with FileLock(directory / "install.lock"):
            if not (directory / "installed").exists():
                archive = subprocess.check_output(["git", "-C", REPOSITORY, "archive", self.commit])
                with tarfile.open(fileobj=io.BytesIO(archive)) as source:
                    source.extractall(directory / "source")
                venv.create(directory / "venv", clear=True, with_pip=True, symlinks=True)
                pip_install = [directory / "venv/bin/pip", "install", "--quiet", "--no-deps", "--no-compile"]
                subprocess.run([*pip_install, "--requirement", directory / "source/requirements/base.txt"], check=True)
                (directory / "installed").touch()
        return directory


# To test upgrades from another release, add it here and write its script in seeds/.
RELEASES = [Release("0.1.0", "c63b96a893aad8c9ea0bbc81ddb309dcca469f57", postgres_version=14)]


class ReleasedSite:
    """The release's `feedsite` command on one data directory. No current code touches that directory."""

    def __init__(self, release, data_directory):
        installation = release.install()
        postgres_programs = binaries.find_postgres_directory(release.postgres_version)
        self.port = find_free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log_file = data_directory.with_suffix(".log")
        self.command = [installation / "venv/bin/python", "-Pm", "feedsite"]
        self.environment = os.environ | {
            "FEEDSITE_DATA_DIR": str(data_directory),
            "PYTHONPATH": str(installation / "source"),
            "PATH": f"{postgres_programs}{os.pathsep}{os.environ['PATH']}",
        }

    def run_command(self, *arguments):
        result = subprocess.run([*self.command, *arguments], env=self.environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def _is_ready(self):
        return "Press Ctrl-C" in self.log_file.read_text()

    @contextlib.contextmanager
    def serve_without_workers(self):
        command = [*self.command, "up", "--no-workers", f"--port={self.port}"]
        with (
            self.log_file.open("w") as log,
            subprocess.Popen(command, env=self.environment, stdout=log, stderr=log) as process,
        ):
            try:
                wait_until(lambda: process.poll() is not None or self._is_ready(), START_TIMEOUT_SECONDS)
                assert process.poll() is None, self.log_file.read_text()
                yield
            finally:
                process.send_signal(signal.SIGINT)
