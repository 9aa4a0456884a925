"""Locks a pid file, then executes a command. It runs as a script, so it imports only the standard library.

The process and its children inherit the lock. The kernel releases it when the last of them exits, so a locked pid file
always means a live process, and a stale pid from a crash or a reboot is never signalled.
"""

import contextlib
import ctypes
import fcntl
import json
import os
import pwd
import signal
import sys
import time
from pathlib import Path

PR_SET_PDEATHSIG = 1
KILL_TIMEOUT_SECONDS = 20
LOCK_ATTEMPTS = 20


def get_owner_pid(pid_file: Path) -> int | None:
    """Return the pid of the process that has locked `pid_file`, or None if it is not locked."""
    try:
        with pid_file.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return int(file.read() or 0) or None
    except FileNotFoundError:
        pass
    return None


def lock_pid_file(pid_file: Path) -> int:
    """Lock `pid_file`, write this process's pid and return the descriptor. Raises BlockingIOError if it is locked."""
    descriptor = os.open(pid_file, os.O_RDWR | os.O_CREAT, 0o600)
    # Retry, because get_owner_pid() holds a shared lock briefly.
    for remaining_attempts in reversed(range(LOCK_ATTEMPTS)):
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            if not remaining_attempts:
                os.close(descriptor)
                raise
            time.sleep(0.01)
    os.ftruncate(descriptor, 0)
    os.write(descriptor, str(os.getpid()).encode())
    return descriptor


def stop_process_group(pid_file: Path, stop_signal: int, timeout: float = KILL_TIMEOUT_SECONDS) -> None:
    """Send `stop_signal` to the process group that has locked `pid_file`, and SIGKILL after `timeout` seconds."""
    for signal_number, signal_timeout in ((stop_signal, timeout), (signal.SIGKILL, KILL_TIMEOUT_SECONDS)):
        if (pid := get_owner_pid(pid_file)) is None:
            return
        with contextlib.suppress(ProcessLookupError):
            os.killpg(pid, signal_number)
            os.killpg(pid, signal.SIGCONT)
        deadline = time.monotonic() + signal_timeout
        while get_owner_pid(pid_file) and time.monotonic() < deadline:
            time.sleep(0.02)


def set_parent_death_signal(stop_signal: int) -> None:
    """Have Linux send `stop_signal` when the parent dies, even by SIGKILL. Elsewhere the next start stops orphans."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, stop_signal)


def exec_command(
    command: list[str],
    pid_file: str,
    stop_signal: int,
    user: str | None,
    inherited_directories: dict[str, str],
    stale_files: list[str],
) -> None:
    """`inherited_directories` maps each file descriptor number to the directory to open on it."""
    if os.getpgrp() != os.getpid():
        os.setsid()
    # A server that was killed can leave orphans that still hold its port or its files.
    stop_process_group(Path(pid_file), stop_signal, timeout=2)
    os.set_inheritable(lock_pid_file(Path(pid_file)), True)
    for file in stale_files:
        Path(file).unlink(missing_ok=True)
    for descriptor, directory in inherited_directories.items():
        os.dup2(os.open(directory, os.O_RDONLY), int(descriptor))
    if user:
        passwd_entry = pwd.getpwnam(user)
        os.chdir("/")
        os.setgroups([])
        os.setgid(passwd_entry.pw_gid)
        os.setuid(passwd_entry.pw_uid)
    # Last, because setuid() clears it.
    set_parent_death_signal(stop_signal)
    os.execvp(command[0], command)


if __name__ == "__main__":
    exec_command(**json.loads(sys.argv[1]))
