import pytest
from django.core.exceptions import ValidationError

from apps.moderation import reports
from apps.posts.models import Post
from tests.support.factories import PostFactory

pytestmark = pytest.mark.django_db


def test_duplicate_report_is_ignored_until_the_first_is_resolved(reader, author, stranger):
    fields = {"post_ids": [PostFactory(author=author).pk], "category": "spam"}
    report = reports.create_report(reader, author, **fields)
    assert reports.create_report(reader, author, **fields) == report

    assert [reports.resolve_report(report, operator=operator) for operator in (stranger, reader)] == [True, False]
    assert report.resolved_by == stranger
    assert reports.create_report(reader, author, **fields) != report


def test_report_accepts_only_visible_posts_by_the_target(stranger, author):
    for post in (PostFactory(author=author, visibility="private"), PostFactory()):
        with pytest.raises(Post.DoesNotExist):
            reports.create_report(stranger, author, post_ids=[post.pk])


@pytest.mark.parametrize("fields", [{"category": "rude"}, {"comment": "a" * 1001}, {"post_ids": range(21)}])
def test_invalid_report_is_rejected(stranger, author, fields):
    with pytest.raises(ValidationError):
        reports.create_report(stranger, author, **fields)
