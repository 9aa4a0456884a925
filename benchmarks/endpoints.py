"""The latency of pages, API endpoints and the admin over HTTP, at a typical data size and at ten times that or more."""

import random
import time
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import requests

from apps.accounts.models import Account
from apps.feeds.cache import shards, store
from apps.posts import actions, snowflake_ids
from benchmarks import http_client
from benchmarks.graph import CELEBRITIES, FULL_GRAPH, READERS
from benchmarks.harness import POST_TEXT, Harness, wait_until_idle
from benchmarks.results import Table, check_result, get_percentile

WARM_UP_COUNT, SAMPLE_COUNT = 10, 40
HTMX_HEADERS = {"HX-Request": "true", "X-CSRFToken": http_client.CSRF_SECRET}
REQUEST_GROUPS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())


class DataSize(NamedTuple):
    reader_id: int
    author_id: int
    reaction_count: int  # The number of replies, of likes and of reposts on one of the reader's posts.
    cursor_age_days: int
    search_word: str
    username_prefix: str


DATA_SIZES = {
    "Typical": DataSize(READERS[300][-1], FULL_GRAPH.small_authors[0], 500, 2, "word1000", "u1234"),
    "Large": DataSize(READERS[5000][-1], CELEBRITIES[0], 5000, 25, "word1", "u1"),
}


def run_scenario(harness: Harness) -> Iterator[Table]:
    clients = [EndpointClient(harness, size) for size in DATA_SIZES.values()]
    wait_until_idle()
    table = Table("endpoints", ["Slowest request of each group at p95", "Requests", *DATA_SIZES])
    for group, specs in REQUEST_GROUPS.items():
        latencies = (f"{client.measure_max_p95(specs) * 1000:.1f} ms" for client in clients)
        table.add_row(group, str(len(specs)), *latencies)
    yield table


class EndpointClient:
    """Sends the requests that endpoints.toml specifies, with the data of one `DataSize`."""

    def __init__(self, harness: Harness, size: DataSize) -> None:
        self.harness, self.reader_id = harness, size.reader_id
        usernames = [*http_client.get_usernames([size.reader_id, size.author_id]), "admin"]
        cookies = http_client.create_cookie_headers(harness.site, usernames)
        authorizations = http_client.create_authorization_headers(harness.site, usernames)
        self.headers_by_role = {
            role: {"Cookie": cookie, "Authorization": authorization}
            for role, cookie, authorization in zip(["reader", "author", "staff"], cookies, authorizations, strict=True)
        } | {"anonymous": {}}
        replier_ids = harness.graph.population[-harness.scale_count(size.reaction_count) :]
        post_id, reply_id = _create_thread(size.reader_id, replier_ids)
        self.placeholders = {
            "reader": usernames[0],
            "reader_id": size.reader_id,
            "author": usernames[1],
            "author_id": size.author_id,
            "post_id": post_id,
            "reply_id": reply_id,
            "replier_id": replier_ids[-1],
            "word": size.search_word,
            "prefix": size.username_prefix,
            "old_id": snowflake_ids.get_min_id_for_age(size.cursor_age_days * 86_400),
        }

    def measure_max_p95(self, specs: list[str]) -> float:
        """Cycles through `specs` in order, because each write depends on the state that the previous one left."""
        warm_up_count, sample_count = map(self.harness.scale_count, (WARM_UP_COUNT, SAMPLE_COUNT))
        samples = defaultdict(list)
        with http_client.create_session() as session:
            for _ in range(warm_up_count + sample_count):
                for spec in specs:
                    samples[spec].append(self._measure_request(session, spec))
        latencies = {spec: get_percentile(values[warm_up_count:], 0.95) for spec, values in samples.items()}
        for spec, seconds in latencies.items():
            print(f"    {seconds * 1000:7.1f} ms  {spec.format_map(self.placeholders)}", flush=True)
        return max(latencies.values())

    def _measure_request(self, session: requests.Session, spec: str) -> float:
        *modifiers, path = spec.format_map(self.placeholders).split()
        role = next((modifier for modifier in modifiers if modifier in self.headers_by_role), "reader")
        method = next((modifier for modifier in modifiers if modifier.isupper()), "GET")
        if "cold" in modifiers:
            store.delete_cached_ids(shards.get_ring().get_shard(self.reader_id), store.CacheKind.FEED, self.reader_id)
        form = dict(parse_qsl(urlsplit(path).query)) if "htmx" in modifiers else {}
        headers = self.headers_by_role[role] | (HTMX_HEADERS if "htmx" in modifiers else {})
        request = requests.Request(method, self.harness.site.url + path, headers, data=form).prepare()
        started_at = time.perf_counter()
        response = session.send(request, allow_redirects=False)
        seconds = time.perf_counter() - started_at
        check_result(response.status_code in (200, 201), f"{spec} returned the status {response.status_code}.")
        return seconds


def _create_thread(author_id: int, replier_ids: range) -> tuple[int, int]:
    """Returns the ids of the root post and of the last reply. A third of the replies have a random parent."""
    generator = random.Random(1)
    post_ids = [actions.publish_post(Account.objects.get(pk=author_id), POST_TEXT).pk]
    for replier in Account.objects.filter(id__in=replier_ids).order_by("id"):
        parent_id = generator.choice(post_ids) if generator.random() < 1 / 3 else post_ids[0]
        post_ids.append(actions.publish_post(replier, POST_TEXT, in_reply_to_id=parent_id).pk)
        actions.like_post(replier, post_ids[0])
        actions.create_repost(replier, post_ids[0])
    return post_ids[0], post_ids[-1]
