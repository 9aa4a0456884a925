"""Publishes, reads and polls through the API at a constant rate, and checks pages against the acknowledged posts."""

import io
import itertools
import random
import threading
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import requests
from django.core.management import call_command

from apps.accounts import fanout_mode
from apps.accounts.models import Account, FanoutMode
from apps.feeds import actions
from apps.transfer.graph_import import loading
from feedsite.launcher.role_process import WebProcess

ACCOUNT_COUNT = 3000
LARGEST_AUTHOR = "large0"
# Their fan-outs have one page.
SMALL_AUTHORS = [f"small{index}" for index in range(10)]
CELEBRITIES = {"celebrity0": 3000, "celebrity1": 2000, "celebrity2": 2000}
FOLLOWER_COUNTS = {
    **{f"large{index}": count for index, count in enumerate([3000, 2000, 1000, *[300] * 7])},
    **dict.fromkeys(SMALL_AUTHORS, 40),
    **CELEBRITIES,
}
AUTHORS = list(FOLLOWER_COUNTS)
READERS = [f"reader{index}" for index in range(24)]
POLLING_READERS = READERS[:4]
PAGE_SIZE = 40
# The status that is recorded if the web server is unreachable.
NO_RESPONSE = 0


class RequestRecord(NamedTuple):
    started_at: float
    duration_seconds: float
    status: int


def warm_all_feeds() -> None:
    sum(actions.warm_feeds(Account.objects.all()))


class Traffic:
    def __init__(self, web_servers: Sequence[WebProcess], seed: int) -> None:
        self.web_servers = web_servers
        self.random = random.Random(seed)
        self.followees: dict[str, set[str]] = defaultdict(set)
        self.tokens: dict[str, str] = {}
        self.acknowledged_posts: list[tuple[int, str]] = []  # Each post's id and author.
        self.requests: list[RequestRecord] = []
        self.polled_ids: dict[str, list[int]] = {reader: [] for reader in POLLING_READERS}
        self.error_counts: Counter[str] = Counter()
        self._stop_event = threading.Event()
        client_actions = [self._publish_random_post, self._check_first_page] * 2 + [self._poll_random_feed]
        self._threads = [
            threading.Thread(target=self._repeat_action, args=[action], daemon=True) for action in client_actions
        ]

    def create_accounts(self) -> None:
        usernames = [f"reader{index}" for index in range(ACCOUNT_COUNT)]
        for author, follower_count in FOLLOWER_COUNTS.items():
            for follower in {*self.random.sample(usernames, follower_count), *self.random.sample(READERS, 6)}:
                self.followees[follower].add(author)
        loading.import_graph((follower, author) for follower, authors in self.followees.items() for author in authors)
        for celebrity in Account.objects.filter(username__in=list(CELEBRITIES)):
            fanout_mode.pin_fanout_mode(celebrity, FanoutMode.PULL)
        warm_all_feeds()
        call_command("token", *AUTHORS, *READERS, stdout=(output := io.StringIO()))
        self.tokens = dict(zip(AUTHORS + READERS, output.getvalue().split(), strict=True))

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stop_event.set()
        for thread in self._threads:
            thread.join()

    def publish_post(self, author: str) -> int:
        form = {"status": "Test post", "visibility": self.random.choice(["public", "private"])}
        post_id = int(self._call_api(author, "POST", "statuses", data=form, idempotency_key=uuid.uuid4().hex)["id"])
        self.acknowledged_posts.append((post_id, author))
        return post_id

    def check_complete_feeds(self) -> int:
        """Pages the feed of each of READERS to its end, and returns the total number of items."""
        item_count = 0
        for reader in READERS:
            post_ids: list[int] = []
            while page := self._fetch_page(reader, **({"max_id": post_ids[-1]} if post_ids else {})):
                post_ids += page
            self._compare_ids(post_ids, self._get_expected_ids(reader), is_complete=True)
            item_count += len(post_ids)
        for reader, post_ids in self.polled_ids.items():
            while self._poll_feed(reader):
                pass
            self._compare_ids(post_ids, self._get_expected_ids(reader), is_complete=True)
        return item_count

    def _repeat_action(self, action: Callable[[], None]) -> None:
        while not self._stop_event.wait(self.random.uniform(0.05, 0.25)):
            try:
                action()
            except Exception as error:
                self.error_counts[f"client failed: {error!r}"] += 1

    def _publish_random_post(self) -> None:
        self.publish_post(self.random.choice(AUTHORS))

    def _check_first_page(self) -> None:
        reader = self.random.choice(READERS)
        acknowledged_ids = self._get_expected_ids(reader)
        page = self._fetch_page(reader)
        oldest_id = page[-1] if len(page) == PAGE_SIZE else 0
        self._compare_ids(page, {post_id for post_id in acknowledged_ids if post_id > oldest_id}, is_complete=False)

    def _poll_random_feed(self) -> None:
        self._poll_feed(self.random.choice(POLLING_READERS))

    def _poll_feed(self, reader: str) -> bool:
        """Returns whether there were new posts."""
        post_ids = self.polled_ids[reader]
        page = self._fetch_page(reader, min_id=post_ids[-1] if post_ids else 0)
        post_ids += reversed(page)
        return bool(page)

    def _get_expected_ids(self, reader: str) -> set[int]:
        return {post_id for post_id, author in list(self.acknowledged_posts) if author in self.followees[reader]}

    def _compare_ids(self, actual_ids: list[int], expected_ids: set[int], *, is_complete: bool) -> None:
        distinct_ids = set(actual_ids)
        self.error_counts["lost"] += len(expected_ids - distinct_ids)
        self.error_counts["duplicated"] += len(actual_ids) - len(distinct_ids)
        if is_complete:
            # Every post has been acknowledged by now, so an unexpected id is a second copy of one.
            self.error_counts["duplicated"] += len(distinct_ids - expected_ids)

    def _fetch_page(self, reader: str, **cursor: int) -> list[int]:
        posts = self._call_api(reader, "GET", "timelines/home", params={"limit": PAGE_SIZE, **cursor})
        followees = self.followees[reader]
        self.error_counts["misdelivered"] += sum(post["account"]["username"] not in followees for post in posts)
        return [int(post["id"]) for post in posts]

    def _call_api(self, username: str, method: str, path: str, idempotency_key: str = "", **options: Any) -> Any:
        """Retries on alternating web servers until one succeeds, like a client behind a load balancer."""
        headers = {
            "Host": "localhost",
            "Authorization": f"Bearer {self.tokens[username]}",
            "Idempotency-Key": idempotency_key,
        }
        servers = itertools.cycle(self.random.sample(self.web_servers, len(self.web_servers)))
        while True:
            server, started_at = next(servers), time.monotonic()
            try:
                with requests.Session() as session:
                    session.trust_env = False
                    url = f"http://{server.host}:{server.port}/api/v1/{path}"
                    response = session.request(method, url, headers=headers, timeout=(1, 10), **options)
            except requests.RequestException:
                response = None
            status = NO_RESPONSE if response is None else response.status_code
            self.requests.append(RequestRecord(started_at, time.monotonic() - started_at, status))
            if response:
                return response.json()
            if status not in (NO_RESPONSE, 503):
                raise RuntimeError(f"{method} {path} returned the status {status}.")
            time.sleep(0.1)
