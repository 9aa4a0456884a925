"""Home and one large fan-out, on this code and on the previous release, over copies of one database.

Both sites run `feedsite up` with default settings, and are driven through commands and HTTP.
"""

import contextlib
import json
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

from apps.core.pagination import DEFAULT_LIMIT
from benchmarks import http_client
from benchmarks.graph import CELEBRITIES, READERS, Graph, load_graph
from benchmarks.http_client import HOME_PATHS, SAMPLES_PER_ROUND, Credentials
from benchmarks.results import Table, check_result
from feedsite.launcher.services import FeedShard
from tests.support.live_site import LiveSite
from tests.support.polling import wait_until

IDLE_SECONDS = 1


def compare_releases(checkout: Path, graph: Graph, round_count: int) -> Iterator[Table]:
    sample_count = round_count * SAMPLES_PER_ROUND
    table = Table("release", ["Median (range)", "This code", "Previous release", "Ratio"])
    with _start_sites(checkout, graph) as sites:
        credentials = [http_client.create_credentials(site, READERS[300]) for site in sites]
        for format_name, path in HOME_PATHS.items():
            targets = [
                (site.url + path, by_format[format_name]) for site, by_format in zip(sites, credentials, strict=True)
            ]
            current_pages, previous_pages = (_fetch_post_ids(*target) for target in targets)
            check_result(current_pages == previous_pages, f"The releases return different posts at {path}.")
            measurements = [partial(http_client.measure_request_rate, *target) for target in targets]
            rates = _collect_samples(measurements, sample_count)
            table.add_row(f"Home as {format_name}, requests a second", *_summarize_samples(rates, ",.0f"))

        author = http_client.get_usernames(graph.large_authors[:1])
        deliveries = [
            partial(_measure_delivery_seconds, site, graph, *http_client.create_authorization_headers(site, author))
            for site in sites
        ]
        label = f"One post to {graph.large_follower_count:,} followers, seconds from publishing to the last insert"
        table.add_row(label, *_summarize_samples(_collect_samples(deliveries, sample_count), ".2f"))
    yield table


@contextlib.contextmanager
def _start_sites(checkout: Path, graph: Graph) -> Iterator[list[LiveSite]]:
    """Yields this code's site, then the previous release's. The former migrates a copy of the latter's database."""
    with tempfile.TemporaryDirectory(prefix="feedsite-release-") as directory:
        current_path, previous_path = Path(directory, "current"), Path(directory, "previous")
        with LiveSite(previous_path, "--no-workers", checkout=checkout) as site:
            # `up` has created the administrator with an id that the graph uses.
            site.execute_sql("DELETE FROM accounts_account")
            load_graph(graph, site.data_directory.database_url)
        shutil.copytree(previous_path, current_path, ignore=shutil.ignore_patterns("runtime", "logs"))
        with (
            LiveSite(current_path, DJANGO_SETTINGS_MODULE="feedsite.settings") as current_site,
            LiveSite(previous_path, checkout=checkout) as previous_site,
        ):
            sites = [current_site, previous_site]
            with ThreadPoolExecutor() as pool:
                list(pool.map(_warm_site, sites))
            yield sites


def _warm_site(site: LiveSite) -> None:
    """Waits for the classifier, caches every feed, and runs the Postgres maintenance that could skew a measurement."""
    count_celebrities = "SELECT count(*) FROM accounts_account WHERE fanout_mode = 'pull'"
    wait_until(lambda: site.execute_sql(count_celebrities) == [(len(CELEBRITIES),)], interval_seconds=0.5)
    started_at = time.monotonic()
    site.run_command("warm_feeds", "--all")
    print(f"Warmed the feeds in {time.monotonic() - started_at:.0f} s.", flush=True)
    site.execute_sql("VACUUM ANALYZE accounts_account")
    site.execute_sql("CHECKPOINT")


def _fetch_post_ids(url: str, credentials: Credentials) -> list[list[str]]:
    """The first page of each reader."""
    pages = []
    for value in credentials.values:
        with http_client.create_session() as session:
            response = session.get(url, headers={credentials.header: value})
        response.raise_for_status()
        if "json" in response.headers["Content-Type"]:
            pages.append([post["id"] for post in response.json()])
        else:
            pages.append([post_id for post_id, _ in http_client.parse_articles(response.text)])
    check_result(all(len(page) == DEFAULT_LIMIT for page in pages), f"A page of {url} is not full.")
    return pages


def _collect_samples(measurements: Sequence[Callable[[], float]], sample_count: int) -> list[list[float]]:
    """Alternates the measurements, reversing their order in each round. A first, warm-up round is discarded."""
    samples: list[list[float]] = [[] for _ in measurements]
    order = list(enumerate(measurements))
    for _ in range(1 + sample_count):
        for index, measure_value in order:
            samples[index].append(measure_value())
        order.reverse()
    return [values[1:] for values in samples]


def _summarize_samples(samples: list[list[float]], number_format: str) -> list[str]:
    cells = [
        f"{median(values):{number_format}} ({min(values):{number_format}} to {max(values):{number_format}})"
        for values in samples
    ]
    current_median, previous_median = map(median, samples)
    return [*cells, f"{current_median / previous_median:.0%}"]


def _measure_delivery_seconds(site: LiveSite, graph: Graph, authorization: str) -> float:
    """From the time in the post's id to its last insert, as logged by the worker."""
    time.sleep(IDLE_SECONDS)
    with FeedShard(site.data_directory).create_client() as redis, http_client.create_session() as session:
        redis.config_resetstat()
        url = f"{site.url}/api/v1/statuses"
        response = session.post(url, {"status": "Benchmark post"}, headers={"Authorization": authorization})
        response.raise_for_status()
        record = wait_until(partial(_find_fan_out_record, site, int(response.json()["id"])), interval_seconds=0.25)
        insert_count = redis.info("commandstats")["cmdstat_append"]["calls"]
    # The post also goes to its author's feed.
    expected_count = graph.large_follower_count + 1
    check_result(insert_count == expected_count, f"The fan-out made {insert_count} inserts, not {expected_count}.")
    return record["lag"]


def _find_fan_out_record(site: LiveSite, post_id: int) -> dict[str, float]:
    """The log record of the post's finished fan-out, or an empty dict."""
    for log_file in site.data_directory.logs.glob("feeds-*.log"):
        for line in log_file.read_text().splitlines():
            if "fan-out finished" in line and str(post_id) in line:
                return json.loads(line)
    return {}
