"""Runs processes under supervisor, which restarts any that exits and rotates their logs."""

import configparser
import shlex
import sys
import time
import xmlrpc.client
from collections.abc import Sequence
from typing import Any

from supervisor.xmlrpc import SupervisorTransport

from feedsite.launcher.data_directory import DataDirectory
from feedsite.launcher.process import Process


class Supervisor(Process):
    stop_timeout_seconds = 90

    def __init__(self, data_directory: DataDirectory, *, services: Sequence[Process], roles: Sequence[Process]) -> None:
        command = [sys.executable, "-Pm", "supervisor.supervisord", "--configuration=runtime/supervisor.conf"]
        super().__init__(data_directory, "supervisor", command)
        # The configuration uses relative paths, because its syntax cannot quote a path.
        self.working_directory = data_directory.path
        # Groups stop in reverse order, so the data services stop after their clients.
        self.groups = {"services": services, "site": roles}

    def prepare(self) -> None:
        super().prepare()
        config = configparser.RawConfigParser()
        config["supervisord"] = {
            "nodaemon": "true",
            "logfile": "/dev/null",
            "logfile_maxbytes": "0",
            "pidfile": "runtime/supervisord.own-pid",
        }
        config["unix_http_server"] = {"file": str(self.data_directory.get_socket_path(self.name))}
        config["supervisorctl"] = {"serverurl": f"unix://{self.data_directory.get_socket_path(self.name)}"}
        config["rpcinterface:supervisor"] = {
            "supervisor.rpcinterface_factory": "supervisor.rpcinterface:make_main_rpcinterface"
        }
        for priority, (group, processes) in enumerate(self.groups.items()):
            if processes:
                names = ",".join(process.name for process in processes)
                config[f"group:{group}"] = {"programs": names, "priority": str(priority)}
            for process in processes:
                config[f"program:{process.name}"] = self._build_program_section(process)
        with (self.data_directory.runtime / "supervisor.conf").open("w") as file:
            config.write(file)

    def _build_program_section(self, process: Process) -> dict[str, str]:
        process.prepare()
        exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in process.environment.items())
        (self.data_directory.runtime / f"{process.name}.sh").write_text(
            f"{exports}exec {shlex.join(process.launch_command)}\n"
        )
        return {
            "command": f"/bin/sh runtime/{process.name}.sh",
            "autostart": "false",
            "autorestart": "true",
            "startretries": "1000000",
            "stopsignal": process.stop_signal.name,
            "stopwaitsecs": str(process.stop_timeout_seconds),
            "killasgroup": "true",
            "redirect_stderr": "true",
            "stdout_logfile": f"logs/{process.name}.log",
            "stdout_logfile_maxbytes": "20MB",
            "stdout_logfile_backups": "3",
        }

    def is_ready(self) -> bool:
        try:
            self._call_rpc("getState")
        except OSError:
            return False
        return True

    def start_processes(self, processes: Sequence[Process]) -> None:
        """Start `processes` concurrently and wait until all are ready. Raises LauncherError if one exits first."""
        for process in processes:
            self._call_rpc("startProcess", self._get_qualified_name(process), False)
        initial_pids = [self._get_supervised_pid(process) for process in processes]
        for process, initial_pid in zip(processes, initial_pids, strict=True):
            while not process.is_ready():
                if not initial_pid or self._get_supervised_pid(process) != initial_pid:
                    raise process.build_start_error()
                time.sleep(0.05)

    def _get_supervised_pid(self, process: Process) -> int:
        return self._call_rpc("getProcessInfo", self._get_qualified_name(process))["pid"]

    def _get_qualified_name(self, process: Process) -> str:
        return next(f"{group}:{process.name}" for group, processes in self.groups.items() if process in processes)

    def _call_rpc(self, method: str, *arguments: object) -> Any:
        transport = SupervisorTransport(serverurl=f"unix://{self.data_directory.get_socket_path(self.name)}")
        with xmlrpc.client.ServerProxy("http://localhost", transport) as server:
            return getattr(server.supervisor, method)(*arguments)
