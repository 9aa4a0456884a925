"""Imports, exports, deletion and commands, each at one size and at ten times that size."""

import contextlib
import os
import secrets
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator

import psutil
from django.core.files.base import ContentFile
from django.db.models.functions import Now

from apps.accounts import counters, deletion
from apps.accounts.models import Account, Follow, RelationshipImport
from apps.outbox.models import Job
from apps.posts import snowflake_ids
from apps.posts.models import Post
from apps.transfer.graph_import import loading
from apps.transfer.relationships import imports as relationship_imports
from benchmarks import http_client
from benchmarks.graph import READERS
from benchmarks.harness import (
    POST_TEXT,
    USERNAME_PREFIX,
    Harness,
    create_account,
    wait_until_finished,
    wait_until_idle,
)
from benchmarks.http_client import get_usernames
from benchmarks.results import Table, check_result
from celeryconfig import Task
from feedsite.launcher.role_process import FEEDSITE_COMMAND
from tests.support.live_site import LiveSite

BACKUP_FOLLOW_COUNT = 100_000


def run_scenario(harness: Harness) -> Iterator[Table]:
    operations: list[tuple[str, int, Callable[[Harness, int], str]]] = [
        ("Importing n follows from a CSV file", 500, _measure_relationship_import),
        ("Exporting n posts", 2000, _measure_export),
        ("Deleting an account with n followers", 100_000, _measure_account_deletion),
        ("`import_graph` of n pairs", 100_000, lambda harness, count: _measure_graph_import(harness.site, count)),
        ("`warm_feeds` for n readers of 300 follows", 20, _measure_feed_warming),
        ("`audit_feeds --sample n`", 20, _measure_audit),
        ("`token` for n accounts", 100, _measure_token_creation),
    ]
    table = Table("bulk-operations", ["Operation", "n", "At n", "At 10 × n"])
    table.add_row("`status`", "", _measure_command(harness.site, "status"), "")
    for name, full_count, measure_operation in operations:
        count = harness.scale_count(full_count)
        table.add_row(name, f"{count:,}", measure_operation(harness, count), measure_operation(harness, 10 * count))
    count = harness.scale_count(BACKUP_FOLLOW_COUNT)
    small_results, large_results = _measure_backup_and_restore(count), _measure_backup_and_restore(10 * count)
    for command, result in small_results.items():
        table.add_row(f"`{command}` of a site with n follows", f"{count:,}", result, large_results[command])
    yield table


def _measure_relationship_import(harness: Harness, row_count: int) -> str:
    owner = create_account()
    file = ContentFile("\n".join(get_usernames(harness.graph.population[-row_count:])).encode(), "follows.csv")
    wait_until_idle()
    started_at = time.time()
    relationship_imports.start_import(owner, RelationshipImport.Kind.FOLLOWS, file)
    seconds = wait_until_finished(Job.objects.for_tasks(Task.IMPORT_RELATIONSHIPS)) - started_at
    follow_count = counters.get_account_counts([owner.pk])[owner.pk].following
    check_result(follow_count == row_count, f"The import created {follow_count} follows, not {row_count}.")
    return f"{seconds:.2f} s"


def _measure_export(harness: Harness, post_count: int) -> str:
    owner, first_id = create_account(), snowflake_ids.get_min_id_for_age(365 * 86_400) + secrets.randbelow(1 << 40)
    Post.objects.bulk_create(
        Post(id=first_id + index, author=owner, text=f"{POST_TEXT} {index}") for index in range(post_count)
    )
    [cookie] = http_client.create_cookie_headers(harness.site, [owner.username])
    wait_until_idle()
    started_at = time.monotonic()
    with http_client.create_session() as session:
        url = f"{harness.site.url}/settings/data/archive.zip"
        response = session.get(url, headers={"Cookie": cookie}, allow_redirects=False)
    check_result(response.status_code == 200, f"{url} returned the status {response.status_code}.")
    return f"{time.monotonic() - started_at:.2f} s"


def _measure_account_deletion(harness: Harness, follower_count: int) -> str:
    account = create_account()
    followers = get_usernames(harness.graph.population[:follower_count])
    loading.import_graph((follower, account.username) for follower in followers)
    wait_until_idle()
    started_at = time.time()
    deletion.delete_account(account)
    request_seconds = time.time() - started_at
    total_seconds = wait_until_finished(Job.objects.for_tasks(Task.DELETE_ACCOUNT_RELATIONSHIPS)) - started_at
    check_result(not Follow.objects.filter(followee=account).exists(), "The deleted account still has followers.")
    return f"{request_seconds:.2f} s, then {total_seconds:.2f} s in the background"


def _measure_feed_warming(harness: Harness, reader_count: int) -> str:
    harness.flush_caches()
    Account.objects.filter(id__in=READERS[300][:reader_count]).update(last_active_at=Now())
    return _measure_command(harness.site, "warm_feeds")


def _measure_audit(harness: Harness, reader_count: int) -> str:
    return _measure_command(harness.site, "audit_feeds", f"--sample={reader_count}")


def _measure_token_creation(harness: Harness, account_count: int) -> str:
    return _measure_command(harness.site, "token", *get_usernames(harness.graph.population[:account_count]))


def _measure_graph_import(site: LiveSite, pair_count: int) -> str:
    prefix, account_count = f"{USERNAME_PREFIX}{secrets.token_hex(3)}_", pair_count // 20 + 1
    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines(
            f"{prefix}{index // 20} {prefix}{index * 7919 % account_count}\n" for index in range(pair_count)
        )
        file.flush()
        return _measure_command(site, "import_graph", file.name)


def _measure_backup_and_restore(follow_count: int) -> dict[str, str]:
    """Uses a separate site, because `restore` requires the site to be stopped."""
    with tempfile.TemporaryDirectory() as directory:
        backup_path = f"{directory}/backup.zip"
        with LiveSite(f"{directory}/site", "--no-workers") as site:
            _measure_graph_import(site, follow_count)
            backup_result = _measure_command(site, "backup", backup_path)
        return {"backup": backup_result, "restore": _measure_command(site, "restore", backup_path, "--overwrite")}


def _measure_command(site: LiveSite, *arguments: str) -> str:
    """The command's duration and peak resident memory."""
    started_at, memory_mb = time.monotonic(), 0.0
    with tempfile.TemporaryFile("w+") as output:
        command, environment = [*FEEDSITE_COMMAND, *arguments], os.environ | site.environment
        child = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
        while child.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                memory_mb = max(memory_mb, psutil.Process(child.pid).memory_info().rss / 1e6)
            time.sleep(0.02)
        output.seek(0)
        check_result(child.returncode == 0, f"`{arguments[0]}` exited with {child.returncode}: {output.read()[-2000:]}")
    return f"{time.monotonic() - started_at:.1f} s, {memory_mb:.0f} MB"
