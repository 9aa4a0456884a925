import struct

from apps.accounts.relationships import actions as relationship_actions
from apps.feeds import audit
from apps.feeds.cache.store import CacheKind
from apps.feeds.explain import explain_feed_item
from apps.outbox import counters
from apps.outbox.models import Job
from celeryconfig import Task
from tests.support import outbox
from tests.support.factories import PostFactory
from tests.support.feeds import read_home_ids


def delete_fan_out_jobs():
    Job.objects.all().delete()


def test_audit_accepts_valid_values_and_unfinished_fan_outs(reader, author, celebrity, stranger, drain):
    read_home_ids(reader)
    PostFactory(author=author), PostFactory(author=celebrity)
    drain()
    PostFactory(author=author), PostFactory(author=celebrity)

    assert audit.audit_feeds([reader.pk, stranger.pk]) == audit.AuditReport(compared_count=2, uncached_reader_count=1)


def test_audit_finds_and_repairs_missing_feed_and_timeline_ids(reader, author, celebrity):
    read_home_ids(reader)
    push_post, pull_post = PostFactory(author=author), PostFactory(author=celebrity)
    delete_fan_out_jobs()

    assert audit.audit_feeds([reader.pk], repair=True).differences == [
        audit.Difference(CacheKind.FEED, reader.pk, [push_post.pk], []),
        audit.Difference(CacheKind.TIMELINE, celebrity.pk, [pull_post.pk], []),
    ]
    assert read_home_ids(reader) == [pull_post.pk, push_post.pk]


def test_audit_finds_a_foreign_id_that_reads_filter_out(reader, stranger, feed_redis):
    read_home_ids(reader)
    post = PostFactory(author=stranger)
    feed_redis.create_client().append(CacheKind.FEED.get_key(reader.pk), struct.pack("<q", post.pk))

    assert read_home_ids(reader) == []
    assert audit.audit_feeds([reader.pk]).differences == [audit.Difference(CacheKind.FEED, reader.pk, [], [post.pk])]


def test_maintenance_task_repairs_and_counts_differences(reader, author):
    read_home_ids(reader)
    post = PostFactory(author=author)
    delete_fan_out_jobs()
    outbox.run_periodic_task(Task.MAINTAIN_FEEDS)

    assert counters.get_counters()["audit_differences"] == 1
    assert read_home_ids(reader) == [post.pk]


def test_explanation_reports_delivery_state_and_first_failed_check(reader, author, drain):
    read_home_ids(reader)
    post = PostFactory(author=author)
    assert "unfinished" in explain_feed_item(reader, post).delivery

    drain()
    assert explain_feed_item(reader, post).in_feed
    assert explain_feed_item(reader, post).delivery == "It is cached in the reader’s feed."

    relationship_actions.mute_account(reader, author)
    label, passed = explain_feed_item(reader, post).checks[-1]
    assert ("muted" in label, passed, explain_feed_item(reader, post).in_feed) == (True, False, False)
