"""The hosts that the cluster's processes run on: the loopback interface, or one network namespace each."""

import contextlib
import os
import subprocess
from collections.abc import Iterator
from typing import NamedTuple

SUBNET = "10.77.0"
BRIDGE_ADDRESS = f"{SUBNET}.1"


class Host(NamedTuple):
    address: str = "127.0.0.1"
    namespace: str = ""
    interface: str = ""  # The bridge's end of the host's veth pair.

    @property
    def command_prefix(self) -> list[str]:
        return ["ip", "netns", "exec", self.namespace] if self.namespace else []

    @contextlib.contextmanager
    def drop_packets(self) -> Iterator[None]:
        """Drops packets in both directions. Neither side receives an error."""
        _run_ip(f"link set {self.interface} nomaster")
        try:
            yield
        finally:
            _run_ip(f"link set {self.interface} master br0")


@contextlib.contextmanager
def create_hosts(names: list[str]) -> Iterator[dict[str, Host]]:
    """Connects one namespace for each name to a bridge. The caller must be in a private namespace, which gets it."""
    with contextlib.ExitStack() as cleanup:
        _run_ip(
            "link set lo up", "link add br0 type bridge", f"addr add {BRIDGE_ADDRESS}/24 dev br0", "link set br0 up"
        )
        hosts = {}
        for number, name in enumerate(names, start=2):
            host = hosts[name] = Host(f"{SUBNET}.{number}", f"feedsite-{os.getpid()}-{name}", f"veth{number}")
            _run_ip(f"netns add {host.namespace}")
            cleanup.callback(_run_ip, f"netns delete {host.namespace}")
            _run_ip(
                f"link add {host.interface} type veth peer name eth0 netns {host.namespace}",
                f"link set {host.interface} master br0 up",
                f"-n {host.namespace} addr add {host.address}/24 dev eth0",
                f"-n {host.namespace} link set eth0 up",
                f"-n {host.namespace} link set lo up",
            )
        yield hosts


def _run_ip(*commands: str) -> None:
    for command in commands:
        subprocess.run(["ip", *command.split()], check=True)
