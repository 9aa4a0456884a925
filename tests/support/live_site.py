"""A real `feedsite up`, for tests that need its web server and workers."""

import os
import re
import signal
import subprocess
import tempfile

import psycopg
import pytest
import requests

from feedsite.launcher.data_directory import DataDirectory
from feedsite.launcher.process import Process, find_free_port
from feedsite.launcher.role_process import FEEDSITE_COMMAND, get_command_environment


class LiveSite(Process):
    """Its database is separate from the one that the `db` fixture and the factories use."""

    stop_timeout_seconds = 90

    def __init__(self, path, *arguments, checkout=None, **environment):
        """`checkout` is the path of another version of the code, with its own .venv, to run instead of this one."""
        data_directory = DataDirectory(path)
        self.port = find_free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._base_command = FEEDSITE_COMMAND
        self._base_environment = get_command_environment(data_directory)
        if checkout:
            self._base_command = [str(checkout / ".venv/bin/python"), *FEEDSITE_COMMAND[1:]]
            self._base_environment |= {"PYTHONPATH": str(checkout), "DJANGO_SETTINGS_MODULE": "feedsite.settings"}
        command = [*self._base_command, "up", f"--port={self.port}", *arguments]
        super().__init__(data_directory, "up", command, self._base_environment | environment)
        # `up` terminates the process in each *.pid file when it starts, so this file has another suffix.
        self.pid_file = data_directory.runtime / "up.test"

    def prepare(self):
        super().prepare()
        self.log_file.write_text("")

    def is_ready(self):
        return "Press Ctrl-C" in self.output

    @property
    def output(self):
        return self.log_file.read_text()

    @property
    def admin_password(self):
        return self.data_directory.get_key("admin")

    @property
    def flower_url(self):
        return re.search(r"Flower +(\S+)", self.output)[1]

    def run_command(self, *arguments, check=True, input="", **environment):
        """Runs a `feedsite` command that inherits no FEEDSITE_* variable except the data directory."""
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("FEEDSITE_")}
        result = subprocess.run(
            [*self._base_command, *map(str, arguments)],
            env=inherited | self._base_environment | environment,
            input=input,
            capture_output=True,
            text=True,
        )
        assert not (check and result.returncode), result.stdout + result.stderr
        return result

    def run_python(self, code):
        """Runs `code` in the site's Django shell, which imports the models, and returns its output."""
        return self.run_command("shell", "--verbosity=0", "--command", code).stdout.strip()

    def execute_sql(self, statement, parameters=None):
        with psycopg.connect(self.data_directory.database_url, autocommit=True) as connection:
            cursor = connection.execute(statement, parameters)
            return cursor.fetchall() if cursor.description else None

    def get_process(self, name):
        """One of the supervised processes, to freeze or kill."""
        return Process(self.data_directory, name)

    def send_sigint(self):
        """Sends SIGINT and returns the exit status."""
        self._child.send_signal(signal.SIGINT)
        return self._child.wait()


class LiveApiClient:
    """Calls the API of a live site as the account that owns `token`."""

    def __init__(self, url, token, headers=None):
        self.url = f"{url}/api/v1"
        self.headers = {"Authorization": f"Bearer {token}", **(headers or {})}

    def publish_post(self, text):
        response = requests.post(f"{self.url}/statuses", {"status": text}, headers=self.headers)
        assert response.status_code == 201, response.text
        return response

    def get_home_ids(self):
        response = requests.get(f"{self.url}/timelines/home", headers=self.headers)
        assert response.status_code == 200, response.text
        return [post["id"] for post in response.json()]


@pytest.fixture(scope="session")
def live_site():
    """Shared by all tests, so each must create its own accounts and leave the processes running."""
    site = LiveSite(tempfile.mkdtemp(prefix="feedsite-live-"))
    try:
        with site:
            yield site
    finally:
        site.data_directory.remove()
