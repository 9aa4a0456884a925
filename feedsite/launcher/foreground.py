"""The script that replaces `feedsite up` once the site is running. It forwards stop signals to the supervisor."""

import os
import signal
import sys
from typing import NoReturn

STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}


def exec_foreground_script(supervisor_pid: int, lock_descriptor: int) -> NoReturn:
    """Replace this process to free Django's memory. Signals are blocked, so one that arrives meanwhile is not lost."""
    sys.stdout.flush()
    os.set_inheritable(lock_descriptor, True)
    signal.pthread_sigmask(signal.SIG_BLOCK, {*STOP_SIGNALS, signal.SIGCHLD})
    os.execv(sys.executable, [sys.executable, "-IS", __file__, str(supervisor_pid)])


def wait_for_supervisor(supervisor_pid: int) -> None:
    while not os.waitpid(supervisor_pid, os.WNOHANG)[0]:
        if signal.sigwait({*STOP_SIGNALS, signal.SIGCHLD}) in STOP_SIGNALS:
            os.kill(supervisor_pid, signal.SIGTERM)
            os.waitpid(supervisor_pid, 0)
            return
    sys.exit("The supervisor exited unexpectedly. See logs/supervisor.log in the data directory.")


if __name__ == "__main__":
    wait_for_supervisor(int(sys.argv[1]))
