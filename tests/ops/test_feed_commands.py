import pytest
from django.core.management import CommandError

from apps.feeds import actions
from apps.feeds.cache import reader as cache_reader
from apps.outbox.models import Job
from tests.support.commands import run_command
from tests.support.factories import PostFactory


def is_cached(account):
    return cache_reader.fetch_sources(account.pk, cache_reader.get_reader_state(account.pk)).feed is not None


def test_warm_feeds_builds_the_feeds_of_recently_active_or_all_accounts(reader, stranger):
    assert run_command("warm_feeds") == "Built 0 feeds.\n"
    assert not is_cached(stranger)
    assert run_command("warm_feeds", "--all") == "Built 4 feeds.\n"
    assert is_cached(stranger)
    assert run_command("warm_feeds") == "Built 4 feeds.\n"


def test_audit_feeds_detects_a_missing_post_and_repairs_on_request(reader, author):
    actions.rebuild_account_cache(reader)
    assert "0 differ" in run_command("audit_feeds", "--all")
    PostFactory(author=author)
    Job.objects.all().delete()

    for arguments, expected_message in [(["--all"], "--repair"), (["--sample=5", "--repair"], "were invalidated")]:
        with pytest.raises(CommandError, match=expected_message) as exception_info:
            run_command("audit_feeds", *arguments)
        assert exception_info.value.returncode == 1
    assert "0 differ" in run_command("audit_feeds", "--all")


def test_commands_fail_if_a_shard_is_unavailable(reader, start_redis, settings):
    shard = start_redis()
    settings.FEED_REDIS_URLS = [shard.url]
    shard.kill()
    with pytest.raises(CommandError, match="is unavailable"):
        run_command("warm_feeds", "--all")
    with pytest.raises(CommandError, match="3 readers could not be checked") as exception_info:
        run_command("audit_feeds", "--all")
    assert exception_info.value.returncode == 2
