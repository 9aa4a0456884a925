"""Measures the site and its baselines, checks the results and prints tables. See docs/performance.md."""

import argparse
import importlib
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tests.support import environment

if TYPE_CHECKING:
    from benchmarks.results import Table

# `home` precedes the scenarios that add posts with no readers, which the plain ORM pull would have to scan past.
SCENARIOS = ["idle", "home", "fan_out", "lag", "notifications", "endpoints", "bulk_operations", "contention"]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=["release", *SCENARIOS], help="the scenarios to run")
    parser.add_argument("--real-graph", metavar="FILE", help="`follower followee` pairs, for one more fan-out row")
    parser.add_argument(
        "--previous-release", metavar="DIRECTORY", type=Path, help="a checkout with its own .venv, for `release`"
    )
    parser.add_argument("--rounds", type=int, default=3, help="the number of runs of each side; reports the median")
    parser.add_argument("--keep", metavar="DIRECTORY", help="keep the generated graph here, for more runs that day")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--publish", action="store_true", help="write the tables and charts into docs/performance.md")
    mode.add_argument("--smoke", action="store_true", help="check that the scenarios work, at 2%% of their size")
    options = parser.parse_args()
    options.only = options.only or (["release", *SCENARIOS] if options.previous_release else SCENARIOS)
    if "release" in options.only and not (options.previous_release and (options.previous_release / ".venv").is_dir()):
        parser.error("`release` needs --previous-release with a checkout that has a .venv")
    return options


def run_scenario(name: str, create_tables: Callable[[], Iterator[Table]], *, publish: bool) -> bool:
    """Returns whether the scenario succeeded. A failure does not prevent later scenarios from running."""
    print(name, flush=True)
    try:
        for table in create_tables():
            print(f"\n{table}\n", flush=True)
            if publish:
                table.publish()
    except Exception:
        traceback.print_exc()
        return False
    return True


def main() -> None:
    options = parse_options()
    results = {}
    with environment.use_data_directory(options.keep) as data_directory:
        if options.smoke:
            # The thresholds scale with the graph, so that it has the same celebrities.
            os.environ.update(FEEDSITE_PULL_AT="2000", FEEDSITE_PUSH_BELOW="1800")
        environment.set_up_django(DJANGO_SETTINGS_MODULE="benchmarks.settings")
        from benchmarks import graph, release
        from benchmarks.harness import start_harness

        if "release" in options.only:
            shape = graph.SMOKE_GRAPH if options.smoke else graph.RELEASE_GRAPH
            compare = partial(release.compare_releases, options.previous_release.resolve(), shape, options.rounds)
            results["release"] = run_scenario("release", compare, publish=options.publish)
        if names := [name for name in SCENARIOS if name in options.only]:
            shape = graph.SMOKE_GRAPH if options.smoke else graph.FULL_GRAPH
            with start_harness(data_directory, shape, options.real_graph, options.rounds) as harness:
                for name in names:
                    scenario = partial(importlib.import_module(f"benchmarks.{name}").run_scenario, harness)
                    results[name] = run_scenario(name, scenario, publish=options.publish)
    if failed_names := [name for name, has_succeeded in results.items() if not has_succeeded]:
        sys.exit(f"These scenarios failed: {', '.join(failed_names)}.")


if __name__ == "__main__":
    main()
