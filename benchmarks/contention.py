"""Many accounts follow one account, or like one post, concurrently."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from apps.accounts.models import Follow
from apps.posts import actions
from apps.posts.models import Like
from benchmarks import http_client
from benchmarks.harness import POST_TEXT, Harness, create_account, wait_until_idle
from benchmarks.results import Table, check_result

CLIENT_COUNT, REQUEST_COUNT = 8, 2000


def run_scenario(harness: Harness) -> Iterator[Table]:
    """If requests contended for a row lock, one target would be slower than many."""
    request_count, api_url = harness.scale_count(REQUEST_COUNT), f"{harness.site.url}/api/v1"
    usernames = http_client.get_usernames(harness.graph.population[-request_count:])
    authorizations = http_client.create_authorization_headers(harness.site, usernames)
    results: dict[str, list[str]] = {"Follows": [], "Likes": []}
    for target_count in (1, 100):
        authors = [create_account() for _ in range(target_count)]
        posts = [actions.publish_post(author, POST_TEXT) for author in authors]
        follow_urls = [f"{api_url}/accounts/{author.pk}/follow" for author in authors]
        like_urls = [f"{api_url}/statuses/{post.pk}/favourite" for post in posts]
        results["Follows"].append(_measure_requests(authorizations, follow_urls))
        results["Likes"].append(_measure_requests(authorizations, like_urls))
        counts = Follow.objects.filter(followee__in=authors).count(), Like.objects.filter(post__in=posts).count()
        check_result(counts == (request_count,) * 2, f"The follow and like counts are {counts}, not {request_count}.")
    table = Table("contention", [f"{request_count:,} requests from {CLIENT_COUNT} clients", "1 target", "100 targets"])
    for name, cells in results.items():
        table.add_row(name, *cells)
    yield table


def _measure_requests(authorizations: list[str], urls: list[str]) -> str:
    def send_requests(client_index: int) -> None:
        with http_client.create_session() as session:
            for index in range(client_index, len(authorizations), CLIENT_COUNT):
                headers = {"Authorization": authorizations[index]}
                session.post(urls[index % len(urls)], headers=headers).raise_for_status()

    wait_until_idle()
    started_at, max_waiter_count = time.monotonic(), 0
    with ThreadPoolExecutor(CLIENT_COUNT) as pool, connection.cursor() as cursor:
        futures = [pool.submit(send_requests, client_index) for client_index in range(CLIENT_COUNT)]
        while not all(future.done() for future in futures):
            cursor.execute("SELECT count(*) FROM pg_locks WHERE NOT granted")
            max_waiter_count = max(max_waiter_count, cursor.fetchone()[0])
            time.sleep(0.02)
        for future in futures:
            future.result()
    rate = len(authorizations) / (time.monotonic() - started_at)
    return f"{rate:,.0f} a second, at most {max_waiter_count} waiting on a lock"
