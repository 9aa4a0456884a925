import pytest
from django.core.management import CommandError

from apps.accounts.models import Account, Follow
from apps.core.pagination import Window
from apps.feeds.home import read_home_page
from apps.ops.demo import community
from apps.posts.models import Like, Photo, Post
from tests.support.commands import run_command
from tests.support.factories import AccountFactory


def test_demo_creates_content_and_is_idempotent(drain, settings, monkeypatch):
    assert community.FILLER_COUNT > settings.PULL_AT
    monkeypatch.setattr(community, "FILLER_COUNT", 100)
    settings.PULL_AT = settings.PUSH_BELOW = 100

    login = run_command("demo").splitlines()[-1]
    drain()

    account = Account.objects.get(username="demo")
    assert account.check_password(login.split(" / ")[1])
    celebrity = Account.objects.get(fanout_mode="pull")
    assert Follow.objects.filter(followee=celebrity).count() == celebrity.followers_count > 100
    assert celebrity.pk in {item.author.id for item in read_home_page(account, Window(limit=20)).items}
    for rows in (
        Post.objects.exclude(repost_of=None),
        Post.objects.exclude(in_reply_to=None),
        Like.objects,
        Photo.objects,
    ):
        assert rows.count() > 5
    assert "0 differ" in run_command("audit_feeds", "--all")

    post_count = Post.objects.count()
    assert run_command("demo").splitlines() == [login]
    assert Post.objects.count() == post_count


def test_demo_rejects_an_existing_username(db):
    AccountFactory(username="Priya")

    with pytest.raises(CommandError, match="@Priya, which is taken"):
        run_command("demo")
    assert Account.objects.count() == 1
