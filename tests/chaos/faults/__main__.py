"""Injects faults into a running site under constant traffic, and checks that no post is lost or misdelivered."""

import argparse
import contextlib
import os
import sys

from tests.chaos.faults import network
from tests.chaos.faults.cluster import HOST_NAMES, Cluster
from tests.support import environment

# Small enough that a chain can be interrupted, and large enough that the traffic's tasks do not saturate two workers.
FANOUT_PAGE_SIZE = 50

parser = argparse.ArgumentParser("python -m tests.chaos.faults", description=__doc__)
parser.add_argument("--faults", type=int, default=100, help="the number of faults, besides those that occur once a run")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--only", default="", help="inject only faults whose names contain this")
parser.add_argument("--hosts", action="store_true", help="use network namespaces as hosts; needs Linux and root")
parser.add_argument("--keep", metavar="DIRECTORY", help="keep the data and logs in this new directory")
parser.add_argument("--in-namespace", action="store_true", help=argparse.SUPPRESS)
options = parser.parse_args()

if options.hosts and not options.in_namespace:
    command = [sys.executable, "-m", "tests.chaos.faults", "--in-namespace", *sys.argv[1:]]
    os.execvp("unshare", ["unshare", "--net", *command])

with (
    network.create_hosts(HOST_NAMES) if options.hosts else contextlib.nullcontext({}) as hosts,
    environment.use_data_directory(options.keep) as data_directory,
    Cluster(data_directory, hosts) as cluster,
):
    cluster.start_data_services()
    environment.set_up_django(
        **cluster.environment,
        DJANGO_SETTINGS_MODULE="tests.chaos.faults.settings",
        FEEDSITE_FANOUT_PAGE_SIZE=str(FANOUT_PAGE_SIZE),
    )
    from tests.chaos.faults.runner import run_faults

    has_passed = run_faults(cluster, fault_count=options.faults, seed=options.seed, name_filter=options.only)
sys.exit(not has_passed)
