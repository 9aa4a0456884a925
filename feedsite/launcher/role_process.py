"""Processes that execute `feedsite run ROLE`."""

import http.client
import os
import sys
from collections.abc import Mapping
from pathlib import Path

from feedsite.launcher.data_directory import DataDirectory
from feedsite.launcher.process import Process

FEEDSITE_COMMAND = [sys.executable, "-Pm", "feedsite"]


def get_command_environment(data_directory: DataDirectory) -> dict[str, str]:
    """Return the variables with which FEEDSITE_COMMAND finds this code and `data_directory` from any directory."""
    source_root = str(Path(__file__).resolve().parents[2])
    return {
        "FEEDSITE_DATA_DIR": str(data_directory.path),
        "PYTHONPATH": os.pathsep.join(filter(None, [source_root, os.environ.get("PYTHONPATH")])),
    }


class RoleProcess(Process):
    """A worker, beat or Flower. To run several processes of one role, give each a different `name`."""

    def __init__(
        self, data_directory: DataDirectory, role: str, environment: Mapping[str, str] = {}, *, name: str = ""
    ) -> None:
        name = name or role
        self.ready_file = data_directory.runtime / f"{name}.ready"
        command = [*FEEDSITE_COMMAND, "run", role, f"--name={name}", f"--ready-file={self.ready_file}"]
        super().__init__(data_directory, name, command, get_command_environment(data_directory) | dict(environment))

    def prepare(self) -> None:
        super().prepare()
        self.ready_file.unlink(missing_ok=True)

    def is_ready(self) -> bool:
        return self.ready_file.exists() and super().is_ready()


class WebProcess(Process):
    def __init__(
        self,
        data_directory: DataDirectory,
        port: int,
        environment: Mapping[str, str] = {},
        *,
        name: str = "web",
    ) -> None:
        environment = {**get_command_environment(data_directory), **environment, "FEEDSITE_PORT": str(port)}
        super().__init__(data_directory, name, [*FEEDSITE_COMMAND, "run", "web"], environment)
        self.host = environment.get("FEEDSITE_BIND") or "127.0.0.1"
        self.port = port

    def is_ready(self) -> bool:
        """Return whether Django responds, with any status code."""
        connection = http.client.HTTPConnection(self.host, self.port, timeout=5)
        try:
            connection.request("GET", "/healthz", headers={"Host": "localhost"})
            connection.getresponse()
        except OSError, http.client.HTTPException:
            return False
        finally:
            connection.close()
        return True
