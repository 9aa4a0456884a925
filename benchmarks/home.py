"""The first page of home over HTTP, signed in, as HTML and as JSON."""

import re
import time
from collections.abc import Iterator
from statistics import median

import requests
from django.conf import settings
from django.utils.html import strip_tags

from apps.core.pagination import DEFAULT_LIMIT, Window
from apps.feeds import sql_source
from benchmarks import charts, http_client
from benchmarks.baselines import store as baseline_store
from benchmarks.graph import READERS
from benchmarks.harness import Harness, wait_until_idle
from benchmarks.http_client import HOME_PATHS, SAMPLES_PER_ROUND, Credentials
from benchmarks.results import Table, check_result

# Each baseline's URL segment.
BASELINES = {"Sorted-set baseline": "sorted-set", "Plain ORM pull": "orm", "Tuned LATERAL pull": "lateral"}


def run_scenario(harness: Harness) -> Iterator[Table]:
    site = harness.site
    credentials = {count: http_client.create_credentials(site, reader_ids) for count, reader_ids in READERS.items()}
    for reader_id in READERS[300]:
        post_ids = sql_source.get_candidate_ids(reader_id, Window(limit=settings.FEED_CAP))
        baseline_store.client.zadd(baseline_store.get_key(reader_id), baseline_store.get_scores(post_ids))

    rates = {name: _compare_rates(harness, name, credentials[300][name]) for name in HOME_PATHS}
    table = Table("home", ["Requests a second", "HTML", "Feedsite’s speedup", "JSON", "Feedsite’s speedup"])
    for name in ("Feedsite", *BASELINES):
        cells = []
        for format_rates in rates.values():
            speedup = f"{format_rates['Feedsite'] / format_rates[name]:.1f}x" if name in BASELINES else ""
            cells += [f"{format_rates[name]:,.0f}", speedup]
        table.add_row(name, *cells)
    table.chart = charts.draw_bar_chart("Home, in requests a second", rates)
    yield table

    table = Table("follows", ["Median latency", *(f"{count:,} follows" for count in READERS), "5,000 to 50"])
    for format_name, path in HOME_PATHS.items():
        groups = [by_format[format_name] for by_format in credentials.values()]
        latencies = _measure_latencies(site.url + path, groups, harness.scale_count(10))
        cells = [f"{1000 * seconds:.2f} ms" for seconds in latencies]
        table.add_row(format_name, *cells, f"{latencies[-1] / latencies[0]:.2f}x")
    yield table


def _compare_rates(harness: Harness, format_name: str, credentials: Credentials) -> dict[str, float]:
    paths = {name: f"/baseline/{segment}/{format_name.lower()}" for name, segment in BASELINES.items()}
    urls = {name: harness.site.url + path for name, path in {"Feedsite": HOME_PATHS[format_name], **paths}.items()}
    _check_same_content(list(urls.values()), credentials)
    wait_until_idle()
    samples = [
        {name: http_client.measure_request_rate(url, credentials) for name, url in urls.items()}
        for _ in range(harness.round_count * SAMPLES_PER_ROUND)
    ]
    return {name: median(sample[name] for sample in samples) for name in urls}


def _check_same_content(urls: list[str], credentials: Credentials) -> None:
    for value in credentials.values:
        expected, *baseline_pages = (_fetch_items(url, {credentials.header: value}) for url in urls)
        check_result(len(expected) == DEFAULT_LIMIT, f"A page of {urls[0]} is not full.")
        for url, actual in zip(urls[1:], baseline_pages, strict=True):
            differences = [pair for pair in zip(expected, actual, strict=False) if pair[0] != pair[1]]
            check_result(actual == expected, f"{url} differs from {urls[0]}: {differences[:1]}")


def _fetch_items(url: str, headers: dict[str, str]) -> list[object]:
    """The JSON, or each item's id and text. The text excludes the post's age, which may change between requests."""
    with http_client.create_session() as session:
        response = session.get(url, headers=headers)
    response.raise_for_status()
    if "json" in response.headers["Content-Type"]:
        return response.json()
    return [
        (post_id, strip_tags(re.sub(r'<a class="permalink".*?</a>', "", html)).split())
        for post_id, html in http_client.parse_articles(response.text)
    ]


def _measure_latencies(url: str, groups: list[Credentials], pass_count: int) -> list[float]:
    """Each group's median, with sequential requests. An additional first pass builds the feeds, and is discarded."""
    reader_count = min(len(group.values) for group in groups)
    samples: list[list[float]] = [[] for _ in groups]
    with http_client.create_session() as session:
        for index in range(reader_count * (1 + pass_count)):
            for group, group_samples in zip(groups, samples, strict=True):
                request = requests.Request("GET", url, {group.header: group.values[index % reader_count]}).prepare()
                started_at = time.perf_counter()
                session.send(request).raise_for_status()
                group_samples.append(time.perf_counter() - started_at)
    return [median(group_samples[reader_count:]) for group_samples in samples]
